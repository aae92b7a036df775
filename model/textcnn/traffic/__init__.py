"""The prediction log: its format, and writing and reading it."""
