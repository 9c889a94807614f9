"""Turns whole columns into lines of text at once, where a Python loop would run once a call.

A piece of text is a matrix with one row of bytes a line. Zero bytes pad it, and are dropped at the end.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Piece: TypeAlias = NDArray[np.uint8]

_ZERO, _MINUS, _POINT = b"0-."


def integers(values: NDArray[Any], least_digits: int = 1) -> Piece:
    rest = np.abs(values.astype(np.int64))
    width = max(len(str(rest.max(initial=0))), least_digits)
    text = np.zeros((width + 1, len(values)), np.uint8)
    text[0] = (values < 0) * _MINUS
    for place in range(width):
        above = rest // 10
        digits = (rest - above * 10).astype(np.uint8) + _ZERO
        text[width - place] = digits if place < least_digits else digits * (rest > 0)
        rest = above
    return text.T


def thousandths(values: NDArray[Any]) -> Piece:
    """1234 as 1.234, exactly."""
    digits = integers(values, least_digits=4)
    return np.insert(digits, digits.shape[1] - 3, _POINT, axis=1)


def optional(values: NDArray[Any], known: NDArray[np.bool_], otherwise: bytes = b"") -> Piece:
    return np.hstack([integers(values) * known[:, None], choices([otherwise, b""], known.astype(np.intp))])


def choices(texts: Sequence[bytes], indexes: NDArray[Any]) -> Piece:
    table = np.array(texts, np.bytes_)
    return table.take(indexes).view(np.uint8).reshape(len(indexes), table.itemsize)


def lines(*pieces: Piece | bytes) -> bytes:
    """The pieces side by side. Plain bytes are the same on every line."""
    count = next(len(piece) for piece in pieces if not isinstance(piece, bytes))
    text = np.hstack(
        [
            np.broadcast_to(np.frombuffer(piece, np.uint8), (count, len(piece))) if isinstance(piece, bytes) else piece
            for piece in pieces
        ]
    )
    return text.tobytes().replace(b"\0", b"")
