"""A tool call's input, from the JSON text that a model wrote."""

import json
from typing import Any, NoReturn

from reasoning_cookbook.tools.calling import INVALID_JSON


def tool_input(written: str) -> dict[str, Any]:
    """Text that is no JSON object is wrapped in one. So the history stays valid, and `call_tool` refuses the call."""
    try:
        parsed = json.loads(written.strip() or "{}", parse_constant=_refuse)
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {INVALID_JSON: written}


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}.")
