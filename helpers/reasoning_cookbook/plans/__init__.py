"""Parse, check and schedule a plan of tool calls. ReWOO and LLM Compiler share this."""

from reasoning_cookbook.plans.parsing import MAX_STEPS, parse_plan, stream_plan
from reasoning_cookbook.plans.scheduler import execute
from reasoning_cookbook.plans.steps import PlanError, PlanStep, StepResult, faults_of, run_step

__all__ = [
    "MAX_STEPS",
    "PlanError",
    "PlanStep",
    "StepResult",
    "execute",
    "faults_of",
    "parse_plan",
    "run_step",
    "stream_plan",
]
