import pytest

from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.stored import dump_standard
from ssm_local.tables.table import ReadOptions

SEXES, SMOKERS = {"1": "Male", "2": "Female"}, {"0": "Never", "1": "Former", "2": "Current"}
PLAIN = """
    Variable|Description|Type
    sex|Sex at birth|integer
    smoker|Smoking status|integer
    age|Age at entry|integer
    town|Where they live|text
    """
CODES = "{0}|1|Male\n{0}|2|Female\n{1}|0|Never\n{1}|1|Former\n{1}|2|Current"
BY_VARIABLE, BY_LIST = CODES.format("sex", "smoker"), CODES.format("gender", "habit")


def referring(header, first="gender", second="habit"):
    return f"""
        Variable|Description|Type|{header}
        sex|Sex at birth|integer|{first}
        smoker|Smoking status|integer|{second}
        age|Age at entry|integer|
        town|Where they live|text|
        """


def meanings(variable):
    return {value.value: value.label for value in variable.values}


LAYOUTS = {
    "by variable": (PLAIN, {"Codes": "Variable|Code|Label\n" + BY_VARIABLE}),
    "under any name": (PLAIN, {"Sheet2": "Field|Value|Meaning\n" + BY_VARIABLE}),
    "with descriptions": (PLAIN, {"Sheet2": "Variable name|Value|Description\n" + BY_VARIABLE}),
    "code and value": (PLAIN, {"Sheet2": "Item|Code|Value\n" + BY_VARIABLE}),
    "opal": (PLAIN, {"Categories": "variable|name|label:en\n" + BY_VARIABLE}),
    "other headers": (PLAIN, {"Kody": "Zmienna|Kod|Znaczenie\n" + BY_VARIABLE}),
    "under a title": (PLAIN, {"Codes": "The study's codes\n\nVariable|Code|Label\n" + BY_VARIABLE}),
    "in capitals": (PLAIN, {"Codes": "Variable|Code|Label\n" + CODES.format("SEX", "SMOKER")}),
    "named once": (
        PLAIN,
        {"Codes": "Variable|Code|Label\nsex|1|Male\n|2|Female\nsmoker|0|Never\n|1|Former\n|2|Current"},
    ),
    "named above": (
        PLAIN,
        {"Codes": "Variable|Code|Label\nsex\n|1|Male\n|2|Female\nsmoker\n|0|Never\n|1|Former\n|2|Current"},
    ),
    "a cell each": (
        PLAIN,
        {"More": "Variable|Values\nsex|1=Male; 2=Female\nsmoker|0=Never; 1=Former; 2=Current"},
    ),
    "a sheet each": (
        PLAIN,
        {"sex": "Code|Label\n1|Male\n2|Female", "smoker": "Code|Description\n0|Never\n1|Former\n2|Current"},
    ),
    "a column each": (PLAIN, {"Lists": "sex|smoker\n1=Male|0=Never\n2=Female|1=Former\n|2=Current"}),
    "by list": (referring("Code list"), {"Lists": "List name|Code|Label\n" + BY_LIST}),
    "by value set": (referring("Value Set Name"), {"Sets": "Value Set Name|Value|Value Label\n" + BY_LIST}),
    "among values": (referring("Values", "see gender"), {"Sheet2": "Name|Code|Label\n" + BY_LIST}),
    "by any column": (referring("Lista"), {"Sheet2": "Lista|Kod|Znaczenie\n" + BY_LIST}),
    "by SAS format": (referring("Format", "GENDER.", "$HABIT."), {"F": "FMTNAME|START|LABEL\n" + BY_LIST}),
    "by number": (referring("Coding", 9, 90), {"Sheet2": "Coding|Value|Meaning\n" + CODES.format(9, 90)}),
    "by type": (
        "type|name|label\nselect_one gender|sex|Sex at birth\nselect_one habit|smoker|Smoking status\n"
        "integer|age|Age at entry\ntext|town|Where they live",
        {"choices": "list_name|name|label\n" + BY_LIST},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("lists_first", [False, True])
def test_code_lists_are_joined_to_their_variables(workbook, layout, lists_first):
    variables, lists = LAYOUTS[layout]
    sheets = {**lists, "Main": variables} if lists_first else {"Main": variables, **lists}
    standard = read_standard(workbook(**sheets))
    assert [variable.name for variable in standard.variables] == ["sex", "smoker", "age", "town"]
    assert list(map(meanings, standard.variables)) == [SEXES, SMOKERS, {}, {}]
    assert standard.left_out == ()


def test_a_chosen_sheet_and_a_folder_have_their_code_lists(workbook, write):
    codes = "Variable|Code|Label\n" + BY_VARIABLE
    chosen = read_standard(workbook(Main=PLAIN, Codes=codes), ReadOptions(sheet="Main"))
    write("study/variables.csv", PLAIN.replace("|", ","))
    folder = read_standard(write("study/codes.csv", codes.replace("|", ",")).parent)
    assert meanings(chosen.variable("sex")) == meanings(folder.variable("sex")) == SEXES


def test_each_node_keeps_its_own_codes(workbook):
    standard = read_standard(
        workbook(
            person="Variable|Description\nstatus|Whether alive",
            visit="Variable|Description\nstatus|How it ended",
            Codes="Table|Variable|Code|Label\nperson|status|1|Alive\nperson|status|2|Dead\n"
            "visit|status|1|Home\nvisit|status|2|Ward",
        )
    )
    assert [meanings(variable)["1"] for variable in standard.variables] == ["Alive", "Home"]


def test_sheets_with_a_row_for_each_code_stay_nodes(workbook):
    sheet = "Variable|Description|Code|Label\nsex|Sex|1|Male\nsex|Sex|2|Female\n{0}|Seen|0|No\n{0}|Seen|1|Yes"
    standard = read_standard(workbook(first=sheet.format("cough"), second=sheet.format("rash")))
    assert list(standard.matchable) == ["first.sex", "first.cough", "second.sex", "second.rash"]


def test_codes_for_gaps_leave_a_number(workbook):
    codes = "variable|name|isMissing|label\nage|-1|TRUE|Moved away\nage|-2|TRUE|Too ill\nage|-3|TRUE|Died"
    age = read_standard(workbook(Variables=PLAIN, Categories=codes)).variable("age")
    assert (age.type, age.missing_values) == ("integer", ("-1", "-2", "-3"))


def test_a_pinnacle_21_workbook(workbook):
    standard = read_standard(
        workbook(
            Study="Attribute|Value\nStudyName|Trial\nLanguage|en",
            Datasets="Dataset|Description|Key Variables\nVS|Vital Signs|USUBJID,VSTESTCD\nAE|Adverse Events|",
            Variables="""
                Order|Dataset|Variable|Label|Data Type|Length|Format|Mandatory|Codelist|Origin
                2|VS|VSTESTCD|Short Name|text|8||Yes|TESTS|CRF
                1|VS|USUBJID|Subject|text|11||Yes||Derived
                3|VS|VSDTC|Date/Time|datetime|||No||CRF
                4|VS|VSSTRESN|Result|float|8|8.1|No||CRF
                1|AE|AEDECOD|Term|text|200||Yes|AEDICT|Assigned
                """,
            ValueLevel="Dataset|Variable|Where Clause|Description|Data Type\nVS|VSSTRESN|W1|Pulse|integer",
            WhereClauses="ID|Dataset|Variable|Comparator|Value\nW1|VS|VSTESTCD|EQ|PULSE",
            Codelists="""
                ID|Name|NCI Codelist Code|Data Type|Order|Term|NCI Term Code|Decoded Value
                TESTS|Tests|C66741|text|1|PULSE|C49676|Pulse Rate
                TESTS|Tests|C66741|text|2|TEMP|C25206|Temperature
                """,
            Dictionaries="ID|Name|Data Type|Dictionary|Version\nAEDICT|Events|text|MEDDRA|8.0",
        )
    )
    subject, test, taken, result, term = standard.variables
    assert (subject.id, subject.primary_key, subject.max_length, subject.required) == (
        "VS.USUBJID",
        True,
        11,
        True,
    )
    assert next((v.value, v.label, v.code) for v in test.values) == ("PULSE", "Pulse Rate", "C49676")
    assert (taken.calendar, result.type, term.type, term.values) == ("datetime", "number", "text", ())
    assert (standard.node_descriptions["VS"], standard.left_out) == ("Vital Signs", ())


@pytest.mark.parametrize(
    "other",
    [
        {"Data": "sex|smoker|age|town\n1|0|61|Qorvath\n2|1|47|Zelnix"},
        {"Export": "who|variable|value\nQorvath|age|61\nZelnix|age|47\nQorvath|sex|1\nZelnix|sex|2"},
        {"Change log": "Variable|Change|By\nsex|Added|Qorvath\nsex|Recoded|Zelnix"},
        {"Contacts": "Name|Role\nQorvath|Nurse\nZelnix|Doctor"},
    ],
)
def test_other_sheets_are_neither_read_nor_in_the_way(workbook, other):
    standard = read_standard(workbook(Main=PLAIN, **other))
    assert (len(standard.variables), standard.left_out) == (4, ())
    assert not any(variable.values for variable in standard.variables)
    assert b"Qorvath" not in dump_standard(standard)


@pytest.mark.parametrize(
    ("sheets", "told"),
    [
        ({"Main": referring("Codelist")}, "not found: gender, habit"),
        ({"Main": PLAIN, "Codes": "List|Code|Label\n" + BY_LIST}, "were not joined: Codes"),
        ({"Main": PLAIN, "Codes": "Variable|Code|Label\n" + CODES.format("sex", "smk")}, "no variable: smk"),
        ({"Main": PLAIN, "S": "A|B|C|D\nsex|1|Male|M\nsex|2|Female|F"}, "were not joined: S"),
    ],
)
def test_codes_that_are_not_joined_are_left_out_aloud(workbook, sheets, told):
    assert told in " ".join(read_standard(workbook(**sheets)).left_out)


def test_a_person_can_say_what_a_sheet_of_codes_holds(workbook):
    path = workbook(Main=PLAIN, S="A|B|C|D\nsex|1|Male|M\nsex|2|Female|F")
    standard = read_standard(path, columns={"S!A": "list", "S!D": "values", "C": "value label"})
    assert (meanings(standard.variable("sex")), standard.left_out) == ({"M": "Male", "F": "Female"}, ())


def test_a_sheet_of_variables_is_one_whatever_it_is_called(workbook):
    sheets = {
        "Contents": "Name|Description\nperson|Who they are\nsmoking|Their habits\nFamily history|Their kin",
        "person": "Name|Description\nage|Age in years\nsmoking|Smoking status",
        "smoking": "Name|Description\nstart_age|Age at the start\nstop_date|Date of the stop",
        "Family history": "Name|Description\nmother_age|Age of the mother",
    }
    standard = read_standard(workbook(**sheets))
    assert [v.name for v in standard.variables] == ["age", "smoking", "start_age", "stop_date", "mother_age"]
    assert standard.node_descriptions["smoking"] == "Their habits"
