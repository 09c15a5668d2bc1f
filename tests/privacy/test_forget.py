import pytest
from click.testing import CliRunner

from ssm_local.api import memory, opening
from ssm_local.api.standards import add_standard, list_standards
from ssm_local.cli import cli
from ssm_local.core.errors import SsmError
from ssm_local.upkeep.forget import forget
from tests.review.fakes import CLINICAL, PATHOLOGIC, column

pytestmark = pytest.mark.usefixtures("machine_home")


@pytest.fixture
def two_runs(opened):
    """The first is wide, so that its rows fill many pages and move between them."""
    headers = [f"Erasable {number}" for number in range(300)]
    for names, file in ((headers, "erasable.csv"), (["Stage", "Lasting"], "lasting.csv")) * 2:
        review = opened({name: ["Stage I"] for name in names}, file)
        review.decide(column(name, CLINICAL) for name in names)


def stored(db):
    return b"".join(file.read_bytes() for file in db.parent.iterdir()).lower()


def run(db, *arguments, **options):
    return CliRunner().invoke(cli, ["forget", *arguments, "--db", str(db)], **options)


def test_a_run_is_gone_from_the_bytes_and_the_others_work_on(two_runs, db, tmp_path):
    assert b"erasable" in stored(db)
    assert [erased.id for erased in forget(1, db=db).runs] == [1]
    assert b"erasable" not in stored(db)
    assert (tmp_path / "erasable.csv").exists()
    assert {found.column.header for found in memory.remembered(db)} == {"Stage", "Lasting"}
    assert opening.resume(2, db=db).history.standing


def test_everything_takes_the_key_and_never_reuses_a_runs_number(two_runs, opened, db):
    forget(everything=True, db=db)
    assert [file.name for file in db.parent.iterdir()] == ["runs.db"]
    assert not any(text in stored(db) for text in (b"erasable", b"lasting", b"reviewer"))
    assert opened().id == 3


def test_a_database_that_lost_its_key_can_be_erased_and_the_stranger_in_its_place_stays(two_runs, db):
    (key := db.with_name("runs.db.key")).write_bytes(b"x" * 32)
    forget(1, db=db)
    forget(2, db=db)
    assert (opening.list_runs(db=db), key.read_bytes()) == ([], b"x" * 32)


def test_erasing_a_run_does_not_bring_back_what_was_forgotten(opened, db):
    opened().decide([column("Stage", CLINICAL)])
    opened({"Stage": ["Stage I"], "Age": ["50"]}, "second.csv").decide([column("Stage", PATHOLOGIC)])
    memory.forget_decisions(columns=["Stage"], db=db)
    forget(2, db=db)
    assert memory.remembered(db) == []


def test_everything_takes_the_standards_but_no_file_that_is_not_ours(machine_home, example, db):
    folder = add_standard(example.with_name("dictionary.csv"), "trial").folder
    ours = [folder / "corpus" / "a.txt", folder.with_name("gdc") / "model" / "weights.bin"]
    theirs = [folder / "notes.txt", folder.with_name("mine") / "model" / "a.txt", machine_home / "table.csv"]
    for file in (*ours, *theirs):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    db.parent.mkdir()
    db.touch()
    forget(everything=True, db=db)
    assert all(map(type(db).exists, ours)) and not db.read_bytes()
    forget(everything=True)
    assert [target.name for target in list_standards()] == ["gdc", "cbioportal"]
    assert {file for file in machine_home.rglob("*") if file.is_file() and file.name != ".lock"} == {*theirs}
    assert [*(machine_home / "runtime").iterdir()]


@pytest.mark.parametrize(
    ("content", "message"), [(b"id,sex\n" * 99, "not a database"), (None, "no database")]
)
def test_a_file_that_is_not_our_database_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "other.db").write_bytes(content)
    with pytest.raises(SsmError, match=message):
        forget(everything=True, db=tmp_path / "other.db")
    assert [file.read_bytes() for file in tmp_path.glob("other*")] == ([content] if content else [])


def test_the_command_erases_nothing_unasked(two_runs, db, monkeypatch):
    assert "give --yes" in run(db, "1").stderr
    assert "no run 9" in run(db, "1", "9", "--yes").stderr
    assert run(db).exit_code == run(db, "1", "--all").exit_code == 2
    monkeypatch.setattr("ssm_local.cli.console.is_interactive", lambda: True)
    refused = run(db, "--all", input="\n")
    assert (refused.exit_code, "erasable.csv" in refused.stderr, len(opening.list_runs(db=db))) == (
        1,
        True,
        2,
    )
    assert run(db, "1", input="y\n").exit_code == 0
    assert [kept.id for kept in opening.list_runs(db=db)] == [2]


def test_other_runs_of_the_table_are_named(opened, db, tmp_path):
    opened()
    opening.open_review(tmp_path / "cohort.csv", db=db, anew=True)
    assert "same table are kept: 1." in run(db, "2", "--yes").stderr
