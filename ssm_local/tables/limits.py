"""The largest input that is read. Past these limits, a file is refused at once."""

from ssm_local.core.errors import SsmError

MOST_COLUMNS = 50_000
LONGEST_CELL = 2_000_000  # Characters.
LONGEST_LINE = 32_000_000  # Characters.
# A compressed file may unpack to whichever of these two is larger.
UNPACKED_BYTES = 500_000_000
UNPACKED_RATIO = 100
MOST_SHEET_CELLS = 30_000_000  # Empty ones included: a sheet is held in memory whole.


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise SsmError(f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    limit = max(UNPACKED_BYTES, UNPACKED_RATIO * packed)
    if unpacked > limit:
        raise SsmError(
            f"{name} unpacks to more than {limit // 10**6:,} MB, the limit for a file of its size."
        )
