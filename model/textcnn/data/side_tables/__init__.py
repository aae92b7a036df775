"""The small files that go with the data: classes, their names and changes, and rules."""
