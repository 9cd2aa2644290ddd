"""Reads an answer out of a reply as models really write them, and compares it with the gold."""

import re
import unicodedata
from fractions import Fraction

from reasoning_cookbook.grading.kinds import AnswerKind

# Answers come last, so a longer reply is read from its end.
MAX_REPLY_CHARS = 100_000
MAX_ANSWER_CHARS = 2_000

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_NUMBER = re.compile(
    rf"""(?<![\w.])(?P<sign>(?<![)%])-)?[$€£¥]?(?P<late_sign>(?<=[$€£¥])-)?
    (?:(?P<whole>\d+)\ (?=\d{{1,2}}/\d))?
    (?P<digits>{_DIGITS})(?P<exponent>e[-+]?\d{{1,3}}(?!\d))?
    (?:\ ?/\ ?(?P<denominator>0*[1-9]\d*)(?!\d|\.\d))?
    (?:\ (?P<scale>thousand|million|billion)\b)?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_ANY_NUMBER_WORD = "|".join([*_WORD_VALUES, "hundred", *_SCALES])
_NUMBER_WORDS = re.compile(
    rf"\b(?:{'|'.join(_WORD_VALUES)})(?:(?:[- ]|(?<=hundred) and )(?:{_ANY_NUMBER_WORD}))*\b", re.IGNORECASE
)
_MARKER = re.compile(
    r"""(?<!verify\ the\ )(?<!check\ the\ )(?<!confirm\ the\ )
    (?:\banswer(?:\ to\ [^\n:.]{1,40}?)?(?:"?\ ?[:=]|\ (?:is|would\ be|should\ be)\b:?
        (?!\ (?:in)?correct|\ right\b|\ wrong|\ reasonable|\ consistent))
    |^\W{0,6}(?:final\ )?answer\ ?$
    |^A:(?=.*\Z)|^\#\#\#\#(?=\ ?[-$]?\d[\d,./]*\ ?$))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{[^{}]*\})*)\}")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[DMS][rt])(?<!\bMrs)[.!?] +(?=[A-Z])|\n")
_ASIDE = re.compile(
    r"(?<![-+*/×÷=^]) \([^()]*\)(?! ?[-+*/×÷=^])|(?:,| -|;)? (?:because|since|which|given|based on|i\.e\.)(?!\w).*",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"(yes|no)(?:[,.;:!\n]| -| (?:it|s?he|they|there|the|that|this)\b|$)", re.IGNORECASE)
_PRECISION = re.compile(r"(?:rounded )?to (?:the nearest \w+|\w+ (?:decimal places?|d\.?p\b\.?))", re.IGNORECASE)
_UNSURE = re.compile(
    r"\b(?:either|maybe|perhaps|possibly|unsure|not sure|cannot (?:tell|say|be determined)|can't (?:tell|say))\b",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\bor\b", re.IGNORECASE)
_NOT_EXACTLY = re.compile(r"(?:\b(?:not|never|more than|less than|fewer than|at least|at most)|n't|[<>≠≤≥]) ?$", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|except)\b|n't\b")
_LIST_GAP = re.compile(r" ?(?:,|;|-|to|,? ?and) ?", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|be|has|have|holds?|holding|with|equals|gets|leaves|to be)\b:?", re.IGNORECASE)
_CIRCUMSTANCE = re.compile(r",? (?:after|once|when|at the end|in the end)\b.*", re.IGNORECASE)
_DRESS = re.compile(r"[\\<{`\r]|\*\*|__")  # ASCII text without these has nothing to take off.
_COLOURS = frozenset("red blue green yellow black white pink orange brown purple grey gray".split())  # noqa: SIM905


def kind_of(gold: str) -> AnswerKind:
    text = _plain(gold)
    if _whole_number(text):
        return AnswerKind.NUMBER
    if re.fullmatch(r"yes|no|true|false", text, re.IGNORECASE):
        return AnswerKind.YES_OR_NO
    if re.fullmatch(r"[A-J]|\([A-Ja-j]\)", text):
        return AnswerKind.CHOICE
    if _SENTENCE_END.search(text) or len(text.split()) > 8:
        return AnswerKind.LONG
    return AnswerKind.EXPRESSION if re.search(r"[\\^=<>]| [-+*/] ", text) else AnswerKind.NAME


def grade(reply: str, gold: str) -> bool:
    """Whether `reply` commits to `gold`. A hedge between several answers is wrong."""
    expected = _whole_number(_plain(gold))
    answer = extract_answer(reply, gold)
    if answer is None:
        return False
    if expected is None:
        return _same_text(answer, _plain(gold))
    stated = _NUMBER.fullmatch(answer)
    return stated is not None and _same_number(stated, expected)


def extract_answer(reply: str, gold: str | None = None) -> str | None:
    """The answer that `reply` commits to, or None. Of `gold`, only its kind is used.

    The kinds are a number, yes or no, text, and text of several sentences or lines.
    """
    text = _plain(reply[-MAX_REPLY_CHARS:])
    is_long = gold is not None and _SENTENCE_END.search(_plain(gold))
    span, marked = (_MARKER.split(text)[-1].strip(" \n:"), True) if is_long else _answer_span(text)
    if gold is not None and _YES_OR_NO.fullmatch(gold.strip()):
        # Unlike other answers, a yes or no tends to come first.
        labelled = marked and re.search(r"answer ?:", text, re.IGNORECASE)
        openings = [span] if labelled else [text, span]
        opening = next(filter(None, map(_YES_OR_NO.match, openings)), None)
        span = opening[1] if opening and not _UNSURE.search(span) else span
    if not span or len(span) > MAX_ANSWER_CHARS or (gold is not None and _hedges(span, gold)):
        return None
    if gold is not None and _whole_number(_plain(gold)):
        return _stated_number(span, marked)
    return span.strip(" .\"'“”") or None


def normal_answer(reply: str) -> str | None:
    """The answer in a form that equal answers share, found without the gold: "$1,200.00" and "1200 dollars" agree."""
    answer = extract_answer(reply, "any text")
    if answer is None:
        return None
    is_numeric = _NUMBER.search(answer) or _NUMBER_WORDS.fullmatch(answer)
    if is_numeric and (number := _whole_number(extract_answer(reply, "0") or "")):
        return str(_value(number))
    opening = _YES_OR_NO.match(answer)
    return " ".join(_words(opening[1] if opening else answer))


def _plain(text: str) -> str:
    """Text without Markdown and LaTeX dress. A box becomes an answer line."""
    text = _undressed(text) if not text.isascii() or _DRESS.search(text) else text
    text = re.sub(r"[ \t]+", " ", text)
    return re.sub(r"(?<![\w)] )(?<![\w)])- (?=\d+/\d)", "-", text).strip()


def _undressed(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub(r"(?<=\d)(?:\*\*(?=\d)|(?=[²³]))", "^", text)
    text = re.sub(r"\\(?:times|cdot)\b", "×", text).replace(r"\div", "÷").replace(r"\approx", "≈")
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=[a-z])[²³]", "", text))
    text = text.translate({0x2212: "-", 0x2013: "-", 0x2044: "/", 0x2019: "'", 0x0D: None})
    text = re.sub(r"\{,\}|(?<=\d)\\,(?=\d)", ",", text)
    text = re.sub(r"\\[dt]?frac ?\{([^{}]*)\}\{([^{}]*)\}", r" \1/\2", text)
    text = re.sub(r"\\(?:text|textbf|mathrm|mathbf) ?\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"<<[^<>\n]*>>|\*\*|__|`|\\[()\[\]!]|\^\{?\\circ\}?|\\(?=[$%])", "", text)
    return re.sub(r"<answer>([^<]*)</answer>", r"\nAnswer: \1\n", text)


def _answer_span(text: str) -> tuple[str, bool]:
    """The words that state the answer, and whether the reply marked them as such."""
    markers, boxes = list(_MARKER.finditer(text)), list(_BOX.finditer(text))
    if boxes and (not markers or boxes[-1].end() > markers[-1].end()):
        line = text[text.rfind("\n", 0, boxes[-1].start()) + 1 :].partition("\n")[0]
        sentence = _SENTENCE_END.split(line)[-1]
        hedged = len(_BOX.findall(sentence)) > 1 and _ALTERNATIVE.search(sentence)
        return ("" if hedged else boxes[-1][1].strip()), True
    if markers:
        rest = text[markers[-1].end() :].lstrip(" \n:").removeprefix("$$").lstrip()
        if text[markers[-1].end() :].lstrip(" ").startswith("\n") and re.match(r".*=.*\n\w", rest):
            return _answer_span(rest)  # The label heads a block of working, and the answer ends it.
        first, *others = _SENTENCE_END.split(rest, maxsplit=1)
        second_thoughts = others and re.match(r"\s*or\b", others[0], re.IGNORECASE)
        return ("" if second_thoughts else first.strip()), True
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(text) if re.search(r"\w", sentence)]
    # A closing pleasantry holds no answer; the sentence before it does.
    while len(sentences) > 1 and re.match(r"(?:I )?hope\b|let me know\b|feel free\b", sentences[-1], re.I):
        sentences.pop()
    return (sentences[-1] if sentences else ""), False


def _hedges(span: str, gold: str) -> bool:
    if _UNSURE.search(span) and not _UNSURE.search(gold):
        return True
    if not _ALTERNATIVE.search(span) or _ALTERNATIVE.search(gold):
        return False
    # "1/2 or 0.5" names one value twice.
    sides = [list(_NUMBER.finditer(side)) for side in _ALTERNATIVE.split(span, maxsplit=1)]
    return not (all(sides) and _same_number(sides[1][0], sides[0][-1]))


def _stated_number(span: str, marked: bool) -> str | None:
    span = _PRECISION.sub("", span)
    if not _NUMBER.search(span):
        span = _NUMBER_WORDS.sub(lambda words: str(_spelled_value(words[0])), span)
    if _NUMBER.search(without_asides := _ASIDE.sub("", span)):
        span = without_asides
    main_clause = _CIRCUMSTANCE.sub("", span)
    if "=" not in span and re.search(rf"{_VERB.pattern}.*\d|\d.* remain", main_clause):
        span = main_clause
    span = re.sub(r"(\d%?(?: [a-z]+)?) (?:out )?of (?:the )?(?:\$?\d[\d,]*)", r"\1", span)  # "72 of the 320"
    *working, span = re.split(r"[=≈]", span)
    numbers = list(_NUMBER.finditer(span))
    if not numbers:
        return None
    if working or (marked and not re.search(r"[a-z]{2} ", span[: numbers[0].start()], re.IGNORECASE)):
        chosen = numbers[0]
    else:
        # In a sentence, the value follows the last verb that has one: "Of 200, the share is 35% after 3 days".
        verbs = [verb for verb in _VERB.finditer(span) if verb.end() <= numbers[-1].start()]
        chosen = next(n for n in numbers if n.start() >= verbs[-1].end()) if verbs else numbers[-1]
    if _NOT_EXACTLY.search(span[: chosen.start()]) or _has_rival(span, chosen, numbers):
        return None
    return chosen[0].strip()


def _has_rival(span: str, chosen: re.Match[str], numbers: list[re.Match[str]]) -> bool:
    """Whether the number is one of a list, a range or a sum that was never worked out."""
    place = numbers.index(chosen)
    pairs = zip(numbers[max(place - 1, 0) : place + 1], numbers[max(place - 1, 0) + 1 : place + 2], strict=False)
    for left, right in pairs:
        gap = span[left.end() : right.start()]
        if unit := re.match(r" [a-z]+", span[right.end() :]):  # "72 loaves, 80 loaves"
            gap = gap.removeprefix(unit[0]) or gap
        if (_LIST_GAP.fullmatch(gap) or gap.strip() in {*"+*×x÷/^:", ""}) and not _same_number(left, right):
            return True
    return False


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.findall(_ANY_NUMBER_WORD.replace("|", r"\b|") + r"\b", words.lower()):
        if word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + _WORD_VALUES[word]
    return total + group


def _whole_number(text: str) -> re.Match[str] | None:
    """The text as one number. With a leading zero it is a code, such as 007, and so text."""
    too_long_or_code = len(text) > MAX_ANSWER_CHARS or re.match(r"0\d", text)
    return None if too_long_or_code else _NUMBER.fullmatch(text.rstrip("."))


def _value(number: re.Match[str]) -> Fraction:
    value = Fraction(number["digits"].replace(",", "") + (number["exponent"] or ""))
    value = value / int(number["denominator"] or 1) + int(number["whole"] or 0)
    value *= _SCALES.get((number["scale"] or "").lower(), 1)
    return -value if number["sign"] or number["late_sign"] else value


def _same_number(stated: re.Match[str], expected: re.Match[str]) -> bool:
    if stated[0] == expected[0]:
        return True
    value, gold = _value(stated), _value(expected)
    candidates = [value]
    if bool(stated["percent"]) != bool(expected["percent"]):
        candidates.append(value / 100 if stated["percent"] else value * 100)
    # Binary floating point leaves tails such as 93.60000000000001.
    tolerance = abs(gold) / 10**12 if len(stated["digits"].partition(".")[2]) > 8 else 0
    return any(abs(candidate - gold) <= tolerance for candidate in candidates)


def _words(text: str) -> list[str]:
    words = re.findall(r"(?<!\w)-?\d+(?:[.:/]\d+)*(?!\w)|\w+(?:'\w+)?[+#]*", text.casefold())
    return [word for word in words if word not in {"the", "a", "an"}] or words or text.split()


def _same_text(answer: str, gold: str) -> bool:
    expected = _words(gold)
    if _words(answer) == expected:
        return bool(expected)
    claim = _ASIDE.sub("", answer)
    if _NEGATION.search(claim.casefold()) and not _NEGATION.search(gold.casefold()):
        return False
    # The whole claim, or either side of its verb: "Nadia holds the red key", "Marrow Quay is the largest".
    parts = [
        part
        for part in _VERB.split(_CIRCUMSTANCE.sub("", claim) if _VERB.search(_CIRCUMSTANCE.sub("", claim)) else claim)
        if part.strip()
    ]
    if len(parts) > 2 and re.search(r"\band\b|;", claim):
        return False
    return any(_names(_words(part), expected) for part in [claim, *parts[:1], *parts[-1:]])


def _names(words: list[str], expected: list[str]) -> bool:
    """Exactly the gold; a colour may also be followed by the thing that has it."""
    coloured_thing = len(words) == 2 and words[0] in _COLOURS and words[1] not in _COLOURS
    return words == expected or (coloured_thing and words[:1] == expected)
