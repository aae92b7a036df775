"""The TextCNN and its gradient descent. Start reading at `module.py`."""
