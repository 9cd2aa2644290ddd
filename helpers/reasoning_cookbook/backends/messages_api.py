"""A server that speaks the Messages API, through the `anthropic` SDK."""

import json
from dataclasses import replace
from typing import Any, TypeGuard

import anthropic
import httpx2

from reasoning_cookbook.backends.backend import LOCAL_TIMEOUT_SECONDS, STREAM_ABOVE_TOKENS, Answer, OnText
from reasoning_cookbook.backends.diagnosis import diagnose, unusable_client
from reasoning_cookbook.backends.endpoint import Endpoint
from reasoning_cookbook.backends.faults import NotAReply
from reasoning_cookbook.backends.messages_stream import StreamedMessage
from reasoning_cookbook.backends.servers import server_options

TIMEOUT_SECONDS = 900.0

_BLOCK_FIELDS: dict[str, dict[str, type]] = {"text": {"text": str}, "tool_use": {"id": str, "name": str, "input": dict}}
_FAULTS = (anthropic.APIError, httpx2.HTTPError, NotAReply, json.JSONDecodeError, UnicodeError)


class MessagesBackend:
    def __init__(self, endpoint: Endpoint, server: str | None = None) -> None:
        self.endpoint, self._server = endpoint, server
        # The SDK's retries would escape the budget and the limiter.
        if endpoint.client is not None:
            self._sdk = endpoint.client.with_options(max_retries=0)
            return
        self._sdk = anthropic.Anthropic(
            base_url=endpoint.url,
            api_key=endpoint.key,
            timeout=httpx2.Timeout(LOCAL_TIMEOUT_SECONDS if server else TIMEOUT_SECONDS, connect=10),
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(trust_env=False) if endpoint.own_server else None,
        )
        if endpoint.own_server:
            # ANTHROPIC_CUSTOM_HEADERS may hold credentials, and the SDK has no option to ignore it.
            self._sdk._custom_headers = {}

    def send(self, request: dict[str, Any], on_text: OnText | None) -> Answer:
        request = request | {"extra_body": server_options(self._server, request)}
        try:
            if on_text is None and request["max_tokens"] <= STREAM_ABOVE_TOKENS:
                # A capture holds JSON, so building the SDK's objects would be work to undo.
                received = self._create(request).http_response
                return _checked(received.json(), received.headers)
            return self._stream(request, on_text)
        except _FAULTS as error:
            raise diagnose(error, self.endpoint, request["model"]) from None
        except ImportError as error:  # Bedrock's streams need an extra, which is missed only once the reply has begun.
            raise replace(unusable_client(error), maybe_billed=True) from None

    def _create(self, request: dict[str, Any]) -> Any:
        try:
            return self._sdk.messages.with_raw_response.create(**request)
        except _FAULTS:
            raise
        except Exception as error:
            if self.endpoint.client is None:
                raise
            raise unusable_client(error) from None

    def _stream(self, request: dict[str, Any], on_text: OnText | None) -> Answer:
        message = StreamedMessage(on_text)
        with self._create(request | {"stream": True}).parse() as stream:
            try:
                for event in stream:
                    message.add(event.to_dict(mode="json", warnings=False))
            except anthropic.APIStatusError as error:  # The server said that it stopped, so it wrote no more.
                fault = diagnose(error, self.endpoint, request["model"])
                fault.usage = message.usage_so_far()
                raise fault from None
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise NotAReply(f"the stream was malformed ({error})") from None
            return _checked(message.finished(), stream.response.headers)


def _checked(response: object, headers: httpx2.Headers) -> Answer:
    if not _is_finished_message(response):
        raise NotAReply("the server's answer was not a finished message")
    return Answer(response, headers)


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
