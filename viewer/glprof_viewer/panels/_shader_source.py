"""Shader source, highlighted."""

from pygments.lexers.graphics import GLShaderLexer
from pygments.token import Token, is_token_subtype
from PyQt6.QtGui import QFontDatabase, QTextCharFormat, QTextCursor
from PyQt6.QtWidgets import QFrame, QPlainTextEdit

from glprof_viewer.kit import theme

# Colouring blocks the window for about a tenth of a second at this length, so the rest of a source stays plain.
_MAX_COLOURED_CHARACTERS = 60_000


class SourceView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self._source = ""
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance("    "))

    def show_source(self, source: str) -> None:
        self._source = source = source.replace("\r\n", "\n")
        colours, plain = theme.colours(), QTextCharFormat()
        styles = []
        for kind, colour in (
            (Token.Comment.Preproc, colours.subject),
            (Token.Comment, colours.faint),
            (Token.Keyword.Type, colours.gpu),
            (Token.Keyword, colours.accent),
            (Token.Name.Builtin, colours.accent),
            (Token.Literal, colours.bad),
        ):
            styles.append((kind, style := QTextCharFormat()))
            style.setForeground(colour)
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for _, token, text in GLShaderLexer().get_tokens_unprocessed(source[:_MAX_COLOURED_CHARACTERS]):
            cursor.insertText(text, next((style for kind, style in styles if is_token_subtype(token, kind)), plain))
        cursor.insertText(source[_MAX_COLOURED_CHARACTERS:], plain)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def restyle(self) -> None:
        self.show_source(self._source)
