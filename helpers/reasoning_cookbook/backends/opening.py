"""Which backend an endpoint gets."""

from collections.abc import Mapping
from typing import Any

from reasoning_cookbook.backends.backend import Backend
from reasoning_cookbook.backends.endpoint import Endpoint
from reasoning_cookbook.backends.faults import LiveError


def open_backend(endpoint: Endpoint, server: str | None, sampling: Mapping[str, Any]) -> Backend:
    """`server` is what the server calls itself, if it is one that runs on the reader's own processor."""
    # Importing either SDK takes over a second.
    if endpoint.api == "anthropic":
        from reasoning_cookbook.backends.messages_api import MessagesBackend

        return MessagesBackend(endpoint, server)
    try:
        from reasoning_cookbook.backends.chat_api import ChatBackend
    except ModuleNotFoundError as error:
        if error.name != "openai":
            raise
        raise LiveError('api="openai" needs the openai package: run pip install ".[openai]".') from None
    return ChatBackend(endpoint, server, sampling)
