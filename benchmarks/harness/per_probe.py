"""What one probe costs: CPU time beside the floor and the peers, system calls and allocations."""

import contextlib
import re
import statistics
import subprocess
from collections import defaultdict

from clients import BLACKBOX_EXPORTER, CLIENTS, FLOOR, GO, PROBEKIT, start_client
from processes import PATIENCE_S, PROGRAMS, Failure
from report import Row, ratio_row
from servers import Servers

TITLES = {"tcp": "TCP", "http": "HTTP", "https": "HTTPS", "grpc": "gRPC", "exec": "exec"}
LIMITS = {"tcp": 1.25, "http": 1.2, "https": 1.05, "grpc": 1.6, "exec": 1.5}
ROUND_SIZES = {"tcp": 3200, "http": 3200, "https": 320, "grpc": 640, "exec": 320}

RESUMED = "probekit, resuming"

# Microseconds for each probe, by client.
Costs = dict[str, float]


def measure_cpu(kind: str, servers: Servers, rounds: int, names: list[str]) -> Costs:
    """Clients take turns, so that a slow spell of the machine falls on all of them."""
    samples = defaultdict(list)
    with contextlib.ExitStack() as stack:
        clients = {name: stack.enter_context(start_client(name, kind, servers))
                   for name in names if kind in CLIENTS[name][1] and CLIENTS[name][0].exists()}
        if kind == "https":
            clients[RESUMED] = stack.enter_context(start_client(PROBEKIT, "resumed", servers))
        order = list(clients)
        for _ in range(rounds + 1):
            for name in order:
                # It is slow enough to need no more, and would take most of the run.
                size = ROUND_SIZES[kind] if name != BLACKBOX_EXPORTER else 192
                samples[name].append(clients[name].measure(size))
            order.reverse()
    # The first round only warms up.
    return {name: statistics.median(values[1:]) for name, values in samples.items()}


def cpu_rows(kind: str, costs: Costs, names: list[str]) -> list[Row]:
    floor, ours = costs[FLOOR], costs[PROBEKIT]
    peers = [f"{name} {costs[name] / floor:.2f}" if name in costs else f"{name} missing"
             for name in names if name not in (FLOOR, PROBEKIT) and kind in CLIENTS[name][1]]
    rows = [ratio_row(f"{TITLES[kind]}: CPU a probe, floor = 1", f"{ours:.0f} µs", ours / floor,
                      LIMITS[kind], ", ".join([f"floor {floor:.0f} µs", *peers]))]
    if RESUMED in costs:
        resumed, go = costs[RESUMED], costs.get(GO)
        rows.append(Row("HTTPS, resuming sessions", f"**{resumed / floor:.2f}** ({resumed:.0f} µs)",
                        f"Go {go / floor:.2f}" if go else "Go missing", "below Go",
                        resumed < go if go else None))
    return rows


def count_per_probe(wrapper: list[str], pattern: str, name: str, kind: str, port: int) -> float:
    """The difference between two runs, which leaves out starting up."""
    def total(rounds: str) -> int:
        done = subprocess.run([*wrapper, str(CLIENTS[name][0]), kind, str(port)], input=rounds,
                              capture_output=True, text=True, timeout=PATIENCE_S, check=False)
        found = re.search(pattern, done.stderr, re.MULTILINE)
        if not found or done.stdout != rounds:
            raise Failure(f"{wrapper[0]} on {name}, {kind}: {done.stderr}")
        return int(found[1])

    return (total("64\n640\n") - total("64\n")) / 640


def count_row(kind: str, servers: Servers) -> Row:
    def counts(name: str) -> str:
        port = servers.port(kind)
        calls = count_per_probe(["strace", "-c", "-U", "calls,name"], r"^ *(\d+) total$",
                                name, kind, port)
        allocations = count_per_probe(["env", f"LD_PRELOAD={PROGRAMS}/count_allocations.so"],
                                      r"^(\d+) allocations$", name, kind, port)
        return f"{calls:.1f}, {allocations:.0f}"

    return Row(f"{TITLES[kind]}: system calls, allocations", counts(PROBEKIT),
               f"floor {counts(FLOOR)}")
