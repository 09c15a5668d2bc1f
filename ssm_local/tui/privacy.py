"""The home screen's way to `doctor` and `forget`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.filesize import decimal

from ssm_local.core.errors import SsmError
from ssm_local.review.question import Choice, Question
from ssm_local.store.runs import SavedRun
from ssm_local.tui.dialogs import Reader
from ssm_local.tui.frame import Frame, Opening
from ssm_local.tui.text import Line, counted, wrapped
from ssm_local.upkeep.doctor import Diagnosis, Outcome, doctor
from ssm_local.upkeep.forget import forget

_MARKS = {Outcome.PASSED: ("✓", "good"), Outcome.FAILED: ("✗", "bad"), Outcome.SKIPPED: ("–", "dim")}


def offer_privacy(
    screen: Frame, db: Path | None, run: SavedRun | None, erased: Callable[[bool], object]
) -> Opening:
    """`erased` is told whether standards went too."""

    def check() -> None:
        screen.run_task("Checking", lambda progress: doctor(db=db, progress=progress), show)

    def show(found: Diagnosis) -> None:
        title = "A check failed" if found.failures else "No check failed"
        screen.app.push_screen(Reader(title, partial(_lines, found), long=True))

    def confirm(*ids: int) -> None:
        erase, yes = partial(forget, *ids, everything=not ids, db=db), Choice("Erase")

        def answered(chosen: Choice) -> None:
            if chosen is yes:
                screen.run_task("Erasing", lambda _: erase(), lambda gone: erased(bool(gone.files)))

        try:
            planned = erase(dry_run=True)
        except SsmError as error:
            screen.complain(error)
            return
        if planned.lines():
            others = ", and every added standard, corpus and trained model" * bool(planned.files)
            hint = f"This erases {counted(len(planned.runs), 'run')} with all the decisions{others}."
            hint += " No pseudonym can then be linked back, or made again." * bool(planned.pseudonyms)
            screen.ask(Question("It cannot be undone", [Choice("Cancel"), yes], hint=hint), answered)
        else:
            screen.say("There is nothing to erase.", "dim")

    actions: dict[Choice, Callable[[], None]] = {
        Choice("Check the installation", "and list all that is stored"): check
    }
    if run:
        actions[Choice(f"Erase run {run.id}", run.name)] = partial(confirm, run.id)
    actions[Choice("Erase everything", "your tables and exports stay")] = confirm
    return screen.ask(Question("Privacy", [*actions]), lambda chosen: actions[chosen]())


def _lines(found: Diagnosis, width: int) -> list[Line]:
    lines: list[Line] = []
    for name, outcome, detail in found.checks:
        sign, tone = _MARKS[outcome]
        lines += wrapped(f"{sign} {name}: {detail}", width, tone)
    for path, size, holds in found.stored:
        lines += [[], *wrapped(f"{path} ({decimal(size)})", width), *wrapped(holds, width, "dim")]
    return lines
