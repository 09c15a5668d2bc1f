"""Public tables, with each record worked out from the cells."""

import csv
from datetime import datetime

import pytest

from ssm_local.api import harmonize

pytestmark = pytest.mark.usefixtures("installed")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_two_rows_for_each_patient_give_death_relapse_and_follow_up(bench, mapping_file, choices, records):
    path, death, relapse = (
        bench / "tables" / "r_colon.csv",
        "{column: etype, is: 2}",
        "{column: etype, is: 1}",
    )
    mapping = mapping_file(f"""
        case_key: id
        derived:
          death: '[time] if [etype] == 2 and [status] == 1 else None'
          relapse: '[time] if [etype] == 1 and [status] == 1 else None'
        links:
        - {{column: status, target: vital_status, cells: {{1: Dead, 0: Alive}}, when: {death}}}
        - column: status
          target: follow_up.progression_or_recurrence
          cells: {{1: Yes, 0: No}}
          when: {relapse}
        - {{column: time, target: days_to_follow_up, unit: days, when: {death}}}
        - {{column: death, target: days_to_death, unit: days}}
        - {{column: relapse, target: follow_up.days_to_recurrence, unit: days}}
    """)
    result, rows = harmonize(path, mappings=mapping, project="P", choices=choices()), rows_of(path)
    deaths, relapses = (
        {r["id"]: (r["status"] == "1", int(r["time"])) for r in rows if r["etype"] == e} for e in "21"
    )
    assert result.submission.is_valid and len(deaths) == 929
    assert records(result, "demographic", "vital_status", "days_to_death") == {
        f"{key}_demographic": ("Dead", days) if died else ("Alive", None)
        for key, (died, days) in deaths.items()
    }
    assert records(result, "follow_up", "days_to_follow_up", "days_to_recurrence") == {
        f"{key}_follow_up": (deaths[key][1], days if relapsed else None)
        for key, (relapsed, days) in relapses.items()
    }


def test_a_registry_with_no_key_gives_each_treatment_its_own_days(bench, write, choices, records):
    path = bench / "hospital" / "tables" / "skin_registry_synth.csv"
    targets = {
        "radiotherapy_begin_date": "days_to_treatment_start",
        "radiotherapy_end_date": "days_to_treatment_end",
        "systemic_therapy_begin_date": "days_to_treatment_start",
        "systemic_therapy_end_date": "days_to_treatment_end",
        "tumor_diagnosis_date": "days_to_diagnosis",
        "death_date": "days_to_death",
    }
    pairs = write("pairs.csv", "source,target\n" + "".join(f"{a},{b}\n" for a, b in targets.items()))
    given = choices(
        generate_ids=True,
        index_date="tumor_diagnosis_date",
        derive=(("Vital status", ""),),
        keep_rows="days([tumor_diagnosis_date], first([death_date], [tumor_diagnosis_date])) >= 0",
        accepted=("event_after_death",),
    )
    result = harmonize(path, mappings=pairs, project="P", choices=given)
    people, treatments = {}, set()
    for number, row in enumerate(rows_of(path), 1):
        dates = {
            c: datetime.strptime(row[c], "%Y-%m-%d" if "-" in row[c] else "%d.%m.%Y")
            for c in targets
            if row[c]
        }
        days = {column: (day - dates["tumor_diagnosis_date"]).days for column, day in dates.items()}
        if days.get("death_date", 0) >= 0:
            people[f"case-{number}_demographic"] = (
                "Dead" if row["death_date"] else "Not Reported",
                days.get("death_date"),
            )
            treatments |= {
                (f"case-{number}", days[f"{k}_begin_date"], days[f"{k}_end_date"])
                for k in ("radiotherapy", "systemic_therapy")
            }
    assert (
        result.submission.is_valid
        and records(result, "demographic", "vital_status", "days_to_death") == people
    )
    found = records(result, "treatment", "days_to_treatment_start", "days_to_treatment_end")
    assert {(name.partition("_")[0], *days) for name, days in found.items()} == treatments


def test_redcaps_events_give_a_record_for_each_result(bench, write, choices, records):
    folder = bench.parent / "standards" / "redcap" / "longitudinal"
    columns = "creat_b", "vld2", "vbw2"
    pairs = write(
        "pairs.csv",
        "source,target\nstudy_id,submitter_id\nsex,gender\n" + "".join(f"{c},test_value\n" for c in columns),
    )
    result = harmonize(
        folder / "data.csv",
        mappings=pairs,
        codebook=folder / "dictionary.csv",
        project="P",
        choices=choices(),
    )
    rows, found = (
        rows_of(folder / "data.csv"),
        records(result, "molecular_test", "laboratory_test", "test_value", "test_units"),
    )
    assert result.submission.is_valid
    assert sorted((name.partition("_")[0], *values) for name, values in found.items()) == sorted(
        (row["study_id"], "Creatinine", float(row[c]), "mg/dL") for row in rows for c in columns if row[c]
    )
    assert found["220_molecular_test_vld2_visit_2_arm_1"][1] == 367.8
    assert records(result, "demographic", "sex_at_birth") == {
        f"{row['study_id']}_demographic": (("female", "male")[int(row["sex"])],) for row in rows if row["sex"]
    }
