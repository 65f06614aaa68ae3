"""Builds the benchmarks, runs them on loopback, and prints one table.

The exit status is 0 if every section asked for ran, each of its targets was judged and met, and
the plot was written; 1 if there is a table but not all of that holds; and 2 if there is no table.
"""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

import plot
import programs
from checkers import HAPROXY, haproxy_version
from clients import PEERS, peer_version
from processes import SERVER_CPUS, Failure
from programs import is_there
from report import FEWEST_ROUNDS, Row, markdown
from sections import SECTIONS, Run


def say(message: str) -> None:
    print(f"benchmarks: {message}", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=21, metavar="N",
                        help="interleaved rounds for each kind of probe, watch and build, "
                        f"1 to 200; under {FEWEST_ROUNDS} are not judged (default: 21)")
    parser.add_argument("--no-peers", action="store_true", help="only probekit and the floor")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    parser.add_argument("--plot", type=Path, default=programs.BUILD / "performance.svg",
                        metavar="FILE",
                        help="where the plot goes (default: build/benchmarks/performance.svg)")
    arguments = parser.parse_args()
    for section in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {section!r}; there are {', '.join(SECTIONS)}")
    if not 1 <= arguments.rounds <= 200:
        parser.error("--rounds must be from 1 to 200")
    if arguments.plot != parser.get_default("plot") and not arguments.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {arguments.plot.parent}")
    return arguments


def measure(name: str, run: Run) -> list[Row]:
    """Whatever goes wrong costs this section alone."""
    if missing := SECTIONS[name].missing():
        return [Row(name, "no figure", unjudged_because=f"{', '.join(missing)} not found")]
    say(name)
    try:
        return SECTIONS[name].measure(run)
    except Exception as error:
        say(f"{name}: {error if isinstance(error, Failure) else repr(error)}")
        return [Row(name, "no figure", unjudged_because="the section failed")]


def write_plot(run: Run, file: Path) -> bool:
    try:
        file.write_text(plot.svg(run.plotted))
    except OSError as error:
        say(f"no plot: {error}")
        return False
    say(f"the plot is in {file}")
    return True


def main() -> int:
    arguments = parse_arguments()
    # So that the servers are stopped on the way out. Under nohup, SIGHUP stays ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    usual = [name for name in SECTIONS if not (arguments.no_peers and SECTIONS[name].needs_peers)]
    names = [name for name in SECTIONS if name in (arguments.sections or usual)]
    peers = [peer for peer in PEERS if not arguments.no_peers and PEERS[peer] & set(names)]
    run = Run(arguments.rounds, peers)
    try:
        if not arguments.no_build:
            programs.build(servers=any(SECTIONS[name].servers for name in names),
                           peers=bool(peers) or any(SECTIONS[name].needs_peers for name in names))
        for name in names:
            if missing := SECTIONS[name].missing():
                say(f"{name} will be left out: {', '.join(missing)} not found")
        os.sched_setaffinity(0, SERVER_CPUS)
        versions = [peer_version(peer) for peer in peers]
        if is_there(HAPROXY) and any(HAPROXY in SECTIONS[name].programs for name in names):
            versions.append(haproxy_version())
        rows = [row for name in names for row in measure(name, run)]
    except (OSError, subprocess.SubprocessError, KeyboardInterrupt) as error:
        say(str(error) or "interrupted")
        return 2
    print(markdown(rows), flush=True)
    if versions:
        print(f"\nPeers: {', '.join(versions)}.", flush=True)
    plot_failed = bool(run.plotted) and not write_plot(run, arguments.plot)
    return 1 if plot_failed or any(row.falls_short() for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
