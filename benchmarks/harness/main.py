"""Builds the benchmarks, runs them on loopback, and prints one table.

The exit status is 0 if every target was met, 1 if not, and 2 if nothing could be measured.
"""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import monitoring
import per_probe
import plot
import without_io
from clients import CLIENTS, FLOOR, PROBEKIT
from processes import BUILD, ROOT, SERVER_CPUS, Failure
from report import Row, markdown
from servers import Servers, start_servers

KINDS = list(per_probe.TITLES)
OTHER_SECTIONS: dict[str, Callable[[Servers], list[Row]]] = {
    "scale": monitoring.scale_rows,
    "churn": monitoring.churn_rows,
    "watch": monitoring.watch_rows,
    "idle": monitoring.idle_rows,
    "build": lambda servers: without_io.build_rows(),
    "counts": lambda servers: [per_probe.count_row(kind, servers) for kind in KINDS],
    "pure": lambda servers: without_io.pure_rows(),
}
SECTIONS = [*KINDS, *OTHER_SECTIONS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=25, metavar="N",
                        help="interleaved rounds for each kind of probe, 1 to 200 (default: 25)")
    parser.add_argument("--no-peers", action="store_true", help="only probekit and the floor")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    parser.add_argument("--plot", type=Path, default=BUILD / "performance.svg", metavar="FILE",
                        help="where the plot goes (default: build/benchmarks/performance.svg)")
    arguments = parser.parse_args()
    for section in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {section!r}; there are {', '.join(SECTIONS)}")
    if not 1 <= arguments.rounds <= 200:
        parser.error("--rounds must be from 1 to 200")
    if arguments.plot != parser.get_default("plot") and not arguments.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {arguments.plot.parent}")
    return arguments


def build() -> None:
    for command in ("cmake/setup build tests benchmarks",
                    "cmake --preset benchmarks --log-level=WARNING",
                    "cmake --build --preset benchmarks --target benchmarks"):
        subprocess.run(command.split(), cwd=ROOT, stdout=sys.stderr, check=True)


def measure(arguments: argparse.Namespace, servers: Servers) -> list[Row]:
    names = [FLOOR, PROBEKIT] if arguments.no_peers else list(CLIENTS)
    rows, costs = [], {}
    for section in SECTIONS:
        if arguments.sections and section not in arguments.sections:
            continue
        print(f"benchmarks: {section}", file=sys.stderr)
        try:
            if section in KINDS:
                costs[section] = per_probe.measure_cpu(section, servers, arguments.rounds, names)
                rows += per_probe.cpu_rows(section, costs[section], names)
            else:
                rows += OTHER_SECTIONS[section](servers)
        except Failure as failure:
            print(f"benchmarks: {section}: {failure}", file=sys.stderr)
            rows.append(Row(section, "no figure: the section failed", met=False))
    if costs:
        arguments.plot.write_text(plot.svg(costs))
        print(f"benchmarks: the plot is in {arguments.plot}", file=sys.stderr)
    return rows


def main() -> int:
    arguments = parse_arguments()
    # So that the servers are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not arguments.no_build:
            build()
        os.sched_setaffinity(0, SERVER_CPUS)
        with start_servers() as servers:
            rows = measure(arguments, servers)
    except (Failure, OSError, subprocess.SubprocessError, KeyboardInterrupt) as error:
        print(f"benchmarks: {str(error) or 'interrupted'}", file=sys.stderr)
        return 2
    print(markdown(rows))
    return 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
