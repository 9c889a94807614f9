"""Figures for each frame, as graphs draw them."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Subject:
    """Something whose share of each frame can be shown. `id` is as in the column of the same name."""

    kind: Literal["function", "zone", "program", "framebuffer"]
    id: int
    label: str = field(compare=False)
