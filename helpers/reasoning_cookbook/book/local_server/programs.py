"""Finding, fetching and running the programs that a local server needs."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from reasoning_cookbook.backends.faults import LiveError
from reasoning_cookbook.backends.servers import fetch_json

_START_SECONDS = 300


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def run(*command: str | Path) -> None:
    if code := subprocess.run(command, check=False).returncode:
        raise LiveError(f"`{' '.join(map(str, command))}` failed with exit code {code}. Its own words are above.")


def program_in(prefix: Path, name: str) -> str | None:
    places = [str(prefix / place) for place in ("bin", "bin/Release", "Library/bin", "Scripts")]
    return shutil.which(name, path=os.pathsep.join(places))


def download_weights(repository: str, revision: str) -> Path:
    """Into the hub's own cache."""
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise LiveError('Fetching the weights needs huggingface_hub: run pip install ".[local]".') from None
    say(f"Fetching {repository}.")
    files = ["*.json", "*.safetensors", "*.jinja", "merges.txt"]
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    except Exception as error:  # The hub's client has errors of many kinds, and no base for them.
        raise LiveError(f"Cannot fetch {repository} from Hugging Face: {error}") from None


def require_free(port: int) -> None:
    if any(_answers(f"http://127.0.0.1:{port}/{page}") for page in ("health", "api/version")):
        raise LiveError(f"A server already answers on port {port}. Use it, stop it, or choose another --port.")


@contextmanager
def started(
    command: Sequence[str], ready_url: str, log: Path, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(ready_url):
            code = server.poll()
            if code is not None or time.monotonic() > deadline:
                crash = f" It crashed: {signal.strsignal(-code)}." if code and code < 0 else ""  # The log omits this.
                raise LiveError(f"{Path(command[0]).name} did not start.{crash} See {log}.")
            time.sleep(0.2)
        yield server
    finally:
        server.terminate()
        server.wait()


def _answers(url: str) -> bool:
    try:
        return bool(fetch_json(url, timeout=2))
    except (OSError, ValueError):
        return False
