"""What the prompt cache saves, against a fake that bills by the documented rules."""

import tempfile
from typing import Any

from fake_api import FakeApi, Reply
from fake_cache import FakeCache
from reasoning_cookbook import Task, open_model, run
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from rig import MODEL, stock

PREFIX = "word " * 1600  # 2,000 tokens, as the fake counts them
STEPS = 10


def share_of_uncached(steps: int) -> float:
    """Each step writes 50 tokens, and the conversation grows by about 110."""

    def respond(request: dict[str, Any]) -> Reply:
        step = len(request["messages"]) // 2 + 1
        if step == steps:
            return Reply("Answer: 1")
        return Reply("word " * 40, "tool_use", calls=[("stock", {"shelf": step})])

    with FakeApi() as api, tempfile.TemporaryDirectory() as folder:
        api.respond, api.cache = respond, FakeCache()
        model = open_model(MODEL, base_url=api.url, api_key="dummy", out=folder)
        done = run(tool_loop, Task(PREFIX, "1", [stock]), model)
        api.shutdown()
    usage = done.usage
    if not done.correct or usage.calls != steps or usage.cost_usd is None or model.price is None:
        raise RuntimeError(f"The loop did not do the work: {done}")
    return usage.cost_usd / model.price.cost(usage.input_tokens, usage.output_tokens)


def caching() -> None:
    loop, one_off = share_of_uncached(STEPS), share_of_uncached(1)
    print(f"A ten-step loop costs {loop:.0%} of its uncached price, and a single call {one_off:.0%}")
