"""Keeps the import paths of released modules that have moved. Each is imported only when it is asked for."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "evaluation.acting": "analysis.acting",
    "evaluation.caching": "analysis.caching",
    "evaluation.timelines": "analysis.timelines",
    "evaluation.trials": "analysis.trials",
    "evaluation.voting": "analysis.voting",
    "model.captures": "captures.capture",
    "model.endpoint": "backends.endpoint",
    "model.json_lines": "captures.json_lines",
    "model.manifest": "captures.manifest",
    "model.missing": "captures.missing",
    "model.recordings": "captures.recordings",
}
_NEW_NAMES = {f"{__package__}.{old}": f"{__package__}.{new}" for old, new in _MOVED.items()}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _NEW_NAMES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_NEW_NAMES[module.__name__])


sys.meta_path.append(_MovedModules())
