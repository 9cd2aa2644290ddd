"""`@tool`, and the tools that ship with the cookbook."""

from reasoning_cookbook.tools.arithmetic import basic_calculator, calculator
from reasoning_cookbook.tools.definition import tool

__all__ = ["basic_calculator", "calculator", "tool"]
