"""The TorchServe runtime: its handler, its archive, and starting it."""
