"""A loopback stand-in for the Messages API. It rejects what the real one rejects; its replies are scripted."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {"model", "max_tokens", "messages", "system", "stop_sequences", "stream", "thinking", "output_config"}
FIELDS |= {"tools", "tool_choice", "cache_control", "metadata"}
BLOCK_FIELDS = {
    "text": {"type", "text", "citations", "cache_control"},
    "thinking": {"type", "thinking", "signature"},
    "tool_use": {"type", "id", "name", "input", "cache_control"},
    "tool_result": {"type", "tool_use_id", "content", "is_error", "cache_control"},
}
THINKING = {
    "claude-haiku-5-5": {"adaptive", "disabled"},
    "claude-sonnet-5-5": {"adaptive", "between_tools"},
    "claude-sonnet-5": {"adaptive", "disabled"},
    "claude-sonnet-5-6": {"adaptive"},
    "claude-opus-5-5": {"adaptive"},
    "claude-opus-5-6": {"adaptive"},
    "claude-fable-5-2": {"adaptive"},
    "claude-haiku-4-5": {"enabled", "disabled"},
    "local": {"adaptive", "disabled", "enabled"},
}


@dataclass
class Reply:
    text: str = ""
    stop_reason: str = "end_turn"
    usage: dict = field(default_factory=dict)
    extra: dict = field(default_factory=dict)
    chunks: list | None = None  # text, or a function to call at that point of the stream
    ending: str = "complete"  # or "early", "dropped", "overloaded"
    thinking: str | None = None
    calls: list = field(default_factory=list)  # (tool, arguments)

    def content(self, request):
        before = opening(request, len(request["messages"]))
        blocks = [{"type": "text", "text": self.text}] if self.text else []
        if self.thinking is not None:
            blocks.insert(0, {"type": "thinking", "thinking": self.thinking, "signature": sign(before, self.thinking)})
        # The ID remembers whether the turn had a thinking block, so that dropping it can be refused.
        prefix = f"toolu_{'thought_' * (self.thinking is not None)}{sign(before)}"
        return blocks + [
            {"type": "tool_use", "id": f"{prefix}{number}", "name": name, "input": arguments}
            for number, (name, arguments) in enumerate(self.calls)
        ]


def calling(name, thinking=None, /, **arguments):
    usage = {} if thinking is None else {"output_tokens": 120, "output_tokens_details": {"thinking_tokens": 100}}
    return Reply(stop_reason="tool_use", calls=[(name, arguments)], thinking=thinking, usage=usage)


def opening(request, turns):
    return [request.get("system"), request.get("tools"), request["messages"][:turns]]


def sign(*bound_to):
    return hashlib.sha256(json.dumps(bound_to, sort_keys=True).encode()).hexdigest()[:16]


@dataclass
class Failure:
    status: int
    message: str = "failed"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def fault_in(request):
    """Why the real API would answer 400, if it would."""
    if unknown := request.keys() - FIELDS:
        return f"{min(unknown)}: extra inputs are not permitted"
    if not isinstance(request.get("max_tokens"), int) or request["max_tokens"] < 1:
        return "max_tokens: a positive integer is required"
    messages = request.get("messages")
    if not messages or messages[-1]["role"] != "user":
        return "the last turn must be the user's"
    if any(not blocks_of(m) or not block.get("text", "x").strip() for m in messages for block in blocks_of(m) or [{}]):
        return "text content blocks must be non-empty"
    if any(not sequence.strip() for sequence in request.get("stop_sequences", [])):
        return "each stop sequence must contain non-whitespace"
    if "thinking" in request and request["thinking"]["type"] not in THINKING[request["model"]]:
        return "this model does not support that kind of thinking"
    if any(not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]) for tool in request.get("tools", [])):
        return "invalid tool name"
    for message, following in zip(messages, messages[1:], strict=False):  # noqa: RUF007
        used = {block["id"] for block in blocks_of(message) if block["type"] == "tool_use"}
        if used != {block.get("tool_use_id") for block in blocks_of(following)[: len(used)]}:
            return "each tool_use needs its tool_result first in the next message"
    if any(block.keys() - BLOCK_FIELDS[block["type"]] for message in messages for block in blocks_of(message)):
        return "content blocks: extra inputs are not permitted"
    if "tool_choice" in request and not request.get("tools"):
        return "tool_choice needs tools"
    ids = [block["id"] for message in messages for block in blocks_of(message) if block["type"] == "tool_use"]
    return "tool_use ids must be unique" if len(set(ids)) < len(ids) else fault_in_thinking(request)


def fault_in_thinking(request):
    effort = request.get("output_config", {}).get("effort", "high")
    if effort not in ("low", "medium", "high", "xhigh", "max"):
        return "unknown effort"
    if effort in ("xhigh", "max") and request.get("thinking", {}).get("type", "adaptive") != "adaptive":
        return "thinking cannot be turned off at this effort"
    for turn, message in enumerate(request["messages"]):
        thoughts = [block for block in blocks_of(message) if block["type"] == "thinking"]
        if any(block.get("signature") != sign(opening(request, turn), block["thinking"]) for block in thoughts):
            return "a thinking block, or what came before it, was changed"
        if not thoughts and any("thought_" in block.get("id", "") for block in blocks_of(message)):
            return "a thinking block was dropped"
    return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.describe()

    def describe(self):
        if self.path in self.server.pages:
            return self.send(200, json.dumps(self.server.pages[self.path]).encode())
        return self.fail(Failure(404))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/messages":
            return self.describe()
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        if "anthropic-version" not in self.headers or "Authorization" not in self.headers:
            return self.fail(Failure(401))
        if request.get("model") not in THINKING:
            return self.fail(Failure(404, "model not found"))
        if fault := fault_in(request):
            return self.fail(Failure(400, fault))
        reply = self.server.respond(request)
        if isinstance(reply, Failure):
            return self.fail(reply)
        reply = Reply(reply) if isinstance(reply, str) else reply
        usage = {"input_tokens": len(json.dumps(request["messages"])) // 4, "output_tokens": len(reply.text) // 4 + 1}
        message = {
            "id": "msg_fake",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": reply.content(request),
            "stop_reason": reply.stop_reason,
            "usage": usage | reply.usage,
        } | reply.extra
        if request.get("stream"):
            return self.stream(message, reply)
        if reply.ending == "dropped":
            self.close_connection = True
            return None
        return self.send(200, json.dumps(message).encode())

    def fail(self, failure):
        error = {"type": "error", "error": {"type": "api_error", "message": failure.message}}
        self.send(failure.status, failure.body or json.dumps(error).encode(), failure.headers)

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def event(self, kind, **data):
        payload = f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(payload), payload))

    def stream(self, message, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.event("message_start", message=message | {"content": [], "stop_reason": None})
        blocks = message["content"] or [{"type": "text", "text": ""}]
        for index, block in enumerate(blocks):
            self.stream_block(index, block, reply)
            if index < len(blocks) - 1 or reply.ending == "complete":
                self.event("content_block_stop", index=index)
        if reply.ending == "dropped":
            self.close_connection = True
            return
        if reply.ending == "overloaded":
            self.event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        if reply.ending == "complete":
            self.event("message_delta", delta={"stop_reason": reply.stop_reason}, usage=message["usage"])
            self.event("message_stop")
        self.wfile.write(b"0\r\n\r\n")

    def stream_block(self, index, block, reply):
        def delta(kind, **data):
            self.event("content_block_delta", index=index, delta={"type": f"{kind}_delta", **data})

        blank = {"text": {"text": ""}, "thinking": {"thinking": "", "signature": ""}, "tool_use": {"input": {}}}
        self.event("content_block_start", index=index, content_block=block | blank[block["type"]])
        if block["type"] == "thinking":
            delta("thinking", thinking=block["thinking"])
            delta("signature", signature=block["signature"])
        elif block["type"] == "tool_use":
            delta("input_json", partial_json=json.dumps(block["input"]))
        else:
            for chunk in reply.chunks or re.findall(r".{1,7}", reply.text, re.DOTALL):
                if callable(chunk):
                    chunk()
                else:
                    delta("text", text=chunk)


class FakeApi(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.headers, self.pages = [], [], {}
        self.respond = lambda request: "Answer: 1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        remaining = iter(replies)
        self.respond = lambda request: next(remaining, Failure(400, "the script has run out"))

    def last_turn(self, index=-1):
        return self.requests[index]["messages"][-1]["content"]
