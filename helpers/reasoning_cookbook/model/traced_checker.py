"""A checker as a paradigm is handed it: each use leaves a step in the trace."""

import dataclasses

from reasoning_cookbook.core import Check, Checker, Halt, Step, Stop
from reasoning_cookbook.model.trace import Trace


def traced_checker(checker: Checker, trace: Trace) -> Checker:
    def accepts(reply: str) -> Check:
        lane, _, position = trace.begin({"check": reply})
        try:
            check = Check.of(checker.accepts(reply))
        except (Halt, Stop):
            raise
        except Exception as error:
            advice = "Mend it and run again: the replies are saved."
            raise Halt(f"The checker raised {error!r} on the reply {reply[-200:]!r}. {advice}") from error
        name, verdict = "oracle checker" if checker.oracle else "checker", "accepted" if check else "rejected"
        if check.reason:
            verdict += f": {check.reason}"
        trace.add(position, Step("check", name, {"reply": reply}, verdict, lane.clock, lane.clock))
        return check

    return dataclasses.replace(checker, accepts=accepts)
