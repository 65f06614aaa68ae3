"""What one probe costs in CPU time, beside the floor and the peers."""

import contextlib
from collections import defaultdict
from statistics import median

from clients import BLACKBOX_EXPORTER, CLIENTS, FLOOR, GO, PROBEKIT, start_client
from programs import is_there
from report import Row, median_ratio, ratio_row, too_few
from servers import Servers

TITLES = {"tcp": "TCP", "http": "HTTP", "https": "HTTPS", "grpc": "gRPC", "exec": "exec",
          "slow-exec": "exec of `sleep 0.1`"}
LIMITS = {"tcp": 1.25, "http": 1.2, "https": 1.05, "grpc": 1.6, "exec": 1.5}
ROUND_SIZES = {"tcp": 3200, "http": 3200, "https": 320, "grpc": 640, "exec": 320, "slow-exec": 128}

RESUMED = "probekit, resuming"
RESUMED_LIMIT = 0.8  # Of a full handshake.

# Microseconds for each probe in each round, by client.
Costs = dict[str, list[float]]


def measure_cpu(kind: str, servers: Servers, rounds: int, peers: list[str]) -> Costs:
    """Clients take turns, so that a slow spell of the machine falls on all of them."""
    names = [FLOOR, PROBEKIT]
    names += [name for name in peers if kind in CLIENTS[name][1] and is_there(CLIENTS[name][0])]
    samples = defaultdict(list)
    with contextlib.ExitStack() as stack:
        clients = {name: stack.enter_context(start_client(name, kind, servers)) for name in names}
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
    return {name: values[1:] for name, values in samples.items()}


def in_floors(costs: Costs, name: str) -> float:
    return median_ratio(costs[name], costs[FLOOR])


def describe_peer(costs: Costs, name: str) -> str:
    return f"{name} {in_floors(costs, name):.2f}" if name in costs else f"{name} missing"


def cpu_rows(kind: str, costs: Costs, peers: list[str]) -> list[Row]:
    beside = [f"floor {median(costs[FLOOR]):.0f} µs"]
    beside += [describe_peer(costs, name) for name in peers if kind in CLIENTS[name][1]]
    row = ratio_row(f"{TITLES[kind]}: CPU a probe, floor = 1", f"{median(costs[PROBEKIT]):.0f} µs",
                    in_floors(costs, PROBEKIT), LIMITS.get(kind), ", ".join(beside),
                    too_few(len(costs[FLOOR])))
    return [row, *resumed_rows(costs, peers)] if RESUMED in costs else [row]


def resumed_rows(costs: Costs, peers: list[str]) -> list[Row]:
    resumed = costs[RESUMED]
    figure, doubt = f"{median(resumed):.0f} µs", too_few(len(resumed))
    without_go = "Go is missing" if GO in peers else "run without peers"
    return [
        Row("HTTPS, resuming sessions, floor = 1",
            f"**{in_floors(costs, RESUMED):.2f}** ({figure})",
            describe_peer(costs, GO) if GO in costs else "", "below Go",
            met=GO in costs and median_ratio(resumed, costs[GO]) < 1,
            unjudged_because=doubt if GO in costs else without_go),
        ratio_row("HTTPS, resuming sessions, full handshake = 1", figure,
                  median_ratio(resumed, costs[PROBEKIT]), RESUMED_LIMIT, "", doubt),
    ]
