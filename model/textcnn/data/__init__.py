"""Reading users' files, auditing them, splitting them, and writing tables back."""
