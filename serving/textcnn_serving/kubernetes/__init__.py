"""What a name needs on Kubernetes, and rolling a published version out to its service."""
