"""Deciding how a file is read. Each module settles one part of the `ReadPlan`."""
