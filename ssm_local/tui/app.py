"""The application: its theme, its commands, and an end that prints no cell."""

import asyncio
import gc
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.constants import DEFAULT_THEME
from textual.screen import Screen
from textual.worker import WorkerFailed

from ssm_local.api import preferences
from ssm_local.tui.background import exit_past_idle_work
from ssm_local.tui.frame import Frame
from ssm_local.tui.settings import GoHome
from ssm_local.tui.widgets import key

_SECONDS_A_THREAD_HOLDS_ON = 0.001  # Python's own 5 ms would let slow work delay a key many times over.


class SsmApp(App[None]):
    TITLE = "ssm-local"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [key("ctrl+c", "quit")]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012

    def __init__(self, first: Callable[[], Frame]) -> None:
        super().__init__()
        self._first = first
        self.animation_level = "none"
        self.failure: BaseException | None = None
        if DEFAULT_THEME == "textual-dark" and (saved := preferences.saved_theme()) in self.available_themes:
            self.theme = saved

    async def on_mount(self) -> None:
        await self.push_screen(self._first())
        self.watch(self, "theme", preferences.save_theme, init=False)

    def on_go_home(self, message: GoHome) -> None:
        from ssm_local.tui.home import HomeScreen

        self.switch_screen(HomeScreen(message.settings))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Textual's own are left out: one of them writes the screen, cells and all, to disk."""
        if isinstance(screen, Frame):
            yield from screen.commands()
        yield SystemCommand(
            "Light or dark", "Switch between the light and dark themes", self.action_toggle_dark
        )
        yield SystemCommand("Theme", "Choose among all the themes", self.action_change_theme)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "command_palette" or isinstance(self.screen, Frame)

    # Textual would print every frame's locals, and the error's message. Both may hold cells.
    def _handle_exception(self, error: Exception) -> None:
        self.failure = self.failure or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        self.panic()

    def panic(self, *renderables: object) -> None:
        super().panic()


def run_app(first: Callable[[], Frame]) -> None:
    """Run until the person quits. An error that ends the UI is raised once the terminal is restored."""
    sys.setswitchinterval(_SECONDS_A_THREAD_HOLDS_ON)
    gc.freeze()  # Or a collection would walk every library and profile in the middle of some key.
    app = SsmApp(first)
    with closing(asyncio.new_event_loop()) as loop:  # Textual's own would wait for every thread.
        loop.set_exception_handler(lambda *_: None)  # It would log a stray task's error, message and all.
        app.run(loop=loop)
    if app.failure:
        raise app.failure
    exit_past_idle_work()
