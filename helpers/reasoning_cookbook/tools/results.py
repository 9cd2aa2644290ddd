"""A tool's result as a model reads it, and as a capture stores it."""

import json
import math
import sys
from decimal import Decimal
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: Any) -> str:
    """A tool's result as the model reads it. A table is CSV, with every row and cell."""
    if type(value) is str:
        return value
    value = plain(value)
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)), "f") if 1e-12 < abs(value) < 1e16 else repr(value)
    if isinstance(value, Decimal):
        return str(value)
    try:
        return _encode(value)
    except TypeError:
        return str(value)


def as_json(value: Any) -> Any:
    """The value as it would come back from a JSON file."""
    if type(value) is dict and all(type(key) is str and type(item) in (str, int) for key, item in value.items()):
        return dict(value)  # Most tools' arguments.
    try:
        return json.loads(_encode(plain(value)))
    except TypeError:
        return str(value)


def plain(value: Any) -> Any:
    """The value with NumPy's and pandas' types turned into Python's own."""
    if type(value) in (str, int, float):
        return value
    # Neither library is imported here: a tool that returns their types has done that.
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if type(value) is dict:
        return {_key(key): plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    if type(value).__module__ == "builtins":
        return value
    if numpy and isinstance(value, numpy.ndarray):
        return [plain(item) for item in value] if value.ndim else plain(value[()])
    if numpy and isinstance(value, numpy.generic):
        if isinstance(value, numpy.floating):
            return float(str(value))  # A float32 of 0.1 stays 0.1.
        return str(value) if isinstance(value, numpy.datetime64 | numpy.timedelta64) else value.item()
    return _from_pandas(value, pandas) if pandas else value


def _from_pandas(value: Any, pandas: Any) -> Any:
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.Timestamp | pandas.Timedelta | pandas.Period | pandas.Interval):
        return str(value)
    if isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        return [plain(item) for item in value]
    if not isinstance(value, pandas.DataFrame | pandas.Series):
        return value
    has_labels = value.index.name is not None or not value.index.equals(pandas.RangeIndex(len(value)))
    if isinstance(value, pandas.DataFrame):
        return value.to_csv(index=has_labels, lineterminator="\n").rstrip("\n")
    if not has_labels:
        return plain(value.array)
    pairs = list(zip(value.index, value.array, strict=True))
    return plain(dict(pairs) if value.index.is_unique else pairs)


def _key(key: Any) -> Any:
    key = plain(key)
    return str(key) if isinstance(key, tuple) else key
