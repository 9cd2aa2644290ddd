"""Parse, check and schedule a plan of tool calls. ReWOO and LLM Compiler share this."""

from reasoning_cookbook.plans.parsing import parse_plan
from reasoning_cookbook.plans.scheduler import execute
from reasoning_cookbook.plans.steps import PlanError

__all__ = ["PlanError", "execute", "parse_plan"]
