"""The kinds of answer."""

from enum import StrEnum


class AnswerKind(StrEnum):
    """The form that a task's answer takes. A paradigm may know this, and never the answer."""

    NUMBER = "number"
    NAME = "name"  # a few words
    CHOICE = "choice"
    YES_OR_NO = "yes or no"
    EXPRESSION = "expression"
    LONG = "long"  # sentences, or code
    UNKNOWN = "unknown"  # There is no gold, or the task's own grader decides.

    @property
    def may_be_long(self) -> bool:
        return self in (AnswerKind.LONG, AnswerKind.UNKNOWN)
