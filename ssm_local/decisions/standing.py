"""Each column's match, once the run's decisions and those of other runs have had their say."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import AboutColumn, ColumnDecision, Decision
from ssm_local.decisions.entry import Traits
from ssm_local.decisions.history import History
from ssm_local.decisions.memory import Memory, Precedent, Remembered, known_as
from ssm_local.decisions.traits import KnowsCells, contradiction, recoded, traits_of
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import Candidate, ColumnMatch, with_candidate
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey

# Headers that tell a column's place and not its meaning.
_NAMELESS = re.compile(r"(|[a-z]|var|col|column|field|item|unnamed|value)\d*")
_DOUBTFUL_FIRST = (Status.REVIEW, Status.MATCHED, Status.NO_MATCH)
_HOPELESS = 0.1  # A confidence below which the first candidate is not proposed.
FAINT = 0.001  # A score below which a candidate is left to the search.


class Columns:
    """`matches` and `counts` are kept current."""

    def __init__(
        self,
        machine: Sequence[ColumnMatch],
        profiles: Sequence[ColumnProfile],
        judge: Judge,
        knows_cells: KnowsCells,
        memory: Memory,
        history: History | None = None,
    ) -> None:
        self.machine, self.profiles = list(map(judge.placed, machine)), profiles
        self.positions = {match.key: position for position, match in enumerate(machine)}
        self._traits = [
            traits_of(*column, memory.seal) for column in zip(profiles, self.machine, strict=True)
        ]
        self._judge, self._standard, self._knows_cells = judge, judge.standard, knows_cells
        self._memory, self._history = memory, history or History()
        self._decided = [self._match(position) for position in range(len(machine))]
        self._judge_again(())

    def revise(self, *matches: ColumnMatch) -> None:
        """Take the machine's second thoughts. They never outweigh a decision."""
        for match in map(self._judge.placed, matches):
            position = self.positions[match.key]
            self.machine[position] = match
            self._traits[position] = traits_of(self.profiles[position], match, self._memory.seal)
        self._judge_again(self.positions[match.key] for match in matches)

    def would_change(self, revision: ColumnMatch) -> bool:
        old, new = self.machine[self.positions[revision.key]], self._judge.placed(revision)
        is_open = self.matches[self.positions[revision.key]].decided_by == DecidedBy.MODEL
        return is_open and (old.status, old.target) != (new.status, new.target)

    def reconsider(self, decisions: Iterable[Decision]) -> None:
        """Call it once the history has gained or lost these decisions."""
        keys = {decision.column for decision in decisions if isinstance(decision, ColumnDecision)}
        if keys:
            self._judge_again(self.positions[key] for key in keys if key in self.positions)

    def traits(self, decision: Remembered) -> Traits:
        """What the column is like, with the cautions that the person sees about the variable."""
        position = self.positions[decision.column]
        match = self.matches[position]
        shown = match.cautions if match.target == decision.target else ()
        return msgspec.structs.replace(self._traits[position], cautions=shown)

    def _judge_again(self, changed: Iterable[int]) -> None:
        for position in changed:
            self._decided[position] = self._match(position)
        self.matches = self._judge(self._decided)
        self.counts = Counter(match.status for match in self.matches)

    def is_contested(self, position: int) -> bool:
        """Whether a column is in review in spite of a decision, in this run or another."""
        is_open = self.matches[position].status == Status.REVIEW
        return is_open and self._decided[position] is not self.machine[position]

    def proposal(self, position: int) -> str | None:
        """The column's variable, unless that is only a hopeless guess of the machine's."""
        match, machine = self.matches[position], self.machine[position]
        is_guess = match.status == Status.REVIEW and match.target == machine.target
        is_hopeless = is_guess and not self.is_contested(position) and (match.confidence or 0) < _HOPELESS
        return None if is_hopeless else match.target

    def concept(self, position: int) -> str:
        """What the column seems to hold, unless that led to another variable than it has now."""
        machine = self.machine[position]
        return machine.concept if self.proposal(position) == machine.target else ""

    def options(self, position: int) -> list[Candidate]:
        """The candidates worth a look, in an order that a decision on the column does not change."""
        match, machine = self.matches[position], self.machine[position]
        if self.is_contested(position):
            return list(match.candidates)
        own = match if match.decided_by == DecidedBy.MODEL else machine
        undecided = [found for found in own.candidates if found.score >= FAINT or found.target == own.target]
        listed = not match.target or any(candidate.target == match.target for candidate in undecided)
        return [*(() if listed else match.candidates[:1]), *undecided]

    def doubtful_first(self, positions: Iterable[int]) -> list[int]:
        """Review from the likeliest, the machine's matches from the least sure, its refusals, the rest."""

        def rank(position: int) -> tuple[bool, int, float]:
            match = self.matches[position]
            sign = {Status.REVIEW: -1, Status.MATCHED: 1}.get(match.status, 0)
            standing = _DOUBTFUL_FIRST.index(match.status)
            return match.decided_by != DecidedBy.MODEL, standing, sign * (match.confidence or 0)

        return sorted(positions, key=rank)

    def confident(self) -> list[ColumnMatch]:
        """The matches that are safe to use, and that nobody has confirmed in this run."""
        return [m for m in self.matches if m.status == Status.MATCHED and m.decided_by != DecidedBy.PERSON]

    def gone(self) -> list[ColumnKey]:
        """The decided columns that the table no longer has."""
        decided = dict.fromkeys(d.column for d in self._history.decisions() if isinstance(d, AboutColumn))
        return [column for column in decided if column not in self.positions]

    def _match(self, position: int) -> ColumnMatch:
        key = self.machine[position].key
        entry = self._history.standing_on(ColumnDecision, key)
        own = Precedent.of(entry) if entry else None
        suggested, others = self.machine[position].target, self._memory.about(ColumnDecision, key)
        precedents = [own] if own else [each.following(self._standard, suggested) for each in others]
        if not precedents:
            return self.machine[position]
        match = self.machine[position]
        for precedent in precedents:
            if not self._doubt(precedent, position, is_own=bool(own)):
                return _settled(match, precedent, DecidedBy.PERSON if own else DecidedBy.REMEMBERED)
        target, doubt = precedents[0].decision.target, self._doubt(precedents[0], position, is_own=bool(own))
        if target is None and match.status == Status.NO_MATCH:
            return match
        offered = self._standard.find(target) if target and target != match.target else None
        return replace(
            match,
            status=Status.REVIEW,
            candidates=with_candidate(match, offered.id, int(bool(match.target)))
            if offered
            else match.candidates,
            reason=f"you decided on {target or 'no match'} before, but {doubt}",
        )

    def _doubt(self, precedent: Precedent, position: int, *, is_own: bool) -> str:
        target, traits = precedent.decision.target, self._traits[position]
        variable = self._standard.find(target) if target else None
        if target and not variable:
            return "the standard no longer has that variable"
        same_cells = (
            msgspec.structs.replace(precedent.traits, suggested=traits.suggested, cautions=()) == traits
        )
        if same_cells and (is_own or traits.categories or traits.hashes):
            return ""
        if not is_own and _NAMELESS.fullmatch(known_as(precedent.column).header):
            return "the header does not tell that this is the same column"
        machine = self.machine[position]
        earlier = map(self._standard.current_id, (target or "", precedent.traits.suggested))
        if (
            machine.status == Status.MATCHED
            and self._standard.current_id(machine.target or "") not in earlier
        ):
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
    target, entry = precedent.decision.target, precedent.entry
    ranked = with_candidate(match, target) if target else match.candidates
    where = f" in run {entry.run}" if decided_by == DecidedBy.REMEMBERED else ""
    return replace(
        match,
        status=Status.MATCHED if target else Status.NO_MATCH,
        confidence=None,
        candidates=tuple(Candidate(found.target, float(found.target == target)) for found in ranked),
        reason=f"{'remembered: ' if where else ''}decided by {entry.person}{where}",
        decided_by=decided_by,
        lifted=precedent.traits.cautions,
    )
