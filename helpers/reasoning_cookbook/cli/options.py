"""How the commands declare an option."""

from typing import Any

import typer


def option(panel: str, metavar: str | None, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **settings)


def listed(written: str, flag: str) -> list[str]:
    """The items of a flag such as `--model A,B`."""
    items = [item.strip() for item in written.split(",") if item.strip()]
    if not items:
        raise ValueError(f"{flag} names nothing.")
    if repeated := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"{flag} names {repeated[0]!r} twice.")
    return items
