"""GL functions by name."""

import difflib

from glprof_protocol.errors import GlprofError


def find_function(names: list[str], name: str) -> int:
    """The index of a function as a user may type it."""
    typed = name.strip().removesuffix("()")
    if typed in names:
        return names.index(typed)
    by_lower_case = {known.lower(): function for function, known in enumerate(names)}
    if typed.lower() in by_lower_case:
        return by_lower_case[typed.lower()]
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(typed[:100], names, 1))
    raise GlprofError(f"{name[:100]!r} is not a GL, GLX or EGL function.{hint}")
