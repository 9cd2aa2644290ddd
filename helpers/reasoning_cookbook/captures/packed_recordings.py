"""A capture's recordings in memory. Packed, they take a quarter of the room that they do as Python objects."""

import marshal
from collections.abc import Iterator, Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

from reasoning_cookbook.captures.recordings import Key, Place, Recording

Kind = TypeVar("Kind", bound=Recording)
_DIGEST_BYTES = 32
_NOT_PACKED = ("request", "branch", "repeat", "continues")


class PackedRecordings(Mapping[Key, Kind]):
    """Each is without its request, which stays on disk. `shared` are the fields that are the same in all."""

    def __init__(self, kind: type[Kind], **shared: Any) -> None:
        self._kind, self._shared = kind, shared
        self._names = [field.name for field in fields(kind) if field.name not in (*_NOT_PACKED, *shared)]
        self._values_of = attrgetter(*self._names)
        self._packed: dict[bytes, bytes] = {}

    def __setitem__(self, key: Key, recording: Kind) -> None:
        self._packed[_packed_key(key)] = marshal.dumps(self._values_of(recording))

    def __getitem__(self, key: Key) -> Kind:
        if (recording := self.with_request(key, {})) is None:
            raise KeyError(key)
        return recording

    def with_request(self, key: Key, request: dict[str, Any]) -> Kind | None:
        if (packed := self._packed.get(_packed_key(key))) is None:
            return None
        own = dict(zip(self._names, marshal.loads(packed), strict=True))
        return self._kind(request=request, branch=key[1].branch, repeat=key[1].repeat, **own, **self._shared)

    def keep_first(self, key: Key, recording: Kind) -> bool:
        """Adds the recording if its key is new, and says whether it was."""
        packed = marshal.dumps(self._values_of(recording))
        return self._packed.setdefault(_packed_key(key), packed) is packed

    def __contains__(self, key: Any) -> bool:
        return _packed_key(key) in self._packed

    def __iter__(self) -> Iterator[Key]:
        return map(_unpacked_key, list(self._packed))  # Another thread may be adding one.

    def __len__(self) -> int:
        return len(self._packed)


def _packed_key(key: Key) -> bytes:
    identity, (branch, repeat) = key
    return bytes.fromhex(identity) + f"{repeat} {branch}".encode(errors="surrogatepass")


def _unpacked_key(packed: bytes) -> Key:
    repeat, _, branch = packed[_DIGEST_BYTES:].decode(errors="surrogatepass").partition(" ")
    return packed[:_DIGEST_BYTES].hex(), Place(branch, int(repeat))
