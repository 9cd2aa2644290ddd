"""What a paradigm is handed: `open_model`, the handle, the trace and the cap."""

import sys
from importlib import import_module

# Released programs import these modules from here, most often for their exceptions.
_MOVED = {
    "captures": "captures.capture",
    "endpoint": "backends.endpoint",
    "json_lines": "captures.json_lines",
    "manifest": "captures.manifest",
    "missing": "captures.missing",
    "recordings": "captures.recordings",
}
sys.modules.update({f"{__name__}.{old}": import_module(f"reasoning_cookbook.{new}") for old, new in _MOVED.items()})
