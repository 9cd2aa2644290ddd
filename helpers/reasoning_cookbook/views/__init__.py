"""Draws finished runs. Nothing here calls a model or a tool."""

from importlib import import_module
from typing import Any

# What a notebook reaches as `views.name`, by module. Each is imported on first use, as matplotlib takes a second.
_OFFERED = {
    "charts": ("accuracy_and_tokens", "solved_curves", "tokens_by_steps", "transcript_growth"),
    "classics": ("right_and_wrong", "tally"),
    "explorer": ("Explorer",),
    "markup": ("table",),
    "plan_pictures": ("plan_graph", "timeline_chart", "whole_run_table"),
    "published": ("beside_published",),
    "trace": ("side_by_side",),
    "widgets": ("Sliders",),
}


def __getattr__(name: str) -> Any:
    for module, names in _OFFERED.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"{__name__} has no {name!r}")
