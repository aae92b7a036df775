"""Rolling a published version out to an InferenceService."""
