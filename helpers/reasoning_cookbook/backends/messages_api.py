"""A server that speaks the Messages API, through the `anthropic` SDK."""

import json
from collections.abc import Callable
from typing import Any, TypeGuard

import anthropic
import httpx2

from reasoning_cookbook.backends.endpoint import Endpoint
from reasoning_cookbook.backends.faults import Cause, Fault
from reasoning_cookbook.backends.servers import server_options

TIMEOUT_SECONDS = 900.0
LOCAL_TIMEOUT_SECONDS = 4 * 3600.0  # On a busy processor, one long reply can take most of an hour.
STREAM_ABOVE_TOKENS = 16_000  # A connection that stays silent for so long a reply may be dropped.

_BLOCK_FIELDS: dict[str, dict[str, type]] = {"text": {"text": str}, "tool_use": {"id": str, "name": str, "input": dict}}
_OUT_OF_MONEY = ("enforced_spend_limit_reached", "credit balance", "usage limits")
_CHECK = "Check it, and run again to resume."
_TOO_LONG = ("prompt is too long", "exceed_context_size_error")


class _NotAReply(Exception):
    """A 200 that is not a finished message. The SDK raises nothing for these."""


class MessagesBackend:
    """`server` is what the server calls itself, if it is one that runs on the reader's own processor."""

    def __init__(self, endpoint: Endpoint, server: str | None = None) -> None:
        self._endpoint, self._server = endpoint, server
        self._sdk = anthropic.Anthropic(
            base_url=endpoint.url,
            api_key=endpoint.key,
            timeout=httpx2.Timeout(LOCAL_TIMEOUT_SECONDS if server else TIMEOUT_SECONDS, connect=10),
            max_retries=0,  # The SDK's retries would escape the budget, and obey any retry-after.
            http_client=anthropic.DefaultHttpxClient(trust_env=False) if endpoint.own_server else None,
        )
        if endpoint.own_server:
            # ANTHROPIC_CUSTOM_HEADERS may hold credentials, and the SDK has no option to ignore it.
            self._sdk._custom_headers = {}

    def send(self, request: dict[str, Any], on_text: Callable[[str], None] | None) -> dict[str, Any]:
        """The reply as JSON, streamed to `on_text` if that is given. Raises `Fault`."""
        try:
            return self._send(request | {"extra_body": server_options(self._server, request)}, on_text)
        except (anthropic.APIError, httpx2.HTTPError, _NotAReply, json.JSONDecodeError, UnicodeError) as error:
            raise self._classified(error, request["model"]) from None

    def _send(self, request: dict[str, Any], on_text: Callable[[str], None] | None) -> dict[str, Any]:
        if on_text is None and request["max_tokens"] <= STREAM_ABOVE_TOKENS:
            # A capture holds JSON, so building the SDK's objects would be work to undo.
            response = self._sdk.messages.with_raw_response.create(**request).http_response.json()
        else:
            with self._sdk.messages.stream(**request) as stream:
                try:
                    for text in stream.text_stream:
                        if on_text:
                            on_text(text)
                    response = stream.get_final_message().to_dict(mode="json")
                except (AssertionError, RuntimeError):  # The SDK's words for a body with no message in it.
                    raise _NotAReply("the stream held no message") from None
        if not _is_finished_message(response):
            raise _NotAReply("the server's answer was not a finished message")
        return response

    def _classified(self, error: Exception, model: str) -> Fault:
        status, said, name = getattr(error, "status_code", 0), str(error), type(error).__name__.lstrip("_")
        if isinstance(error, UnicodeEncodeError):
            return Fault(Cause.UNSENDABLE, said, name)
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return Fault(Cause.UNREACHABLE, f"Cannot connect to {self._endpoint.url}. {_CHECK}", name)
        if status in (401, 403):
            return Fault(Cause.FATAL, f"The server refused the key ({status}). {_CHECK}", name)
        if status == 404:
            return Fault(Cause.FATAL, f"The server knows no model {model!r} (404). Check the ID and base URL.", name)
        if status == 402 or any(words in said for words in _OUT_OF_MONEY):
            return Fault(Cause.FATAL, "The account's spend limit is reached. Raise it, and run again to resume.", name)
        if status == 413 or (status == 400 and any(words in said for words in _TOO_LONG)):
            return Fault(Cause.TOO_LARGE, said, name)
        if 400 <= status < 500 and status not in (408, 409, 429):
            return Fault(Cause.REJECTED, said, name)
        return Fault(Cause.PASSING, said, name, maybe_billed=status < 400, retry_after=_retry_after(error))


def _retry_after(error: Exception) -> float | None:
    asked = error.response.headers.get("retry-after", "") if isinstance(error, anthropic.APIStatusError) else ""
    return float(asked) if asked.replace(".", "", 1).isdecimal() else None


def _is_finished_message(response: object) -> TypeGuard[dict[str, Any]]:
    if not isinstance(response, dict) or not isinstance(usage := response.get("usage"), dict):
        return False
    counted = all(isinstance(usage.get(count), int) for count in ("input_tokens", "output_tokens"))
    return bool(response.get("stop_reason")) and counted and _is_content(response.get("content"))


def _is_content(content: object) -> bool:
    def is_block(block: object) -> bool:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            return False
        return all(isinstance(block.get(name), kind) for name, kind in _BLOCK_FIELDS.get(block["type"], {}).items())

    return isinstance(content, list) and all(map(is_block, content))
