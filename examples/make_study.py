"""Writes study.xlsx: a synthetic study of colon cancer, in five sheets. `patients` is what is true of it.

Usage: python examples/make_study.py
"""

import random
from datetime import date, datetime, timedelta
from pathlib import Path

REGIMENS = {
    "FOLFOX": ["Fluorouracil", "Leucovorin", "Oxaliplatin"],
    "CAPOX": ["Capecitabine", "Oxaliplatin"],
    "Capecitabine": ["Capecitabine"],
}
TESTS = {"Hemoglobin": ("g/dL", 9, 16), "Albumin": ("g/L", 30, 50), "Creatinine": ("mg/dL", 0.6, 1.4)}


def patients(count=30):
    """Days are counted from the diagnosis."""
    chance = random.Random(0)
    for number in range(1, count + 1):
        visits = [90 * n + chance.randint(0, 20) for n in range(1, chance.randint(2, 5))]
        positive, starts = chance.choice([0, 0, 1, 2, 5]), [chance.randint(20, 40), chance.randint(60, 80)]
        yield {
            "id": f"COL-{number:03}",
            "sex": chance.choice(["female", "male"]),
            "age": chance.randint(40, 80),
            "diagnosed": date(2018, 1, 1) + timedelta(chance.randint(0, 900)),
            "site": chance.choice(["Cecum", "Ascending colon", "Sigmoid colon"]),
            "tnm": (
                chance.choice(["T2", "T3", "T4a"]),
                {0: "N0", 1: "N1a", 2: "N1b", 5: "N2a"}[positive],
                "M0",
            ),
            "nodes": (positive, chance.randint(12, 30)),
            "height": chance.randint(155, 190),
            "death": visits[-1] + chance.randint(10, 200) if chance.random() < 0.3 else None,
            "samples": [("Tumor", chance.randint(1, 15)), ("Normal", chance.randint(1, 15))][
                : chance.randint(1, 2)
            ],
            "treatments": [
                (chance.choice(list(REGIMENS)), day, day + 15) for day in starts[: chance.randint(0, 2)]
            ],
            "visits": [(day, chance.randint(0, 2), chance.randint(55, 95)) for day in visits],
            "labs": [
                (test, day, round(chance.uniform(low, high), 1), unit)
                for day in (0, visits[0])
                for test, (unit, low, high) in TESTS.items()
            ],
        }


def sheets(count=30):
    """Each sheet's rows, the header first."""
    rows = {
        "Patients": [
            [
                "Patient ID",
                "Sex",
                "Age at diagnosis (years)",
                "Date of diagnosis",
                "Tumour site",
                "Histology",
                "TNM",
                "Lymph nodes (positive/examined)",
                "Height (cm)",
                "Vital status",
                "Date of death",
            ]
        ],
        "Samples": [["Sample ID", "Patient ID", "Tissue type", "Collection date"]],
        "Treatments": [["Patient ID", "Drug", "Start date", "End date"]],
        "Visits": [["Patient ID", "Date", "ECOG", "Weight (kg)"]],
        "Labs": [["Subject", "Lab test", "Test value", "Test units", "Date"]],
    }
    for patient in patients(count):
        key, death = patient["id"], patient["death"]

        def on(day, start=patient["diagnosed"]):
            return "" if day is None else (start + timedelta(day)).isoformat()

        rows["Patients"].append(
            [
                key,
                patient["sex"][0].upper(),
                patient["age"],
                on(0),
                patient["site"],
                "Adenocarcinoma",
                "p" + "".join(patient["tnm"]),
                "{}/{}".format(*patient["nodes"]),
                patient["height"],
                "Dead" if death else "Alive",
                on(death),
            ]
        )
        rows["Samples"] += [[f"{key}-{kind[0]}", key, kind, on(day)] for kind, day in patient["samples"]]
        rows["Treatments"] += [[key, name, on(start), on(end)] for name, start, end in patient["treatments"]]
        rows["Visits"] += [[key, on(day), ecog, weight] for day, ecog, weight in patient["visits"]]
        rows["Labs"] += [[key, test, value, unit, on(day)] for test, day, value, unit in patient["labs"]]
    return rows


def write_workbook(path, rows):
    from xlsxwriter import Workbook

    with Workbook(path) as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        for name, lines in rows.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(lines):
                sheet.write_row(number, 0, line)
            sheet.autofit()


if __name__ == "__main__":
    write_workbook(Path(__file__).with_name("study.xlsx"), sheets())
