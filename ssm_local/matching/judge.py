"""Gives each column its final status. Every route passes through here, and nothing later judges again."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ssm_local.cells.answers import truth
from ssm_local.cells.lexicon import spellings
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import words
from ssm_local.matching.result import Caution, ColumnMatch
from ssm_local.meaning.header_words import longest_phrases, pieces, roles_in
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.profile.case_keys import key_rank
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Column, ColumnKey


@dataclass(frozen=True)
class Judge:
    standard: Standard
    profile_of: Callable[[ColumnKey], ColumnProfile]
    implied_by: Callable[[Column, Variable], Mapping[str, str]]  # The values that a header gives.

    def placed(self, match: ColumnMatch) -> ColumnMatch:
        """The machine's match on the node or the twin that its header and cells call for."""
        old, roles = match.target, self.standard.roles
        new = old
        if old == roles.case_id:
            new = specimen_id(match.key, self.standard) or old
        elif old == roles.treatment_type:
            new = roles.treatment_given if self._is_flag(match.key) else old
        if new == old or not new:
            return match
        first, *others = match.candidates
        return replace(
            match,
            candidates=(replace(first, target=new), *(other for other in others if other.target != new)),
            retrieved=new if match.retrieved == old else match.retrieved,
            llm_selected=new if match.llm_selected == old else match.llm_selected,
        )

    def __call__(self, matches: Sequence[ColumnMatch], key: ColumnKey | None = None) -> list[ColumnMatch]:
        """The matches of a whole table, with their cautions. `key` is the case key, if a person named it."""
        claims = [match for match in matches if match.target == self.standard.roles.case_id]
        key = key or (min(claims, key=self._as_key).key if claims else None)
        # A column of flags names one thing, and not each row's.
        naming = (match for match in matches if match.target in self.standard.roles.name_a_record)
        named = {
            str(m.target).partition(".")[0]
            for m in naming
            if m.status == Status.MATCHED and not self._is_flag(m.key)
        }
        has_status = any(match.target == self.standard.roles.vital_status for match in matches)
        return [
            _cautioned(match, (*self._cautions(match, key, named, has_status=has_status),))
            for match in matches
        ]

    def _is_flag(self, key: ColumnKey) -> bool:
        return all(truth(cell) is not None for cell, _ in self.profile_of(key).frequent)

    def _as_key(self, match: ColumnMatch) -> tuple[object, ...]:
        by_person = match.decided_by != DecidedBy.MODEL
        identifies = bool(self.profile_of(match.key).sensitive)
        return not by_person, identifies, key_rank(match.key), -(match.confidence or 0), match.key

    def _cautions(
        self, match: ColumnMatch, key: ColumnKey | None, named: Container[str], *, has_status: bool
    ) -> Iterator[Caution]:
        """`named` has the nodes whose records a column names, as a column of drugs does."""
        roles, target = self.standard.roles, match.target
        if target == roles.case_id and match.key != key:
            yield Caution.SECOND_KEY
        if target in roles.event_times and _may_be_censored(self.profile_of(match.key).column):
            yield Caution.CENSORED
        if (
            target in roles.follow_up_times
            and not has_status
            and _is_survival(self.profile_of(match.key).column)
        ):
            yield Caution.NO_EVENT
        if target and target in (roles.test_value, roles.test_result, roles.treatment_given):
            variable = self.standard.variable(target)
            implied = self.implied_by(self.profile_of(match.key).column, variable)
            if variable.node not in named and not implied.keys() & set(roles.name_a_record):
                yield Caution.UNNAMED_TREATMENT if target == roles.treatment_given else Caution.UNNAMED_TEST


def specimen_id(column: ColumnKey, standard: Standard) -> str | None:
    """The identifier of the node that a header such as `Sample ID` names."""
    specimens = standard.profile.graph.specimens
    named = [f"{specimens[word]}.{ID}" for word in words(column.header) if word in specimens]
    return next(filter(standard.find, reversed(named)), None)


def _is_survival(column: Column) -> bool:
    """Whether its header says that it is a time to an event or to censoring."""
    known = {pieces(phrase) for phrase in spellings("survival")}
    return any(any(longest_phrases(pieces(name), known)) for name in (column.key.header, *column.labels[:1]))


def _may_be_censored(column: Column) -> bool:
    return _is_survival(column) or "when.last" in roles_in(" ".join((column.key.header, *column.labels[:1])))


def _cautioned(match: ColumnMatch, cautions: tuple[Caution, ...]) -> ColumnMatch:
    if not cautions:
        return match
    if not (unseen := [c for c in cautions if c not in (*match.lifted, *match.cautions)]):
        return replace(match, cautions=cautions)
    reason = "; ".join((*unseen, *filter(None, [match.reason])))
    return replace(match, status=Status.REVIEW, reason=reason, decided_by=DecidedBy.MODEL, cautions=cautions)
