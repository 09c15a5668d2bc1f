"""A mapping that meets a table unlike the one that it was made for."""

from ssm_local.decisions.options import Choices


def test_a_new_code_is_not_taken_for_the_value_that_is_spelt_like_it(run, read):
    result = run(
        "ecog\n1\n4\nUnknown\n", "links: {column: ecog, target: ecog_performance_status, cells: {1: 0}}"
    )
    assert (read()["ecog_performance_status"], result.is_complete) == (["0", "", "Unknown"], False)


def test_dates_in_another_order_wait_until_it_is_confirmed(run, read):
    table = "dx,died\n01/02/2020,01/03/2020\n01/20/2020,01/25/2020\n"
    mapping = """
        index_date: {column: dx, date_order: dmy}
        links: {column: died, target: days_to_death, unit: date, date_order: dmy}
    """
    run(table, mapping)
    assert read()["days_to_death"] == ["", ""]
    run(table, mapping, choices=Choices(date_order="mdy"))
    assert read()["days_to_death"] == ["1", "5"]


def test_numbers_with_another_decimal_mark_wait(run, read):
    run("size\n1.250\n70.5\n", "links: {column: size, target: tumor_burden, decimal_mark: ','}")
    assert read()["tumor_burden"] == ["", ""]
