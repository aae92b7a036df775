"""The model file, the compiled kernels, `Classifier` and explanations. Never imports torch."""
