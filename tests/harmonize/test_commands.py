import json


def test_the_exit_status_tells_complete_from_incomplete_from_stopped(command, write, tmp_path):
    pairs = write("pairs.csv", "source,target\nid,submitter_id\nsex,gender\n")
    for status, rows in ((0, "A,F\nB,M\n"), (3, "A,F\nB,7\n"), (1, "A,F\nA,M\n")):
        output = tmp_path / f"{status}.csv"
        done = command("harmonize", write("table.csv", f"id,sex\n{rows}"), "--mapping", pairs, "-o", output)
        assert (done.returncode, output.exists(), done.stdout) == (status, status != 1, ""), done.stderr
    assert command("harmonize", tmp_path / "table.csv", "--gdc", tmp_path / "gdc").returncode == 2


def test_options_alone_take_a_table_to_a_submission(command, write, read, tmp_path):
    table = write("table.csv", "code,dx,died,status,EGFR\nA,01/02/2020,03/02/2020,Dead,Positive\n")
    pairs = write("pairs.csv", "source,target\ndied,days_to_death\nstatus,vital_status\nEGFR,test_result\n")
    done = command(
        "harmonize", table, "--mapping", pairs, "--gdc", tmp_path / "gdc", "--project", "P", "--json",
        "--case-key", "code", "--index-date", "dx", "--date-order", "mdy", "--site", "lung",
        "--not-reported", "--create-parents", "--constant", "diagnosis_is_primary_disease=true",
        "--constant", "molecular_analysis_method@EGFR=PCR",
    )  # fmt: skip
    assert json.loads(done.stdout)["submission"]["valid"] and done.returncode == 0
    assert read("gdc/demographic.tsv")["days_to_death"] == ["60"]
    assert read("gdc/case.tsv")["primary_site"] == ["Bronchus and lung"]
    assert read("gdc/molecular_test.tsv")["molecular_analysis_method"] == ["PCR"]


def test_the_mapping_that_is_written_gives_the_same_table_as_matching_did(command, example, tmp_path):
    options = ("--llm", "off", "--index-date", "Date of diagnosis")
    assert command("mapping", example, *options, "-o", tmp_path / "mapping.yaml").returncode == 0
    command("harmonize", example, *options, "-o", tmp_path / "matched.csv")
    command("harmonize", example, "--mapping", tmp_path / "mapping.yaml", "-o", tmp_path / "again.csv")
    again = (tmp_path / "again.csv").read_text()
    assert again == (tmp_path / "matched.csv").read_text() and "SYN-001,female" in again
