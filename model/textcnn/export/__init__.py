"""From a checkpoint to the model file, and from that to ONNX and TorchScript."""
