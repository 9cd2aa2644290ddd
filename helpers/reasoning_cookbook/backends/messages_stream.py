"""Puts a streamed message together.

The SDK's own helper gives up at malformed tool JSON, which loses the call's usage, and it quietly completes JSON that
stops short.
"""

from collections import defaultdict
from typing import Any

from reasoning_cookbook.backends.backend import OnText
from reasoning_cookbook.backends.tool_input import tool_input

_FIELD_OF = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class StreamedMessage:
    def __init__(self, on_text: OnText | None) -> None:
        self._on_text = on_text
        self._message: dict[str, Any] = {}
        self._blocks: dict[int, dict[str, Any]] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self._message = dict(event["message"])
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                self._add_delta(event["index"], event["delta"])
            case "message_delta":
                counts = {name: count for name, count in event["usage"].items() if count is not None}
                self._message |= event["delta"] | {"usage": self._message["usage"] | counts}

    def _add_delta(self, index: int, delta: dict[str, Any]) -> None:
        block = self._blocks[index]
        if delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        elif field := _FIELD_OF.get(delta["type"]):
            if not isinstance(piece := delta[field], str):
                raise TypeError(f"{field} is not text")
            self._pieces[index, field].append(piece)
            if field == "text" and self._on_text:
                self._on_text(piece)

    def finished(self) -> dict[str, Any]:
        for (index, field), pieces in self._pieces.items():
            block = self._blocks[index]
            if field == "partial_json":
                block["input"] = tool_input("".join(pieces))
            else:
                block[field] = (block.get(field) or "") + "".join(pieces)
        return self._message | {"content": list(self._blocks.values())}

    def usage_so_far(self) -> dict[str, Any]:
        """The input as the server counted it, and a token for each byte of output that has arrived."""
        arrived = sum(len(piece.encode(errors="replace")) for pieces in self._pieces.values() for piece in pieces)
        reported = {name: count for name, count in (self._message.get("usage") or {}).items() if count is not None}
        return {"input_tokens": 0} | reported | {"output_tokens": arrived}
