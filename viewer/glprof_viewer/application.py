"""Starts Qt and runs the window."""

import ctypes
import gc
import os
import platform
import signal
import sys
import traceback
from collections.abc import Callable
from types import TracebackType

from PyQt6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from glprof_protocol import processes
from glprof_viewer.system_libraries import display_advice
from glprof_viewer.window import Window

# Python's usual 5 ms would let a busy query hold up each step of a repaint for that long.
_SWITCH_INTERVAL_S = 0.0005
_M_ARENA_MAX = -8


def start_qt() -> QApplication:
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    if platform.libc_ver()[0] == "glibc":
        # Each query thread would otherwise keep all the memory that it once needed.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    processes.set_own_default("QT_XCB_GL_INTEGRATION", "none")
    qInstallMessageHandler(_fail_instead_of_aborting)
    application = QApplication(["glprof"])
    qInstallMessageHandler(None)
    gc.freeze()  # What the imports made need never be searched for garbage.
    return application


def run(prepare: Callable[[Window], object]) -> int:
    """`prepare` opens a file or connects. Gives the exit status."""
    application = start_qt()
    window = Window()

    def report_bug(_kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        # PyQt would abort, and with it a recording under way.
        traceback.print_exception(error)
        window.workspace.notify(f"This is a bug in glprof: {error!r}")

    def end(number: int, _frame: object) -> None:
        application.exit(128 + number)

    sys.excepthook = report_bug
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)  # The status bar's timer gives Python its turn to run this.
    prepare(window)
    window.offer_abandoned()
    window.show()
    status = application.exec()
    window.close_without_asking()
    return status


def _fail_instead_of_aborting(kind: QtMsgType, _context: QMessageLogContext, _text: str | None) -> None:
    if kind == QtMsgType.QtFatalMsg:
        print("glprof:", display_advice(), file=sys.stderr, flush=True)
        os._exit(2)
