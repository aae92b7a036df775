"""The classes of a model, and all that depends on the kind of task."""
