from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.value_map import Several, ValueMap

# The size of each unit in the variable's own, by definition.
SIZES = {
    "weight": {"kg": 1, "g": 0.001, "lb": 0.45359237},
    "height": {"cm": 1, "mm": 0.1, "m": 100, "in": 2.54, "ft": 30.48},
    "necrosis_percent": {"percent": 1, "fraction": 100},
    "days_to_death": {"days": 1, "weeks": 7, "months": 30.4375, "years": 365.25},
}
measures = st.sampled_from([(name, *unit) for name, units in SIZES.items() for unit in units.items()])
TARGETS = [
    *SIZES,
    *("age_at_diagnosis", "year_of_diagnosis", "gleason_score", "lymph_nodes_tested", "gender", "morphology"),
    *(
        "vital_status",
        "ajcc_pathologic_t",
        "ajcc_pathologic_stage",
        "tumor_grade",
        "tissue_or_organ_of_origin",
    ),
]
PIECES = [
    *"0129²٣９½.,;/-+=<>()['\"%:xTpGC",
    *("12", "99", "2020", "1e308", "1e999", "IV"),
    *(" ", "\n", "\u0301", "ß", "kg", "years", "mar", "NA", "not ", "yes", "stage ", "male"),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip)


@given(measures, st.floats(21, 99), st.sampled_from(".,"), st.booleans())
def test_a_measure_in_any_unit_comes_back_in_the_variables_own(gdc, measure, wanted, mark, in_cell):
    name, unit, size = measure
    cell = f"{wanted / size:.12f}".replace(".", mark) + (f" {unit}" if in_cell else "")
    value_map = ValueMap(unit=None if in_cell else unit, decimal_mark=mark)
    [value] = convert([cell], value_map, gdc.variable(name))[0].values
    assert value == pytest.approx(wanted, abs=0.5001 if isinstance(value, int) else 0.01 * wanted)


@given(st.integers(0, 88))
def test_whole_years_of_age_survive_a_trip_through_days(gdc, years):
    """A day is added, as an age in days is rounded to the nearest."""
    [days] = convert([str(years)], ValueMap(unit="years"), gdc.variable("age_at_diagnosis"))[0].values
    assert convert([str(years)], ValueMap(unit="years"), gdc.variable("days_to_birth"))[0].values == (-days,)
    assert convert([str(days + 1)], ValueMap(unit="days"), gdc.variable("age_at_index"))[0].values == (years,)


@settings(max_examples=400)
@given(
    texts,
    st.lists(texts, min_size=1, max_size=5),
    st.sampled_from(TARGETS),
    st.sampled_from([None, *Several]),
)
def test_any_cells_give_permitted_values_or_none(gdc, propose, header, cells, target, several):
    variable = gdc.variable(target)
    value_map = replace(propose(header, "|".join(cells), target), several=several)
    for result in convert(cells, value_map, variable):
        assert bool(result.values) == (
            result.outcome in (Conversion.EXACT, Conversion.APPROXIMATE, Conversion.TOP_CODED)
        )
        if variable.values:
            assert set(result.values) <= {value.value for value in variable.values}
        elif variable.maximum is not None and value_map.unit != "date" and "age" not in target:
            assert all(value <= variable.maximum for value in result.values)


@pytest.mark.parametrize("unit", ["1", "1,", "a", "a ", " ", "na/", "1=a,"])
def test_a_megabyte_of_anything_goes_to_review(written, unit):
    """A pattern that backtracks would take hours."""
    long = "1" + unit * (2**20 // len(unit)) + "!"
    for target in ("weight", "ajcc_pathologic_t"):
        assert written(long, long, target) == ["UNSETTLED"]
