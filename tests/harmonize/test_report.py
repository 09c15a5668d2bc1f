import re

from ssm_local import __version__
from ssm_local.api.harmonizing import harmonize


def test_the_report_tells_coverage_deciders_and_versions_and_no_patient(installed, example, tmp_path):
    harmonize(
        example, mappings=[example.with_name("mapping.yaml")], project="DEMO", report=tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    for told in (
        "22 of 24 columns",
        "<td>person</td>",
        "GDC 3.0.3",
        __version__,
        "approximate: years to days",
        "40 case",
    ):
        assert told in page
    assert not re.search(r"SYN-\d|2016-04-28|https?://|<script|<link|src=", page)


def test_users_text_stays_text(run, tmp_path):
    table = "id,<b>sex</b>\n" + "".join(f"P{row},<a b=x>\n" for row in range(3))
    run(table, "links: [{column: <b>sex</b>, target: gender}]", report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "&lt;a b=x&gt;" in page and "<a " not in page and "<b>" not in page


def test_free_text_is_counted_and_not_shown(run, tmp_path):
    table = "id,comment\n" + "".join(f"P{row},fell off horse number {row} at home\n" for row in range(20))
    run(table, "source,target\ncomment,cause_of_death\n", report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "horse" not in page and "Cells decided by model: 20" in page
