"""A TCP relay on loopback, as a link that can be cut or made to swallow everything."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, address):
        host, port = address.rsplit(":", 1)
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.state = "up"  # Or "silent", "cut" or "closed".
        self.carried = bytearray()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with self._listener:
            while self.state != "closed":
                if select.select([self._listener], [], [], 0.1)[0]:
                    threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, near):
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            lost_some = False
            while self.state == "silent" or (self.state == "up" and not lost_some):
                for source in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    lost_some |= self.state != "up"
                    if not lost_some:
                        self.carried += data
                        (far if source is near else near).sendall(data)
