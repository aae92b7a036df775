"""What DVC, Kubeflow Pipelines and the command line call: whole jobs, from files to files."""
