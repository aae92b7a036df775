"""The default runtime: a `kserve.Model` behind REST and gRPC."""
