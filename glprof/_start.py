import threading

from glprof._program import find_probe
from glprof.cli._serving import DEFAULT_LISTEN, announce, say
from glprof_agent import inside, probe
from glprof_protocol import keys
from glprof_protocol.address import Address

_lock = threading.Lock()
_listening: Address | None = None


def start(listen: str = DEFAULT_LISTEN) -> str | None:
    """Runs the probe and an agent inside this process, until it exits. Viewers connect as they do to `glprof run`.

    Call it before or after importing a GL binding. Returns the HOST:PORT that it listens on, which a second call
    returns too. In a program that glprof itself has started, it does nothing and returns None.
    """
    global _listening
    address = Address.parse(str(listen))
    with _lock:
        if inside.is_preloaded():
            say("start() does nothing, since glprof has started this program.")
            return None
        if _listening is None:
            _listening = inside.serve(address, keys.own_key())
            find_probe(probe.library())
            announce(_listening)
        return str(_listening)
