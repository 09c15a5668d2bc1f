"""One method's results on a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mean
from typing import Any

from ssm_local.evaluation.gold import Judged
from ssm_local.evaluation.metrics import Band, Estimate, bands, metrics


@dataclass(frozen=True)
class Scores:
    by_table: Mapping[str, Sequence[Judged]]

    @cached_property
    def outcomes(self) -> list[Judged]:
        return [outcome for outcomes in self.by_table.values() for outcome in outcomes]

    @cached_property
    def pooled(self) -> dict[str, Estimate]:
        return metrics(self.outcomes)

    @cached_property
    def tables(self) -> dict[str, dict[str, Estimate]]:
        return {name: metrics(outcomes) for name, outcomes in self.by_table.items()}

    @property
    def mrr_per_table(self) -> float:
        """The mean of the tables' MRRs."""
        return mean(table["MRR"].value for table in self.tables.values() if "MRR" in table)

    @property
    def bands(self) -> list[Band]:
        return bands(self.outcomes)

    def to_json(self) -> dict[str, Any]:
        return {
            "pooled": _plain(self.pooled),
            "MRR_per_table": self.mrr_per_table,
            "confidence": [{**band._asdict(), "right": band.right._asdict()} for band in self.bands],
            "tables": {
                name: {"metrics": _plain(self.tables[name]), "columns": [o._asdict() for o in outcomes]}
                for name, outcomes in self.by_table.items()
            },
        }


def _plain(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: estimate._asdict() for name, estimate in estimates.items()}
