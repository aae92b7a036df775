"""What every other folder builds on: array types, limits, safe outputs and progress events."""
