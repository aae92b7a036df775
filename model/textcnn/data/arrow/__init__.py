"""Reading large tables as Arrow batches, for `predict --file`."""
