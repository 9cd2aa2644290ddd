"""The command `local-model`."""

from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path

from reasoning_cookbook.core.bundled import workspace

PORT = 11435  # One above Ollama's own, which a reader may be using.


def local_model(
    model: Annotated[str, typer.Option(metavar="ID", help="As its folder in captured_runs is named.")] = "smollm3-3b",
    folder: Annotated[Path | None, typer.Option("--dir", help="Server and weights; by default your cache.")] = None,
    port: int = PORT,
    slots: Annotated[int, typer.Option(min=1, help="Requests at once.")] = 8,
    build: Annotated[bool, typer.Option("--build", help="Compile llama.cpp, even if it is on the path.")] = False,
    source: Annotated[Path | None, typer.Option(metavar="DIR", help="Your own checkout of llama.cpp.")] = None,
) -> None:
    """Set up and start an open model behind the shipped captures. It runs until Ctrl-C."""
    from reasoning_cookbook.book.local_server import llama_cpp
    from reasoning_cookbook.book.local_server.llama_cpp_build import LlamaCpp
    from reasoning_cookbook.book.local_server.programs import require_free

    if model not in (known := llama_cpp.RECIPES):
        raise typer.BadParameter(f"There is no local model {model!r}. Choose from: {', '.join(known)}.")
    require_free(port)
    folder = (folder or _default_folder()).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with llama_cpp.serving(model, LlamaCpp(folder, build, source and source.resolve()), port, slots) as server:
        typer.echo("Ready. To run the notebooks on it, in another terminal:")
        typer.echo(f"COOKBOOK_MODEL={model} COOKBOOK_BASE_URL=http://127.0.0.1:{port} make lab")
        raise typer.Exit(server.wait())


def _default_folder() -> Path:
    """Outside the checkout, so that every clone shares it, unless the checkout has the files already."""
    in_checkout = workspace() / ".local-model"
    return in_checkout if in_checkout.is_dir() else user_cache_path("reasoning-cookbook")
