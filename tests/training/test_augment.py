import pytest

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import silent
from ssm_local.standards.corpus import read_corpus
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from ssm_local.training.augment import GENERATED, corpus_lines, import_corpus, lacking, write_corpus
from ssm_local.training.proposals import Proposal

ODD_VALUES = tuple(map(PermissibleValue, ("a | b", "c => d", "e\n## pulse_rate")))
STANDARD = Standard(
    "ward",
    "1",
    (
        Variable("visit", "pulse_rate", "Beats a minute", ValueType.INTEGER, minimum=30, maximum=200),
        Variable("visit", "eye_colour", "Of the iris", ValueType.CATEGORY, ODD_VALUES),
        Variable("visit", "shoe_size", "European", ValueType.NUMBER),
    ),
)


def write(folder, proposal, progress=silent):
    variables = lacking(STANDARD, read_corpus(folder), folder)
    proposals = ((variable, proposal) for variable in variables)
    write_corpus(STANDARD, proposals, len(variables), folder, progress)
    return read_corpus(folder)


def test_lines_are_distinct_and_no_text_acts_as_the_corpus_format(tmp_path):
    lines = write(tmp_path, Proposal(("Iris", "iris", "I-RIS", "## shoe_size x"), ("blue",)))
    colours = [line for line in lines if line.variable == "eye_colour"]
    assert {line.variable for line in lines} == set(STANDARD.matchable)
    assert sum(line.header.lower().replace("-", "") == "iris" for line in colours) == 1
    assert {cell for line in colours for cell in line.cells} >= {"a b", "c d", "e ## pulse_rate"}
    assert not any(value for line in lines for value in line.values)


def test_numbers_made_by_rule_keep_to_the_variables_range(tmp_path):
    lines = [line for line in write(tmp_path, Proposal()) if line.variable == "pulse_rate"]
    cells = [int(cell) for line in lines for cell in line.cells]
    assert min(cells) >= 30 and max(cells) <= 200


def test_a_long_list_of_values_is_shown_in_more_lines():
    towns = tuple(PermissibleValue(f"town {number}") for number in range(300))
    variable = Variable("", "town", "The home town", ValueType.CATEGORY, towns)
    lines = [line.split(" | ") for line in corpus_lines(variable, Proposal())]
    assert {header for header, *_ in lines} == {"town", "home town"}
    assert len({cell for _, *cells in lines for cell in cells}) > 60


def test_an_interrupted_run_goes_on_and_keeps_a_persons_edits(tmp_path):
    def stop(step, done, total):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, Proposal(), stop)
    assert {line.variable for line in read_corpus(tmp_path)} == {"pulse_rate"}
    (tmp_path / GENERATED).write_text("## pulse_rate\nHR | 72")
    lines = write(tmp_path, Proposal())
    assert [line.header for line in lines if line.variable == "pulse_rate"] == ["HR"]
    assert {line.variable for line in lines} == set(STANDARD.matchable)


def test_another_variables_name_is_no_header(tmp_path):
    lines = write(tmp_path, Proposal(headers=("pulse", "ShoeSize")))
    headers = {line.header for line in lines if line.variable == "pulse_rate"}
    assert "pulse" in headers and "ShoeSize" not in headers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_imported_corpus_may_name_a_variable_with_its_node(tmp_path, encoding):
    (source := tmp_path / "ours.md").write_bytes("## visit.shoe_size\r\nGröße | 42\r\n".encode(encoding))
    import_corpus(STANDARD, source, tmp_path)
    assert [(line.variable, line.header) for line in read_corpus(tmp_path)] == [("shoe_size", "Größe")]


@pytest.mark.parametrize(("text", "cause"), [("id,sex\n1,F", "not a corpus"), ("## hat\nx", "no variable")])
def test_a_wrong_import_is_refused_and_leaves_nothing(tmp_path, text, cause):
    (source := tmp_path / "ours.md").write_text(text)
    with pytest.raises(SsmError, match=cause):
        import_corpus(STANDARD, source, tmp_path)
    assert list(tmp_path.iterdir()) == [source]
