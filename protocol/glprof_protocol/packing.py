"""msgpack, checked against a declared type on the way in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import msgpack
import msgspec
from msgspec import Meta

from glprof_protocol.errors import DamagedData

T = TypeVar("T")

Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]

_MAX_ITEMS = 1 << 16


def pack(value: object) -> bytes:
    # Paths and arguments need not be valid UTF-8.
    packed: bytes = msgpack.packb(msgspec.to_builtins(value, builtin_types=[bytes]), unicode_errors="replace")
    return packed


def unpack(data: bytes, into: type[T] | Any) -> T:
    return convert(unpack_plain(data), into)


def unpack_plain(data: bytes) -> Any:
    with _as_damage():
        return msgpack.unpackb(data, unicode_errors="replace", max_array_len=_MAX_ITEMS, max_map_len=_MAX_ITEMS)


def convert(plain: object, into: type[T] | Any) -> T:
    """Fields that the type does not have are skipped."""
    with _as_damage():
        value: T = msgspec.convert(plain, into, builtin_types=[bytes])
    return value


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, msgpack.UnpackException, msgspec.ValidationError) as error:
        raise DamagedData(f"A message is malformed: {str(error)[:200]}.") from None
