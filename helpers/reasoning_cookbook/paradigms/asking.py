"""What a prompt or a limit takes from the problem: the form of its answer, and of a call to its tools."""

from reasoning_cookbook.core import AnswerKind, Problem
from reasoning_cookbook.model.handle import ModelHandle

_FORMS = {
    AnswerKind.NUMBER: "a single number or name",
    AnswerKind.NAME: "a single number or name",
    AnswerKind.CHOICE: "the letter of your choice",
    AnswerKind.YES_OR_NO: "yes or no",
    AnswerKind.EXPRESSION: "a single expression",
}
ANY_CALL = "tool[argument]"


def answer_form(kind: AnswerKind) -> str:
    """What to ask for, in words."""
    return _FORMS.get(kind, "all of what was asked for")


def answer_line(kind: AnswerKind) -> str:
    """How a reply should end. One line cannot hold a paragraph, or code."""
    return '"Answer:" and then the whole answer' if kind.may_be_long else 'a line "Answer: ..."'


def answer_limit(kind: AnswerKind, model: ModelHandle) -> int:
    """The tokens for a reply that is only an answer."""
    return model.limits.working if kind.may_be_long else model.limits.answer


def shows_calls(problem: Problem) -> bool:
    """Whether the worked examples show how to call a tool, or there is none to call."""
    return not problem.tools or any(example.actions for example in problem.examples)


def sample_call(problem: Problem, brackets: str = "[]", blank: str = "...") -> str:
    """A call for a prompt to show. With no example to go by, a model would copy "tool[argument]" word for word."""
    if shows_calls(problem):
        return ANY_CALL
    tool = next((tool for tool in problem.tools if tool.parameters), problem.tools[0])
    blanks = [blank for _ in tool.schema.get("required") or tool.parameters[:1]]
    return f"{tool.name}{brackets[0]}{', '.join(blanks)}{brackets[1]}"


def call_advice(problem: Problem) -> str:
    """A last line for a prompt that shows `sample_call`."""
    if shows_calls(problem):
        return ""
    return "\nCall any of the listed tools in that way, and no other. In the brackets, put real values for the dots."
