"""The model as a paradigm sees it. Every call made through it is metered and traced."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.backends.inline_thinking import after_thinking, with_thinking_apart
from reasoning_cookbook.backends.live import OnChunk
from reasoning_cookbook.backends.lost_prompts import how_prompt_was_cut
from reasoning_cookbook.backends.profiles import Limits, usage_of, usage_of_reply, worst_cases
from reasoning_cookbook.backends.prompt_cache import AsWritten
from reasoning_cookbook.branches import Lane, current_lane
from reasoning_cookbook.captures.recordings import BROKEN_STREAM, TOO_LARGE, ModelCall, text_of
from reasoning_cookbook.core import Exactly, Halt, Outcome, Step, Stop, Tool, Usage
from reasoning_cookbook.core.schemas import Schema
from reasoning_cookbook.core.surrogates import without_surrogates
from reasoning_cookbook.model.messages import (
    NO_THINKING,
    Block,
    Prompt,
    Reply,
    Request,
    snapshot,
    text_request,
    thinking_settings,
    tool_request,
    with_system,
    with_thinking,
    without_thinking,
)
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.model.structured import held_to
from reasoning_cookbook.model.trace import Trace

if TYPE_CHECKING:
    import anthropic

    from reasoning_cookbook.model.sdk import Server

STREAM_ATTEMPTS = 10
PROMPT_TOO_LONG = "The server refused the request: the prompt is too long."
_MakeCall = Callable[[OnChunk | None], ModelCall]
_STOPPED_SHORT = {
    "model_context_window_exceeded": "A reply filled the model's context.",
    "pause_turn": "The server paused a reply before its end.",
}


class BrokenStream(Stop):
    """A stream failed after some of its text had been handed over."""


class ModelHandle:
    def __init__(self, model: Model, trace: Trace, effort: str | None = None, max_tokens: int | None = None) -> None:
        self._model, self._trace, self._effort = model, trace, effort
        self.max_tokens = max_tokens  # the arm's limit on a reply, if it sets one
        self._last_turn: dict[str, Any] | None = None
        trace.sources.setdefault(model.label)

    @property
    def name(self) -> str:
        """What a request through `sdk()` gives as its `model`."""
        return self._model.name

    @property
    def usage(self) -> Usage:
        """What the run has consumed so far. Read it between fan-outs, or a replay may see another figure."""
        return sum((step.usage for step in self._trace.steps), Usage())

    @property
    def tool_errors(self) -> int:
        """How many of the run's tool calls have failed so far. Read it between fan-outs, as with `usage`."""
        return sum(step.kind == "tool" and step.error is not None for step in self._trace.steps)

    @property
    def limits(self) -> Limits:
        """The model's limits on a reply. A call that names none gets the arm's, or else `limits.working`."""
        return self._model.profile.limits

    def learns_to_think_from_examples(self, effort: str | None = None) -> bool:
        """Whether it is to think, and would not after worked examples that show none. Claude takes no such examples."""
        return (effort or self._effort or NO_THINKING) != NO_THINKING and bool(self._model.profile.thinking_prompt)

    def using(self, other: Model | None) -> "ModelHandle":
        """Another model from `open_model`, on this run's trace and bill, and under its cap. With None, this one."""
        if other is None or other is self._model:
            return self
        if other.live:
            other.budget.keep_within(self._model.budget)
        return ModelHandle(other, self._trace, max_tokens=self.max_tokens)

    def with_effort(self, effort: str | None) -> "ModelHandle":
        """This model, thinking before every reply but those that set their own effort or an exact limit."""
        return ModelHandle(self._model, self._trace, effort, self.max_tokens)

    def with_limit(self, max_tokens: int | None) -> "ModelHandle":
        """This model, with a limit on every reply whose call names none. With None, this handle."""
        return self if max_tokens is None else ModelHandle(self._model, self._trace, self._effort, max_tokens)

    def note(self, name: str, text: str, **data: Any) -> None:
        """Puts a decision in the trace, such as a branch that was pruned."""
        lane = current_lane(self._trace.root)
        self._trace.add(lane.next_position(), Step("note", name, data, text, lane.clock, lane.clock))

    def note_faults(self, faults: Mapping[str, str]) -> None:
        """Puts calls that reached no tool in the trace, as calls that failed. It takes each one's text and fault."""
        lane = current_lane(self._trace.root)
        for text, fault in faults.items():
            step = Step("tool", "faulty step", {"text": text}, fault, lane.clock, lane.clock, error=fault)
            self._trace.add(lane.next_position(), step)

    def ask(
        self,
        prompt: Prompt,
        *,
        system: str = "",
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
        name: str = "model",
        partial_ok: bool = False,
        schema: Schema | None = None,
    ) -> str:
        """The reply's text. A reply that hits `max_tokens` ends the run as cut off, unless `partial_ok`.

        The API holds the reply to `schema` where it can. Elsewhere only the prompt does, so that has to show it.
        """
        asked = text_request(prompt, system, self._limit(max_tokens), stop)
        return self._call(held_to(schema, asked, self._model.profile), name, partial_ok).text

    def converse(
        self,
        messages: Sequence[Block],
        tools: Sequence[Tool],
        *,
        system: str = "",
        max_tokens: int | None = None,
        effort: str | None = None,
        must_answer: bool = False,
        name: str = "model",
        schema: Schema | None = None,
    ) -> Reply:
        """One turn with native tool calls. `effort` turns thinking on, and `must_answer` forbids tools."""
        max_tokens = self.max_tokens if max_tokens is None else max_tokens
        asked = tool_request(messages, tools, system, self.limits.working, must_answer)
        if effort and effort != NO_THINKING:
            asked |= thinking_settings(self._model.profile, effort, max_tokens)
        if max_tokens is not None:
            asked["max_tokens"] = max_tokens
        request = self._last_turn = snapshot(held_to(schema, asked, self._model.profile), self._last_turn)
        return self._call(request, name, partial_ok=False)

    def stream_lines(
        self,
        prompt: Prompt,
        *,
        system: str = "",
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
        name: str = "model",
    ) -> Iterator[str]:
        """The reply's lines, each as soon as it is complete. A cut-off last line is never yielded."""
        asked = text_request(prompt, system, self._limit(max_tokens), stop)
        return complete_lines(after_thinking(self._stream(asked, name)))

    def sdk(self) -> "anthropic.Anthropic":
        """A real SDK client for this run. The arm's effort and limit, and the task's system prompt, apply to it."""
        return self._server().client()

    def async_sdk(self) -> "anthropic.AsyncAnthropic":
        """As `sdk()`, for an `async def` arm."""
        return self._server().async_client()

    def _server(self) -> "Server":
        from reasoning_cookbook.model.sdk import Server  # Importing the SDK takes over a second.

        self._trace.has_own_threads = True
        return Server(self.name, self._start_for_sdk, self._trace.remember_from_sdk)

    def _start_for_sdk(self, request: Request, is_streamed: bool) -> Future[ModelCall]:
        """An arm's effort and limit, where it has them, take the place of the request's own."""
        profile, reminder = self._model.profile, ""
        if self._effort not in (None, NO_THINKING):
            request = with_thinking(without_thinking(request), profile, self._effort, self.max_tokens)
            reminder = profile.thinking_prompt
        if self.max_tokens is not None:
            request = request | {"max_tokens": self.max_tokens}
        if self._effort == NO_THINKING:
            request = self._model.wire_request(without_thinking(request))
        request = AsWritten(without_surrogates(with_system(request, self._trace.system, reminder)))
        receiver = self._trace.receiver()
        # The call takes its place here, on the caller's thread, so that those of a `gather` keep their order.
        return receiver.submit(copy_context().run, self._whole, request, self._begin(request, "model")[1], is_streamed)

    def _whole(self, request: Request, make_call: _MakeCall, is_streamed: bool) -> ModelCall:
        """An agent sees nothing of a stream until it is whole, so one that breaks is asked for again."""
        for _ in range(STREAM_ATTEMPTS):
            call = make_call((lambda *_: None) if is_streamed else None)
            if call.error in (None, TOO_LARGE):
                break
            make_call = self._begin(request, "model")[1]
        try:
            self._check(call, partial_ok=False)
        except BrokenStream:
            raise
        except Stop as stop:  # The agent gets the reply as it is, and may know what to do about it.
            self._trace.last_reply_fault = stop
        return call

    def _limit(self, max_tokens: int | None) -> int:
        return next(limit for limit in (max_tokens, self.max_tokens, self.limits.working) if limit is not None)

    def _call(self, asked: dict[str, Any], name: str, partial_ok: bool) -> Reply:
        lane, make_call = self._begin(self._on_the_wire(asked), name)
        start = lane.clock
        call = make_call(None)
        lane.clock = max(lane.clock, start + call.seconds)
        self._check(call, partial_ok)
        return _reply_of(call)

    def _stream(self, asked: dict[str, Any], name: str) -> Iterator[str]:
        lane, make_call = self._begin(self._on_the_wire(asked), name)
        start = lane.clock
        arrivals: SimpleQueue[tuple[float, str] | None] = SimpleQueue()
        pending = self._trace.receiver().submit(make_call, lambda seconds, text: arrivals.put((seconds, text)))
        pending.add_done_callback(lambda _: arrivals.put(None))
        for seconds, text in iter(arrivals.get, None):
            lane.clock = max(lane.clock, start + seconds)
            yield text
        call = pending.result()
        lane.clock = max(lane.clock, start + call.seconds)
        self._check(call, partial_ok=False)

    def _on_the_wire(self, asked: Request) -> Request:
        effort = self._effort or NO_THINKING
        if effort != NO_THINKING and "thinking" not in asked and not isinstance(asked["max_tokens"], Exactly):
            asked = with_thinking(asked, self._model.profile, effort)
        reminder = self._model.profile.thinking_prompt if "thinking" in asked else ""
        return self._model.wire_request(without_surrogates(with_system(asked, self._trace.system, reminder)))

    def _begin(self, request: Request, name: str) -> tuple[Lane, _MakeCall]:
        lane, key, position = self._trace.begin(request)
        asked_at = lane.clock

        def make_call(on_chunk: OnChunk | None) -> ModelCall:
            try:
                with self._trace.timer.paused():
                    call = self._model.call(request, key, lane, on_chunk, name, lambda: self._trace.steps)
            except (Halt, Stop) as fault:
                self._trace.remember(fault)
                raise
            start, self._trace.last_reply_fault = asked_at, None
            if isinstance(request, AsWritten):
                start = self._trace.start_among_others(call, lane, asked_at)
                lane.clock = max(lane.clock, start + call.seconds)
            usage = self._usage(call)
            chunks = tuple(call.timed_chunks()) if call.chunks else ()
            end, blocks = start + call.seconds, _reply_of(call).content
            text = text_of(blocks)
            origin = call.id, call.folder, call.is_new
            step = Step("model", name, call.request, text, start, end, _error_of(call), usage, chunks, blocks, *origin)
            self._trace.add(position, step)
            return call

        return lane, make_call

    def _usage(self, call: ModelCall) -> Usage:
        price = self._model.price
        if call.error == TOO_LARGE:
            return Usage()
        if not call.error:
            return usage_of_reply(price, call.response)
        # A broken stream has no final counts. It costs what the cap charged.
        so_far = call.response.get("usage")
        charged = usage_of(price, so_far) if so_far else worst_cases(price, call.request)(call.request["max_tokens"])
        return Usage(calls=1, cost_usd=charged.cost_usd)

    def _check(self, call: ModelCall, partial_ok: bool) -> None:
        if call.error == TOO_LARGE:
            raise Stop(Outcome.API_ERROR, PROMPT_TOO_LONG)
        if call.error:
            raise BrokenStream(Outcome.API_ERROR, f"The stream broke ({call.error}).")
        reason = call.response["stop_reason"]
        if reason == "refusal":
            raise Stop(Outcome.REFUSED, _refusal(call.response.get("stop_details") or {}))
        if reason == "schema_enforcement_failed":
            raise Stop(Outcome.NO_ANSWER, "The reply could not be made to fit its schema, so none of it was used.")
        if cut := how_prompt_was_cut(call, self._model.manifest, lambda: self._trace.steps):
            raise Stop(Outcome.CUT_OFF, cut)
        if _is_cut_off(call) and not partial_ok:
            at_limit = f"A reply reached its limit of {call.request['max_tokens']} tokens."
            raise Stop(Outcome.CUT_OFF, _STOPPED_SHORT.get(reason, at_limit))


def _refusal(details: dict[str, Any]) -> str:
    if details.get("category") == "reasoning_extraction":
        advice = "Use its summarised thinking (the thinking paradigm, or an effort), or a local model."
        return f"The model refuses to write out its reasoning. {advice}"
    why = ": ".join(filter(None, [details.get("category"), details.get("explanation")]))
    return f"The model refused ({why})." if why else "The model refused."


def _reply_of(call: ModelCall) -> Reply:
    return Reply(with_thinking_apart(call.response["content"]), call.response["content"])


def _error_of(call: ModelCall) -> str | None:
    if call.error:
        return call.error if call.error == TOO_LARGE else f"{BROKEN_STREAM}: {call.error}"
    return "cut off" if _is_cut_off(call) else None


def _is_cut_off(call: ModelCall) -> bool:
    reason = call.response["stop_reason"]
    # Ollama may report tool_use for a reply that ran out of tokens.
    ran_out = reason == "tool_use" and call.response["usage"]["output_tokens"] == call.request["max_tokens"]
    return ran_out or reason == "max_tokens" or reason in _STOPPED_SHORT


def complete_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Regroups chunks into lines. A chunk may hold part of a line, or several."""
    unfinished = ""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split("\n")
        yield from lines
    if unfinished:
        yield unfinished
