"""Sets up and runs SmolLM2 behind Ollama, which speaks the Messages API."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reasoning_cookbook.backends.faults import LiveError
from reasoning_cookbook.backends.servers import fetch_json
from reasoning_cookbook.bundled import DATA

NAME = "smollm2-1.7b-q8"
REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"
PORT = 11435  # One above Ollama's own, which a reader may be using.
_START_SECONDS = 60


@contextmanager
def serving(folder: Path, port: int, slots: int) -> Iterator[subprocess.Popen[bytes]]:
    """Runs the server on loopback, after fetching whatever `folder` still lacks."""
    url = f"http://127.0.0.1:{port}"
    if _answers(url):
        raise LiveError(f"A server already answers at {url}. Use it, stop it, or choose another --port.")
    folder.mkdir(parents=True, exist_ok=True)
    ollama = _find_ollama(folder)
    environment = os.environ | {
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NUM_PARALLEL": str(slots),
        "OLLAMA_KEEP_ALIVE": "-1",
        "OLLAMA_FLASH_ATTENTION": "0",  # It is the slower way on a CPU.
        # Keeps a planner's and a solver's worked examples cached side by side. The older engine crashes on it.
        "OLLAMA_MULTIUSER_CACHE": "1",
        "OLLAMA_NEW_ENGINE": "1",
    }
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen([ollama, "serve"], env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(url):
            if server.poll() is not None or time.monotonic() > deadline:
                raise LiveError(f"Ollama did not start. See {folder / 'server.log'}.")
            time.sleep(0.2)
        if not any(model["name"].startswith(f"{NAME}:") for model in fetch_json(f"{url}/api/tags")["models"]):
            _import_weights(ollama, folder, environment)
        yield server
    finally:
        server.terminate()
        server.wait()


def _answers(url: str) -> bool:
    try:
        return bool(fetch_json(f"{url}/api/version", timeout=2))
    except (OSError, ValueError):
        return False


def _find_ollama(folder: Path) -> str:
    own = os.pathsep.join(str(folder / "ollama" / place) for place in ("bin", "Library/bin"))
    if found := shutil.which("ollama", path=own) or shutil.which("ollama"):
        return found
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        raise LiveError("Install Ollama (https://ollama.com), or micromamba or conda so that it can be fetched.")
    channel = ["--override-channels", "-c", "conda-forge"]
    _run([installer, "create", "-y", "-q", "-p", str(folder / "ollama"), *channel, "ollama=0.24.*=cpu*"])
    return shutil.which("ollama", path=own) or "ollama"


def _import_weights(ollama: str, folder: Path, environment: dict[str, str]) -> None:
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise LiveError('Fetching the weights needs huggingface_hub: run pip install ".[local]".') from None
    files = ["*.json", "*.safetensors", "merges.txt"]
    snapshot_download(REPOSITORY, revision=REVISION, allow_patterns=files, local_dir=folder / "weights")
    # The licence field is the one place where Ollama keeps a note, and captures read the revision from it.
    licence = f'LICENSE "Apache-2.0. Weights: {REPOSITORY}@{REVISION}"\n'
    recipe = (DATA / "smollm2.Modelfile").read_text(encoding="utf-8") + licence
    (folder / "Modelfile").write_text(recipe, encoding="utf-8", newline="\n")
    _run([ollama, "create", NAME, "-q", "q8_0", "-f", str(folder / "Modelfile")], environment)


def _run(command: list[str], environment: dict[str, str] | None = None) -> None:
    if code := subprocess.run(command, env=environment, check=False).returncode:
        raise LiveError(f"`{' '.join(command)}` failed with exit code {code}.")
