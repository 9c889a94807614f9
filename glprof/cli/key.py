from typing import Annotated

import typer

from glprof_protocol import keys


def key(
    reset: Annotated[
        bool, typer.Option("--reset", help="Make a new key. Agents started later refuse the old.")
    ] = False,
) -> None:
    """Print this user's key for this host, which a viewer needs in order to connect."""
    print(keys.own_key(reset=reset).text)
