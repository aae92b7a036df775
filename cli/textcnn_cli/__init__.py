"""The `textcnn` command."""
