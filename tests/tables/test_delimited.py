import csv
import gzip
import io

import pytest

from ssm_local.core.errors import SsmError
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ColumnKey

HEADER = ["case_id", "site ", "age", "weight"]
ROWS = [[f"P-{n:03}", ["Côlon", "Lung, left", "#N/A"][n % 3], str(30 + n), f"{50 + n}.5"] for n in range(40)]


def saved(rows=(HEADER, *ROWS), delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


WAYS = {
    "plain": saved(),
    **{f"delimiter {d!r}": saved(delimiter=d) for d in "\t;|"},
    "spaces": saved(delimiter=" ", quoting=csv.QUOTE_ALL),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "CRLF": saved().replace("\n", "\r\n"),
    "CR": saved().replace("\n", "\r"),
    "no last line end": saved().rstrip(),
    **{name: saved().encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    "gzip": gzip.compress(saved().encode()),
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "trailing delimiters": saved().replace("\n", ",,\n"),
    "trailing delimiter in rows": saved([HEADER, *([*row, ""] for row in ROWS)]),
    "trailing delimiter in header": saved([[*HEADER, ""], *ROWS]),
    "left margin": saved([["", *row] for row in (HEADER, *ROWS)]),
    "blank rows": "\n" + saved([HEADER, [], *ROWS[:30], [""] * 4, [" "], *ROWS[30:], [""] * 4, []]),
    "title": "Cohort A, March\n\n" + saved(),
    "padded title": "Table S1,,,\n" + saved(),
    "export details": "Exported,2024-01-31\nBy,registry\n\n" + saved(),
    "comments": "# made by a script, version 2\n#\n" + saved(),
    "units": saved([HEADER, ["", "", "years", "kg"], *ROWS]),
    "display names": saved([HEADER, ["Case", "Tumour site", "Age at entry", "Body weight"], *ROWS]),
    "dashes for units": saved([HEADER, ["", "", "-", "-"], *ROWS]),
    "descriptions above": saved(
        [["Code given at entry", "Where it arose", "Age on that day", "As weighed"], HEADER, *ROWS]
    ),
    "spaces before quotes": saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "header repeated": saved([HEADER, *ROWS[:20], HEADER, *ROWS[20:]]),
    "total": saved([HEADER, *ROWS, ["Total", "", "1980", "2800"]]),
    "footnotes": saved() + "\n* Weights are in kg\n(40 rows)\n" + ",,,\n" * 20,
    "legend": saved([HEADER, *ROWS, [], ["Key", "", "", ""], ["#N/A", "not asked", "", ""]]),
    "groups": saved([["Tumour", "", "Patient", ""], HEADER, *ROWS]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_table(way, read_content, grid, streaming):
    table = read_content(WAYS[way])
    assert grid(table) == [HEADER, *ROWS]
    assert grid(read_table(table.path, table.layout)) == [HEADER, *ROWS]
    with streaming:
        table = read_content(WAYS[way])
        assert table.held_rows is None
        assert grid(table) == [HEADER, *ROWS]


def test_cbioportal_preamble_gives_labels(read_content, grid):
    table = read_content(
        "#Patient\tSex\n#Who it is\tSex at birth\n#STRING\tSTRING\n#1\t1\nID\tSEX\n#N/A\tMale\n"
    )
    assert grid(table) == [["ID", "SEX"], ["#N/A", "Male"]]
    assert [column.labels for column in table.columns] == [("Patient", "Who it is"), ("Sex", "Sex at birth")]
    assert table.layout.header_row == 5


def test_biotab_rows_give_labels_and_ids(read_content, grid):
    table = read_content("barcode\tgender\nbarcode\tsex\nCDE_ID:\tCDE_ID:2200604\nT-1\tMALE\n")
    assert grid(table) == [["barcode", "gender"], ["T-1", "MALE"]]
    assert [(column.labels, column.cde_id) for column in table.columns] == [((), ""), (("sex",), "2200604")]


@pytest.mark.parametrize(
    "text",
    [
        '"sex","age"\n"a","F",50\n"b","M",61\n',
        '"","sex","age"\n"a","F",50\n"b","M",61\n',
        "sex\tage\na\tF\t50\nb\tM\t61\n",
        '"sex" "age"\n"a" "F" 50\n"b" "M" 61\n',
    ],
)
def test_r_exports_keep_their_row_names(text, read_content, grid):
    assert grid(read_content(text)) == [["", "sex", "age"], ["a", "F", "50"], ["b", "M", "61"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,age,size\nP1,unknown,pending\nP2,50,3\nP3,60,4",
        "who,age,size\nAlice,refused,large\nBob,50,3\nCy,60,4",
        "id,age,size\nP1,>89,<1\nP2,50,3\nP3,60,4",
        "id,age,size\nControl,,\nP2,50,3\nP3,60,4",
        "id,age,size\nP1,50,3\nP2,60,4\nP3,,",
        "id,,\nP1,x,y\nP2,z,w\nP3,u,v",
        ",sex,site\nAlice,M,lung\nBob,F,breast\nCy,F,breast",
        "#,age,sex\n1,50,F\n2,60,M",
        "#sample,site\nS1,lung\nS2,breast",
        "#,age\n#1,50\n#2,60",
        "site,2019,2020\nlung,5,7\nbreast,8,9",
        "source,target\nsource_site,target_site\nAge,age_at_diagnosis",
        "extent,age\nPartial,50\nPartial,60\nTotal,3",
        "diagnosis\nlung cancer\nbreast cancer",
        "site,note\nColon,moved\nLung,seen\nUpper lobe of lung,",
        "PR\n-\n+\n+",
        "a,b",
    ],
)
def test_the_first_row_is_the_header_and_every_other_is_data(text, read_content, grid):
    assert grid(read_content(text)) == [line.split(",") for line in text.split("\n")]


@pytest.mark.parametrize("above", ["", "Cohort A, March\n", "Exported;today\nBy;registry\nRows;2\n\n"])
def test_decimal_commas_are_not_delimiters(above, read_content, grid):
    table = read_content(above + "id;sex;kg\nP1;F;70,5\nP2;M;61,2\nP3;M;80,1\nP4;F;55,0\n")
    assert grid(table)[:2] == [["id", "sex", "kg"], ["P1", "F", "70,5"]]


def test_merged_cells_over_a_second_header_row(read_content, grid):
    table = read_content("id,sex,age,Tumour,\n,,,size,grade\nP1,F,50,3.5,2\nP2,M,60,1.5,3\n")
    assert grid(table)[:2] == [["id", "sex", "age", "size", "grade"], ["P1", "F", "50", "3.5", "2"]]
    assert table.columns[4].labels == ("Tumour grade",)


@pytest.mark.parametrize(
    "above",
    [
        "Cohort",
        "Table S1,",
        "Lung cohort, March export",
        "Study:,A\nSaved:,2024-01-31",
        "Sex at birth,Where it arose",
    ],
)
def test_what_stands_above_a_narrow_table_is_not_its_header(above, read_content, grid):
    rows = [["sex", "site"], *[["F", "lung"], ["M", "colon"]] * 3]
    assert grid(read_content(f"{above}\n{saved(rows)}")) == rows


def test_a_title_above_one_column(read_content, grid):
    assert grid(read_content("Weights at entry\n\nweight\n70\n80\n")) == [["weight"], ["70"], ["80"]]


def test_a_first_row_in_doubt_is_kept_and_named(read_content, grid):
    table = read_content("who,age\nAlpha,refused\n" + "Beta,50\nGamma,60\n" * 5)
    assert grid(table)[1] == ["Alpha", "refused"]
    assert table.notes[0].startswith("Row 2 was read as data")


def test_the_footer_of_a_long_file_is_noted_once(read_content, grid, streaming):
    with streaming:
        table = read_content(WAYS["total"]).with_note("Another note.")
        assert grid(table) == grid(table)
    assert table.notes == ["Another note.", "Row 42 is a total or a summary, and is not data."]


def test_rows_set_aside_are_named_in_notes(read_content, grid):
    table = read_content("id,dose\nP1,5\nid,dose\nP2,7\nTotal,12\n\n* Doses are in mg\n")
    assert grid(table) == [["id", "dose"], ["P1", "5"], ["P2", "7"]]
    assert [note.split()[1] for note in table.notes] == ["3", "5", "7"]


def test_twins_stay_apart(read_content):
    keys = [column.key for column in read_content("a,,a,\n1,2,3,4\n").columns]
    assert keys == [ColumnKey("a"), ColumnKey(""), ColumnKey("a", 2), ColumnKey("", 2)]


def test_options_override(read_content, grid):
    table = read_content("x:y\nм:n\n1:2\n".encode("cp1251"), delimiter=":", encoding="cp1251", header_row=2)
    assert grid(table) == [["м", "n"], ["1", "2"]]


def test_text_that_turns_foreign_late_is_unicode_or_must_be_named(read_content, grid):
    text = "id,site\n" + "1,a long name of a site\n" * 100_000 + "2,Côlon\n"
    assert grid(read_content(text))[-1] == ["2", "Côlon"]
    assert grid(read_content(text.encode("cp1252"), encoding="cp1252"))[-1] == ["2", "Côlon"]
    with pytest.raises(SsmError, match="Name its `encoding`"):
        grid(read_content(text.encode("cp1252")))


@pytest.mark.parametrize(
    "notes",
    [
        {5: '"bulky mass', 7: 'lesion of 2"'},
        {5: '"', 6: '"'},
        {5: '"', 6: '"', 7: '"', 30: '"'},
        {0: '"never closed'},
        {39: '"'},
    ],
)
def test_a_stray_quote_between_tabs_is_a_character(notes, read_content, grid, streaming):
    rows = [HEADER, *([row[0], notes.get(n, "none"), *row[2:]] for n, row in enumerate(ROWS))]
    text = "".join("\t".join(row) + "\n" for row in rows)
    assert grid(read_content(text)) == rows
    with streaming:
        assert grid(read_content(text)) == rows


def test_ditto_marks_side_by_side_are_two_cells(read_content, grid):
    assert grid(read_content('id\tsite\tside\nP1\tlung\tleft\nP2\t"\t"\n'))[2] == ["P2", '"', '"']


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_quoted_cell_may_hold_lines_and_delimiters(delimiter, read_content, grid, streaming):
    rows = [HEADER, *([*row[:3], f"seen{delimiter} then\nleft{delimiter} well"] for row in ROWS)]
    assert grid(read_content(saved(rows, delimiter))) == rows
    with streaming:
        assert grid(read_content(saved(rows, delimiter))) == rows


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ("CANARY,x\n", "line 42: the row has 2 of"),
        ("CANARY,x,1,2,3\n", "line 42: the row has more fields"),
        ('CANARY,x,1,"2\n', "line 42: a quote"),
        ('CANARY,x,1,"2\nP,x,1,2\nP,"x",1,2\n', "line 42: a quote"),
        ('CANARY,",1,2\nOther,",1,2\n' + saved(ROWS * 3), "line 42: a quote"),
        ('CANARY1,"a,1,2\nCANARY2,2",1,2\n', "line 42: a quote"),
        ("CANARY,x,1,2\0\n", "binary"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_refused_without_quoting_it(tail, cause, read_content, grid, streaming):
    with pytest.raises(SsmError, match=cause) as held:
        read_content(saved() + tail)
    with streaming, pytest.raises(SsmError) as streamed:
        grid(read_content(saved() + tail))
    assert str(held.value) == str(streamed.value)
    assert "CANARY" not in str(held.value)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\n ,\n", {}, "empty"),
        (bytes(range(256)), {}, "binary|not a table"),
        (bytes(range(1, 128)), {}, "binary"),
        (gzip.compress(saved().encode())[:-30], {}, "gzip"),
        ("<html><table>", {}, "web page"),
        (saved(ROWS), {}, "no header"),
        ("id,weight\nP1,70,5\nP2,80,1\n", {}, "more fields"),
        ("a,b,c\n1\n2\n", {}, "1 of the header's 3"),
        (saved(), {"header_row": 99}, "no header in row 99"),
        (saved(), {"encoding": "ascii"}, "not ascii"),
        (saved(), {"encoding": "klingon"}, "not a known encoding"),
        (saved(), {"delimiter": "ab"}, "one character"),
        (saved(), {"sheet": "A"}, "not a workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(content, options, cause, read_content):
    with pytest.raises(SsmError, match=cause):
        read_content(content, **options)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(SsmError, match=r"No such file|not found"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(SsmError, match="folder"):
        read_table(tmp_path)


def test_cells_of_a_megabyte_are_read(read_content, grid):
    rows = [["id", "note"], *([str(n), f"{n}, and " + "x" * 2**20] for n in range(12))]
    table = read_content(saved(rows))
    assert grid(table) == rows
    profile = profile_table(table)[1]
    assert (profile.distinct, profile.complete, len(profile.frequent[0][0])) == (12, False, 200)
