"""`ssm-local evaluate`"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.options import PATH, json_option, llm_option, offers_setup, standard_option

if TYPE_CHECKING:
    from ssm_local.api.evaluating import Evaluation
    from ssm_local.evaluation.metrics import Estimate
    from ssm_local.evaluation.scores import Scores

_RANKING = ("P@1", "R@3", "R@5", "R@10", "R@20", "R@50", "MRR")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="What to score: ssm-local (the default), baselines, ablations, or one of those. Repeatable.",
)
@llm_option
@standard_option
@click.option("--only", default="", metavar="PREFIX", help="Score the tables whose names begin so.")
@click.option("--skip", default="", metavar="PREFIX", help="Leave out the tables whose names begin so.")
@click.option("-o", "--output", type=PATH, help="Write the plots and every figure into this folder.")
@json_option
@offers_setup
def evaluate(
    folder: Path,
    methods: tuple[str, ...],
    llm: str,
    standard: str | None,
    only: str,
    skip: str,
    output: Path | None,
    as_json: bool,
) -> None:
    """Score the matching on tables whose right matches you know.

    DIR holds tables/NAME.csv, in any format, and gold/NAME.csv, with the columns source and target. An empty
    target says that no variable fits.
    """
    from ssm_local.api import evaluating
    from ssm_local.cli.console import note, print_json, progress_display

    with progress_display(log=bool(methods)) as progress:
        evaluation = evaluating.evaluate(
            folder,
            methods=methods or (evaluating.OURS,),
            standard=standard or "gdc",
            llm=llm,
            only=only,
            skip=skip,
            progress=progress,
        )
    for text in evaluation.notes:
        note(text)
    if as_json:
        print_json(evaluation.to_json())
    else:
        _print(evaluation)
    if output:
        evaluation.save(output)
        note(f"The plots and every figure are in {output}.")
    elif not as_json:
        note("Add -o FOLDER for the plots, every interval, and each column's rank.")


def _print(evaluation: Evaluation) -> None:
    from ssm_local.cli.console import print_table

    first, *others = evaluation.methods.values()
    if others:
        _print_rows("Method", {name: scores.pooled for name, scores in evaluation.methods.items()})
    else:
        _print_rows("Table", first.tables)
        _print_pooled(first)
    if evaluation.held_back:
        rows = ((name, f"{right:,}") for name, right in evaluation.held_back.items())
        print_table(("Method", "Held-back corpus columns right"), rows)


def _print_rows(heading: str, rows: Mapping[str, Mapping[str, Estimate]]) -> None:
    from ssm_local.cli.console import print_table

    print_table(
        (heading, *_RANKING),
        ((name, *(_value(found.get(metric)) for metric in _RANKING)) for name, found in rows.items()),
    )
    click.echo()
    print_table(
        (heading, "Columns", "P@1, 95% interval", "Precision", "Coverage"),
        (
            (
                name,
                str(found["P@1"].columns),
                _interval(found["P@1"]),
                _value(found.get("precision")),
                _value(found.get("coverage")),
            )
            for name, found in rows.items()
            if "P@1" in found
        ),
    )
    click.echo()


def _print_pooled(scores: Scores) -> None:
    from ssm_local.cli.console import print_table

    named = {name.replace("_", " "): found for name, found in scores.pooled.items()}
    named |= {f"right at confidence from {band.start}": band.right for band in scores.bands}
    print_table(
        ("Pooled", "Value", "95% interval", "Columns"),
        ((name, _value(found), _interval(found), str(found.columns)) for name, found in named.items()),
    )
    click.echo(f"\nThe mean of the tables' MRRs is {scores.mrr_per_table:.3f}.")


def _value(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f}" if estimate else ""


def _interval(estimate: Estimate) -> str:
    return f"{estimate.low:.3f} to {estimate.high:.3f}"
