"""The cells that a reader pastes into their own program."""

import ast
import json
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO

import anthropic
import nbformat
import pytest

from fake_api import Failure, Reply
from reasoning_cookbook.backends.profiles import profile_of
from reasoning_cookbook.book.chapters import chapters
from reasoning_cookbook.book.refresh import replay_environment
from reasoning_cookbook.core.bundled import DATA

CHAPTERS = {name: each for name, each in chapters().items() if each.code("take-away")}
every_take_away = pytest.mark.parametrize("name", CHAPTERS)
CLAUDES = [name for name in json.loads((DATA / "models.json").read_text("utf-8"))["models"] if "claude" in name]
HAIKU = "claude-haiku-5-5"
PLAN = ["population[Meridian Station]", "population[Halcyon Outpost]", "population[Kepler Reach]"]
PLAN += ["add[#E1, #E2]", "percent[#E4, #E3]"]
NUMBERED_PLAN = [step.replace("#E", "$").replace("[", "(").replace("]", ")") for step in PLAN]
REWOO_PLAN = "\n".join(f"#E{number} = {step}" for number, step in enumerate(PLAN, 1))
COMPILER_PLAN = "\n".join(f"{number}. {step}" for number, step in enumerate(NUMBERED_PLAN, 1))
SPREAD = "```python\ndef spread(numbers):\n    kept = {}\n    return max(kept) - min(kept) if kept[1:] else None\n```"


def calling(tool, **arguments):
    return Reply(stop_reason="tool_use", calls=[(tool, arguments)])


# The model's replies, in order; what the program then prints; and what its last request must hold.
SCRIPTS = {
    "chain_of_thought": (["48 - 9 = 39", "39"], "39", "48 - 9 = 39"),
    "self_consistency": (["Answer: 6", "So 6.\nAnswer: 7", "Answer: 7.0", "8", "9"], "7, by 2 of 5 samples", "chairs"),
    "plan_and_solve": (["90 - 18 = 72", "72"], "72", "90 - 18 = 72"),
    "react": ([calling("lookup", name="Wes Frost"), "Answer: 1975"], "Answer: 1975", "Born: 1975."),
    "rewoo": ([REWOO_PLAN, "It is 69.21%."], "It is 69.21%.", "-> 69.21"),
    "llm_compiler": ([COMPILER_PLAN, "It is 69.21%."], "It is 69.21%.", "-> 69.21"),
    "plan_and_execute": (
        ["1. Look.", calling("population", colony="Ember Field"), calling("replan", reason="x"), "1. Stop.", "Iron"],
        "Iron",
        "1. Stop.",
    ),
    "reflexion": (
        [SPREAD.format("numbers"), "Skip each None.", SPREAD.format("[n for n in numbers if n is not None]")],
        "[accepted at trial 2]",
        "spread([5, None, 1]) should return 4, but failed",
    ),
    "self_refine": (
        ["A river.", "No clock. Verdict: revise", "All three.", "Verdict: good"],
        "All three.",
        "All three.",
    ),
    "tree_of_thoughts": (
        ["90, 5, 16", "impossible", "likely", "42", "likely", "20", "sure", "7, 8"],
        "Found: (90, 42, 20, 8)",
        "$8 for 7 or 8 or 10",
    ),
    "thinking": ([Reply("69 marbles.", thinking="117 - 48.")], "thinking included.\n69 marbles.", "Goran has"),
    "code_as_action": (
        ["```python\nopen('x')\n```", "```python\nprint(population('Kepler Reach') - 400)\n```\n7", "It is 92000."],
        "It is 92000.",
        "It printed: 92000",
    ),
    "router": (["Paris", "paris.", "Paris", "73", "70", "73", "It is 73."], "It is 73.", "149 booklets"),
    "lats": (
        ["49", "40", "75", "Score: 2", "Score: 8", "Score: 0", "12", "21", "4"],
        "(40, 12, 21, 4) won",
        "$4 for 4 or 8 or 12",
    ),
}


def cells_of(name):
    return [cell for cell in nbformat.read(CHAPTERS[name].notebook, as_version=4).cells if cell.cell_type == "code"]


def tags_of(cell):
    return set(cell.metadata.get("tags", []))


def as_a_script(program, folder):
    (folder / "pasted.py").write_text(program, "utf-8")
    command = [sys.executable, "pasted.py"]
    done = subprocess.run(command, cwd=folder, env=replay_environment(), capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def printed_by(program, **variables):
    """In this process, which is far cheaper, and with none of the notebook's variables."""
    with redirect_stdout(StringIO()) as printed:
        exec(program, variables)  # noqa: S102 (our own)
    return printed.getvalue()


@pytest.fixture
def on_own_client(api):
    def printed(name, *replies, model=HAIKU, key="dummy-key"):
        client.api_key = key
        api.requests.clear()
        api.script(*replies)
        return printed_by(CHAPTERS[name].code("take-away"), client=client, MODEL=model)

    http_client = anthropic.DefaultHttpxClient(trust_env=False, verify=False)  # Loading certificates is slow.
    with anthropic.Anthropic(base_url=api.url, api_key="dummy-key", http_client=http_client) as client:
        yield printed


@every_take_away
def test_pasted_into_a_script_it_replays_what_the_notebook_shows(name, tmp_path):
    cells = [cell for cell in cells_of(name) if tags_of(cell) & {"take-away-client", "take-away"}]
    shown = "".join(output.text for cell in cells for output in cell.outputs)
    assert as_a_script("\n\n".join(cell.source for cell in cells), tmp_path) == shown
    assert shown and ("Stopped:" in shown) == (name == "lats")  # There the model's reply runs on, as the notebook says.


@every_take_away
def test_it_runs_without_the_package_and_sends_what_it_sends_through_ours(name, api, model, tmp_path):
    replies, printed, last_request = SCRIPTS[name]
    opening = f"""
import sys
sys.modules["reasoning_cookbook"] = None
import anthropic
http_client = anthropic.DefaultHttpxClient(trust_env=False)
client, MODEL = anthropic.Anthropic(base_url={api.url!r}, api_key="dummy-key", http_client=http_client), {HAIKU!r}
"""
    api.script(*replies, *replies)
    own = as_a_script(opening + CHAPTERS[name].code("take-away"), tmp_path)
    assert own.strip().endswith(printed)
    assert len(api.requests) == len(replies) and last_request in str(api.requests[-1]["messages"])

    assert printed_by(CHAPTERS[name].code("take-away"), client=model.sdk(), MODEL=HAIKU) == own
    sent = [request | {"stream": None} for request in api.as_sent]
    assert sent[: len(replies)] == sent[len(replies) :]


@every_take_away
def test_it_works_on_every_listed_model_and_thinks_only_if_it_has_to(name, api, on_own_client):
    replies, printed, _ = SCRIPTS[name]
    for model in [*CLAUDES, "claude-haiku-4-5-20251001"]:
        assert on_own_client(name, *replies, model=model).strip().endswith(printed), model
        profile = profile_of(model)
        kinds = {request.get("thinking", {}).get("type", "default") for request in api.requests}
        if name == "thinking":
            assert kinds == {"enabled" if profile.thinking == "budgets" else "adaptive"}, model
        elif profile.thinking_off == "impossible":
            assert min(request["max_tokens"] for request in api.requests) >= 16_000, model
        else:
            assert kinds == {profile.thinking_off}, model


@every_take_away
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply("Answer: 1", "refusal"), "refused"),
        (Reply("Answer: 1", "max_tokens"), "cut off"),
        (Reply("Answer: 1", "model_context_window_exceeded"), "cut off"),
        (Reply(" ", thinking="It is 1."), "empty"),
        (Failure(401, "invalid x-api-key"), "invalid x-api-key"),
    ],
    ids=["refusal", "limit", "context", "empty", "wrong key"],
)
def test_whichever_call_goes_wrong_it_says_so_and_makes_no_more(name, reply, said, api, on_own_client):
    replies = SCRIPTS[name][0]
    for at in range(len(replies)):
        last_line = on_own_client(name, *replies[:at], reply).splitlines()[-1]
        assert last_line.startswith("Stopped:") and said in last_line and len(api.requests) == at + 1


@every_take_away
def test_with_no_key_it_says_so_in_one_line(name, api, on_own_client):
    (line,) = on_own_client(name, key=None).splitlines()
    assert line.startswith("Stopped:") and "api_key" in line and not api.requests


@pytest.mark.parametrize(
    ("name", "replies"),
    [
        ("react", [Reply(stop_reason="max_tokens", calls=[("lookup", {"name": "Sea"})])]),
        ("plan_and_execute", ["1. Look.", Reply(stop_reason="max_tokens", calls=[("replan", {"reason": "x"})])]),
        ("rewoo", [Reply(REWOO_PLAN, "max_tokens")]),
        ("llm_compiler", [Reply(COMPILER_PLAN, ending="early")]),
        ("llm_compiler", [Reply(COMPILER_PLAN, "max_tokens")]),
        ("code_as_action", [Reply("```python\nprint(1)\n```", "max_tokens")]),
    ],
)
def test_a_reply_that_was_cut_off_is_not_acted_on(name, replies, on_own_client):
    assert on_own_client(name, *replies).startswith("Stopped: The reply was cut off")


@every_take_away
def test_an_edited_prompt_gets_a_few_lines_that_show_the_edit(name):
    class Edit(ast.NodeTransformer):
        def visit_Constant(self, node):
            is_a_sentence = isinstance(node.value, str) and len(node.value.split()) > 5
            return ast.Constant(f"Ahoy. {node.value}") if is_a_sentence else node

    edited = ast.unparse(Edit().visit(ast.parse(CHAPTERS[name].code("take-away"))))
    printed = printed_by(f"{CHAPTERS[name].code('take-away-client')}\n{edited}")
    assert printed.startswith("Stopped:") and "Ahoy." in printed and "open_model(" in printed
    assert len(printed.splitlines()) <= 18


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("rewoo", "#E1 = add[0.1, 0.2]\n#E2 = add[9007199254740993, #E1]"),
        ("llm_compiler", "1. add(0.1, 0.2)\n2. add(9007199254740993, $1)"),
    ],
)
def test_a_plans_sums_are_exact(name, plan, api, on_own_client):
    on_own_client(name, plan, "Done.")
    assert "-> 0.3\n" in api.last_turn() and "-> 9007199254740993.3\n" in api.last_turn()


@pytest.mark.parametrize("name", ["rewoo", "llm_compiler"])
def test_a_plan_with_no_steps_is_not_answered_from(name, on_own_client):
    assert on_own_client(name, "I would look them up.") == "Stopped: The plan has no steps.\n"


@pytest.mark.parametrize(
    ("samples", "printed"),
    [
        (["12345.67", "12,345.67", "12345.7"], "12345.67, by 2"),
        (["3/4", "4", "0.75"], "3/4, by 2"),
        (["9007199254740992", "9007199254740993", "**9007199254740993**."], "9007199254740993, by 2"),
        (["-$5", "5", "−5 dollars"], "-5, by 2"),
        ([r"\frac{3}{4}", "3 or 4", ".5"], ".5, by 1"),
    ],
)
def test_a_vote_is_on_exact_values(samples, printed, on_own_client):
    replies = [f"6 gaps.\nAnswer: {sample}" for sample in [*samples, "unknown", "unknown"]]
    assert on_own_client("self_consistency", *replies) == f"{printed} of 5 samples\n"


@pytest.mark.parametrize(
    ("quick", "printed"),
    [
        (["73", "17 * 6 = 102\n102 - 29 = 73", "The result is **73.0**."], "73"),
        (["1,200", "Answer: 1200", "**Answer:** 2400/2"], "1,200"),
        (["3/4", "4", "4"], "Escalated."),
        (["March 4, 2021", "May 5, 2021", "2021"], "Escalated."),
        (["10:30", "11:30", "30"], "Escalated."),
        ([".5", "5", "5"], "Escalated."),
    ],
)
def test_a_cascade_compares_answers_and_not_their_wording(quick, printed, on_own_client):
    assert on_own_client("router", *["Paris"] * 3, *quick, "Escalated.").splitlines()[-1] == printed


def test_the_critics_last_verdict_counts(on_own_client):
    replies = ["A river.", 'It cannot be "Verdict: good". Verdict: revise', "All three.", "**Verdict:** good"]
    assert on_own_client("self_refine", *replies).endswith("**Verdict:** good\n\nAll three.\n")


@pytest.mark.parametrize(
    "program",
    ["import time\ntime.sleep(3600)", "import asyncio\nawait asyncio.sleep(3600)", "while True: pass"],
)
def test_a_program_has_a_time_limit(program, api, on_own_client):
    printed = on_own_client("code_as_action", f"```python\n{program}\n```", "```python\nprint(1)\n```", "Done.")
    assert "TimeoutError" in api.last_turn(1) and printed.endswith("It printed: 1\nDone.\n")


@pytest.mark.parametrize("ending", ["dropped", "overloaded"])
def test_a_stream_that_breaks_gets_one_line(ending, on_own_client):
    (line,) = on_own_client("llm_compiler", Reply(COMPILER_PLAN, ending=ending)).splitlines()
    assert line.startswith("Stopped:")


def test_a_loop_that_never_answers_says_so(on_own_client):
    printed = on_own_client("react", *[calling("lookup", name="Sea Arrow")] * 6)
    assert printed.endswith("Stopped: No answer after 6 turns.\n")


def statements(cells):
    return [statement for cell in cells for statement in ast.parse(cell.source).body]


def names_set_by(cells):
    names = set()
    for statement in statements(cells):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign):
            targets = [node for target in statement.targets for node in ast.walk(target)]
            names |= {node.id for node in targets if isinstance(node, ast.Name)}
        elif isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
    return names


@every_take_away
def test_a_take_away_redefines_nothing_that_its_notebook_uses(name):
    own = [cell for cell in cells_of(name) if tags_of(cell) & {"take-away-client", "take-away"}]
    others = [cell for cell in cells_of(name) if cell not in own]
    assert names_set_by(own) & names_set_by(others) == {"open_model"}


@every_take_away
def test_its_notebook_has_few_lines_of_imports(name):
    cells = [cell for cell in cells_of(name) if not tags_of(cell) & {"take-away-client", "take-away", "your-question"}]
    imports = [each for each in statements(cells) if isinstance(each, ast.Import | ast.ImportFrom)]
    assert 0 < sum(each.end_lineno - each.lineno + 1 for each in imports) <= 14
