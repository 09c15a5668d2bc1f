"""Writes a submission as a TSV for each node, in place of any earlier one."""

import json
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from ssm_local import __version__
from ssm_local.core.errors import SsmError
from ssm_local.core.text import delimited_field
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.submission import Submission, snapshot_notice
from ssm_local.harmonize.variable_column import Values
from ssm_local.standards.profile import ID
from ssm_local.writers.export_folder import Files, write_folder


def write_submission(
    submission: Submission, folder: Path, inputs: Iterable[Path | None] = (), *, complete: bool = True
) -> list[Path]:
    """Write a TSV for each node, and remove those that only an earlier submission in the folder had."""
    if not submission.is_valid:
        raise SsmError("The submission is not valid, so it is not written.")
    files: Files = {f"{node}.tsv": [_tsv(submission, node).encode()] for node in submission.records}
    standard = submission.standard
    manifest = {
        "project": submission.project,
        "dictionary": f"{standard.name} {standard.version}",
        "notice": snapshot_notice(standard),
        "written_by": f"ssm-local {__version__}",
        "complete": complete,
        "records": {f"{node}.tsv": len(records) for node, records in submission.records.items()},
    }
    ours = {f"{node}.tsv" for node in standard.schemas}
    write_folder(folder, files, json.dumps(manifest, indent=2) + "\n", ours, list(inputs))
    return [folder / name for name in files]


def _tsv(submission: Submission, node: str) -> str:
    standard, sets = submission.standard, submission.records[node].sets
    used = {
        name for each in sets for name, column in each.columns.items() if column.of_each(bool, bool).any()
    }
    variables = [
        v for v in standard.variables if v.node == node and v.name != ID and (v.required or v.name in used)
    ]
    ids, lines = [], list[str]()
    for each in sets:
        count, parents = len(each.ids), [parent or submission.project for parent in each.parent_ids]
        fields = (
            each.columns[v.name]
            .of_each(partial(_field, guarded=not (v.values or standard.submission_rules)))
            .tolist()
            if v.name in each.columns
            else [""] * count
            for v in variables
        )
        lines += map("\t".join, zip([node] * count, _names(each.ids), _names(parents), *fields, strict=True))
        ids += each.ids
    header = "\t".join(["type", ID, ".".join(standard.graph.link_of(node)), *(v.name for v in variables)])
    return "\n".join([header, *(lines[place] for place in sorted(range(len(ids)), key=ids.__getitem__)), ""])


def _field(values: Values, *, guarded: bool) -> str:
    """A receiver with rules would keep the guard, so a person has accepted each text that needs one."""
    return delimited_field(as_text(values), "\t", guarded=guarded)


def _names(ids: list[str]) -> list[str]:
    """Most need neither quotes nor a guard, which one search of them all shows."""
    is_plain = not re.search(r'["\r\n\t]|\0\s*[=+@-]', "\0" + "\0".join(ids))
    return ids if is_plain else [delimited_field(name, "\t") for name in ids]
