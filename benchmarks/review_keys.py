"""Counts the keys that it takes to settle each table's columns, and the columns that are wrong at the end.

Usage: python benchmarks/review_keys.py FOLDER [WIDTH HEIGHT]

FOLDER has `tables/NAME.*` and `gold/NAME.csv`. A scripted reviewer drives the real review screen, with no
language model and no memory of other tables. They answer each column in review as the gold does, and trust
the others. With an earlier release on PYTHONPATH, they use the keys that it has.
"""

import asyncio
import csv
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from string import ascii_lowercase

from ssm_local.api.opening import open_review
from ssm_local.tui.app import SsmApp
from ssm_local.tui.launch import Settings
from ssm_local.tui.reviewing import ReviewScreen

SIZE = 130, 36
ROWS_READ = 4  # Of a search's results, before another letter is typed.
NUMBERED = 9  # Of the candidates.
LIST_KEYS = 2  # To open a list of columns, and to confirm it.
FIGURES = ("columns", "in review", "keys", "in lists", "in searches", "wrong")


def read_gold(path, standard):
    """Each header's right variables, by name. A header whose variables the standard lacks is unlabelled."""
    named = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            named[row["source"].strip()] += filter(None, [row["target"]])
    found = {header: [v.name for v in map(standard.find, names) if v] for header, names in named.items()}
    return {header: names for header, names in found.items() if names or not named[header]}


class Reviewer:
    def __init__(self, pilot, review, gold):
        self.pilot, self.review, self.gold = pilot, review, gold
        self.screen, self.counts = pilot.app.screen, Counter()

    def wanted(self, column):
        return self.gold.get(column.header.strip(), [])

    def is_right(self, column, target):
        return target.rpartition(".")[2] in self.wanted(column) if target else not self.wanted(column)

    @property
    def doubtful(self):
        return [match for match in self.review.columns.matches if match.status == "review"]

    async def press(self, *keys, where=""):
        for key in keys:
            self.counts.update(("keys", where))
            await self.pilot.press(key)

    async def settle(self):
        has_lists = "N" in self.screen.active_bindings
        self.counts["in review"] = len(self.doubtful)
        while self.doubtful:
            assert self.counts["keys"] < 100 * len(self.review.columns.matches), "The review does not end."
            if has_lists and await self.use_list():
                continue
            await (self.answer() if self.screen.columns.match.status == "review" else self.press("down"))
        labelled = [m for m in self.review.columns.matches if m.key.header.strip() in self.gold]
        self.counts["columns"] = len(self.review.columns.matches)
        self.counts["wrong"] = sum(not self.is_right(match.key, match.target) for match in labelled)

    def key_for(self, item, letter, digit):
        """No key if the listed answer is right, else the key of one that is, or the key that asks for one."""
        keys = ((item.decision, ""), (item.other, letter), (item.runner_up, digit))
        right = (key for answer, key in keys if answer and self.is_right(answer.column, answer.target))
        return next(right, letter.upper())

    def saved_by(self, items):
        """Against a key for each column. A list is not opened on a column whose answer it has wrong."""
        keys = [self.key_for(item, "a", "1") for item in items]
        here = (key for item, key in zip(items, keys, strict=True) if item.position == self.row)
        return 0 if any(here) else keys.count("") - LIST_KEYS

    @property
    def row(self):
        return self.screen.columns.list.current

    async def use_list(self):
        pane = self.screen.columns
        lists = {"A": pane.to_answer(), "N": pane.to_dismiss(), "equals_sign": pane.to_repeat()}
        key = max(lists, key=lambda key: self.saved_by(lists[key]))
        if self.saved_by(lists[key]) <= 0:
            return False
        await self.press(key, where="in lists")
        while (dialog := self.pilot.app.screen) is not self.screen:
            for item, letter in zip(dialog.page, ascii_lowercase, strict=False):
                key = self.key_for(item, letter, dialog.digits.get(item))
                await self.press(*key, where="in lists")
                if key.isupper():
                    await self.choose(item.decision.column)
            await self.press("enter", where="in lists")
        return True

    async def answer(self):
        column = self.screen.columns.match.key
        offered = [found.target for found in self.screen.columns.candidates.items if found.target][:NUMBERED]
        number = next((n for n, target in enumerate(offered, 1) if self.is_right(column, target)), None)
        if not self.wanted(column):
            await self.press("n")
        elif number:
            await self.press(str(number))
        else:
            await self.press("slash", where="in searches")
            await self.search(column)

    async def row_of(self, column):
        await self.pilot.pause()
        results = self.pilot.app.screen.query_one("#choices").items
        return next((n for n, found in enumerate(results) if self.is_right(column, found.label)), None)

    async def choose(self, column):
        """In a list's search, whose first results have numbers."""
        row = await self.row_of(column)
        is_numbered = row is not None and row < NUMBERED
        await (self.press(str(row + 1), where="in searches") if is_numbered else self.search(column))

    async def search(self, column):
        """Type the variable's name until it is among the first results."""
        letters = list(self.wanted(column)[0].replace("_", " "))
        while True:
            row = await self.row_of(column)
            if row is not None and (row < ROWS_READ or not letters):
                return await self.press(*["down"] * row, "enter", where="in searches")
            await self.press(letters.pop(0), where="in searches")


async def review_table(table, gold, db, size):
    review = open_review(table, db=db)
    async with SsmApp(lambda: ReviewScreen(review, Settings(db, "off"))).run_test(size=size) as pilot:
        await pilot.pause()
        reviewer = Reviewer(pilot, review, read_gold(gold, review.standard))
        await reviewer.settle()
    return reviewer.counts


def main(folder, size):
    def show(name, cells):
        print(f"{name:<28}", *(f"{cell:>12}" for cell in cells), flush=True)

    total = Counter()
    show("table", FIGURES)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for gold in sorted(folder.glob("gold/*.csv")):
            (table,) = folder.glob(f"tables/{gold.stem}.*")
            counts = asyncio.run(review_table(table, gold, Path(scratch, gold.stem, "runs.db"), size))
            total += counts
            show(gold.stem, (counts[name] for name in FIGURES))
    show("all", (total[name] for name in FIGURES))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), tuple(map(int, sys.argv[2:])) or SIZE)
