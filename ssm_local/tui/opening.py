"""Picks a file, shows how it is read, and lets a person correct that."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from ssm_local.api.opening import Preview, hold_password, preview_table
from ssm_local.core.errors import SsmError
from ssm_local.review.question import Choice, Question
from ssm_local.tables.questions import GuessedEncodingError, PasswordError, ReadingQuestionError
from ssm_local.tables.read.study import TABLE_ENDINGS, Study
from ssm_local.tables.table import ReadOptions
from ssm_local.tui.background import in_background
from ssm_local.tui.dictionaries import ENCODINGS, encoding_question
from ssm_local.tui.frame import Frame, Opening
from ssm_local.tui.text import Line, Span, counted, flowed, typed_path, width_of, wrapped
from ssm_local.tui.widgets import Page, RowList, key, set_title

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_DELIMITER_NAMES = {sign: name for name, sign in _DELIMITERS.items()}
_TURNS = {"Each row is a patient": False, "Each column is a patient": True}
_WORKED_OUT = Choice("Work it out from the file")
_WIDEST_COLUMN = 24


def ask_how_to_read(
    screen: Frame, question: ReadingQuestionError, answered: Callable[[ReadOptions], object]
) -> Opening:
    """`answered` gets options that hold the answer alone. A password is held apart from them."""
    name, hint = question.path.name, f"{question.cause.capitalize()}."
    if isinstance(question, PasswordError):
        typed = ""

        def keep(text: str) -> Choice:
            nonlocal typed
            typed = text
            return Choice("Open it")

        def unlock(_: Choice) -> None:
            hold_password(question.path, typed)
            answered(ReadOptions())

        return screen.ask(
            Question(f"What is the password of {name}?", typed=keep, hint=hint, secret=True), unlock
        )
    if isinstance(question, GuessedEncodingError):
        return screen.ask(
            encoding_question(screen, question), lambda chosen: answered(ReadOptions(encoding=chosen.label))
        )
    omit, keep_them = Choice("Leave them out"), Choice("Keep them")
    return screen.ask(
        Question(f"Are the hidden or struck rows of {name} data?", [omit, keep_them], hint=hint),
        lambda chosen: answered(ReadOptions(hidden_rows="omit" if chosen is omit else "keep")),
    )


class OpenScreen(Frame):
    HEADING = "Open a table"
    ABOUT = "Pick a file. If the preview is wrong, correct the sheet, header row, delimiter or encoding."
    AUTO_FOCUS = "#files"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Open", "Review the file, or go into the folder"),
        key("w", "study", "Study", "Review as one study the marked files, or else this workbook or folder"),
        key("space", "mark", "Mark", "Mark the file as a part of a study", show=False),
        key("slash", "type_path", "Path", "Type the path of any file or folder"),
        key("s", "correct('sheet')", "Sheet", "Choose the workbook's sheet"),
        key("r", "correct('header_row')", "Header row", "Say which row holds the headers"),
        key("d", "correct('delimiter')", "Delimiter", "Say what separates the cells"),
        key("e", "correct('encoding')", "Encoding", "Say how the text is encoded"),
        key("t", "turn", "Transpose", "Say whether each row or each column is a patient", show=False),
        key("c", "codebook", "Codebook", "Name the dictionary that describes the table, or match one alone"),
        key("backspace", "up", "Up", "Go to the folder above", show=False),
        key("right", "shift(1)", "Scroll", "Scroll the preview sideways; also ←", show=False),
        key("left", "shift(-1)"),
        key("escape", "app.pop_screen", "Back", "Go back"),
    ]

    def __init__(self, folder: Path, chosen: Callable[[Path, ReadOptions, Path | None], object]) -> None:
        super().__init__()
        self._folder, self._chosen = folder, chosen
        self._options = ReadOptions()
        self._codebook: Path | None = None
        self._read: Preview | SsmError | None = None
        self._reading = False
        self._marked: list[Path] = []
        self.files: RowList[Path] = RowList(self._file_row, "files", self._on_file)
        self.preview = Page(self._preview_lines, "preview")

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.files, self.preview, id="browser")

    def on_mount(self) -> None:
        self._enter(self._folder)

    async def action_choose(self) -> None:
        path = self.files.current
        if path and path.is_dir():
            self._enter(path, self._folder)
        elif isinstance(self._read, PasswordError):
            await ask_how_to_read(self, self._read, lambda _: self._show())
        elif path and not isinstance(self._read, SsmError):
            self.app.pop_screen()
            self._chosen(path, self._options, self._codebook)

    def action_mark(self) -> None:
        if (path := self.files.current) and not path.is_dir():
            self._marked = (
                [p for p in self._marked if p != path] if path in self._marked else [*self._marked, path]
            )
            self.files.refresh()
            self.say(f"{counted(len(self._marked), 'file')} marked. w opens them as one study.")

    def action_study(self) -> None:
        if files := self._marked or [
            path for path in [self.files.current] if path and path != self._folder.parent
        ]:
            self.app.pop_screen()
            self._chosen(files[0], Study(*files).options(replace(self._options, sheet=None)), self._codebook)

    def action_shift(self, steps: int) -> None:
        widest = max(
            (sum(span.width or width_of(span.text) for span in line) for line in self.preview.lines),
            default=0,
        )
        self.preview.left = max(
            0, min(self.preview.left + steps * _WIDEST_COLUMN, widest - self.preview.size.width + 1)
        )
        self.preview.refresh()

    def action_up(self) -> None:
        self._enter(self._folder.parent, self._folder)

    async def action_type_path(self) -> None:
        def go(text: str) -> None:
            path = (self._folder / typed_path(text)).resolve()
            if path.exists():
                self._enter(path if path.is_dir() else path.parent, path)
            else:
                self.say(f"There is no {path}.", "warn")

        await self.prompt("Which file or folder?", go, hint=f"In full, or from {self._folder}.")

    async def action_codebook(self) -> None:
        path, none = self.files.current, Choice("No codebook")
        alone = Choice("This file is a codebook", "match its variables, with no data")

        def use(chosen: Choice) -> None:
            typed = self._folder / typed_path(chosen.label)
            if chosen is alone and path:
                self.app.pop_screen()
                self._chosen(path, self._options, path)
            elif chosen is none or typed.exists():
                self._codebook = None if chosen is none else typed
                self.say(f"Codebook: {self._codebook or 'none'}. Enter opens the highlighted table.")
            else:
                self.say(f"There is no {typed}.", "warn")

        hint = f"Type its path, in full or from {self._folder}."
        await self.ask(Question("Which codebook describes the table?", [none, alone], Choice, hint=hint), use)

    async def action_turn(self) -> None:
        def turn(chosen: Choice) -> None:
            self._options = replace(self._options, transposed=_TURNS.get(chosen.label))
            self._show()

        await self.ask(Question("Where are the patients?", [*map(Choice, _TURNS), _WORKED_OUT]), turn)

    async def action_correct(self, name: str) -> None:
        def correct(chosen: Choice) -> None:
            value: Any = (
                int(chosen.label) if name == "header_row" and chosen is not _WORKED_OUT else chosen.label
            )
            value = _DELIMITERS.get(value, value) if name == "delimiter" else value
            self._options = replace(self._options, **{name: None if chosen is _WORKED_OUT else value})
            self._show()

        def typed(text: str) -> Choice:
            if name == "header_row" and not (text.isdecimal() and int(text) > 0):
                raise SsmError("Type a row's number, counted from 1.")
            return Choice(_DELIMITER_NAMES.get(text, text))

        sheets = self._read.table.sheets if isinstance(self._read, Preview) else ()
        known = {"sheet": sheets, "delimiter": _DELIMITERS, "encoding": ENCODINGS}.get(name, ())
        question = Question(f"Which {name.replace('_', ' ')}?", [*map(Choice, known), _WORKED_OUT], typed)
        await self.ask(question, correct)

    def _enter(self, folder: Path, at: Path | None = None) -> None:
        try:
            paths = [path for path in folder.iterdir() if path == at or not path.name.startswith(".")]
            folders = {path for path in paths if path.is_dir()}
        except OSError as error:
            self.say(f"Cannot list {folder}: {error.strerror}.", "warn")
            return
        paths = [
            path for path in paths if path in folders or path == at or path.suffix.lower() in TABLE_ENDINGS
        ]
        paths.sort(key=lambda path: (path in folders, path.name.casefold()))
        self._folder, paths = folder, [folder.parent, *paths]
        self.files.show(paths, paths.index(at) if at in paths[1:] else 1)
        set_title(self.files, folder.name or str(folder))
        self.say(str(folder), "dim")
        self._on_file()

    def _on_file(self) -> None:
        self._options = ReadOptions()
        self._show()

    def _show(self) -> None:
        """One file is read at a time, and then the one that the cursor has come to."""
        path, options, self._read = self.files.current, self._options, None
        set_title(self.preview, path.name if path and not path.is_dir() else "")
        self.preview.update()

        def ended(read: Preview | SsmError) -> None:
            self._reading = False
            if (path, options) != (self.files.current, self._options):
                self._show()
                return
            self._read = read
            self.preview.update()

        if path and not path.is_dir() and not self._reading:
            self._reading = True
            in_background(self, lambda _: preview_table(path, options), ended, ended)

    def _file_row(self, path: Path, width: int) -> Line:
        if path == self._folder.parent:
            return [Span("../", "accent")]
        if path in self._marked:
            return [Span(f"● {path.name}", "bold", width)]
        return [Span(f"{path.name}/", "accent", width) if path.is_dir() else Span(path.name, width=width)]

    def _preview_lines(self, width: int) -> list[Line]:
        read = self._read
        if isinstance(read, PasswordError):
            return wrapped(f"{read.cause.capitalize()}. Enter asks for the password.", width, "warn")
        if isinstance(read, SsmError):
            return [
                *wrapped(f"✗ {read}", width, "bad"),
                [],
                *wrapped("s, r, d, e and t change how it is read.", width, "dim"),
            ]
        if not read:
            is_folder = not self.files.current or self.files.current.is_dir()
            return [[Span("Enter goes into the folder." if is_folder else "Reading…", "dim")]]
        table, layout = read.table, read.table.layout
        delimiter = _DELIMITER_NAMES.get(layout.delimiter or "", layout.delimiter)
        facts = {
            "sheet": layout.sheet,
            "header row": layout.header_row,
            "delimiter": delimiter,
            "encoding": layout.encoding,
        }
        pieces = [[Span(f"{name} ", "dim"), Span(f"{value}  ")] for name, value in facts.items() if value]
        lines = flowed([[Span(f"{counted(len(table.columns), 'column')}  ", "bold")], *pieces], width)
        asked = {str(question): f"{question.cause.capitalize()}." for question in table.questions}
        lines += [line for note in table.notes for line in wrapped(asked.get(note, note), width, "warn")]
        headers = [str(column.key) for column in table.columns[: len(read.rows[0]) if read.rows else 60]]
        widths = [
            min(max(5, *map(width_of, cells)), _WIDEST_COLUMN)
            for cells in zip(headers, *read.rows, strict=True)
        ]

        def row(cells: Any, tone: str, *, is_cell: bool) -> Line:
            pairs = ((Span(c, tone, w, is_cell), Span("  ")) for c, w in zip(cells, widths, strict=True))
            return [span for pair in pairs for span in pair]

        return [
            *lines,
            [],
            row(headers, "accent bold", is_cell=False),
            *(row(r, "", is_cell=True) for r in read.rows),
        ]
