import csv
import json

from ssm_local.tables.read.files import read_table


def test_published_tables_are_read_with_no_options(bench, grid):
    for entry in json.loads((bench / "manifest.json").read_text()).values():
        with (bench / entry["file"]).open(encoding=entry["encoding"]) as file:
            header, *rows = list(csv.reader(file, delimiter=entry["sep"]))[entry["header_row"] :]
        assert grid(read_table(bench / entry["file"])) == [header, *rows[entry["skip_after_header"] :]]
