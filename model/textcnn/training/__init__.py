"""The networks, the training loop, the n-gram head, calibration and the size budget."""
