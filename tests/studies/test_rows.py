"""The cells of one row stay in one record."""

from ssm_local.api import export_mapping, harmonize, plan


def pairs(**targets):
    return "source,target\nid,submitter_id\n" + "".join(
        f"{column},{target}\n" for column, target in targets.items()
    )


def test_long_treatments_keep_each_drug_with_its_dose(run, choices, records):
    table = "id,Drug,Dose,Radiotherapy\nA,Cisplatin,75,yes\nA,Pemetrexed,500,yes\nB,Cisplatin,60,no\n"
    links = pairs(Drug="therapeutic_agents", Dose="treatment_dose", Radiotherapy="treatment_or_therapy")
    found = records(
        run(table, links, project="P", choices=choices()), "treatment", "therapeutic_agents", "treatment_dose"
    )
    assert sorted((name[0], *values) for name, values in found.items() if values[0]) == [
        ("A", "Cisplatin", 75), ("A", "Pemetrexed", 500), ("B", "Cisplatin", 60),
    ]  # fmt: skip
    assert len(found) == 5  # What each row repeats is one record.


def test_repeated_columns_make_a_record_for_each_number(run, choices, records):
    table = (
        "id,drug1,dose1,drug2,dose2,day_v1,ecog_v1,day_v2,ecog_v2\nA,Cisplatin,75,Pemetrexed,500,30,1,60,2\n"
    )
    links = pairs(
        **{f"drug{n}": "therapeutic_agents" for n in "12"}, **{f"dose{n}": "treatment_dose" for n in "12"},
        **{f"day_v{n}": "days_to_follow_up" for n in "12"},
        **{f"ecog_v{n}": "ecog_performance_status" for n in "12"},
    )  # fmt: skip
    result = run(table, links, project="P", choices=choices(units=(("day_v1", "days"), ("day_v2", "days"))))
    assert [*records(result, "treatment", "therapeutic_agents", "treatment_dose").values()] == [
        ("Cisplatin", 75),
        ("Pemetrexed", 500),
    ]
    assert records(result, "treatment", "treatment_type") == {
        "A_treatment_1": ("Not Reported",),
        "A_treatment_2": ("Not Reported",),
    }
    assert records(result, "follow_up", "days_to_follow_up", "ecog_performance_status") == {
        "A_follow_up_v1": (30, "1"),
        "A_follow_up_v2": (60, "2"),
    }


def test_a_repeating_instrument_is_known_by_its_event_and_instance(run, choices, records):
    table = (
        "id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,ecog\n"
        "A,month_1,visit,2,1\nA,month_1,visit,1,0\n"
    )
    result = run(table, pairs(ecog="ecog_performance_status"), project="P", choices=choices())
    assert records(result, "follow_up", "ecog_performance_status") == {
        "A_follow_up_month_1_visit_2": ("1",),
        "A_follow_up_month_1_visit_1": ("0",),
    }


def test_no_date_goes_into_an_identifier(run, choices):
    table = "id,seen,ecog\nA,2020-01-13,1\nA,2020-02-14,0\n"
    result = run(
        table, pairs(ecog="ecog_performance_status"), project="P", choices=choices(identify_by=("seen",))
    )
    assert result.has_errors and "2020" not in str([*result.submission.records["follow_up"]])


def test_a_result_whose_test_is_not_written_makes_no_record(run, choices, records):
    table = "id,test,value\nA,Albumin,40\nA,Xyzzy,3\n"
    result = run(table, pairs(test="laboratory_test", value="test_value"), project="P", choices=choices())
    assert [value for (value,) in records(result, "molecular_test", "test_value").values() if value] == [40]


def test_a_regimens_dose_goes_to_none_of_its_agents(run, choices, records):
    table = "id,Drug,Dose\nA,CAPOX,130\nB,Cisplatin,75\n"
    links = pairs(Drug="therapeutic_agents", Dose="treatment_dose")
    result = run(table, links, project="P", choices=choices(derive=(("Agents of Drug", ""),)))
    assert [*records(result, "treatment", "therapeutic_agents", "treatment_dose").values()] == [
        ("Capecitabine", None), ("Oxaliplatin", None), ("Cisplatin", 75),
    ]  # fmt: skip
    assert not result.is_complete


def test_an_old_mapping_file_keeps_numbering_when_it_is_written_again(
    installed, write, mapping_file, choices, tmp_path
):
    table = write("t.csv", "id,day\nA,100\nA,90\n")
    old = mapping_file(
        "case_key: id\nrecord_per_row: follow_up\nlinks: {column: day, target: days_to_follow_up, unit: days}"
    )
    export_mapping(plan(table, old, refresh=True, derive=True), tmp_path / "new.yaml")
    result = harmonize(table, mappings=tmp_path / "new.yaml", project="P", choices=choices())
    assert [record.id for record in result.submission.records["follow_up"]] == [
        "A_follow_up",
        "A_follow_up_2",
    ]
