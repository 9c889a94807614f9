"""CPU and GPU time by pass."""

from dataclasses import dataclass

from PyQt6.QtWidgets import QWidget

from glprof_protocol import units
from glprof_recording.queries.frames.statistics import is_undisturbed
from glprof_recording.queries.gpu.passes import PassTotal, pass_totals
from glprof_recording.queries.gpu.times import gpu_timer, lost_timings_sentence
from glprof_recording.queries.selection import Selection
from glprof_recording.queries.series import Subject
from glprof_viewer.kit import theme, widgets
from glprof_viewer.kit.tab import Nothing, Tab
from glprof_viewer.kit.table import Column, Table
from glprof_viewer.panels._footnote import footnote
from glprof_viewer.workspace import Workspace


@dataclass(frozen=True)
class _Answer:
    passes: list[PassTotal]
    frames: int
    method: str


class PassesTab(Tab[_Answer]):
    title = "Passes"
    order = 60
    needs = ("gpu", "draws")

    def build(self) -> QWidget:
        self._frames = 0
        time = units.duration
        self.table: Table[PassTotal] = Table(
            [
                Column("Pass", lambda total: total.name, hint="A debug group less those inside it, or a framebuffer"),
                Column("GPU", lambda total: total.gpu_ns, time),
                Column(
                    "Share", lambda total: total.share, units.percent, bar=True, colour=lambda _: theme.colours().gpu
                ),
                Column("GPU a frame", lambda total: self._a_frame(total.gpu_ns), time),
                Column("CPU", lambda total: total.cpu_ns, time, "From the pass's first draw to its last"),
                Column("CPU a frame", lambda total: self._a_frame(total.cpu_ns), time),
            ],
            sort_by="GPU",
        )
        self.table.chosen.connect(lambda total: self.workspace.show_in_graph(_subject(total) if total else None))
        self.table.opened.connect(lambda total: self.workspace.show_subject_in_timeline(_subject(total)))
        self.method = footnote()
        return widgets.holding(widgets.column(self.table, self.method))

    def ask(self, selection: Selection) -> _Answer:
        passes, timer = pass_totals(selection), gpu_timer(selection)
        if not passes:
            raise Nothing("Nothing was drawn in these frames." if timer.method else timer.explanation)
        frames = 0 if selection.is_sliced else int(is_undisturbed(selection.frames).sum())
        return _Answer(passes, frames, f"{timer.explanation} {lost_timings_sentence(passes)}")

    def present(self, answer: _Answer) -> None:
        self._frames = answer.frames
        self.table.set_rows(answer.passes)
        self.method.setText(answer.method)

    def forget(self) -> None:
        self.table.choose(None)

    def _a_frame(self, time_ns: int | None) -> int | None:
        return round(time_ns / self._frames) if time_ns is not None and self._frames else None


def _subject(total: PassTotal) -> Subject:
    return (
        Subject("zone", total.zone, total.name)
        if total.zone
        else Subject("framebuffer", total.framebuffer or 0, total.name)
    )


def install(workspace: Workspace) -> None:
    workspace.add_tab(PassesTab(workspace))
