"""The standards: pick one, add, update or remove one, and train on one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from textual.binding import BindingType

from ssm_local.api import standards
from ssm_local.core.progress import Progress
from ssm_local.review.question import Choice, Question
from ssm_local.tui.dialogs import Reader
from ssm_local.tui.list_screens import ListScreen
from ssm_local.tui.text import Line, Span, counted, typed_path, wrapped
from ssm_local.tui.widgets import key

Summary = dict[str, Any]


class StandardsScreen(ListScreen):
    HEADING = "Standards"
    ABOUT = "Tables are matched to the one in use. An added standard works at once; training may improve it."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "use", "Use", "Match the tables that you open to this standard"),
        key("a", "add", "Add", "Add a dictionary, a schema or a data table as a standard"),
        key("u", "update", "Update", "Bring the GDC's current release, or read a standard's file again"),
        key("t", "train", "Train", "Write example columns with the local model, and train on them"),
        key("b", "revert", "Untrain", "Go back from the trained model"),
        key("d,delete", "remove", "Remove", "Remove a standard that you added, or the GDC's update"),
    ]

    def __init__(self, in_use: str, db: Path | None, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self._in_use, self._db, self._chosen = in_use, db, chosen

    def read(self) -> list[Summary]:
        known = [target.to_json() for target in standards.list_standards()]
        self._use(self._in_use if any(s["name"] == self._in_use for s in known) else standards.GDC)
        return known

    def row(self, item: Summary, width: int) -> Line:
        facts = (counted(item["variables"], "variable"), "trained" * item["trained"], item["format"])
        return [
            Span("● in use " if item["name"] == self._in_use else "", "good", 9),
            Span(item["name"], width=24),
            Span(f" {item['version']} · {' · '.join(filter(None, facts))}", "dim", width - 33),
        ]

    def action_use(self) -> None:
        if item := self.rows.current:
            self._use(item["name"])
            self.app.pop_screen()

    async def action_add(self) -> None:
        def added(target: standards.Target) -> None:
            self._use(target.name)
            self.change(
                lambda: None, " ".join((f"{target.name} is added, and in use.", *target.standard.notes))
            )
            self.rows.go_to([item["name"] for item in self.rows.items].index(target.name))

        def add(typed: str) -> None:
            path = typed_path(typed)
            self.run_task(
                "Adding the standard", lambda step: standards.add_standard(path, progress=step), added
            )

        hint = (
            "A data table, a dictionary as a sheet or a workbook, or a schema in JSON, YAML or XML. "
            f"The current folder is {Path.cwd()}."
        )
        await self.prompt("Which file or folder?", add, hint=hint)

    async def action_update(self) -> None:
        if not (item := self.rows.current):
            return
        name = item["name"]
        usual = (
            Choice("Download the current release", "it uses the network, and sends no data")
            if name == standards.GDC
            else Choice("Read its file again", item["origin"])
        )

        def update(chosen: Choice) -> None:
            path = None if chosen is usual else typed_path(chosen.label)
            self._work(f"Updating {name}", lambda step: standards.update_standard(name, path, progress=step))

        hint = "Or type the path of a file or folder that holds the new version."
        await self.ask(Question(f"Update {name}?", [usual], Choice, hint=hint), update)

    async def action_train(self) -> None:
        def train(progress: Progress) -> object:
            from ssm_local.api import training

            return training.train(name, db=self._db, progress=progress)

        if item := self.rows.current:
            name: str = item["name"]
            await self.confirm(
                f"Train on {name}?",
                Choice("Start training"),
                lambda: self._work(f"Training on {name}", train),
                "It runs on this machine, and may take an hour or more. If you cancel, the next training "
                "goes on from there. The new model is used only if it does better.",
            )

    async def action_revert(self) -> None:
        def revert(progress: Progress) -> str:
            from ssm_local.api import training

            return training.revert_training(name)

        if item := self.rows.current:
            name: str = item["name"]
            await self.confirm(
                f"Stop using the model trained on {name}?",
                Choice("Go back"),
                lambda: self._work("Going back", revert),
            )

    async def action_remove(self) -> None:
        if item := self.rows.current:
            name = item["name"]
            what = "the GDC's update" if name == standards.GDC else name
            lost = "Its corpus and its trained model are deleted. " * standards.has_training(name)
            await self.confirm(
                f"Remove {what}?",
                Choice("Remove it"),
                lambda: self.change(lambda: standards.remove_standard(name), f"Removed {what}."),
                f"{lost}Runs and their decisions are kept.",
            )

    def _use(self, name: str) -> None:
        self._in_use = name
        self._chosen(name)

    def _work(self, title: str, work: Callable[[Progress], object]) -> None:
        def tell(outcome: object) -> None:
            self.change(lambda: None)
            self.app.push_screen(Reader("Done", lambda width: wrapped(str(outcome), width)))

        self.run_task(title, work, tell)
