"""System calls and allocations for each probe, which are steadier than times."""

import re

from clients import CLIENTS, FLOOR, PROBEKIT
from per_probe import TITLES
from processes import Command, Failure, complete
from programs import BUILT
from report import Row
from servers import Servers

COUNTING_MALLOC = BUILT / "count_allocations.so"


def count_per_probe(wrapper: Command, pattern: str, name: str, kind: str, port: int) -> float:
    """The difference between two runs, which leaves out starting up."""
    def total(rounds: str) -> int:
        done = complete([*wrapper, CLIENTS[name][0], kind, port], rounds)
        found = re.search(pattern, done.stderr, re.MULTILINE)
        if not found or done.stdout != rounds:
            raise Failure(f"{wrapper[0]} on {name}, {kind}: {done.stderr}")
        return int(found[1])

    return (total("64\n640\n") - total("64\n")) / 640


def counts(name: str, kind: str, port: int) -> str:
    calls = count_per_probe(["strace", "-c", "-U", "calls,name"], r"^ *(\d+) total$",
                            name, kind, port)
    allocations = count_per_probe(["env", f"LD_PRELOAD={COUNTING_MALLOC}"],
                                  r"^(\d+) allocations$", name, kind, port)
    return f"{calls:.1f}, {allocations:.0f}"


def count_rows(servers: Servers) -> list[Row]:
    return [Row(f"{title}: system calls, allocations", counts(PROBEKIT, kind, servers.port(kind)),
                f"floor {counts(FLOOR, kind, servers.port(kind))}")
            for kind, title in TITLES.items()]
