"""Listens, and serves the page until it is stopped."""

import ipaddress
import logging
import signal
import socket
from typing import Any

from simdiv.core.errors import InputError

MAX_REQUEST_BYTES = 1 << 18


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(app: Any, listener: socket.socket) -> None:
    """Returns after Ctrl-C or SIGTERM."""
    from waitress import create_server

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits its turn is no news
    # A browser keeps up to six connections open, so waitress's own limit of 100 is too low for a classroom.
    server = create_server(
        app, sockets=[listener], connection_limit=900, asyncore_use_poll=True, max_request_body_size=MAX_REQUEST_BYTES
    )
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.run()
    finally:
        signal.signal(signal.SIGTERM, before)
        server.close()
