"""`Classifier`, its compiled kernels, and explanations. Nothing here imports torch."""
