"""Claude's prompt cache, by its documented rules, for the fake Messages API. A token is four characters."""

import json

LEAST_CACHED = {"claude-sonnet-5": 1024, "claude-haiku-4-5": 4096}  # and 512 for the others that are tested
MOST_MARKS, LOOKBACK_BLOCKS = 4, 20


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def unmarked(block):
    return {name: value for name, value in block.items() if name != "cache_control"}


def without_marks(request):
    """A mark is no part of the prompt, and a string is short for one text block."""

    def plain(content):
        if isinstance(content, str) or not any("cache_control" in block for block in content):
            return content
        return content[0]["text"] if [block.get("type") for block in content] == ["text"] else [*map(unmarked, content)]

    parts = {name: plain(request[name]) for name in ("system", "tools") if name in request}
    turns = [turn | {"content": plain(turn["content"])} for turn in request.get("messages", [])]
    return request | parts | {"messages": turns}


def blocks_in_order(request):
    """Each with whatever else a change would lose it by."""
    settings = [request.get("thinking"), request.get("output_config")]
    head = [(settings, block) for block in [*request.get("tools", []), *as_blocks(request.get("system", []))]]
    turns = request.get("messages", [])
    return head + [
        ([settings, request.get("tool_choice"), turn["role"]], block)
        for turn in turns
        for block in as_blocks(turn["content"])
    ]


def fault_in_marks(request, on_bedrock):
    marked = [block for _, block in blocks_in_order(request) if "cache_control" in block]
    if on_bedrock and "cache_control" in request:
        return "cache_control: extra inputs are not permitted"
    if len(marked) + ("cache_control" in request) > MOST_MARKS:
        return "a maximum of 4 blocks with cache_control may be provided"
    return "a thinking block takes no cache_control" if any(b.get("type") == "thinking" for b in marked) else None


class FakeCache:
    """Nothing expires, since no test lasts five minutes."""

    def __init__(self):
        self.entries = set()

    def bill(self, request, model):
        """The request's input counts, and the entries that it writes."""
        blocks = blocks_in_order(request)
        keys, tokens, key, total = [], [], model, 0
        for bound_to, block in blocks:
            key = hash((key, json.dumps([bound_to, unmarked(block)], sort_keys=True)))
            total += len(block.get("text") or json.dumps(unmarked(block))) // 4
            keys.append(key)
            tokens.append(total)
        marks = [at for at, (_, block) in enumerate(blocks) if "cache_control" in block]
        marks += [len(blocks) - 1] if "cache_control" in request else []
        marks = [at for at in marks if tokens[at] >= LEAST_CACHED.get(model, 512)]
        in_reach = [at for mark in marks for at in range(max(mark - LOOKBACK_BLOCKS + 1, 0), mark + 1)]
        read = max((tokens[at] for at in in_reach if keys[at] in self.entries), default=0)
        cached = tokens[marks[-1]] if marks else 0
        usage = {"input_tokens": total - cached, "cache_read_input_tokens": read}
        return usage | {"cache_creation_input_tokens": cached - read}, [keys[at] for at in marks]
