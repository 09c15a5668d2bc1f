from dataclasses import replace
from itertools import permutations

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.core.errors import SsmError
from ssm_local.standards.formats.data_table import read_data_table
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.formats.value_lists import read_choices
from ssm_local.standards.standard import ValueType
from ssm_local.standards.stored import dump_standard, load_standard
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions

ROWS = """
birth_sex,Sex given at birth,text,1=Male; 2=Female
body_weight,Weight at the first visit,decimal,
visit_count,How often the person came,integer,
"""


def meanings(variable):
    return {value.value: value.label for value in variable.values}


@pytest.mark.parametrize(
    "headers",
    [
        "name,description,type,values",
        "Variable Name,Definition,Data Type,Permissible Values",
        "FIELD,Question,Format,Response options",
        "Data Element,Notes,Type (SQL),Codes",
        "Campo,Descripción,Tipo de dato,Valores permitidos",
        "Nazwa,Opis,Rodzaj,Kody",
    ],
)
def test_a_sheet_is_read_under_any_headers(read, headers):
    sex, weight, visits = read(headers + ROWS).variables
    assert (sex.name, sex.description) == ("birth_sex", "Sex given at birth")
    assert meanings(sex) == {"1": "Male", "2": "Female"}
    assert (sex.type, weight.type, visits.type) == (ValueType.CATEGORY, ValueType.NUMBER, ValueType.INTEGER)


@pytest.mark.parametrize("above", ["Study dictionary\n\n", "Study dictionary,,,\nVersion 2,,,\n"])
def test_a_title_changes_nothing(read, above):
    clean = read("name,description,type,values" + ROWS)
    assert read(above + "name,description,type,values" + ROWS).version == clean.version


@pytest.mark.parametrize(
    "content",
    [
        "Variable\nsex\nage\n",
        "name,description\nsex,Sex at birth\nage,Age in years\n",
        "Name,Definition,Source,Owner,Checked\nsex,Sex at birth,EHR,lab,y\nage,Age in years,EHR,lab,y\n",
        "Code,Description\nsex,Sex at birth\nage,Age in years\n",
        "Registry,\nName,Description\nsex,Sex at birth\nage,Age in years\n",
        "Field,Label\nsex,Sex\nage,Age\n",
    ],
)
def test_names_need_no_types_or_values(read, content):
    assert list(read(content).matchable) == ["sex", "age"]


@pytest.mark.parametrize(
    "cell",
    [
        "1=Male; 2=Female",
        "1 = Male, 2 = Female",
        "1=Male 2=Female",
        "1, Male | 2, Female",
        "1: Male\n2: Female",
        "1 - Male; 2 - Female",
        "1) Male\n2) Female",
        "1 Male\n2 Female",
        "Male=1, Female=2",
        "Male (1), Female (2)",
        "{1: 'Male', 2: 'Female'}",
        "1\xa0=\xa0Male,\xa02\xa0=\xa0Female",
        "1=“Male”; 2=“Female”",
        "1＝Male；2＝Female",
    ],
)
def test_codes_are_read_as_people_type_them(cell):
    assert meanings(read_choices(cell)) == {"1": "Male", "2": "Female"}


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ("Yes/No/N/A", ["Yes", "No", "N/A"]),
        ("Yes, current|No, never", ["Yes, current", "No, never"]),
        ("Carcinoma, NOS, Sarcoma (soft, deep)", ["Carcinoma, NOS", "Sarcoma (soft, deep)"]),
        ("t(8;21); t(6;9)", ["t(8;21)", "t(6;9)"]),
        ("<50|50-59|>=60", ["<50", "50-59", ">=60"]),
        ("0-4, 5-9", ["0-4", "5-9"]),
        ("5-FU; 6-MP", ["5-FU", "6-MP"]),
        ("8140/3", ["8140/3"]),
        ('["a", "b, c"]', ["a", "b, c"]),
        ("Free text, up to 50 characters", []),
    ],
)
def test_values_are_not_mistaken_for_codes(cell, values):
    assert meanings(read_choices(cell)) == dict.fromkeys(values, "")


@given(st.text("01a=|;,:-()[]{}'\n /.", max_size=30))
def test_any_cell_can_be_read_as_values(cell):
    assert all("\n" not in value.value for value in read_choices(cell).values)


def test_a_number_with_special_codes_stays_a_number(read):
    age, pain, grade = read("""
        variable,label,type,values,units
        age,Age at entry,integer,0-120; 999=Unknown,years
        pain,Pain,integer,0=None; 10=Worst,
        grade,Grade,integer,1=Low; 2=High; 9=Unknown,
        """).variables
    assert (age.type, age.minimum, age.maximum, age.values) == (ValueType.INTEGER, 0, 120, ())
    assert (age.special_values[0].label, age.description) == ("Unknown", "Age at entry")
    assert (pain.type, grade.type) == (ValueType.INTEGER, ValueType.CATEGORY)


@pytest.mark.parametrize("again", [",", "sex,Sex at birth"])
def test_values_may_have_a_row_each(read, again):
    sex, age = read(
        f"Variable,Description,Code,Label\nsex,Sex at birth,1,Male\n{again},2,Female\nage,Age,NA,NA\n"
    ).variables
    assert (meanings(sex), age.values) == ({"1": "Male", "2": "Female"}, ())


@pytest.mark.parametrize(
    "content",
    [
        "variable,value,meaning\nsex,1,Male\nsex,2,Female\n",
        "Variable,Label,Value,Value label,Notes\nsex,Sex,1,Male,\nsex,Sex,2,Female,\n",
        "VARNAME,VARDESC,TYPE,VALUES,\nsex,Sex at birth,encoded value,1=Male,2=Female\n",
        "variable,code,label\nsex,1.0,Male\nsex,2.0,Female\nage,,\n",
        "Table,Variable,Code,Label\nperson,sex,1,Male\nPERSON.,sex,2,Female\n",
    ],
)
def test_values_may_have_a_cell_each(read, content):
    assert meanings(read(content).variable("sex")) == {"1": "Male", "2": "Female"}


@pytest.mark.parametrize("order", list(permutations(range(1, 4))))
def test_a_codes_label_is_found_wherever_it_stands(read, order):
    rows = ["Variable Description Code Label", "sex Gender 1 Male", "sex Gender 2 Female", "age Years  "]
    lines = [",".join(row.split(" ")[n] for n in (0, *order)) for row in rows]
    sex, age = read("\n".join(lines)).variables
    assert meanings(sex) == {"1": "Male", "2": "Female"}
    assert (sex.description, age.description) == ("Gender", "Years")


@pytest.mark.parametrize(
    "limits",
    ["1000;1500000", "1,000;1,500,000", "1.000;1.500.000", "1\xa0000;1 500 000,0", ">= 1000;1.5E+06 /µL"],
)
def test_limits_are_read_however_thousands_are_spelt(read, limits):
    (platelets,) = read(f"Variable;Type;Min;Max\nplatelets;integer;{limits}\n").variables
    assert (platelets.minimum, platelets.maximum) == (1000, 1_500_000)


def test_a_range_may_have_thousands():
    assert read_choices("1,000-1,500,000") == read_choices("1 000 to 1 500 000")
    assert read_choices("1,000-1,500,000").bounds == (1000, 1_500_000, False, False)


def test_a_limit_that_is_no_number_is_noted(read):
    standard = read("Variable,Type,Min,Max\nhb,number,about 3,NA\nseen,date,2020-01-01,today\n")
    assert "Limits that are not numbers were not read, of: hb." in standard.notes


def test_headings_between_the_rows_are_not_variables(read):
    standard = read("Variable,Description\nsex,At birth\nBMI,\nage,In years\nLab results,\nhb,In blood\n")
    assert list(standard.matchable) == ["sex", "BMI", "age", "hb"]
    assert "Read as headings, not variables: Lab results." in standard.notes


def test_tables_are_nodes_and_keep_their_variables_apart(read):
    standard = read("""
        TableName,TableDesc,ColumnName,ColumnDesc,ColumnType,FK
        person,One row for each person,id,The person's key,bigint,
        ,,site,Where they live,varchar(20),"[site, id]"
        visit,One row for each visit,id,The visit's key,bigint,
        ,,,A stray remark,,
        """)
    assert list(standard.matchable) == ["person.id", "person.site", "visit.id"]
    assert standard.node_descriptions["visit"] == "One row for each visit"
    assert standard.variable("person.site").values == ()
    assert {"Columns not read: FK.", "Rows that name no variable were set aside: 1."} <= set(standard.notes)


def test_a_second_definition_is_reported(read):
    standard = read("variable,description\nage,In years\nsex,At birth\nage,In days\n")
    assert standard.variable("age").description == "In years"
    assert "Defined more than once, and the first was kept: age." in standard.notes


def test_each_dictionary_sheet_of_a_workbook_is_a_node(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "The registry")
        for name in ("person", "visit"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["Field", "Description"])
            sheet.write_row(1, 0, ["id", f"Key of the {name}"])
    assert list(read_standard(path).matchable) == ["person.id", "visit.id"]
    assert list(read_standard(path, ReadOptions(sheet="visit")).matchable) == ["id"]


def test_redcap(redcap):
    standard = read_standard(redcap)
    found = standard.by_name
    assert list(found) == ["record_id", "dm1", "dm2", "wt", "bmi", "seen", "q1", "q2"]
    assert (found["dm1"].label, found["dm1"].required) == ("Sex at birth", True)
    assert meanings(found["dm1"]) == {"1": "Female", "2": "Male, as recorded"}
    assert (found["wt"].id, found["wt"].description, found["wt"].minimum) == ("visit.wt", "Weight (kg)", 2.5)
    assert (found["bmi"].type, found["bmi"].values) == (ValueType.NUMBER, ())
    assert (found["q2"].description, found["q2"].maximum) == ("Was the patient... tired?", 100)
    assert found["dm2"].is_array
    assert load_standard(dump_standard(standard).decode()) == standard


def test_omop_takes_table_descriptions_from_beside_it(write):
    write("CDM_Table_Level.csv", "cdmTableName,schema,tableDescription\nnote,CDM,Free text\nsite,CDM,NA\n")
    standard = read_standard(
        write(
            "CDM_Field_Level.csv",
            'cdmTableName,cdmFieldName,isRequired,cdmDatatype,userGuidance\nnote,"""offset""",Yes,Integer,NA\n',
        )
    )
    (offset,) = standard.variables
    assert (offset.id, offset.type, offset.description) == ("note.offset", ValueType.INTEGER, "")
    assert standard.node_descriptions == {"note": "Free text"}


@pytest.mark.parametrize(
    "content",
    [
        "Name,Description\nMaria Lopez,Came with a cough\nJohn Smith,Seen after a fall\n",
        "Name,Description\nOkafor,Came with a cough\nLindqvist,Seen after a fall\n",
        "name,type,description\nXu Li,inpatient,Came with a cough\nIfe Obi,outpatient,Had a fall\n",
        "subject_id,variable,value,description\n1,hb,12,Low at entry\n2,wbc,7,As expected\n",
        "who,variable,value\nA1,hb,12\nA1,wbc,7\nA2,hb,13\nA2,wbc,6\n",
        "who,variable,value,description\nA01,hb,12,Low\nA02,hb,13,Fine\nA03,hb,9,Had a cough\n",
        "code,notes\nPT_A01,Came with a cough\nPT_A02,Seen after a fall\n",
        "login,comment\nm_lopez,Came with a cough\nj_smith,Seen after a fall\n",
    ],
)
def test_data_is_never_taken_for_a_dictionary(read, content):
    standard = read(content)
    assert standard.format == "data table"
    assert not any(
        cell in dump_standard(standard).decode() for cell in ("Lopez", "Okafor", "cough", "A01", "smith")
    )


def test_a_data_table_keeps_only_recurring_categories_and_summaries(table_file):
    standard = read_standard(
        table_file(
            ("patient_id", [f"PT-{n // 4:04}" for n in range(24)]),
            ("name_last", ["Okafor", "Lindqvist"]),
            ("seen", ["2020-01-05", "2021-03-09"]),
            ("notes", ["Came with a cough"]),
            ("site", ["Lung"] * 12 + ["Skin"] * 7 + ["Unknown"] * 3 + ["Pineal gland"] * 2),
            ("weight", [f"{60 + n}.5" for n in range(24)]),
            ("weight", ["1", "2"]),
            rows=24,
        )
    )
    stored = dump_standard(standard).decode()
    assert not any(cell in stored for cell in ("PT-", "Okafor", "2020", "cough", "Pineal", "60.5", "83.5"))
    assert list(meanings(standard.variable("site"))) == ["Lung", "Skin", "Unknown"]
    assert standard.variable("weight").example_cells[0] == "72"
    assert sorted(standard.variable("weight (2)").example_cells) == ["1", "2"]


def test_a_template_with_no_rows_is_a_standard(read):
    assert list(read("age,sex,stage\n").matchable) == ["age", "sex", "stage"]


def test_a_folder_of_tables_has_a_node_for_each(write):
    write("person.csv", "id,age\n1,50\n")
    folder = write("visit.csv", "id,ward\n1,A\n").parent
    assert list(read_standard(folder).matchable) == ["person.id", "person.age", "visit.id", "visit.ward"]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(SsmError, match="holds no schema"):
        read_standard(tmp_path)


@pytest.mark.parametrize("header", ["Study nurse", "Drug given by", "Responsible for treatment", "Type"])
def test_categories_that_may_be_names_are_not_kept(table_file, header):
    standard = read_standard(table_file(("weight", ["60", "70"]), (header, ["Qorvath", "Zelnix"])))
    assert "Qorvath" not in dump_standard(standard).decode()
    assert standard.notes[-1].endswith(f"for: {header}.")


def test_value_labels_that_may_be_names_are_not_kept(table_file):
    table = read_table(table_file(("surgeon", ["1", "2"]), ("v2", ["1", "2"]), ("v3", ["1", "2"])))
    names, sexes = {"1": "Qorvath", "2": "Zelnix"}, {"1": "Male", "2": "Female"}
    labelled = zip(table.columns, (names, names, sexes), strict=True)
    columns = tuple(replace(column, value_labels=labels) for column, labels in labelled)
    variables = list(read_data_table(replace(table, columns=columns)).variables)
    assert "Qorvath" not in repr(variables)
    assert meanings(variables[2]) == sexes
