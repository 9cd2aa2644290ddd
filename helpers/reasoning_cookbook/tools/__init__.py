"""`@tool`, the tools that ship with the cookbook, and what a paradigm needs to list and call tools."""

from reasoning_cookbook.tools.arithmetic import basic_calculator, calculator
from reasoning_cookbook.tools.calling import as_text, call_tool, find_tool, logged, menu, read_arguments
from reasoning_cookbook.tools.definition import tool
from reasoning_cookbook.tools.documents import folder_search
from reasoning_cookbook.tools.wikipedia import wikipedia_search

__all__ = [
    "as_text",
    "basic_calculator",
    "calculator",
    "call_tool",
    "find_tool",
    "folder_search",
    "logged",
    "menu",
    "read_arguments",
    "tool",
    "wikipedia_search",
]
