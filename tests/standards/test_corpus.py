import pytest

from ssm_local.api.resources import load_examples
from ssm_local.core.errors import SsmError
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.install.parts import CORPUS
from ssm_local.standards.corpus import NONE, Example, read_corpus, read_twins


@pytest.mark.parametrize(
    "text",
    [
        "## vital_status\ndead | 1 => Dead | ?\n\n## NONE\nbatch\n",
        "\ufeff## vital_status \r\n dead\xa0|\t1 => Dead | ? |\r\n##NONE\r\nbatch",
    ],
)
def test_the_format(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_corpus(tmp_path) == [
        Example("vital_status", "dead", ("1", "?"), ("Dead", None)),
        Example(NONE, "batch", (), ()),
    ]


def test_a_line_under_no_variable_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("\npulse | 60\n")
    with pytest.raises(SsmError, match="line 2: a line of `## `"):
        read_corpus(tmp_path)


def test_the_shipped_corpus_names_only_real_variables_and_values(gdc):
    permitted = {}
    for variable in gdc.variables:
        permitted.setdefault(variable.name, set()).update(value.value for value in variable.values)
    assert read_twins(CORPUS).keys() <= permitted.keys()
    for example in load_examples():
        if example.variable != NONE and permitted[example.variable]:
            assert set(example.values) - {None} <= permitted[example.variable], example


def test_the_shipped_models_stay_under_50_megabytes():
    assert sum(file.stat().st_size for file in SHIPPED_MODELS.rglob("*")) < 50_000_000


def test_a_file_is_read_whatever_the_case_of_its_ending_unless_it_is_hidden(tmp_path):
    (tmp_path / "OURS.TXT").write_text("## pulse\nhr | 60\n")
    (tmp_path / "._OURS.txt").write_bytes(b"\0\5\x16\7\xff")
    assert [line.header for line in read_corpus(tmp_path)] == ["hr"]
