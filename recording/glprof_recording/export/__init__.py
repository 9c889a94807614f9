"""Writes a selection in formats that other tools read, one module a format."""

from collections.abc import Callable
from typing import TypeAlias

# Told the share of the work that is done, from 0 to 1.
Progress: TypeAlias = Callable[[float], object]
