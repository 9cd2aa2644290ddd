"""The parts of an English sentence that surround an answer."""

import re

VERB = re.compile(r"\b(?:is|are|was|were|be|has|have|holds?|holding|with|equals|gets|leaves|to be)\b:?", re.IGNORECASE)
ASIDE = re.compile(
    r"""(?<![-+*/×÷=^,<>])\ \([^()]*\)(?!\ ?[-+*/×÷=^])
    | (?:,|\ -|;)?\ (?:because|since|which|given|based\ on|i\.e\.)(?!\w).* | ,\ as\ .*""",
    re.VERBOSE | re.IGNORECASE,
)
CIRCUMSTANCE = re.compile(r",? (?:after|once|when|at the end|in the end)\b.*", re.IGNORECASE)
NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|except)\b|n't\b", re.IGNORECASE)
UNSURE = re.compile(
    r"\b(?:either|maybe|perhaps|possibly|unsure|not sure|cannot (?:tell|say|be determined)|can't (?:tell|say))\b",
    re.IGNORECASE,
)


def claims(sentence: str) -> list[str]:
    """What a sentence may give as its answer: all of it, or either side of its verb.

    "Nadia holds the red key" gives "Nadia" and "the red key". A sentence that says two things gives neither.
    """
    claim = ASIDE.sub("", sentence)
    main_clause = CIRCUMSTANCE.sub("", claim)
    parts = [part for part in VERB.split(main_clause if VERB.search(main_clause) else claim) if part.strip()]
    if len(parts) > 2 and re.search(r"\band\b|;", claim):
        return []
    return [claim, *parts[:1], *parts[-1:]]
