"""Draws the review screen, on the synthetic example, to docs/screenshot.svg.

Usage: python benchmarks/screenshot.py
"""

import asyncio
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from ssm_local.api import resources
from ssm_local.api.opening import open_review
from ssm_local.store.runs import Place
from ssm_local.tables.table import ColumnKey
from ssm_local.tui.app import SsmApp
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
SIZE = 140, 33


async def draw(db: Path) -> str:
    review = open_review(ROOT / "examples" / "cohort.csv", db=db).refine("auto")
    review.place = Place("columns", ColumnKey("Tumour size (mm)"))
    app = SsmApp(lambda: ReviewScreen(review, Settings(db, "off")))
    app.theme = "textual-dark"
    async with app.run_test(size=SIZE) as pilot:
        await pilot.pause()
        await app.workers.wait_for_complete()
        await pilot.pause()
        return app.export_screenshot(title="ssm-local match examples/cohort.csv")


def main() -> None:
    standard = resources.load_standard()
    # The dictionary's descriptions are not ours to commit.
    bare = replace(standard, variables=tuple(replace(v, description="") for v in standard.variables))
    with tempfile.TemporaryDirectory() as folder, patch.object(resources, "load_standard", lambda: bare):
        picture = asyncio.run(draw(Path(folder) / "runs.db"))
    picture = re.sub(r"(?s)\s*@font-face \{.*?\}", "", picture)  # It would fetch a font from the web.
    (ROOT / "docs" / "screenshot.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
