"""Judges each part of a study as a table of its own, in the light of what its rows are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import ColumnMatch, with_candidate
from ssm_local.meaning.header_words import phrases_in, pieces, roles_in
from ssm_local.standards.profile import ID
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey


class StudyJudge(Judge):
    def __call__(self, matches: Sequence[ColumnMatch], key: ColumnKey | None = None) -> list[ColumnMatch]:
        judged: dict[ColumnKey, ColumnMatch] = {}
        for part in dict.fromkeys(match.key.part for match in matches):
            own = [match for match in matches if match.key.part == part]
            own = self._placed_by_row(own) if part else own
            judged |= {m.key: m for m in super().__call__(own, key if key and key.part == part else None)}
        return [judged[match.key] for match in matches]

    def _placed_by_row(self, matches: list[ColumnMatch]) -> list[ColumnMatch]:
        """On a sheet of visits, a bare `Date` is the visit's, and so is a variable that visits have too."""
        standard = self.standard
        targets = [
            m.target
            for m in matches
            if m.target and m.target != standard.roles.case_id and not self._is_bare_date(m.key)
        ]
        nodes = Counter(target.rpartition(".")[0] for target in targets)
        node = max(nodes, key=nodes.__getitem__, default="")
        if (
            not node
            or standard.graph.describes_every_case(node)
            or any(map(standard.graph.is_one_per_case, nodes))
        ):
            return matches

        def placed(match: ColumnMatch) -> ColumnMatch:
            names = (
                [(match.target or "").rpartition(".")[2]] if match.target != standard.roles.case_id else []
            )
            if is_date := self._is_bare_date(match.key):
                ends = "aspect.end" in roles_in(match.key.header)
                names = [
                    *(
                        standard.profile.derived.get("treatment_end", ())
                        if ends
                        else standard.profile.graph.time_a_record
                    )
                ]
            found = (standard.find(f"{node}.{name}") for name in names if name != ID)
            target = next(
                (
                    variable.id
                    for variable in found
                    if variable and not (variable.retired or variable.is_open)
                ),
                None,
            )
            if match.decided_by != DecidedBy.MODEL or target is None or target == match.target:
                return match
            status = Status.REVIEW if is_date else match.status
            reason = f"each row of {match.key.part} seems to be a {node} record"
            return replace(match, status=status, candidates=with_candidate(match, target), reason=reason)

        return list(map(placed, matches))

    def _is_bare_date(self, key: ColumnKey) -> bool:
        if self.profile_of(key).kind != Kind.DATE:
            return False
        said = pieces(key.header)
        plain = (p for p in phrases_in(said) if p.roles <= {"aspect.date", "aspect.start", "aspect.end"})
        return sum(phrase.stop - phrase.start for phrase in plain) == len(said)
