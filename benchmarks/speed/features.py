"""What is timed. Each function prints its tables and checks its targets."""

import sys
from collections.abc import Callable, Iterator, Sequence
from math import isnan
from pathlib import Path
from statistics import median

from benchmarks.speed.measure import EXAMPLES, Bench, Command, Timing, print_table, typical
from benchmarks.speed.terminal import answers_to_keys, first_results

PYTHON = sys.executable
CLI = (str(Path(PYTHON).with_name("ssm-local")),)
HASHED = (PYTHON, "-m", "benchmarks.speed.hashed")
PEERS = Path(__file__).with_name("peers.py")
ROWS = (100, 1_000, 10_000)
MILLION = 1_000_000
LINEAR = 11  # Times the cost for 10 times the input, with a tenth for noise.
_SLOW = 15  # Seconds. Such a command is not timed again from Python.
_BOTH = ("Command line", "Python")
_READERS = {
    "CSV": "csv",
    "CSV, gzipped": "csv.gz",
    "Excel": "xlsx",
    "Parquet": "parquet",
    "SPSS": "sav",
    "Stata": "dta",
    "SAS transport": "xpt",
}


def _python(code: str) -> Command:
    return PYTHON, "-c", code


def _both(bench: Bench, arguments: Command, call: str, module: str = "api") -> tuple[Timing, Timing]:
    """A command, and the same from Python."""
    timing = bench.time((*CLI, *arguments))
    code = f"import ssm_local.{module}; ssm_local.{module}.{call}"
    return timing, bench.time(_python(code)) if timing.seconds < _SLOW else Timing()


def _matching(table: str, llm: str = "off") -> Command:
    return "match", table, "--llm", llm, "--json"


def _match_both(bench: Bench, table: str, llm: str = "off") -> tuple[Timing, Timing]:
    return _both(bench, _matching(table, llm), f"match({table!r}, llm={llm!r}).to_json()")


def _beside(table: str, suffix: str) -> str:
    return str(Path(table).with_suffix(suffix))


def _peer(bench: Bench, *arguments: str | Path, wanted: bool = True) -> Timing:
    return bench.time((bench.peer, *arguments)) if bench.peer and wanted else Timing()


def _plain(bench: Bench, suffix: str = "csv") -> Iterator[tuple[int, str]]:
    return ((rows, bench.input(f"plain-{rows}.{suffix}")) for rows in ROWS)


def _usual_table(bench: Bench) -> str:
    """The real table on which the targets are stated, if it is there."""
    real = bench.shared / "tables" / "cptac_cao.csv"
    generated = bench.input(f"plain-{ROWS[0]}.csv")
    return str(real) if real.exists() else generated


def start_up(bench: Bench) -> None:
    commands = {
        '`python -c "import click"`': _python("import click"),
        "`ssm-local --help`": (*CLI, "--help"),
        "`ssm-local match --help`": (*CLI, "match", "--help"),
        "`import ssm_local.api`": _python("import ssm_local.api"),
        "`from ssm_local.api import match`": _python("from ssm_local.api import match"),
    }
    timings = {name: bench.time(command) for name, command in commands.items()}
    print_table("Start-up", ("", "Whole process"), timings.items())
    floor, ours, *_ = timings.values()
    bench.at_most("`--help`, in times importing click", ours.seconds / floor.seconds, 2)


def match(bench: Bench) -> None:
    def rows() -> Iterator[tuple]:
        for size, table in _plain(bench):
            peer = _peer(bench, bench.shared / "peer.py", "match", table, wanted=size == ROWS[-1])
            for llm in ("off", "auto", "all"):
                yield f"{size:,}", f"`{llm}`", *_match_both(bench, table, llm), peer

    print_table("Matching 40 columns", ("Rows", "`--llm`", *_BOTH, "bdi-kit"), rows())
    table = _usual_table(bench)
    name = Path(table).name
    ours = {llm: bench.time((*CLI, *_matching(table, llm)), 3) for llm in ("off", "auto")}
    peer = _peer(bench, bench.shared / "peer.py", "match", table)
    print_table(f"Matching {name}", ("`--llm off`", "`--llm auto`", "bdi-kit"), [(*ours.values(), peer)])
    for llm, times, megabytes in (("off", 120, 500), ("auto", 35, 1200)):
        bench.at_most(f"{name}, `--llm {llm}`: MB", ours[llm].megabytes, megabytes)
        if bench.peer:
            what = f"{name}, `--llm {llm}`: times as fast as bdi-kit"
            bench.at_least(what, peer.seconds / ours[llm].seconds, times)
    if (genes := bench.shared.parent / "faults" / "files" / "24_200_genes.csv").exists():
        off, auto = (bench.time((*CLI, *_matching(str(genes), llm)), 3) for llm in ("off", "auto"))
        print_table("Matching 200 genes", ("`--llm off`", "`--llm auto`"), [(off, auto)])
        bench.at_most("200 genes: `--llm auto`, in times `--llm off`", auto.seconds / off.seconds, 3)


def long_match(bench: Bench) -> None:
    def row(kind: str) -> tuple:
        table = bench.input(f"{kind}-{MILLION}.csv")
        ours = bench.time((*CLI, *_matching(table)), 5)
        default, arrow = (
            bench.time(_python(f"import pandas; pandas.read_csv({table!r}{engine})"), 5)
            for engine in ("", ", engine='pyarrow'")
        )
        what = f"Matching a million rows, {kind}"
        bench.at_most(f"{what}: times pandas' read", ours.seconds / default.seconds, 1.5)
        bench.at_most(f'{what}: times its read with `engine="pyarrow"`', ours.seconds / arrow.seconds, 2)
        bench.at_most(f"{what}: MB", ours.megabytes, 1000)
        return kind, f"{(bench.work / table).stat().st_size / 10**6:.0f} MB", ours, default, arrow

    headings = ("Table", "File", "`match --llm off`", "pandas' `read_csv`", 'With `engine="pyarrow"`')
    print_table("Matching a million rows by 40 columns", headings, map(row, ("plain", "varied")))


def values(bench: Bench) -> None:
    def row(size: int, table: str) -> tuple:
        pairs = _beside(table, ".pairs.csv")
        arguments = "values", table, "--mapping", pairs, "--json"
        ours = _both(bench, arguments, f"map_values({table!r}, {pairs!r}).to_json()")
        return f"{size:,}", *ours, _peer(bench, bench.shared / "peer.py", *arguments, wanted=size == ROWS[0])

    print_table("Values of 39 columns", ("Rows", *_BOTH, "bdi-kit"), (row(*case) for case in _plain(bench)))


def _harmonizing(table: str, mapping: str = "") -> Command:
    return "harmonize", table, "--mapping", mapping or _beside(table, ".yaml"), "-o", "ours.csv"


def harmonize(bench: Bench) -> None:
    def row(size: int, table: str) -> tuple:
        call = f"harmonize({table!r}, mappings=[{_beside(table, '.yaml')!r}], output='ours.csv')"
        return f"{size:,}", *_both(bench, _harmonizing(table), call), _peer(bench, PEERS, "bdi-kit", table)

    print_table("Harmonizing 40 columns", ("Rows", *_BOTH, "bdi-kit"), (row(*case) for case in _plain(bench)))


def long_harmonize(bench: Bench) -> None:
    def row(kind: str) -> tuple:
        table = bench.input(f"{kind}-{MILLION}.csv")
        ours, theirs = (
            bench.time((*CLI, *_harmonizing(table)), 3),
            bench.time((PYTHON, PEERS, "pandas", table)),
        )
        agree = not isnan(bench.time((PYTHON, PEERS, "compare", table)).seconds)
        what = f"Harmonizing a million rows, {kind}"
        bench.at_least(f"{what}: times as fast as pandas", agree * theirs.seconds / ours.seconds, 6)
        bench.at_most(f"{what}: MB", ours.megabytes, 1000)
        return kind, ours, theirs, "yes" if agree else "no"

    headings = ("Table", "`harmonize`", "pandas' `read_csv`, `map` and `to_csv`", "100,000 rows agree")
    print_table("Harmonizing a million rows by 40 columns", headings, map(row, ("plain", "unrounded")))


def readers(bench: Bench) -> None:
    def rows() -> Iterator[tuple]:
        for name, suffix in _READERS.items():
            timings = zip(*(_match_both(bench, table) for _, table in _plain(bench, suffix)), strict=True)
            yield from ((name, way, *row) for way, row in zip(_BOTH, timings, strict=True))

    headings = ("Format", "From", *(f"{size:,} rows" for size in ROWS))
    print_table("Reading and matching 40 columns, with `--llm off`", headings, rows())


def tui(bench: Bench) -> None:
    def row(table: str, runs: int) -> tuple[str, Timing, Timing]:
        shown = typical([first_results(bench, (*CLI, "match", table)) for _ in range(runs)])
        return Path(table).name, shown, bench.time((*CLI, *_matching(table)), runs)

    rows = [row(_usual_table(bench), 5), *(row(table, 3) for _, table in _plain(bench))]
    print_table("The review screen", ("Table", "First results", "`match --json --llm off`"), rows)
    name, shown, printed = rows[0]
    bench.at_most(f"{name}: first results, in times `match --json`", shown.seconds / printed.seconds, 1.5)
    answers = dict(answers_to_keys(bench, (*CLI, "match", bench.input("wide-2000.csv"), "--llm", "off")))
    figures = ((key, f"{median(times):.0f}", f"{max(times):.0f}") for key, times in answers.items())
    print_table("Keys among 2,000 columns", ("Key", "Median ms", "Worst ms"), figures)
    bench.at_most("The slowest key's median, in ms", max(map(median, answers.values())), 50)


def indexing(bench: Bench) -> None:
    def row(size: int) -> tuple:
        file = bench.input(f"dictionary-{size}.csv")
        return f"{size:,}", *_both(bench, ("standards", "add", file), f"add_standard({file!r})")

    print_table("Indexing a standard", ("Variables", *_BOTH), map(row, (25, 250, 2500)))


def augmentation(bench: Bench) -> None:
    def rows() -> Iterator[tuple]:
        for generator, sizes in (("rules", (5, 50, 500)), ("default", (1, 10, 100))):
            for size in sizes:
                file = bench.input(f"dictionary-{size}.csv")
                call = f"augment({file!r}, generator={generator!r})"
                timings = _both(bench, ("augment", file, "--generator", generator), call, "api.training")
                yield f"`{generator}`", f"{size:,}", *timings

    print_table("Augmentation", ("Generator", "Variables", *_BOTH), rows())


def _growth(
    bench: Bench, what: str, sizes: Sequence[int], measure: Callable[[int], dict[str, Timing]]
) -> None:
    timings = [measure(size) for size in sizes]
    rows = [(name, *(column[name] for column in timings)) for name in timings[0]]
    print_table(f"Growth with {what}", ("", *(f"{size:,}" for size in sizes)), rows)
    for name, *_, smaller, larger in rows:
        step = f"{name}, from {sizes[-2]:,} to {sizes[-1]:,} {what}: times the"
        bench.at_most(f"{step} time", larger.seconds / smaller.seconds, LINEAR)
        bench.at_most(f"{step} memory", larger.megabytes / smaller.megabytes, LINEAR)


def _verbs(table: str, pairs: str) -> dict[str, Command]:
    return {
        "`match`": _matching(table),
        "`values`": ("values", table, "--mapping", pairs, "--json"),
        "`harmonize`": _harmonizing(table, pairs),
    }


def wide(bench: Bench) -> None:
    def measure(size: int) -> dict[str, Timing]:
        table = bench.input(f"wide-{size}.csv")
        verbs = _verbs(table, _beside(table, ".pairs.csv"))
        return {name: bench.time((*CLI, *arguments)) for name, arguments in verbs.items()}

    _growth(bench, "columns", (120, 1200, 12_000), measure)


def _submitting(source: str, mapping: str) -> Command:
    return *CLI, "harmonize", source, "--mapping", EXAMPLES / mapping, "--gdc", "submission", "--project", "P"


def submission(bench: Bench) -> None:
    """The example's patients over and over, which make 872,500 records."""
    timing = bench.time(_submitting(bench.input("cohort-100000.csv"), "mapping.yaml"))
    print_table("A submission", ("Cases", "`harmonize --gdc`"), [("100,000", timing)])
    bench.at_most("A submission of 100,000 cases: seconds", timing.seconds, 8)
    bench.at_most("A submission of 100,000 cases: MB", timing.megabytes, 700)


def study(bench: Bench) -> None:
    """The example's five parts, with about twelve rows for each patient."""

    def measure(size: int) -> dict[str, Timing]:
        command = *_submitting(bench.input(f"study-{size}"), "study.yaml"), "--study"
        return {"`harmonize --study --gdc`": bench.time(command)}

    _growth(bench, "patients", (200, 2000, 20_000), measure)


def large_standard(bench: Bench) -> None:
    """The encoder's work is the same for each variable, and `indexing` shows it. Here it is left out."""
    table = bench.input(f"plain-{ROWS[0]}.csv")

    def measure(size: int) -> dict[str, Timing]:
        home = f"dictionary-{size}"
        adding = (*HASHED, "standards", "add", bench.input(f"{home}.csv"))
        return {"`standards add`": bench.once(adding, home)} | {
            name: bench.time((*HASHED, *arguments, "--standard", home), home=home)
            for name, arguments in _verbs(table, _beside(table, ".pairs.csv")).items()
        }

    _growth(bench, "variables, without the encoder", (500, 5000, 50_000), measure)


FEATURES = {
    feature.__name__.replace("_", "-"): feature
    for feature in (
        start_up,
        match,
        long_match,
        values,
        harmonize,
        long_harmonize,
        readers,
        tui,
        indexing,
        augmentation,
        wide,
        submission,
        study,
        large_standard,
    )
}
