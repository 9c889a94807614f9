"""Live experiments on the connected program, and an editor for its fragment shaders."""

from PyQt6.QtWidgets import QFrame, QProgressBar, QScrollArea, QWidget

from glprof_protocol import messages, units
from glprof_protocol.experiments import CONFIDENCE, MAX_SHADER_BYTES, Question, Result
from glprof_recording.client.session import Phase
from glprof_recording.queries.selection import Selection
from glprof_recording.report import experiment_text
from glprof_viewer.kit import widgets
from glprof_viewer.kit.tab import Tab
from glprof_viewer.panels import programs
from glprof_viewer.panels._effects import EffectChart, reach_ns
from glprof_viewer.panels._shader_source import SourceView
from glprof_viewer.workspace import Workspace

_INTRODUCTION = (
    "An experiment finds out whether vertex work, fragment shading or fill takes a program's time. It leaves out one "
    "after the other in the running program, whose picture flickers for about ten seconds. All is then as it was."
)
_NOT_CONNECTED = "Experiments need a running program. Connect to one."


class ExperimentsTab(Tab[None]):
    title = "Experiments"
    order = 75
    filter_hint = ""

    def build(self) -> QWidget:
        self._edited: int | None = None  # The GL name of the program whose shader is in the editor.
        self._shown: messages.Outcome | None = None
        self.run_button = widgets.button("Try the costliest programs", lambda: self.run(Question()))
        self.stop_button = widgets.button("Stop", lambda: self.run(None))
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.results = QScrollArea()
        self.results.setWidgetResizable(True)
        self.results.setFrameShape(QFrame.Shape.NoFrame)
        controls = widgets.row(self.run_button, self.progress, self.stop_button, widgets.STRETCH, margin_px=8)

        self.editor, self.heading = SourceView(), widgets.Line()
        self.editor.setReadOnly(False)
        self.editor.setUndoRedoEnabled(True)
        self.measure_button = widgets.button("Measure this edit", self._measure_edit)
        self._editing = widgets.holding(
            widgets.column(widgets.row(self.heading, self.measure_button, margin_px=8), self.editor)
        )
        self._editing.hide()
        self._introduction = widgets.label(_INTRODUCTION, faint=True, wrap=True)
        self._list([self._introduction])
        self.workspace.session_changed.connect(self._follow)
        self.workspace.theme_changed.connect(self._restyle)
        return widgets.split(
            "experiments", widgets.holding(widgets.column(controls, self.results)), self._editing, 0.55
        )

    def ask(self, selection: Selection) -> None:
        """An experiment is about the program as it runs now, not about the selected frames."""

    def present(self, answer: None) -> None:
        self._follow()

    def run(self, question: Question | None) -> None:
        self.workspace.show_tab(self)
        if self.workspace.session:
            self.workspace.session.experiment(question)

    def edit(self, program: int, source: str) -> None:
        self.ensure_built()
        self.workspace.show_tab(self)
        self._edited = program
        self.heading.say(f"Fragment shader of program {program}", "The program gets it only while it is measured.")
        self.editor.show_source(source)
        widgets.sure(self.editor.document()).clearUndoRedoStacks()
        self._editing.show()
        self.editor.setFocus()

    def _restyle(self) -> None:
        self.editor.show_source(self.editor.toPlainText())

    def _measure_edit(self) -> None:
        if len((source := self.editor.toPlainText()).encode(errors="replace")) > MAX_SHADER_BYTES:
            self.workspace.notify(f"That is over {units.size(MAX_SHADER_BYTES)}, the limit for a shader.")
        else:
            self.run(Question(program=self._edited, fragment_shader=source))

    def _follow(self) -> None:
        outcome = self.workspace.session.snapshot.outcome if self.workspace.session else None
        is_running = outcome is not None and not outcome.is_done
        for button in (self.run_button, self.measure_button):
            _offer(button, self.workspace)
        self.stop_button.setVisible(is_running)
        self.progress.setVisible(is_running)
        self.progress.setValue(round(100 * min(max(outcome.progress, 0), 1)) if outcome else 0)
        if outcome and outcome.is_done and outcome != self._shown:
            self._shown = outcome
            problem = widgets.label((outcome.error or "")[:4000], wrap=True)
            problem.setProperty("problem", True)
            self._list(self._describe(outcome.result) if outcome.result else [problem])
        elif self._shown is None:
            absence = "" if _can_run(self.workspace) or is_running else f"\n\n{_NOT_CONNECTED}"
            self._introduction.setText(_INTRODUCTION + absence)

    def _describe(self, result: Result) -> list[QWidget]:
        reach = reach_ns([effect for finding in result.findings for _, effect in experiment_text.parts(finding)])
        parts: list[QWidget] = []
        for finding in result.findings:
            heading = widgets.row(widgets.label(experiment_text.verdict(finding), bold=True, wrap=True))
            heading.setStretch(0, 1)
            if finding.program and finding.fragment_source and not finding.edit:
                heading.addWidget(self._edit_button(finding.program, finding.fragment_source))
            parts += [widgets.holding(heading), EffectChart(finding, reach)]
            parts += [widgets.label(remark, faint=True, wrap=True) for remark in finding.remarks]
        method = f"{experiment_text.method(result)} Whiskers are {CONFIDENCE:.0%} intervals."
        return parts + [widgets.label(text, faint=True, wrap=True) for text in (*result.warnings, method)]

    def _edit_button(self, program: int, source: str) -> QWidget:
        return widgets.button("Edit shader", lambda: self.edit(program, source))

    def _list(self, parts: list[QWidget]) -> None:
        self.results.setWidget(widgets.holding(widgets.column(*parts, widgets.STRETCH, margin_px=10, spacing_px=6)))


def _can_run(workspace: Workspace) -> bool:
    snapshot = workspace.session.snapshot if workspace.session else None
    if not snapshot or snapshot.phase is not Phase.CONNECTED or not snapshot.status:
        return False
    return snapshot.status.program != "ended" and (snapshot.outcome is None or snapshot.outcome.is_done)


def _offer(button: QWidget, workspace: Workspace, *, applies: bool = True) -> None:
    button.setEnabled(applies and _can_run(workspace))
    button.setToolTip("" if workspace.session else _NOT_CONNECTED)


def _program_buttons(tab: programs.ProgramsTab) -> QWidget:
    experiments = widgets.sure(tab.workspace.window.findChild(ExperimentsTab))

    def name() -> int:
        return tab.program.note.name if tab.program and tab.program.note else 0

    def source() -> str:
        note = tab.program.note if tab.program else None
        shaders = note.shaders if note and note.kind == "program" else []
        return "\n".join(shader.source for shader in shaders if shader.stage == "fragment")

    def update() -> None:
        _offer(run, tab.workspace, applies=bool(tab.program and tab.program.note))
        _offer(edit, tab.workspace, applies=bool(source()))

    run = widgets.button("Vertex or fragment?", lambda: experiments.run(Question(program=name())))
    edit = widgets.button("Edit shader", lambda: experiments.edit(name(), source()))
    tab.program_changed.connect(update)
    tab.workspace.session_changed.connect(update)
    buttons = widgets.row(run, edit, widgets.STRETCH)
    buttons.setContentsMargins(8, 0, 8, 6)
    return widgets.holding(buttons)


programs.EXTRAS.append(_program_buttons)


def install(workspace: Workspace) -> None:
    workspace.add_tab(ExperimentsTab(workspace))
