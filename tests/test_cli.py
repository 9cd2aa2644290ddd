import json
import sys

import pytest

from fake_api import Failure
from reasoning_cookbook import cli, open_model
from reasoning_cookbook.experiments import load_experiment


@pytest.fixture
def command(monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["reasoning-cookbook", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            cli.main()
        return exited.value.code

    return call


@pytest.fixture
def capture(command, api, tmp_path):
    where = ["--model", "claude-haiku-5-5", "--base-url", api.url, "--out", tmp_path]
    return lambda *arguments: command("capture", *arguments, *where)


def test_capture_forecasts_resumes_and_then_replays_on_the_harder_tier(capture, api, tmp_path, capsys):
    api.respond = lambda request: "Answer: 1" if len(api.requests) <= 50 else Failure(401)
    assert "refused the key" in capture("plan_and_solve", "--workers", 1)
    assert capsys.readouterr().err.startswith("Forecast for plan_and_solve")
    paid_for = {json.dumps(request) for request in api.requests[:50]}
    api.requests.clear()
    api.respond = lambda request: "Answer: 1"
    assert capture("plan_and_solve") == 0
    assert api.requests and not paid_for & {json.dumps(request) for request in api.requests}

    replay = open_model(capture=tmp_path / "plan_and_solve")
    comparison = load_experiment("plan_and_solve", replay).compare("word problems", replay)
    assert {(done.outcome, done.task.tags["shape"]) for done in comparison.runs} == {("answered", "five joined")}


def test_capture_fails_if_the_cap_leaves_it_unfinished(capture, api):
    assert "Raise max_cost" in capture("reflexion", "--max-cost", 0)
    assert not api.requests


def test_an_unknown_experiment_is_refused_before_any_call(capture, api, capsys):
    assert capture("rewoo", "rewo") == 2
    assert "no experiment 'rewo'" in capsys.readouterr().err and not api.requests


def test_the_local_model_does_not_start_over_another_server(command, api, tmp_path, monkeypatch):
    monkeypatch.setattr(cli.signal, "signal", lambda *arguments: None)
    api.pages["/api/version"] = {"version": "0.24.0"}
    assert "already answers" in command("local-model", "--port", api.server_port, "--dir", tmp_path)
