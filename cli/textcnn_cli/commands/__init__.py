"""Each command parses, calls the library and prints. Heavy imports stay inside it."""
