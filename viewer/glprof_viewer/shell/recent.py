"""The hosts and files that were used last."""

from typing import Literal

from glprof_viewer.kit.widgets import settings

Kind = Literal["hosts", "files"]

_KEPT = 8


def listed(kind: Kind) -> list[str]:
    return list(settings().value(f"recent/{kind}", [], list))


def add(kind: Kind, entry: str) -> None:
    settings().setValue(f"recent/{kind}", list(dict.fromkeys([entry, *listed(kind)]))[:_KEPT])
