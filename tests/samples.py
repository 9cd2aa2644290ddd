"""Small tools, tasks and paradigms for the tests."""

from reasoning_cookbook import Task, tool
from reasoning_cookbook.tools import calculator


@tool
def echo(text: str) -> str:
    """Says it back."""
    return text


TOOLS = [calculator, echo]
TASK = Task("What is 6 times 7?", "42", TOOLS)


def ask_once(problem, model):
    return model.ask(problem.question, max_tokens=100)


def read_stream(problem, model):
    return "\n".join(model.stream_lines(problem.question, max_tokens=100))
