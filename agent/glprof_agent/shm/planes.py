"""The codec's splitting of a column into byte planes, done by the probe's api/planes.c."""

import ctypes

import numpy as np

from glprof_agent.shm import library
from glprof_protocol import codec
from glprof_protocol.tables import Rows

_planes = (ctypes.c_uint8 * (8 * codec.MAX_ROWS))()
_base = ctypes.c_int64()


def split(values: Rows) -> tuple[int, bytes]:
    if values.strides == (0,):
        return int(values[0]), b""
    values = np.ascontiguousarray(values, None if values.dtype.char in "HI" else np.int64)
    width_bytes = library.load().glprof_probe_split(
        ctypes.c_void_p(values.ctypes.data), values.itemsize, ctypes.c_int64(len(values)), ctypes.byref(_base), _planes
    )
    return _base.value, ctypes.string_at(_planes, width_bytes * len(values))
