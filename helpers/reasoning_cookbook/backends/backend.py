"""What every backend does."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from reasoning_cookbook.backends.endpoint import Endpoint

LOCAL_TIMEOUT_SECONDS = 4 * 3600.0  # On a busy processor, one long reply can take most of an hour.
STREAM_ABOVE_TOKENS = 16_000  # A connection that stays silent for so long a reply may be dropped.

OnText = Callable[[str], None]


class Answer(NamedTuple):
    response: dict[str, Any]  # in the Messages API's JSON
    headers: Mapping[str, str]


class Backend(Protocol):
    endpoint: Endpoint

    def send(self, request: dict[str, Any], on_text: OnText | None) -> Answer:
        """The reply to a Messages request, streamed to `on_text` if that is given. Raises `Fault`."""
