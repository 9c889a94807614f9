"""Where a recording lies until it is saved. One whose viewer was killed is found at the next start."""

import shutil
import tempfile
from pathlib import Path

import platformdirs
from PyQt6.QtCore import QLockFile

from glprof_protocol.errors import GlprofError
from glprof_recording.storage import schema


class Draft:
    """A folder, locked for as long as a viewer uses it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / f"unsaved{schema.SUFFIX}"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # Stale when its process has gone, and never by age.

    @classmethod
    def create(cls) -> "Draft":
        try:
            _root().mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = cls(Path(tempfile.mkdtemp(dir=_root())))
        except OSError as error:
            raise GlprofError(f"Cannot write in {_root()}: {error.strerror}. Set XDG_STATE_HOME.") from None
        draft._lock.tryLock(0)
        return draft

    @classmethod
    def abandoned(cls) -> list["Draft"]:
        """Those that hold a recording, newest first and now locked. The others are removed."""
        found = []
        for draft in map(cls, _root().glob("*/")):
            if draft._lock.tryLock(0):
                if draft.path.exists():
                    found.append(draft)
                else:
                    draft.discard()
        return sorted(found, key=lambda draft: -draft.path.stat().st_mtime)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


def _root() -> Path:
    return platformdirs.user_state_path("glprof") / "unsaved"
