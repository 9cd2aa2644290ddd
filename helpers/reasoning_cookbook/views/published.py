"""A paper's figures beside ours, each under its own label."""

import json
from collections.abc import Mapping

from reasoning_cookbook.bundled import DATA
from reasoning_cookbook.views.markup import Html, table


def published(paper: str, ours: Mapping[str, str], our_source: str) -> Html:
    entry = json.loads((DATA / "published.json").read_text(encoding="utf-8"))[paper]
    rows = [
        {"": name, f"published: {entry['source']}": entry["figures"].get(name, ""), our_source: figure}
        for name, figure in ours.items()
    ]
    return table(rows, "Different models and tasks: compare the pattern, not the level.")
