"""Makes calls through the `anthropic` SDK, within the cap, and records them."""

import json
import random
import threading
import time
from collections.abc import Callable
from typing import Any, TypeGuard

import anthropic
import httpx2

from reasoning_cookbook.branches import Lane
from reasoning_cookbook.core import Outcome, Stop
from reasoning_cookbook.model.budget import Budget
from reasoning_cookbook.model.captures import Capture
from reasoning_cookbook.model.catalog import ModelFacts, worst_case
from reasoning_cookbook.model.endpoint import Endpoint, LiveError
from reasoning_cookbook.model.recordings import TOO_LARGE, Charge, ModelCall, Place, Stopwatch

MAX_IN_FLIGHT = 64
ATTEMPTS = 10  # With a fifth of all requests failing, one call in ten million runs out of these.
ATTEMPTS_TO_CONNECT = 3  # A server that has never answered is more likely a wrong address than an outage.
REJECTIONS_IN_A_ROW = 5  # So many mean that the fault lies in no one request.
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60.0
TIMEOUT_SECONDS = 900.0
STREAM_ABOVE_TOKENS = 16_000  # A connection that stays silent for so long a reply may be dropped.

_BLOCK_FIELDS: dict[str, dict[str, type]] = {"text": {"text": str}, "tool_use": {"id": str, "name": str, "input": dict}}
_OUT_OF_MONEY = ("enforced_spend_limit_reached", "credit balance", "usage limits")

OnChunk = Callable[[float, str], None]


class _NotAReply(Exception):
    """A 200 that is not a finished message. The SDK raises nothing for these."""


_FAULTS = (anthropic.APIError, httpx2.HTTPError, _NotAReply, json.JSONDecodeError, UnicodeError)


class LiveClient:
    def __init__(
        self, endpoint: Endpoint, model: str, price: ModelFacts | None, capture: Capture, budget: Budget
    ) -> None:
        self._endpoint, self._model, self._capture, self._budget = endpoint, model, capture, budget
        self._price, self._has_connected, self._rejections = price, False, 0
        self._in_flight = threading.BoundedSemaphore(MAX_IN_FLIGHT)
        self._sdk = anthropic.Anthropic(
            base_url=endpoint.url,
            api_key=endpoint.key,
            timeout=httpx2.Timeout(TIMEOUT_SECONDS, connect=10),
            max_retries=0,  # The SDK's retries would escape the budget, and obey any retry-after.
            http_client=anthropic.DefaultHttpxClient(trust_env=False) if endpoint.own_server else None,
        )
        if endpoint.own_server:
            # ANTHROPIC_CUSTOM_HEADERS may hold credentials, and the SDK has no option to ignore it.
            self._sdk._custom_headers = {}

    def call(self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: OnChunk | None) -> ModelCall:
        attempt = 1
        while True:
            try:
                with self._in_flight:
                    return self._attempt(request, place, lane, on_chunk)
            except _FAULTS as fault:
                self._raise_unless_passing(fault, attempt)
                resume_at = time.monotonic() + _wait_after(fault, attempt)
            while (left := resume_at - time.monotonic()) > 0:
                lane.check_stop()
                time.sleep(min(left, 0.1))
            attempt += 1

    def _attempt(self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: OnChunk | None) -> ModelCall:
        worst = worst_case(self._price, request)
        lane.check_stop()
        self._budget.reserve(worst, lane.check_stop)
        accounted_for = False
        stopwatch = Stopwatch()
        chunks: list[tuple[float, str]] = []

        def receive(text: str) -> None:
            chunks.append((stopwatch.seconds(), text))
            if on_chunk:
                on_chunk(*chunks[-1])

        try:
            try:
                response, error = self._send(request, receive if on_chunk else None), None
                accounted_for = self._has_connected = True
                self._rejections = 0
            except _FAULTS as fault:
                accounted_for = not chunks and _was_not_billed(fault)
                if not chunks and not _is_too_large(fault):
                    raise
                # The caller has acted on these chunks, so the broken stream is part of the run.
                response = {"content": [{"type": "text", "text": "".join(text for _, text in chunks)}]}
                error = type(fault).__name__.lstrip("_") if chunks else TOO_LARGE
            call = ModelCall(
                **stopwatch.stamp(place),
                request=request,
                response=response,
                chunks=[(seconds, len(text)) for seconds, text in chunks] if on_chunk else None,
                error=error,
            )
            self._capture.add(call)
            return call
        finally:
            try:
                if not accounted_for:
                    cause: Any = "broken stream" if chunks else "no reply"
                    self._capture.add(Charge(usd=worst.cost_usd or 0.0, tokens=worst.tokens, cause=cause))
            finally:
                self._budget.release(worst)

    def _send(self, request: dict[str, Any], receive: Callable[[str], None] | None) -> dict[str, Any]:
        if receive is None and request["max_tokens"] <= STREAM_ABOVE_TOKENS:
            # A capture holds JSON, so building the SDK's objects would be work to undo.
            response = self._sdk.messages.with_raw_response.create(**request).http_response.json()
        else:
            with self._sdk.messages.stream(**request) as stream:
                try:
                    for text in stream.text_stream:
                        if receive:
                            receive(text)
                    response = stream.get_final_message().to_dict(mode="json")
                except (AssertionError, RuntimeError):  # The SDK's words for a body with no message in it.
                    raise _NotAReply("the stream held no message") from None
        if not _is_finished_message(response):
            raise _NotAReply("the server's answer was not a finished message")
        return response

    def _raise_unless_passing(self, fault: Exception, attempt: int) -> None:
        status = getattr(fault, "status_code", None)
        if status in (401, 403):
            raise LiveError(f"The server refused the key ({status}). Check it, and run again to resume.") from None
        if status == 404:
            raise LiveError(f"The server knows no model {self._model!r} (404). Check the ID and base URL.") from None
        if status == 402 or any(words in str(fault) for words in _OUT_OF_MONEY):
            raise LiveError("The account's spend limit is reached. Raise it, and run again to resume.") from None
        is_last = attempt == ATTEMPTS or isinstance(fault, UnicodeEncodeError)
        gives_up_connecting = is_last or (attempt == ATTEMPTS_TO_CONNECT and not self._has_connected)
        if gives_up_connecting and _never_connected(fault):
            raise LiveError(f"Cannot connect to {self._endpoint.url}. Check it, and run again to resume.") from None
        is_rejection = bool(status and 400 <= status < 500 and status not in (408, 409, 429))
        self._rejections += is_rejection
        if is_rejection and self._rejections >= REJECTIONS_IN_A_ROW:
            raise LiveError(f"The server rejects every request. Mend this, and run again to resume: {fault}") from None
        if is_last or is_rejection:
            raise Stop(Outcome.API_ERROR, str(fault)) from None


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


def _was_not_billed(fault: Exception) -> bool:
    if isinstance(fault, UnicodeEncodeError):  # The request could not even be written.
        return True
    rejected = isinstance(fault, anthropic.APIStatusError) and fault.status_code >= 400
    return rejected or _never_connected(fault)


def _never_connected(fault: Exception) -> bool:
    return isinstance(fault.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)


def _is_too_large(fault: Exception) -> bool:
    status = getattr(fault, "status_code", None)
    return status == 413 or (status == 400 and "prompt is too long" in str(fault))


def _wait_after(fault: Exception, attempt: int) -> float:
    asked = fault.response.headers.get("retry-after", "") if isinstance(fault, anthropic.APIStatusError) else ""
    backoff = FIRST_WAIT_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.75, 1)
    return min(float(asked) if asked.replace(".", "", 1).isdecimal() else backoff, LONGEST_WAIT_SECONDS)
