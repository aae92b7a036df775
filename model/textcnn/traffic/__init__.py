"""The prediction log: what is measured of each text, and writing and reading the records."""
