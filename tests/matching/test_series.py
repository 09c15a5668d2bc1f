"""Long numbered series in a wide table are weighed from a sample."""

from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.series import numbered_series

PROBES = [ColumnText(f"probe {number}", (f"{number}.5", "2.25", "7.75")) for number in range(120)]


def headers_of_series(texts, is_known=lambda _: False):
    return [[texts[place].header for place in places] for places in numbered_series(texts, is_known)]


def test_the_order_of_the_columns_does_not_change_the_sample():
    (series,) = headers_of_series(PROBES)
    assert len(series) == len(PROBES)
    assert headers_of_series(PROBES[::-1]) == [series]


def test_a_short_series_is_weighed_column_by_column():
    assert headers_of_series(PROBES[:99]) == []


def test_words_a_label_and_a_known_header_keep_a_column_apart():
    apart = [
        ColumnText("probe 200", ("male", "female", "unknown")),
        ColumnText("probe 201", ("61", "72", "80"), ("Body weight",)),
    ]
    (series,) = headers_of_series([*PROBES, *apart], lambda text: text.header == "probe 4")
    assert set(series) == {text.header for text in PROBES} - {"probe 4"}
