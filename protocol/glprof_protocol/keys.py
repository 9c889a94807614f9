"""The secret that admits a viewer, where it is kept, and the CURVE key pairs derived from it."""

import base64
import hashlib
import os
import re
import secrets
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import platformdirs
import zmq
from zmq.utils import z85

from glprof_protocol.errors import GlprofError

KEY_VARIABLE = "GLPROF_KEY"


class KeyPair(NamedTuple):
    public: bytes
    secret: bytes


@dataclass(frozen=True)
class Key:
    text: str = field(repr=False)

    @classmethod
    def generate(cls) -> "Key":
        return cls(base64.b32encode(secrets.token_bytes(20)).decode().lower())

    @classmethod
    def parse(cls, text: str, source: str = "The key") -> "Key":
        """Forgives the spaces, quotes and capitals that pasting adds. The error never repeats the text."""
        bare = "".join(text.split()).strip("'\"\ufeff").lower()
        if not re.fullmatch(r"[a-z2-7]{32}", bare):
            raise GlprofError(
                f"{source} is not a glprof key, which has 32 letters and digits. "
                "`glprof key` on the target host prints it."
            )
        return cls(bare)

    def pair(self, role: Literal["agent", "client"]) -> KeyPair:
        secret = z85.encode(hashlib.blake2b(self.text.encode(), digest_size=32, person=role.encode()).digest())
        return KeyPair(zmq.curve_public(secret), secret)


def own_key(*, reset: bool = False) -> Key:
    """This user's key for this host, made at first use."""
    path = platformdirs.user_config_path("glprof") / "key"
    if reset or not os.path.exists(path):  # noqa: PTH110  Never raises.
        try:
            _store(path, Key.generate(), replace=reset)
        except OSError as error:
            raise GlprofError(
                f"Cannot keep glprof's key in {path.parent}: {error.strerror}. "
                "Set XDG_CONFIG_HOME to a folder that you can write to."
            ) from None
    return _load(path, "Run `glprof key --reset`.")


def client_key(host: str) -> Key:
    """The key to try on `host`: from the environment, else remembered, else this user's own."""
    if text := os.environ.get(KEY_VARIABLE, "").strip():
        return Key.parse(text, KEY_VARIABLE)
    path = _remembered_path(host)
    return _load(path, "Delete that file.") if path.exists() else own_key()


def remember_key(host: str, key: Key) -> None:
    path = _remembered_path(host)
    if key == own_key():
        path.unlink(missing_ok=True)  # A copy would outlive `glprof key --reset`.
    else:
        _store(path, key, replace=True)


def _remembered_path(host: str) -> Path:
    return platformdirs.user_config_path("glprof") / "hosts" / f"{quote(host, safe='')}.key"


def _load(path: Path, fix: str) -> Key:
    try:
        return Key.parse(path.read_text(errors="replace"))
    except GlprofError:
        raise GlprofError(f"{path} holds no glprof key. {fix}") from None


def _store(path: Path, key: Key, *, replace: bool) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent)  # Mode 0600.
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(key.text + "\n")
        if replace:
            draft.replace(path)
        else:
            path.hardlink_to(draft)
    except FileExistsError:
        pass  # An agent and a client started together, and the other was first: both must use its key.
    finally:
        draft.unlink(missing_ok=True)
