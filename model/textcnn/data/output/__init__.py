"""Writing rows: as a new file, or as a copy of the user's own with some cells changed."""
