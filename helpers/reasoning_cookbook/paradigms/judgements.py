"""Reads what a model decided: a score, a vote, a verdict, or a call for a new plan."""

import re

from reasoning_cookbook.paradigms.actions import find_answer

_NUMBER = r"\d{1,3}(?:\.\d{1,3})?(?!\d)"
_OUT_OF = r"(?:/|out of) ?([1-9]\d{0,2})"
_RANGE = r"\b(?:from |between )?[01] ?(?:-|–|to|and|\.\.) ?(5|10|100)\b"
_SCORE = re.compile(
    rf"\b(?:score|rating)\b(?P<between>[^\d\n]{{0,40}}?\s*+)(?P<number>(?<![\w-])-?{_NUMBER}|{_NUMBER})"
    rf"(?: ?{_OUT_OF})?"
)


def read_score(reply: str) -> float | None:
    """The score, from 0 to 1. It is out of 10 unless the reply says otherwise, and a scale is not a score."""
    text = _undressed(reply)
    scale = rf"\([^()\n]{{0,20}}(?:{_RANGE}|{_OUT_OF}|max\w* \d+)[^()\n]{{0,40}}\)|{_RANGE}|(?<!\d)(?<!\d ){_OUT_OF}"
    scores = list(_SCORE.finditer(re.sub(scale, "", text)))
    labelled = [score for score in scores if re.search(r"[:=]\W*$", score["between"])]
    stated = [
        score for score in scores if re.fullmatch(r"\W*(?:(?:is|of|be|a|would|it|this|as)\W+)*", score["between"])
    ]
    if chosen := labelled or stated:
        number, top = chosen[-1]["number"], chosen[-1][3]
    elif fractions := re.findall(rf"(?<![\d.])({_NUMBER}) ?(?:/|out of) ?(10)\b(?! ?=)", text):
        number, top = fractions[-1]
    else:
        return None
    stated_scale = re.search(rf"score \(?(?:{_RANGE}|{_OUT_OF})", text)
    if stated_scale and not top:
        top = stated_scale[1] or stated_scale[2]
    return min(max(float(number) / int(top or 10), 0.0), 1.0)


def read_vote(reply: str) -> int | None:
    """The number of the choice that the reply puts first. Those that it only discusses get no vote."""
    text = re.sub(r"\(?\b(?:from )?1 ?(?:-|–|to) ?\d+\)?|\(\D{0,12}1(?:(?:,|,? or|/) ?\d+)+\)", "", _undressed(reply))
    choice, best = r"(?:choice|option|number|no\.) ?#?", r"(?:best|most promising)"
    ways_to_vote = [
        rf"\b{best}(?: choice| option)?(?: of (?:the )?\d+)? *[:=]\W{{0,8}}(?:{choice})?(\d{{1,4}})",
        rf"\b{best}(?: \w+)?(?: of (?:the )?\d+(?: \w+)?)? (?:is|would be)\W{{1,8}}(?:{choice})?(\d{{1,4}})",
        rf"\b(\d{{1,4}}) (?:is|seems|looks)(?: to be)?(?: clearly)?(?: the)? {best}",
        rf"\b(?:choose|pick|prefer|vote for|go with|answer:) (?:{choice})?(\d{{1,4}})",
        r"\A\W*(\d{1,4})(?! \w)",
    ]
    for way in ways_to_vote:
        if votes := re.findall(way, text):
            return int(votes[-1])
    mentioned = set(re.findall(rf"{choice}(\d{{1,4}})", text) or re.findall(r"\b\d{1,4}\b", text))
    return int(mentioned.pop()) if len(mentioned) == 1 else None


def read_verdict(reply: str) -> str | None:
    """The last verdict: "good" or "revise". Naming both, as the question does, is no verdict."""
    both = r"\(?(?:good\W{0,3}(?:or|/|\|)\W{0,3}(?:verdict: )?revise|revise\W{0,3}(?:or|/|\|)\W{0,3}good)\)?"
    text = re.sub(both, "()", _undressed(reply))
    labelled = re.findall(r"verdict[^:\n]{0,30}:\W{0,12}([^\n]{0,200})", text)
    verdicts = labelled or re.findall(r"verdict\W{1,12}([^\n]{0,200})", text)
    if not verdicts:
        return None
    verdict = re.split(r"[.!] ", verdicts[-1].rpartition("verdict:")[2].strip())[0]
    verdict = re.sub(r"\b(?:no|not|nothing|without)\b[\w ]{0,16}\brevis\w+", "", verdict)
    is_good = re.match(r"(?:(?:it|it's|this|the|attempt|answer|draft|is|looks|very|all)\W+)*good\b", verdict)
    return "good" if is_good and "revis" not in verdict else "revise"


def asks_for_new_plan(reply: str) -> bool:
    """Whether a joiner wants a new plan. Beside an answer it takes a "Replan:", and not a mere mention."""
    text = _undressed(re.sub(r"```\w+\n.*?```", "", reply, flags=re.DOTALL)).replace("re-plan", "replan")
    declined = r"replan\W{1,4}(?:none|no|n/a|not (?:needed|necessary|required)|(?:is )?unnecessary|is not \w+)"
    text = re.sub(rf"{declined}(?= *(?:[.,;)\n]|$))", "", text)
    text = re.sub(r"(?:\bno|\bnot|n't|\bwithout)(?: need| reason)?(?: to| for)?(?: a)? replan", "", text)
    if find_answer(reply, in_a_line=True):
        return re.search(r"(?:^[^\w\n]*+|[.!?;] |action: ?)replan ?(?:[:(\[]|$)", text, re.MULTILINE) is not None
    return re.search(r"\breplan\b", text) is not None


def _undressed(reply: str) -> str:
    return re.sub(r"[ \t]+", " ", re.sub(r"[*`\"]|__|\\boxed", "", reply.lower()))
