"""Serve a session on loopback."""

import secrets
import socket
import sys

import uvicorn

from textviews.errors import InputError
from textviews.review.middleware import LOOPBACK, AuthMiddleware
from textviews.review.routes import create_application
from textviews.review.session import Session

# During a refit, one request waits dozens of times for the GIL, each time for this interval.
# Python's default of 5 ms would add up to a noticeable delay.
SWITCH_INTERVAL_SECONDS = 0.0005


class Server:
    """An HTTP server that binds at once, so ``address`` can be opened before `run` is called."""

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Port {port} is in use or not allowed: leave --port out, and a free one is picked."
            ) from error
        # With Nagle's algorithm, each response would wait 40 ms for the ACK of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.session, self.address = session, f"http://{LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            AuthMiddleware(create_application(session), token, port),
            lifespan="off",
            ws="none",
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Train and serve until `stop` is called, or the process is interrupted."""
        previous_interval = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
        self.session.trainer.start()
        try:
            self._uvicorn.run([self._socket])
        finally:
            self.session.trainer.stop()
            sys.setswitchinterval(previous_interval)

    def stop(self) -> None:
        self._uvicorn.should_exit = True
