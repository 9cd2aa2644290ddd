"""Rate limits and outages. These tests count requests; the benchmark times them."""

import heapq
import itertools
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from typer.testing import CliRunner

from fake_api import Failure
from fake_limits import FakeLimits
from reasoning_cookbook import Comparison, Task, compare, run
from reasoning_cookbook.backends import limiter, retries
from reasoning_cookbook.backends.faults import Cause, Fault
from reasoning_cookbook.backends.limiter import Buckets, Limiter, Load
from reasoning_cookbook.branches import Lane, waiting
from reasoning_cookbook.cli import app
from reasoning_cookbook.core import Stop
from samples import TASK, ask_once

TASKS = [Task(f"Question {n}", "1") for n in range(100)]


class Waits(Exception):
    pass


def would_wait():
    raise Waits


def start_all_that_may(own):
    permits = []
    with pytest.raises(Waits):
        while True:
            permits.append(own.admit(own.ticket(), 100, would_wait))
    return permits


@pytest.fixture
def clock(monkeypatch):
    """The limiter's time, which moves only when a test moves it."""

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(limiter, "time", stopped := Clock())
    monkeypatch.setattr(waiting, "SPELL_SECONDS", 1e-4)
    return stopped


def test_calls_ramp_up_as_replies_come_and_start_slowly_again_after_a_lull(clock):
    own, waves = Limiter(), []
    for lull in (0, 0, 0, 0, 120):
        clock.now += lull
        waves.append(permits := start_all_that_may(own))
        for permit in permits:
            own.release(permit, {}, {"input_tokens": 1, "output_tokens": 1})
    assert list(map(len, waves)) == [8, 40, 64, 64, 8]


def test_a_pause_holds_every_call_for_all_of_its_length(clock):
    own = Limiter()
    own.hold_back(600)
    own.hold_back(1)
    clock.now = 599.9
    assert not start_all_that_may(own)
    clock.now = 600
    assert start_all_that_may(own)


@pytest.mark.parametrize("burst", [1, 60])
@pytest.mark.parametrize("latency", [0.05, 3])
@pytest.mark.parametrize(
    ("limits", "calls_a_second"),
    [({"requests": 600}, 10), ({"input_tokens": 240_000}, 10), ({"requests": 4000, "output_tokens": 60_000}, 10)],
)
def test_going_by_the_headers_takes_all_of_a_limit_and_no_more(clock, burst, latency, limits, calls_a_second):
    """In simulated time, with up to 64 calls in flight once the first has been answered."""
    server, buckets = FakeLimits(burst, clock=clock.monotonic, **limits), Buckets()
    load, in_flight, most, seconds = Load(1, 400, 100), [], 1, 90
    for tick in range(seconds * 50):
        clock.now = now = tick / 50
        while in_flight and in_flight[0][0] <= now:
            _, sent_at, taken, headers = heapq.heappop(in_flight)
            buckets.hear(headers, load, sent_at, taken, now)
            most = 64
        while len(in_flight) < most and buckets.seconds_until(load, now) <= 0:
            taken, (refusal, headers) = buckets.take(load), server.admit(load.input_tokens)
            server.take_output(0 if refusal else load.output_tokens)
            heapq.heappush(in_flight, (now + latency, now, taken, headers))
    possible = calls_a_second * (seconds + burst - latency)
    assert server.admitted >= 0.95 * possible and server.refused <= 0.01 * possible


@pytest.mark.parametrize("headers", [True, False])
def test_no_run_is_lost_at_64_workers_under_a_token_bucket(api, model, headers):
    api.limits = FakeLimits(requests=6000, burst=0.1, headers=headers, retry_after=False)
    results = compare([ask_once], TASKS, model, workers=64)
    assert results.rows[0]["correct"] == api.limits.admitted == len(TASKS)


@pytest.fixture
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(Limiter, "hold_back", lambda self, seconds: asked.append(seconds))
    return asked


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Failure(429, headers={"retry-after": "900"}), 900),
        (Failure(529, headers={"retry-after": "90"}), 90),
        (Failure(429, headers={"retry-after-ms": "250", "retry-after": "1"}), 0.25),
    ],
)
def test_retry_after_is_passed_on_in_full(api, model, pauses, fault, seconds):
    api.script(fault, "Answer: 42")
    assert run(ask_once, TASK, model).correct and pauses == [seconds]


def test_retry_after_may_be_a_date(api, model, pauses):
    later = format_datetime(datetime.now(UTC) + timedelta(minutes=50), usegmt=True)
    api.script(Failure(429, headers={"retry-after": later}), "Answer: 42")
    assert run(ask_once, TASK, model).correct and pauses == [pytest.approx(3000, rel=0.1)]


def test_two_models_of_one_name_and_server_share_a_limiter(api, open_live, tmp_path, monkeypatch):
    held = []
    monkeypatch.setattr(Limiter, "hold_back", lambda self, seconds: held.append(self))
    names = ["claude-haiku-5-5", "claude-haiku-5-5", "claude-sonnet-5-5"]
    for model in [open_live(name, out=tmp_path / str(at)) for at, name in enumerate(names)]:
        api.script(Failure(429), "42")
        run(ask_once, TASK, model)
    assert held[0] is held[1] is not held[2]


def test_waiting_for_a_rate_limit_uses_up_no_attempt(api, model, pauses):
    api.script(*[Failure(429, code="ramp_limit_exceeded"), Failure(500)] * (retries.ATTEMPTS - 1), "Answer: 42")
    assert run(ask_once, TASK, model).correct


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("fault", [Failure(529), Failure(429), Failure(429, headers={"retry-after": "86400"})])
def test_an_outage_stops_the_sweep_early_and_the_same_call_resumes_it(api, model, monkeypatch, workers, fault):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.002)
    until_outage = threading.Semaphore(5)
    api.respond = lambda request: "Answer: 1" if until_outage.acquire(blocking=False) else fault
    stopped = compare([ask_once], TASKS, model, workers=workers)
    assert not stopped.finished and any("to resume" in done.detail for done in stopped.runs)
    assert len({request["messages"][0]["content"] for request in api.requests}) <= 5 + 3 * workers
    before, api.respond = len(api.requests), lambda request: "Answer: 1"
    assert compare([ask_once], TASKS[:20], model).finished
    assert compare([ask_once], TASKS, model).finished and len(api.requests) - before == len(TASKS) - 5


def test_a_server_that_goes_away_is_an_outage(api, model, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.002)
    reply = b'{"content": [], "stop_reason": "end_turn", "usage": {"input_tokens": 1, "output_tokens": 1}}'
    api.script(Failure(200, body=reply, headers={"Connection": "close"}))
    run(ask_once, TASK, model)
    api.shutdown()
    api.server_close()
    stopped = compare([ask_once], TASKS, model)
    assert not stopped.finished and all("seems to be down" in done.detail for done in stopped.runs)


def test_the_verdict_names_an_outage_though_the_first_calls_were_lost_before_it_was_known(api, model, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.002)
    api.respond = lambda request: Failure(529, "Overloaded")
    runs = sorted(compare([ask_once], TASKS, model, workers=1).runs, key=lambda done: "down" in done.detail)
    assert "down" not in runs[0].detail and "seems to be down" in Comparison({"ask_once": runs}).verdict


def test_a_call_whose_last_attempt_overlaps_an_outage_reports_that_outage(monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0)
    shared, lane = retries.Retries(Limiter()), Lane(stop_flags=(threading.Event(),))
    shared.persist(lambda: "connected", lane)
    attempts = itertools.count(1)

    def refused():
        raise Fault(Cause.UNREACHABLE, "Connection refused.", "APIConnectionError")

    def overtaken():
        if next(attempts) == retries.ATTEMPTS:
            with pytest.raises(Stop, match="seems to be down"):
                shared.persist(refused, lane)
        refused()

    with pytest.raises(Stop, match="seems to be down"):
        shared.persist(overtaken, lane)


def test_a_request_that_always_fails_is_no_outage(api, model, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.002)
    api.respond = lambda request: Failure(500) if request["messages"][0]["content"].endswith("7") else "Answer: 1"
    assert compare([ask_once], TASKS[:20], model, workers=1).outcomes("ask_once") == {"answered": 18, "API error": 2}


def test_one_command_compares_two_models_under_a_rate_limit_and_resumes_after_an_outage(api, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.002)
    rows = "".join(f"Question {n},1\n" for n in range(12))
    (tmp_path / "tasks.csv").write_text(f"question,answer\n{rows}", encoding="utf-8")
    command = ["compare", str(tmp_path / "tasks.csv"), "--out", str(tmp_path / "out"), "--base-url", api.url]
    command += ["--paradigms", "direct,chain_of_thought", "--model", "claude-haiku-5-5,claude-sonnet-5-5"]
    api.limits = FakeLimits(requests=30_000, burst=0.02, retry_after=False)
    api.respond = lambda request: Failure(529, "Overloaded") if "sonnet" in request["model"] else "Answer: 1"
    stopped = CliRunner().invoke(app, command)
    assert stopped.exit_code == 1 and "Unfinished" in stopped.stdout and "seems to be down" in stopped.stdout
    before, api.respond = api.limits.admitted, lambda request: "Answer: 1"
    assert CliRunner().invoke(app, command).exit_code == 0
    assert api.limits.admitted - before == 12 * 3  # Sonnet's calls alone
