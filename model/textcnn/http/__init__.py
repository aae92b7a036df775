"""The KServe protocol, body limits and sockets, which serving and monitoring share."""
