"""The export tab: what is missing or wrong, the settings of the whole table, and every export."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.api.exports import CHANGES, EXPORTS, SUBMISSION, Export, submissions_of
from ssm_local.api.harmonized import Harmonized
from ssm_local.api.opening import list_runs
from ssm_local.api.reviewing import Snapshot
from ssm_local.api.search import search_variables
from ssm_local.api.vocabulary import add_vocabulary
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.harmonize.findings import Finding, Severity, Topic
from ssm_local.review.question import Choice, Question
from ssm_local.review.questions import Questions
from ssm_local.review.remedies import advice, most_pressing_first, remedies
from ssm_local.review.settings import project_question, settings_of
from ssm_local.standards.athena import vocabulary_file
from ssm_local.store.runs import Place
from ssm_local.tui.pane import Host, Pane
from ssm_local.tui.text import Line, Span, counted, typed_path, width_of, wrapped
from ssm_local.tui.widgets import Bar, Page, RowList, key, set_title

_VOCABULARY = "Vocabulary"
_SIGNS = {
    Severity.ERROR: Span("✗ ", "bad bold"),
    Severity.REVIEW: Span("? ", "warn bold"),
    Severity.NOTE: Span("· ", "dim"),
}


class ExportPane(Pane):
    ABOUT = (
        "See what stands between the table and its exports. ✗ must be corrected, ? is left out of "
        "every export until it is settled, and · only tells what was done."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "Fix", "Go to the finding's cause or settle it; change a setting"),
        key("s", "submit", "Submission", "Write the submission"),
        key("w", "write", "Write…", "Write the table, the report or a mapping file"),
        key("plus", "constant", "Constant", "Give a variable a value wherever no cell does"),
        key("left", "turn_to('findings')"),
        key("right", "turn_to('settings')"),
    ]

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._questions: Questions | None = None
        self._result: Harmonized | None = None
        self._folder = Path()
        self._since: Path | None = None
        self._submissions = submissions_of(self.review.standard.profile)
        self.verdict = Bar(lambda width: [self._verdict_line(width)], "verdict")
        self.findings: RowList[Finding] = RowList(
            self._finding_row, "findings", lambda: self.about.update(), "Checking…"
        )
        self.settings: RowList[Choice] = RowList(self._setting_row, "settings")
        self.about = Page(self._about_lines, "about")
        set_title(self.settings, "Settings")

    def compose(self) -> ComposeResult:
        yield from (self.verdict, self.findings, self.settings, self.about)

    @property
    def place(self) -> Place:
        return Place("export")

    def enter(self, place: Place | None) -> None:
        if not self.settings.has_focus:
            self.host.set_focus(self.findings)

    def prepare(self, snapshot: Snapshot, progress: Progress) -> Any:
        questions = Questions(self.review.plan(snapshot, progress))
        alike = (run for run in list_runs(db=self.review.db) if run.standard_id == self.review.run.target.id)
        others = {run.id: run.name for run in alike if run.id != self.review.id}
        settings = settings_of(questions, snapshot.project, snapshot.pooled, others)
        if self.review.standard.profile.tables.needs_project:
            asked = partial(project_question, snapshot.project)
            settings.insert(0, Choice("Project", snapshot.project or "not set", then=asked))
        if self.review.standard.profile.tables.concept_ids:
            settings.insert(0, Choice(_VOCABULARY, "added" if vocabulary_file().exists() else "none"))
        try:
            return questions, settings, self.review.check(snapshot, progress)
        except SsmError as error:  # The settings stay within reach, since one of them may be the cause.
            return questions, settings, error

    def show(self, prepared: Any) -> None:
        if isinstance(prepared, SsmError):
            self.host.complain(prepared)
            return
        self._questions, settings, result = prepared
        self._result = result if isinstance(result, Harmonized) else None
        findings, here = most_pressing_first(result.findings) if self._result else [], self.findings.current
        self.findings.empty = "Nothing is missing or wrong." if self._result else str(result)
        self.findings.show(findings, findings.index(here) if here in findings else 0)
        self.settings.show(settings, self.settings.cursor)
        totals = [sum(finding.severity == severity for finding in findings) for severity in Severity]
        summary = " · ".join(map(counted, totals, ("error", "question", "note")))
        set_title(self.findings, "Coverage", summary)
        self.verdict.update()
        self.about.update()

    def action_turn_to(self, name: str) -> None:
        self.host.set_focus(self.findings if name == "findings" else self.settings)

    async def action_open(self) -> None:
        if not await self.host.prepared():
            return
        finding = self.findings.current
        if self.settings.has_focus:
            chosen = self.settings.current
        elif not finding or not (options := self._remedies(finding)):
            return
        elif options[1:] or options[0].decisions:
            chosen = Choice("", then=lambda: Question(_subject(finding), options, hint=finding.message))
        else:
            chosen = options[0]
        if chosen and chosen == Choice(_VOCABULARY, chosen.detail):
            hint = "The folder of your download from Athena, unpacked. It holds CONCEPT.csv."
            await self.host.prompt("Which vocabulary?", self._add_vocabulary, hint=hint)
        elif chosen and (opening := self.host.follow(chosen)):
            await opening

    def _add_vocabulary(self, typed: str) -> None:
        self.host.run_task(
            "Adding the vocabulary",
            lambda progress: add_vocabulary(typed_path(typed), progress=progress),
            lambda count: self.host.say(f"Added {count:,} concepts. Open the run again to use them.", "good"),
        )

    async def action_constant(self) -> None:
        if await self.host.prepared() and (questions := self._questions):

            def search(query: str) -> list[Choice]:
                found = search_variables(query, self.review.run.target)
                return [Choice(v.id, v.description, then=partial(questions.constant, v.id)) for v in found]

            await self.host.inquire(Question("A constant for which variable?", search=search))

    async def action_submit(self) -> None:
        if not self._submissions:
            self.host.say("This standard has no submission. w writes the harmonized table.", "warn")
        elif await self.host.prepared():
            self._start(self._submissions[0])

    async def action_write(self) -> None:
        offered = *self._submissions, *(export for export in EXPORTS if export != SUBMISSION)
        exports = {export.name: export for export in offered}
        question = Question(
            "Write what?", [Choice(export.name, export.detail) for export in exports.values()]
        )
        await self.host.ask(question, lambda chosen: self._start(exports[chosen.label]))

    def _start(self, export: Export, since: Path | None = None) -> None:
        self._since = since
        if export in self._submissions and self._result and self._result.has_errors:
            self.host.say("The submission is not valid yet. Settle each ✗ with enter.", "warn")
        elif export == CHANGES and not since:
            hint = "The harmonized table that was written from an earlier extract."
            self.host.prompt(
                "Compare with which file?", lambda typed: self._start(export, typed_path(typed)), hint=hint
            )
        elif (
            export in self._submissions
            and self.review.standard.profile.needs_project
            and not self.review.snapshot().project
        ):
            self.host.inquire(project_question(None), lambda: self._start(export))
        else:
            name = self._folder / f"{Path(self.review.run.table.name).stem}{export.ending}"
            hint = f"{export.detail} The current folder is {Path.cwd()}."
            self.host.prompt(
                f"{export.name}: write it where?", lambda typed: self._check(export, typed), str(name), hint
            )

    def _check(self, export: Export, typed: str) -> None:
        path = typed_path(typed)
        if not path.name:
            self.host.say("Nothing was written: give it a name.", "warn")
        elif path.exists():
            self.host.confirm(f"{path} exists", Choice("Replace it"), lambda: self._write(export, path))
        else:
            self._write(export, path)

    def _write(self, export: Export, path: Path) -> None:
        self._folder = path.parent
        snapshot = self.review.snapshot()
        self.host.run_task(
            f"Writing {path}",
            lambda progress: self.review.export(export, path, snapshot, progress, self._since),
            lambda verdict: self.host.say(f"Wrote {path}. {verdict}", "good"),
        )

    def _remedies(self, finding: Finding) -> list[Choice]:
        own = self._result and finding.table in ("", self._result.cohorts[0].name)
        return remedies(finding, self._questions) if self._questions and own else []

    def _verdict_line(self, width: int) -> Line:
        result = self._result
        if not result:
            return []
        if not result.submission:
            tone = "bad" if result.has_errors else "good bold" if result.is_complete else "warn bold"
            return [Span(f" {result.verdict}{'' if result.has_errors else ' w writes the table.'}", tone)]
        if result.has_errors:
            return [Span(" ✗ The submission is not valid yet. Enter settles a finding.", "bad")]
        records = ", ".join(f"{len(found):,} {node}" for node, found in result.submission.records.items())
        verdict = " ✓ Valid and complete: " if result.is_complete else " ✓ Valid, with parts left out: "
        return [
            Span(verdict, "good bold" if result.is_complete else "warn bold"),
            Span(records, width=width - len(verdict) - 1),
        ]

    def _finding_row(self, finding: Finding, width: int) -> Line:
        columns, name = ", ".join(map(str, finding.columns)), finding.target.rpartition(".")[2]
        columns = "" if finding.topic == Topic.REQUIRED else columns
        name += f" ({finding.group})" if finding.group else ""
        room = width * 2 // 5
        return [
            _SIGNS[finding.severity],
            Span(columns or name or finding.table, width=room),
            Span(" "),
            Span(finding.message, "dim" if finding.severity == Severity.NOTE else "", width - room - 3),
        ]

    def _setting_row(self, setting: Choice, width: int) -> Line:
        room = min(max(width_of(setting.label), 11), max(width - width_of(setting.detail) - 1, width // 2))
        return [Span(setting.label, "dim", room), Span(" "), Span(setting.detail, width=width - room - 1)]

    def _about_lines(self, width: int) -> list[Line]:
        finding, result = self.findings.current, self._result
        if not finding or not result:
            return []
        where = f"{finding.table}: " if result.cohorts[1:] else ""
        lines = wrapped(f"{where}{_subject(finding)}", width, "bold")
        lines += wrapped(
            f"{_capitalized(finding.message)}.",
            width,
            _SIGNS[finding.severity].tone.removesuffix(" bold"),
        )
        lines += wrapped(", ".join(finding.cells), width, is_cell=True)
        lines += wrapped(_capitalized(str(finding.rows)), width, "dim")
        lines += wrapped(advice(finding), width)
        return [
            *lines,
            *(
                line
                for found in self._remedies(finding)
                for line in wrapped(f"› {found.label}", width, "accent")
            ),
        ]


def _subject(finding: Finding) -> str:
    return finding.subject.replace(" -> ", " → ") or finding.table


def _capitalized(text: str) -> str:
    """`str.capitalize` would lower the names in it."""
    return text[:1].upper() + text[1:]
