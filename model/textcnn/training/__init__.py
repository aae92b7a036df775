"""Networks, the training loop, the n-gram head, calibration, compression and exports."""
