"""How the commands declare an option."""

from typing import Any

import typer


def option(panel: str, metavar: str | None, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **settings)
