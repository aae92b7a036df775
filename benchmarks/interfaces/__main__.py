"""Time every interface that users call. It needs Java, Node.js and the benchmarks extra."""

import tempfile
from pathlib import Path

from benchmarks.harness import arguments, bench_from, met
from benchmarks.interfaces import commands, library, servers
from benchmarks.interfaces.case import SETS, Case, Timing

_PARTS = {
    work.__name__: work
    for work in (library.python, commands.files, servers.servers, commands.others, library.spark)
}
_ON_ONE_SET = ("others", "spark")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--parts", nargs="+", default=list(_PARTS), choices=list(_PARTS))
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    table = []
    for name in parsed.sets:
        with tempfile.TemporaryDirectory() as folder:
            case = Case.of(bench, name, Path(folder))
            for part in parsed.parts:
                if part not in _ON_ONE_SET or name == parsed.sets[0]:
                    found = bench.once(
                        f"interfaces/{name}-{part}", lambda x=part, y=case: list(_PARTS[x](y))
                    )
                    table += [[len(case.model.labels), *_cells(Timing(*x))] for x in found]
    header = ["classes", "interface", "µs a text", "beside", "µs a text", "ratio", "target"]
    bench.report("interfaces", header, table)


def _cells(timing: Timing) -> list[str]:
    interface, ours, beside, theirs, most = timing
    verdict = f"{most:.2f}, {met(ours / theirs <= most)}" if most else ""
    return [interface, f"{ours:,.1f}", beside, f"{theirs:,.1f}", f"{ours / theirs:.2f}", verdict]


if __name__ == "__main__":
    main()
