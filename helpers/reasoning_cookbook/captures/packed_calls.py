"""A capture's calls in memory. Packed, a reply takes a quarter of the room that it does as Python objects."""

import marshal
from collections.abc import Iterator, Mapping
from pathlib import Path

from reasoning_cookbook.captures.recordings import Key, ModelCall


class PackedCalls(Mapping[Key, ModelCall]):
    """Each call is without its request, which stays on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._packed: dict[Key, bytes] = {}

    def __setitem__(self, key: Key, call: ModelCall) -> None:
        self._packed[key] = marshal.dumps(
            (call.id, call.started_at, call.ended_at, call.error, call.response, call.chunks)
        )

    def __getitem__(self, key: Key) -> ModelCall:
        name, started_at, ended_at, error, response, chunks = marshal.loads(self._packed[key])
        return ModelCall(
            id=name,
            folder=self._folder,
            branch=key[1].branch,
            repeat=key[1].repeat,
            started_at=started_at,
            ended_at=ended_at,
            error=error,
            request={},
            response=response,
            chunks=chunks,
        )

    def __contains__(self, key: object) -> bool:
        return key in self._packed

    def __iter__(self) -> Iterator[Key]:
        return iter(list(self._packed))  # Another thread may be adding a call.

    def __len__(self) -> int:
        return len(self._packed)
