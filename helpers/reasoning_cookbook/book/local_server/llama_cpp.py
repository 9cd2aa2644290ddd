"""Serves SmolLM3, or a SmolLM2 for the study of size, through llama.cpp."""

import hashlib
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reasoning_cookbook.backends.profiles import profile_of
from reasoning_cookbook.backends.servers import OUT_OF_THINKING, RECIPE_PAGE
from reasoning_cookbook.book.local_server import chat_template
from reasoning_cookbook.book.local_server.llama_cpp_build import LlamaCpp
from reasoning_cookbook.book.local_server.programs import download_weights, run, say, started

_THINKING_FLAGS = (
    "--chat-template-kwargs",
    '{"enable_thinking": false}',
    "--reasoning-budget-message",
    OUT_OF_THINKING,
)
# An idle slot keeps what it has read, so that a run's next turn need not read its worked examples again.
_SERVER_FLAGS = ("--jinja", "--flash-attn", "on", "--kv-unified", "--no-cache-idle-slots")
_SMOLLM2_SAMPLING = ("--temp", "0.7", "--top-p", "0.9", "--min-p", "0")


@dataclass(frozen=True)
class Recipe:
    repository: str
    revision: str
    quantisation: str
    flags: tuple[str, ...]


RECIPES = {
    "smollm3-3b": Recipe(
        "HuggingFaceTB/SmolLM3-3B",
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        "Q4_0",
        ("--temp", "0.6", "--top-p", "0.95", *_THINKING_FLAGS),
    ),
    "smollm2-1.7b-q8": Recipe(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", "Q8_0", _SMOLLM2_SAMPLING
    ),
    "smollm2-360m-q8": Recipe(
        "HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", "Q8_0", _SMOLLM2_SAMPLING
    ),
    "smollm2-135m-q8": Recipe(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", "Q8_0", _SMOLLM2_SAMPLING
    ),
}


@contextmanager
def serving(name: str, llama: LlamaCpp, port: int, slots: int) -> Iterator[subprocess.Popen[bytes]]:
    """Runs the server on loopback, after making whatever is still missing."""
    recipe, home, program = RECIPES[name], llama.folder / name, llama.program("llama-server")
    gguf, template, pages = home / f"{name}.gguf", home / "template.jinja", home / "pages"
    pages.mkdir(parents=True, exist_ok=True)
    if not gguf.exists():
        _make_weights(name, llama, gguf)
    flags = ["--ctx-size", str(profile_of(name).context), *_SERVER_FLAGS, *recipe.flags]
    _publish(name, gguf, flags, pages)
    if template.exists():
        mended = home / "mended.jinja"
        mended.write_text(chat_template.mended(template.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
        flags += ["--chat-template-file", str(mended)]
    place = ["--host", "127.0.0.1", "--port", str(port), "--parallel", str(slots), "--path", str(pages)]
    command = [program, "--model", str(gguf), "--alias", name, *place, *flags]
    # The server reads options from these variables too, and the manifest would not know of them.
    environment = {variable: value for variable, value in os.environ.items() if not variable.startswith("LLAMA_")}
    say("Starting the server.")
    with started(command, f"http://127.0.0.1:{port}/health", home / "server.log", environment) as server:
        yield server


def _make_weights(name: str, llama: LlamaCpp, gguf: Path) -> None:
    recipe, quantiser = RECIPES[name], llama.program("llama-quantize")
    weights = download_weights(recipe.repository, recipe.revision)
    whole, draft = gguf.with_suffix(".bf16"), gguf.with_suffix(".part")
    if (template := weights / "chat_template.jinja").exists():
        (gguf.parent / "template.jinja").write_bytes(template.read_bytes())
    llama.convert(weights, name, whole)
    say(f"Quantising to {recipe.quantisation}.")
    run(quantiser, whole, draft, recipe.quantisation)
    draft.replace(gguf)
    whole.unlink()


def _publish(name: str, gguf: Path, flags: list[str], pages: Path) -> None:
    """The facts that the server does not know, where a capture's manifest can read them."""
    with gguf.open("rb") as file:
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    recipe = RECIPES[name]
    facts = {"model": name, "weights": f"{recipe.repository}@{recipe.revision}", "quantisation": recipe.quantisation}
    (pages / RECIPE_PAGE).write_text(json.dumps(facts | {"gguf_sha256": fingerprint, "flags": flags}), encoding="utf-8")
