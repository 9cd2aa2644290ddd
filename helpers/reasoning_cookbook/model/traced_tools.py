"""Tools as a paradigm is handed them: each use leaves a step in the trace."""

import dataclasses
from functools import partial
from typing import Any

from reasoning_cookbook.captures.missing import MissingRecording
from reasoning_cookbook.captures.recordings import Stopwatch, ToolCall
from reasoning_cookbook.core import Outcome, Step, Stop, Tool, ToolError
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.model.trace import Trace
from reasoning_cookbook.tools.guard import guarded_call, result_of
from reasoning_cookbook.tools.results import as_json, as_text


def traced_tool(tool: Tool, question: str, model: Model, trace: Trace) -> Tool:
    def with_state(state: Any, /, *args: Any, **kwargs: Any) -> Any:
        with trace.stateful_tools:
            return traced(dataclasses.replace(tool, state=state), *args, **kwargs)

    def traced(tool: Tool, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) > len(tool.parameters):
            raise ToolError(f"{tool.name} takes {len(tool.parameters)} argument(s), and got {len(args)}.")
        arguments = dict(zip(tool.parameters, args, strict=False)) | kwargs
        # The question is part of the request, as one name may stand for different tools in different tasks.
        request = {"question": question, "tool": tool.name, "external": tool.external, "arguments": as_json(arguments)}
        request |= {"version": version} if (version := _version_to_use(tool, model)) else {}
        lane, key, position = trace.begin(request)
        recorded = model.capture.tool_calls.get(key)
        if recorded and (tool.external or recorded.error):
            value, error = recorded.result, recorded.error
        elif recorded and not model.live:  # It is known to return, and a thread would double a replay's time.
            value, error, _ = result_of(tool, arguments)
        elif tool.external and not model.live:
            missing = MissingRecording(model.capture.folder.name, request, key[1], model.capture.requests(ToolCall))
            trace.remember(missing)
            raise missing
        elif tool.external and model.budget.closed:
            raise Stop(Outcome.OVER_BUDGET, model.budget.closed)
        else:
            stopwatch = Stopwatch()
            value, error, timed_out = guarded_call(tool, arguments, lane.check_stop)
            value = as_json(value) if tool.external else value  # The live run sees exactly what a replay will.
            if model.live and not recorded:
                kept = {"result": value, "error": error} if tool.external or timed_out else {}
                recorded = ToolCall(**stopwatch.stamp(key[1]), request=request, **kept)
                with model.capture.writing(lambda: None):
                    model.capture.add(recorded)
        start = lane.clock
        lane.clock += recorded.seconds if recorded else 0.0
        trace.add(position, Step("tool", tool.name, arguments, error or as_text(value), start, lane.clock, error))
        if error is not None:
            raise ToolError(error)
        return value

    return dataclasses.replace(tool, function=partial(traced, tool) if tool.state is None else with_state)


def _version_to_use(tool: Tool, model: Model) -> str:
    """A replay cannot call an edited tool, so it shows the latest results. A grader may share the tools' file."""
    recorded = model.capture.tool_versions.get(tool.name)
    return (
        recorded[-1] if recorded and tool.version and not model.live and tool.version not in recorded else tool.version
    )
