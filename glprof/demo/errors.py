"""How the sample program gives up."""

import os
import sys
from typing import NoReturn


def fail(message: str) -> NoReturn:
    """Print one line and exit with status 2, even from a Qt callback, which no exception can leave."""
    print("demo:", *message.split(), file=sys.stderr, flush=True)
    os._exit(2)
