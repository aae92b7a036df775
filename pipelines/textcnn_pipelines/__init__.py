"""Kubeflow Pipelines graphs, and compiling, running and submitting them."""
