"""A right solution to each function in data/functions.toml. The tests run them in the sandbox."""


def squeeze(text):
    out, i = "", 0
    while i < len(text):
        j = i
        while j < len(text) and text[j] == text[i]:
            j += 1
        out += text[i] + str(j - i) if j - i >= 3 else text[i:j]
        i = j
    return out


def second_largest(numbers):
    once = sorted(n for n in numbers if numbers.count(n) == 1)
    return once[-2] if len(once) > 1 else None


def duration(seconds):
    parts = [(seconds // 3600, "h"), (seconds // 60 % 60, "m"), (seconds % 60, "s")]
    return " ".join(f"{n}{unit}" for n, unit in parts if n) or "0s"


def spans(numbers):
    runs = []
    for n in sorted(set(numbers)):
        if runs and runs[-1][-1] == n - 1:
            runs[-1].append(n)
        else:
            runs.append([n])
    return ",".join(f"{r[0]}-{r[-1]}" if len(r) > 2 else ",".join(map(str, r)) for r in runs)


def ordinal(n):
    last = abs(n) % 100
    ending = "th" if 11 <= last <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(last % 10, "th")
    return f"{n}{ending}"


def share(cents, people):
    if people == 0:
        return []
    each, extra = divmod(cents, people)
    return [each] * (people - extra) + [each + 1] * extra


def reverse_letters(text):
    words = []
    for word in text.split(" "):
        letters = [c for c in word if c.isalpha()]
        words.append("".join(letters.pop() if c.isalpha() else c for c in word))
    return " ".join(words)


def ranks(scores):
    return [1 + sum(other > score for other in scores) for score in scores]


def compare_versions(a, b):
    x, y = ([int(part) for part in v.lstrip("v").split(".")] for v in (a, b))
    size = max(len(x), len(y))
    x, y = x + [0] * (size - len(x)), y + [0] * (size - len(y))
    return 0 if x == y else 1 if x > y else -1


def to_snake(name):
    out = ""
    for i, c in enumerate(name):
        if i and c.isupper() and (not name[i - 1].isupper() or name[i + 1 : i + 2].islower()):
            out += "_"
        out += c.lower()
    return out


def minutes_between(start, end):
    a, b = (int(t[:2]) * 60 + int(t[3:]) for t in (start, end))
    return (b - a) % 1440 or 1440


def peaks(heights):
    h = [x for i, x in enumerate(heights) if i == 0 or x != heights[i - 1]]
    return sum(h[i - 1] < h[i] > h[i + 1] for i in range(1, len(h) - 1))


def shorten(text, limit):
    if len(text) <= limit:
        return text
    words = text.split(" ")
    while len(" ".join(words)) + 3 > limit:
        words.pop()
    return " ".join(words) + "..."


def column_name(n):
    name, n = "", n + 1
    while n:
        n, rest = divmod(n - 1, 26)
        name = chr(65 + rest) + name
    return name


def fill_gaps(values):
    last = next((v for v in values if v is not None), None)
    out = []
    for v in values:
        last = last if v is None else v
        out.append(last)
    return out


def round_to(n, step):
    size = (2 * abs(n) + step) // (2 * step) * step
    return size if n >= 0 else -size


def split_fields(line):
    fields, inside = [""], False
    for c in line:
        if c == '"':
            inside = not inside
        elif c == "," and not inside:
            fields.append("")
        else:
            fields[-1] += c
    return fields


def list_names(names):
    kept = []
    for name in names:
        if name and name not in kept:
            kept.append(name)
    if len(kept) < 2:
        return kept[0] if kept else "nobody"
    return ", ".join(kept[:-1]) + " and " + kept[-1]


def free_slots(busy, start, end):
    free = []
    for a, b in [*sorted(busy), (end, end)]:
        if min(a, end) > start:
            free.append((start, min(a, end)))
        start = max(start, b)
    return free


def keep_last(items, n):
    return [item for i, item in enumerate(items) if items[i:].count(item) <= n]


def initials(name):
    words = [w for w in name.split() if w not in ("van", "von", "de")]
    return "".join("-".join(p[0].upper() + "." for p in w.split("-")) for w in words)


def longest_climb(numbers):
    best, run = [], []
    for n in numbers:
        run = [*run, n] if run and n > run[-1] else [n]
        if len(run) >= len(best):
            best = run
    return best


def money(cents):
    text = f"${abs(cents) // 100:,}.{abs(cents) % 100:02d}"
    return f"({text})" if cents < 0 else text


def add_numbers(text):
    total, digits, sign = 0, "", 1
    for c in text + " ":
        if c.isdigit():
            digits += c
        else:
            total += sign * int(digits or 0)
            sign = -1 if c == "-" and not digits else 1
            digits = ""
    return total


def chunks(items, size):
    parts = [items[i : i + size] for i in range(0, len(items), size)]
    if len(parts) > 1 and len(parts[-1]) < size:
        parts = [*parts[:-2], parts[-2] + parts[-1]]
    return parts


def tidy_path(path):
    kept = []
    for part in path.split("/"):
        if part == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif part not in ("", "."):
            kept.append(part)
    return "/".join(kept) or "."


def commonest(text):
    letters = [c for c in text.lower() if c.isalpha()]
    return max(letters, key=lambda c: (letters.count(c), c)) if letters else ""


def sort_odds(numbers):
    odds = sorted(n for n in numbers if n % 2)
    return [odds.pop() if n % 2 else n for n in numbers]
