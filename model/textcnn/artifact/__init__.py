"""The model file: its typed sections, the writer, and a reader for each format."""
