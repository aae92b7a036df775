"""Kubeflow Pipelines components, one a file, each a few lines that call the library."""
