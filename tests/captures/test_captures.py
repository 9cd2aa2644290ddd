"""Format 2, and how format 1 stays open."""

import json
import re
import shutil

import pytest
from hypothesis import given, strategies as st

from fake_api import FakeApi, Reply
from reasoning_cookbook import Task, ToolError, compare, open_model, run
from reasoning_cookbook.book.tasks import colonies
from reasoning_cookbook.captures import call_file
from reasoning_cookbook.captures.call_file import CallFile
from reasoning_cookbook.captures.manifest import CaptureError
from reasoning_cookbook.captures.missing import MissingRecording
from reasoning_cookbook.captures.recordings import ModelCall
from reasoning_cookbook.core import Exactly, Outcome
from samples import TASK, ask_once


def converse_for(problem, model, steps):
    history = [problem.question]
    for step in range(steps):
        history += [model.ask(history, system="Keep going. " * 50), f"Observation {step}: " + "data " * 100]
    return history[-2]


def test_ten_times_the_steps_take_about_ten_times_the_disk(open_live, tmp_path):
    def size(steps):
        done = run(converse_for, TASK, open_live(out=tmp_path / str(steps)), steps=steps)
        assert run(converse_for, TASK, open_model(capture=tmp_path / str(steps)), steps=steps) == done
        return sum(path.stat().st_size for path in (tmp_path / str(steps)).glob("*.jsonl"))

    assert size(100) < 11 * size(10)


TURNS = st.lists(st.sampled_from([{"role": "user", "content": text} for text in ("a", "b", "\ud800")]), max_size=5)
REQUESTS = st.fixed_dictionaries(
    {"max_tokens": st.integers(1, 2), "messages": TURNS},
    optional={"system": st.sampled_from("xy"), "tools": st.sampled_from([[], [{"name": "t"}]])},
)


@given(st.lists(REQUESTS, max_size=12), st.integers(1, 20))
def test_every_request_is_read_back_whole_however_little_is_remembered(tmp_path_factory, requests, room):
    path = tmp_path_factory.mktemp("calls") / "calls.jsonl"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(call_file, "_REQUESTS_REMEMBERED", room)
        patch.setattr(call_file, "_OPENINGS_REMEMBERED", room)
        writer, place = CallFile(path), {"branch": "", "repeat": 0, "started_at": 0, "ended_at": 1}
        written = [ModelCall(**place, request=request, response={}) for request in requests]
        for call in written:
            writer.append(call)
        assert list(CallFile(path).unread()) == written
        assert [writer.request_of(call.id) for call in written] == requests


def test_a_line_that_others_continue_cannot_go_missing_unnoticed(model, folder):
    run(converse_for, TASK, model, steps=3)
    lines = (folder / "calls.jsonl").read_text("utf-8").splitlines(keepends=True)
    (folder / "calls.jsonl").write_text("".join(lines[1:]), "utf-8")
    with pytest.raises(CaptureError, match=f"the call {json.loads(lines[0])['id']} is needed"):
        open_model(capture=folder)


def test_another_server_is_not_given_the_first_ones_replies(model, open_live):
    with FakeApi() as other:
        with pytest.raises(CaptureError, match="another server"):
            open_live(base_url=other.url)
        other.shutdown()


def test_a_shipped_capture_is_named_with_its_model():
    with pytest.raises(CaptureError, match="smollm3-3b/rewoo"):
        open_model(capture="rewoo")


def test_one_models_folder_stands_in_for_the_model_that_a_notebook_names(open_live, tmp_path, monkeypatch):
    run(ask_once, TASK, open_live(out=tmp_path / "mine" / "rewoo"))
    monkeypatch.setenv("COOKBOOK_CAPTURES", str(tmp_path / "mine"))
    assert open_model(capture="smollm3-3b/rewoo").name == "claude-haiku-5-5"


def limited(problem, model, limit, name="mine"):
    return model.ask(problem.question, max_tokens=limit, name=name)


@pytest.fixture
def format_1(api, open_live, folder):
    """Makes a folder of format 1 with one call in it, and opens that for replay."""

    def make(reply, limit, name="mine"):
        open_live()
        manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
        (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 1, "endpoint": None}), "utf-8")
        api.script(reply)
        run(limited, TASK, open_live(), limit=limit, name=name)
        return open_model(capture=folder)

    return make


@pytest.mark.parametrize(
    ("tool", "argument", "refusal"),
    [
        (colonies.calculator, "2 / 3, 2", "is several values"),
        (colonies.calculator, "[5] + 2", "[5] is not arithmetic"),
        (colonies.calculator, "population[Juno Base] * 2", "Cannot read"),
        (colonies.population, "supplier[Silver Ring]", "There is no colony called"),
    ],
)
def test_in_format_1_our_tools_refuse_what_they_did_then(format_1, tool, argument, refusal):
    def use(problem, model):
        return problem.tools[0](argument)

    with pytest.raises(ToolError, match=re.escape(refusal)):
        run(use, Task("?", tools=[tool]), format_1("Hi.", 100))


def test_format_1_gives_a_finished_reply_to_any_limit_that_it_fits(format_1):
    model = format_1(Reply("Answer: 42", usage={"output_tokens": 30}), limit=50)
    done = run(limited, TASK, model, limit=500)
    assert done.correct and done.steps[0].input["max_tokens"] == 50  # The trace has what was really sent.
    for limit in (20, Exactly(500)):
        with pytest.raises(MissingRecording):
            run(limited, TASK, model, limit=limit)
    with pytest.raises(MissingRecording):
        run(limited, Task("Another question?"), model, limit=50)


def test_format_1_gives_a_cut_reply_only_in_place_of_that_calls_built_in_limit(format_1):
    model = format_1(Reply("Well", "max_tokens", usage={"output_tokens": 32}), limit=32, name="answer")
    assert run(limited, TASK, model, limit=500, name="answer").outcome is Outcome.CUT_OFF
    with pytest.raises(MissingRecording):
        run(limited, TASK, model, limit=500, name="reasoning")


def test_a_folder_of_format_1_grows_in_format_1(api, format_1, open_live, folder):
    format_1("Answer: 1", limit=50)
    api.script("One.", "Two.")
    run(converse_for, TASK, open_live(), steps=2)
    last = json.loads((folder / "calls.jsonl").read_text("utf-8").splitlines()[-1])
    assert len(last["request"]["messages"]) == 3 and not {"id", "continues"} & last.keys()


def test_format_2_matches_a_limit_exactly(model, folder, tmp_path):
    run(limited, TASK, model, limit=50)
    with pytest.raises(MissingRecording, match="max_tokens"):
        run(limited, TASK, open_model(capture=shutil.copytree(folder, tmp_path / "copy")), limit=51)


@pytest.mark.parametrize("name", ["manifest.json", *(f"{kind}.jsonl" for kind in ("calls", "tools", "runs", "sweeps"))])
@pytest.mark.parametrize("content", ["my notes", '{"mine": 1}'])
def test_a_readers_file_with_a_records_name_is_refused_and_kept(api, open_live, folder, name, content):
    folder.mkdir()
    (folder / name).write_text(content, "utf-8")
    with pytest.raises(CaptureError, match=name):
        compare([ask_once], [TASK], open_live())
    assert (folder / name).read_text("utf-8") == content and not api.requests


def test_a_folder_may_be_named_from_the_home_folder(open_live, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert open_live(out="~/mine").capture.folder == open_model(capture="~/mine").capture.folder == tmp_path / "mine"
