"""Writes a submission as a TSV for each node, in place of any earlier one."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ssm_local import __version__
from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, check_replaceable, flush, is_among, move, stand_in, writing
from ssm_local.core.scratch import clear_scratch, scratch_in
from ssm_local.core.termination import uninterrupted
from ssm_local.core.text import delimited_field
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.submission import Submission, snapshot_notice
from ssm_local.harmonize.variable_column import Values
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard

MANIFEST = "submission.json"
UNFINISHED = "UNFINISHED.json"  # In the folder while one submission replaces another.


def write_submission(
    submission: Submission, folder: Path, inputs: Iterable[Path | None] = (), *, complete: bool = True
) -> list[Path]:
    """Write a TSV for each node, and remove those that only an earlier submission in the folder had."""
    if not submission.is_valid:
        raise SsmError("The submission is not valid, so it is not written.")
    files = {f"{node}.tsv": _tsv(submission, node) for node in submission.records}
    standard = submission.standard
    manifest = {
        "project": submission.project,
        "dictionary": f"{standard.name} {standard.version}",
        "notice": snapshot_notice(standard),
        "written_by": f"ssm-local {__version__}",
        "complete": complete,
        "records": {f"{node}.tsv": len(records) for node, records in submission.records.items()},
    }
    texts = files | {MANIFEST: json.dumps(manifest, indent=2) + "\n"}
    with writing(folder):
        if folder.exists():
            clear_scratch(folder.parent)  # Of the run that made the folder.
            _replace_in(folder, texts, _earlier_files(folder, standard), list(inputs))
        else:
            with atomic_folder(folder) as scratch:
                for name, text in texts.items():
                    (scratch / name).write_bytes(text.encode())
    return [folder / name for name in files]


def _replace_in(folder: Path, texts: dict[str, str], earlier: set[str], inputs: list[Path | None]) -> None:
    """The folder never holds files of two submissions, and holds a manifest only while one is whole."""
    old = [name for name in sorted(earlier | texts.keys()) if name != MANIFEST]
    old = [name for name in old if name in texts or not is_among(folder / name, inputs)]
    for name in (MANIFEST, *old):
        check_replaceable(folder / name, inputs)
    notice = "Writing stopped part-way. Upload nothing from this folder: write the submission again."
    with scratch_in(folder) as scratch:
        for name, text in (texts | {UNFINISHED: json.dumps({"notice": notice, "records": old})}).items():
            stand_in(folder / name, scratch).write_bytes(text.encode())
            flush(scratch / name)
        with uninterrupted():
            move(scratch / UNFINISHED, folder / UNFINISHED)
            flush(folder)
            for name in (MANIFEST, *old):
                (folder / name).unlink(missing_ok=True)
            for name in texts:  # The manifest is the last.
                flush(folder)
                move(scratch / name, folder / name)
            (folder / UNFINISHED).unlink()
            flush(folder)


def _earlier_files(folder: Path, standard: Standard) -> set[str]:
    listed: set[str] = set()
    for name in (MANIFEST, UNFINISHED):
        with suppress(OSError, ValueError, KeyError, TypeError):
            listed.update(json.loads((folder / name).read_bytes())["records"])
    return listed & {f"{node}.tsv" for node in standard.schemas}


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
