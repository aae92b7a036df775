"""Listening sockets, for the model servers, the collector and the dashboard."""

import ipaddress
import socket

from textcnn.errors import TextCNNError


def listen(host: str, port: int) -> socket.socket:
    """Bind before any slow start-up, so that a port in use is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise TextCNNError(
            f"Cannot listen on {address(host, port)}: {error.strerror}. Choose another --port or "
            "--host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def free_ports(count: int) -> list[int]:
    """For another program to listen on, which may take some seconds to start."""
    return [_reserved_port() for _ in range(count)]


def _reserved_port() -> int:
    """For a minute, the port of a closed connection is not handed out, but can be bound."""
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        port: int = listener.getsockname()[1]
        return port


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
