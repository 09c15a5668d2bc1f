"""Each column's match, once the run's decisions and those of other runs have had their say."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.decisions.history import History
from ssm_local.decisions.memory import Memory, Precedent, known_as
from ssm_local.decisions.traits import KnowsCells, contradiction, recoded, traits_of
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.review.similar import Lesson, Lessons, informed, with_candidate, worded_alike, wording
from ssm_local.standards.standard import Standard
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey

# Headers that tell a column's place and not its meaning.
_NAMELESS = re.compile(r"(|[a-z]|var|col|column|field|item|unnamed|value)\d*")
_DOUBTFUL_FIRST = (Status.REVIEW, Status.MATCHED, Status.NO_MATCH)


class Columns:
    """`matches` and `counts` are kept current. A decision costs time only for the columns that it touches."""

    def __init__(
        self,
        machine: Sequence[ColumnMatch],
        profiles: Sequence[ColumnProfile],
        standard: Callable[[], Standard],
        knows_cells: KnowsCells,
        memory: Memory,
        history: History | None = None,
    ) -> None:
        self.machine = list(machine)
        self.profiles = profiles
        self.positions = {match.key: position for position, match in enumerate(machine)}
        self.traits = [traits_of(*column, memory.seal) for column in zip(profiles, machine, strict=True)]
        self._standard, self._memory, self._history = standard, memory, history or History()
        self._knows_cells = knows_cells
        self._suggested = Counter(traits.suggested for traits in self.traits)
        self._wordings = [wording(match.key.header) for match in machine]
        self._worded: dict[str, list[int]] = defaultdict(list)
        for position, worded in enumerate(self._wordings):
            self._worded[worded].append(position)
        self._past = Lessons(found for found in memory.latest() if found.decision.topic == Topic.COLUMN)
        self._corrections = self._own_corrections()
        self._own = Lessons(self._corrections)
        self._lessons = [self._lesson(position) for position in range(len(machine))]
        self.matches = [self._match(position) for position in range(len(machine))]
        self.counts = Counter(match.status for match in self.matches)

    def revise(self, match: ColumnMatch) -> None:
        """Take the machine's second thoughts. They never outweigh a decision."""
        position = self.positions[match.key]
        self.machine[position] = match
        self.traits[position] = traits_of(self.profiles[position], match, self._memory.seal)
        self._lessons[position] = self._lesson(position)
        self._update(position)

    def reconsider(self, decisions: Iterable[Decision]) -> None:
        """Call it once the history has gained or lost these decisions."""
        keys = {decision.column for decision in decisions if decision.topic == Topic.COLUMN}
        if not keys:
            return
        before, self._corrections = self._corrections, self._own_corrections()
        if changed := {*before} ^ {*self._corrections}:
            self._own = Lessons(self._corrections)
            for worded in {wording(precedent.column.header) for precedent in changed}:
                for other, _ in worded_alike(worded, list(self._worded)):
                    self._learn(self._worded[other])
        for key in keys:
            if key in self.positions:
                self._update(self.positions[key])

    def undecided(self, position: int) -> ColumnMatch:
        """The match as it would be with no decision on this very column."""
        lesson = self._lessons[position]
        match = self.machine[position]
        if not lesson or lesson.precedent.column == match.key:
            return match
        return informed(match, lesson, has_rival=self._suggested[self.traits[position].suggested] > 1)

    def options(self, position: int) -> list[Candidate]:
        """The candidates, in an order that a decision on the column does not change."""
        match, undecided = self.matches[position], self.undecided(position).candidates
        if match.decided_by == DecidedBy.MODEL:
            return list(match.candidates)
        listed = not match.target or any(candidate.target == match.target for candidate in undecided)
        return [*(() if listed else match.candidates[:1]), *undecided]

    def doubtful_first(self, positions: Iterable[int]) -> list[int]:
        """Review, the machine's matches from the least sure, its refusals, and last what people settled."""

        def rank(position: int) -> tuple[bool, int, float]:
            match = self.matches[position]
            confidence = (match.confidence or 0) if match.status == Status.MATCHED else 0
            return match.decided_by != DecidedBy.MODEL, _DOUBTFUL_FIRST.index(match.status), confidence

        return sorted(positions, key=rank)

    def confident(self) -> list[ColumnMatch]:
        """The matches that are safe to use, and that nobody has confirmed in this run."""
        return [m for m in self.matches if m.status == Status.MATCHED and m.decided_by != DecidedBy.PERSON]

    def gone(self) -> list[ColumnKey]:
        """The decided columns that the table no longer has."""
        decided = dict.fromkeys(column for _, column, _, _ in self._history.standing)
        return [column for column in decided if column and column not in self.positions]

    def _learn(self, positions: Iterable[int]) -> None:
        for position in positions:
            if (lesson := self._lesson(position)) != self._lessons[position]:
                self._lessons[position] = lesson
                self._update(position)

    def _update(self, position: int) -> None:
        self.counts[self.matches[position].status] -= 1
        self.matches[position] = self._match(position)
        self.counts[self.matches[position].status] += 1

    def _own_corrections(self) -> list[Precedent]:
        """To confirm a column says little of others in its table: a variable is seldom fed twice."""
        entries = (
            entry
            for entry in reversed(self._history.standing.values())
            if entry.decision and entry.traits and entry.decision.answer != entry.traits.suggested
        )
        return [
            found for found in map(Precedent.of, entries) if found and found.decision.topic == Topic.COLUMN
        ]

    def _lesson(self, position: int) -> Lesson | None:
        for lessons in (self._own, self._past):
            lesson = lessons.nearest(self._wordings[position], self.traits[position])
            target = lesson and lesson.precedent.decision.answer
            if lesson and (not target or self._is_live(target)):
                return lesson
        return None

    def _is_live(self, target: str) -> bool:
        variable = self._standard().find(target)
        return bool(variable and not variable.retired)

    def _match(self, position: int) -> ColumnMatch:
        key = self.machine[position].key
        entry = self._history.standing.get((Topic.COLUMN, key, "", ""))
        own = Precedent.of(entry) if entry else None
        precedents = [own] if own else self._memory.about(Topic.COLUMN, key)
        if not precedents:
            return self.undecided(position)
        match = self.machine[position]
        for precedent in precedents:
            if not self._doubt(precedent, position, is_own=bool(own)):
                return _settled(match, precedent, DecidedBy.PERSON if own else DecidedBy.REMEMBERED)
        target, doubt = precedents[0].decision.answer, self._doubt(precedents[0], position, is_own=bool(own))
        if target is None and match.status == Status.NO_MATCH:
            return match
        offered = self._standard().find(target) if target and target != match.target else None
        return replace(
            match,
            status=Status.REVIEW,
            candidates=with_candidate(match, offered.id, int(bool(match.target)))
            if offered
            else match.candidates,
            reason=f"you decided on {target or 'no match'} before, but {doubt}",
        )

    def _doubt(self, precedent: Precedent, position: int, *, is_own: bool) -> str:
        target, traits = precedent.decision.answer, self.traits[position]
        variable = self._standard().find(target) if target else None
        if target and not variable:
            return "the standard no longer has that variable"
        same_cells = precedent.traits._replace(suggested=traits.suggested) == traits
        if same_cells and (is_own or traits.categories or traits.hashes):
            return ""
        if not is_own and _NAMELESS.fullmatch(known_as(precedent.column).header):
            return "the header does not tell that this is the same column"
        machine = self.machine[position]
        if machine.status == Status.MATCHED and machine.target not in (target, precedent.traits.suggested):
            return "these cells point to another variable"
        if (
            machine.target == target
            and variable
            and recoded(precedent.traits, self.profiles[position], variable)
        ):
            return ""
        profile = self.profiles[position]
        return contradiction(precedent.traits, profile, variable, self._knows_cells, self._memory.seal)


def _settled(match: ColumnMatch, precedent: Precedent, decided_by: DecidedBy) -> ColumnMatch:
    """A person's choice carries none of the machine's scores."""
    target, entry = precedent.decision.answer, precedent.entry
    ranked = with_candidate(match, target) if target else match.candidates
    where = f" in run {entry.run}" if decided_by == DecidedBy.REMEMBERED else ""
    return replace(
        match,
        status=Status.MATCHED if target else Status.NO_MATCH,
        confidence=None,
        candidates=tuple(Candidate(found.target, float(found.target == target)) for found in ranked),
        reason=f"{'remembered: ' if where else ''}decided by {entry.person}{where}",
        decided_by=decided_by,
    )
