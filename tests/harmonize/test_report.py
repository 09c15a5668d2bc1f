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


def test_a_cohort_that_stands_apart_is_flagged_and_small_counts_are_masked(
    installed, table_file, mapping_file, tmp_path
):
    sexes = {
        "a.csv": ["female", "male"],
        "b.csv": ["male", "female"],
        "c.csv": ["male"] * 27 + ["female"] * 1,
    }
    tables = [table_file(("sex", cells), rows=28, name=name) for name, cells in sexes.items()]
    harmonize(
        *tables, mappings=mapping_file("links: {column: sex, target: gender}"), report=tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r'class="number[ a-z]*">(28[^<]*)', page)[:3] == ["28", "28", "28, stands apart"]
    assert re.search(r"<tr><td>female</td>.*<td>&lt;5</td></tr>", page)


def test_the_report_says_what_has_changed_since_an_earlier_output(run, tmp_path):
    def table(header, numbers, dead):
        return f"id,{header},status\n" + "".join(
            f"PT-{n},{('female', 'male')[n % 2]},{'Dead' if n < dead else 'Alive'}\n" for n in numbers
        )

    mapping = "case_key: id\nlinks: [{column: sex, target: gender}, {column: status, target: vital_status}]"
    run(table("sex", range(20), 0), mapping)
    run(table("Geschlecht", range(1, 26), 8), mapping, report=tmp_path / "r.html", since=tmp_path / "out.csv")
    page = (tmp_path / "r.html").read_text()
    for told in (
        "19 in both, 6 added, &lt;5 gone",
        "changed for 7 patients",
        "sex seems to be Geschlecht now",
    ):
        assert told in page
    assert "PT-" not in page
