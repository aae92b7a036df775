"""An adapter for each container. It yields the records as they stand, and chooses nothing."""
