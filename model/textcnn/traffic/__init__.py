"""The traffic log: measuring texts, writing their answers, and reading them with their labels."""
