"""Tells a tool that was edited from one whose result merely changed."""

import hashlib
import inspect
import re
import threading
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from reasoning_cookbook.core import Tool

_MAX_DEPTH = 6
_known: WeakKeyDictionary[Callable[..., Any], str] = WeakKeyDictionary()
_lock = threading.Lock()


def is_ours(tool: Tool) -> bool:
    """The cookbook's own plain tools have no side effects, and always give the same result."""
    return str(getattr(tool.function, "__module__", "")).startswith("reasoning_cookbook.")


def fingerprint(tool: Tool) -> str:
    """A digest of the tool's code, its helpers in the same module, and the values that it closes over.

    Those values are taken at first sight, since a tool may go on to change them. Global data is left out.
    """
    function = inspect.unwrap(tool.function)
    with _lock:
        try:
            if function not in _known:
                _known[function] = digest_of(function)
            return _known[function]
        except TypeError:  # It cannot be hashed, or weakly referred to.
            return digest_of(function)


def digest_of(value: Any) -> str:
    """The same in every process for equal code and data."""
    return hashlib.sha256("\0".join(_parts(value, _MAX_DEPTH)).encode(errors="replace")).hexdigest()[:12]


def _parts(value: Any, depth: int) -> Iterator[str]:
    contents = _contents(value)
    if contents is None:
        yield re.sub(r" at 0x\w+", "", repr(value))
        return
    yield type(value).__name__
    for item in contents if depth else []:
        yield from _parts(item, depth - 1)


def _contents(value: Any) -> list[Any] | None:
    """What a value is made of, or None if its repr says that."""
    if isinstance(value, Tool):
        return [inspect.unwrap(value.function)]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value):
        named = [value.__globals__.get(name) for name in value.__code__.co_names]
        helpers = [each for each in named if inspect.isfunction(each) and each.__module__ == value.__module__]
        cells = [_held_by(cell) for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *helpers]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, *value.co_consts]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple):
        return list(value)
    if (
        inspect.getattr_static(value, "__repr__") is object.__repr__
        and not isinstance(value, type)
        and hasattr(value, "__dict__")
    ):
        # Its plain fields. A client's connections and locks differ from run to run.
        return [field for field in vars(value).values() if isinstance(field, str | int | float | dict | list | tuple)]
    return None


def _held_by(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None
