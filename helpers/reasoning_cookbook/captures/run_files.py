"""runs.jsonl, which holds each finished run once, and sweeps.jsonl, which says which runs were compared."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from reasoning_cookbook.captures.json_lines import JsonLines
from reasoning_cookbook.captures.manifest import CaptureError
from reasoning_cookbook.captures.stored_runs import StoredRun


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredSweep:
    study: str | None = None
    date: str | None = None
    margin: float
    partial: bool = False  # cut short by --limit or Ctrl-C
    models: list[str] = field(default_factory=list)  # the command's captures, by their way from this folder
    # Each arm's runs in task order: the ID of a finished one, and an unfinished one itself.
    arms: dict[str, list[str | StoredRun]] = field(default_factory=dict)

    @property
    def tasks(self) -> int:
        return len(next(iter(self.arms.values()), []))

    @property
    def finished_runs(self) -> int:
        return sum(isinstance(run, str) for runs in self.arms.values() for run in runs)


def sweeps_in(folder: Path) -> list[StoredSweep]:
    return list(JsonLines(folder / "sweeps.jsonl", StoredSweep).unread())


def add_sweep(folder: Path, sweep: StoredSweep, runs: Mapping[str, Iterable[tuple[StoredRun, bool]]]) -> None:
    """Each run comes with whether it is finished. What the folder has already is not written again."""
    with FileLock(folder / ".runs.lock"):  # Not the calls' lock, which a request that Ctrl-C left behind may hold.
        run_file = JsonLines(folder / "runs.jsonl", StoredRun)
        known = {run.id for run in run_file.unread()}

        def entry(run: StoredRun, is_finished: bool) -> str | StoredRun:
            if not is_finished:
                return run
            name = hashlib.sha256(run_file.encoded(run)).hexdigest()[:12]
            if name not in known:
                run_file.append(replace(run, id=name))
                known.add(name)
            return name

        sweep = replace(sweep, arms={arm: [entry(*each) for each in own] for arm, own in runs.items()})
        sweep_file = JsonLines(folder / "sweeps.jsonl", StoredSweep)
        earlier = [each for each in sweep_file.unread() if each.study == sweep.study]
        if not earlier or sweep_file.encoded(earlier[-1]) != sweep_file.encoded(sweep):
            sweep_file.append(sweep)


def runs_of(folder: Path, sweep: StoredSweep) -> dict[str, list[StoredRun]]:
    wanted = {run for runs in sweep.arms.values() for run in runs if isinstance(run, str)}
    found = {run.id: run for run in JsonLines(folder / "runs.jsonl", StoredRun).unread() if run.id in wanted}
    if lost := len(wanted) - len(found):
        advice = "Run the sweep again: it reuses the replies."
        raise CaptureError(f"{folder / 'runs.jsonl'} lacks {lost:,} of its runs. {advice}")
    return {arm: [found[run] if isinstance(run, str) else run for run in runs] for arm, runs in sweep.arms.items()}
