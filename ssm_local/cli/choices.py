"""The options that settle a mapping's open questions."""

import functools
from dataclasses import fields
from typing import Any

import click

from ssm_local.cli.options import Command


def _assignments(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str, str]]:
    if not all("=" in text for text in given):
        raise click.BadParameter(f"write it as {option.metavar}.")
    # A header may hold `=`, and so may a value; a unit and a variable do not.
    parts = [text.rpartition("=") if option.name == "units" else text.partition("=") for text in given]
    return [(name, value) for name, _, value in parts]


_CHOICES = (
    click.option("--case-key", metavar="COLUMN", help="The column that identifies the patient."),
    click.option("--pseudonymize", is_flag=True, help="Write stable pseudonyms in place of the case key."),
    click.option("--index-date", metavar="COLUMN", help="The column of dates from which days are counted."),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For dates that allow several."
    ),
    click.option("--site", metavar="NAME", help="The cohort's primary site, such as Pancreas."),
    click.option(
        "--several",
        type=click.Choice(["split", "first", "min", "max", "mean", "sum", "omit"]),
        help="What to do with a cell that holds several values.",
    ),
    click.option(
        "--unit",
        "units",
        metavar="COLUMN=UNIT",
        multiple=True,
        callback=_assignments,
        help="A column's unit.",
    ),
    click.option(
        "--keep-sensitive",
        metavar="COLUMN",
        multiple=True,
        help="Let through a column that looks identifying.",
    ),
    click.option(
        "--constant",
        "constants",
        metavar="VARIABLE[@GROUP]=VALUE",
        multiple=True,
        callback=_assignments,
        help="A variable's value wherever no cell gives one.",
    ),
    click.option(
        "--not-reported", is_flag=True, help="Write Not Reported in required variables with no value."
    ),
    click.option("--create-parents", is_flag=True, help="Create the records that others must hang from."),
    click.option(
        "--record-per-row", metavar="[PART: ]NODE", multiple=True, help="Make each row a record of this node."
    ),
    click.option(
        "--identify-by",
        metavar="COLUMN",
        multiple=True,
        help="It tells a case's rows apart, as a visit's name does.",
    ),
    click.option(
        "--join", metavar="COLUMN", multiple=True, help="The case key of a study's part, as 'Labs: Subject'."
    ),
    click.option("--generate-ids", is_flag=True, help="Make each row a case, in a table that has no key."),
    click.option(
        "--derive",
        metavar="VARIABLE=FORMULA",
        multiple=True,
        help="Work out a variable. A name alone accepts a proposed column.",
    ),
    click.option("--keep-rows", metavar="FORMULA", help="Leave out the rows on which it does not hold."),
    click.option("--carry", metavar="COLUMN", multiple=True, help="Copy an unmapped column to the table."),
    click.option(
        "--cohort", "cohorts", metavar="NAME", multiple=True, help="The cohort's name: one for each table."
    ),
    click.option("--prefix-ids", is_flag=True, help="Put the cohort's name before each case's identifier."),
    click.option(
        "--accept",
        "accepted",
        metavar="CHECK",
        multiple=True,
        help="Accept a failed check as true, or its fix.",
    ),
)


def choice_options(command: Command) -> Command:
    """Add the options that settle open questions. The command gets them as one `choices: Choices`."""

    @functools.wraps(command)
    def with_choices(**arguments: Any) -> Any:
        from ssm_local.decisions.options import Choices
        from ssm_local.mapping.mapping import Constant
        from ssm_local.values.value_map import Several

        given = {field.name: arguments.pop(field.name) for field in fields(Choices)}
        named = [(name.partition("@"), value) for name, value in given["constants"]]
        given["constants"] = tuple(
            Constant(target.strip(), value, group) for (target, _, group), value in named
        )
        formulas = (text.partition("=") for text in given["derive"])
        given["derive"] = tuple((name.strip(), formula.strip()) for name, _, formula in formulas)
        given["units"] = tuple(given["units"])
        given["several"] = given["several"] and Several(given["several"])
        return command(choices=Choices(**given), **arguments)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_CHOICES), with_choices)
