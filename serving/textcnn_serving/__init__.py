"""One request core, with a TorchServe handler and a KServe model as thin adapters."""
