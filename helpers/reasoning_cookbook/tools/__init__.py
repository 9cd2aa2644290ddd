"""`@tool`, and the tools that ship with the cookbook."""

from reasoning_cookbook.tools.arithmetic import basic_calculator, calculator
from reasoning_cookbook.tools.definition import tool
from reasoning_cookbook.tools.documents import folder_search
from reasoning_cookbook.tools.wikipedia import wikipedia_search

__all__ = ["basic_calculator", "calculator", "folder_search", "tool", "wikipedia_search"]
