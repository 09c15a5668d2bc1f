"""Tables with a row for each visit and a column for each box, as REDCap exports them."""

import pytest

from ssm_local.decisions.options import Choices

STATUS = "case_key: id\nlinks: {column: status, target: vital_status}\n"


def test_a_cases_one_index_date_serves_its_other_rows(run, read, found):
    result = run(
        "id,dx,seen\nA,2020-01-01,\nA,,2020-01-11\nB,2020-01-01,\nB,2020-02-01,\nB,,2020-03-01\n",
        "case_key: id\nindex_date: dx\nlinks: {column: seen, target: days_to_follow_up, unit: date}",
    )
    assert read()["days_to_follow_up"] == ["", "10", "", "", ""]
    assert [rows for _, _, rows in found(result, "review")] == [(5,)]


def test_dead_beats_alive_once_each_row_is_a_visit(run):
    table = "id,status\nA,Dead\nA,Alive\nB,Alive\n"
    assert "`Choices.record_per_row` (follow_up)" in run(table, STATUS).findings[0].fix
    result = run(table, STATUS, project="P", choices=Choices(record_per_row=("follow_up",)))
    assert not any(finding.topic == "conflict" for finding in result.findings)
    assert [r.values["vital_status"] for r in result.submission.records["demographic"]] == [
        ("Dead",),
        ("Alive",),
    ]


def test_boxes_make_one_column_and_two_ticks_wait(run, read, found):
    headers = ("Race (choice=White)", "Race (choice=Asian)")
    pairs = "source,target\n" + "".join(f"{header},race\n" for header in headers)
    result = run(",".join(headers) + "\n1,0\n0,1\n1,1\n0,0\n", pairs)
    assert read() == {"race": ["white", "asian", "", ""]}
    assert [rows for _, _, rows in found(result, "review")] == [(3,)]


def test_a_column_that_writes_nothing_does_not_take_the_plain_name(run, read):
    run("censored,status\n1,Alive\n0,Dead\n", "source,target\ncensored,vital_status\nstatus,vital_status\n")
    assert read()["vital_status"] == ["Alive", "Dead"]


@pytest.mark.parametrize(
    ("origin", "index", "days"),
    [
        ("diagnosis", "Date of diagnosis", ["600"]),
        ("diagnosis", "Index date", ["600"]),
        ("diagnosis", "Date of randomization", None),
        ("diagnosis", "Date of surgery", None),
        ("birth", "Date of diagnosis", None),
    ],
)
def test_days_from_another_event_than_the_index_are_not_written(run, read, origin, index, days):
    header = f"Days from {origin} to recurrence"
    links = f"links: {{column: {header}, target: days_to_recurrence, unit: days}}"
    result = run(f"id,{index},{header}\nA,2020-01-01,600\n", f"case_key: id\nindex_date: {index}\n{links}")
    assert (read().get("days_to_recurrence"), result.is_complete) == (days, bool(days))
