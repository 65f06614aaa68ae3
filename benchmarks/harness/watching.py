"""What the whole of `probekit watch` costs at an everyday rate, beside the floor and HAProxy."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import mean, median

from checkers import PROBEKIT_COMMAND, Checker, HAProxy, Load, Watch, on_haproxys_libraries
from clients import CLIENTS, FLOOR, GO, Driven, start_client
from per_probe import ROUND_SIZES, Costs
from processes import CLIENT_CPUS, running
from programs import is_there
from report import Row, median_ratio, ratio_row, too_few
from servers import HTTP_PORTS, Servers

WATCHED = 3000
HANDSHAKES = 500  # Each second: what nginx manages with room to spare.
GRPC_CALLS = 1000  # The same, for etcd.
FLOOR_ROUND_SIZE = 6400
ROUNDS_A_TURN = 3

# Gives the microseconds a probe in each of so many rounds.
Contender = Callable[[int], list[float]]


def watch_rows(servers: Servers, rounds: int) -> list[Row]:
    with running([CLIENTS[FLOOR][0], "http", servers.http, HTTP_PORTS], CLIENT_CPUS) as process:
        floor = Driven(FLOOR, "http", process)
        floor.measure(FLOOR_ROUND_SIZE)  # Only warms up.
        floor_us, watch_us = [floor.measure(FLOOR_ROUND_SIZE)], []
        for _ in range(rounds):
            watch_us += Watch().measure(Load("http", WATCHED), servers, 1)
            floor_us.append(floor.measure(FLOOR_ROUND_SIZE))
    either_side = [mean(pair) for pair in itertools.pairwise(floor_us)]
    return [ratio_row("`probekit watch`, 3,000 a second, busy floor = 1",
                      f"{median(watch_us):.0f} µs", median_ratio(watch_us, either_side), 1.5,
                      f"floor {median(floor_us):.0f} µs", too_few(rounds))]


def paced(checker: Checker, load: Load, servers: Servers) -> Contender:
    return partial(checker.measure, load, servers)


def busy(name: str, kind: str, servers: Servers, size: int) -> Contender:
    def measure(rounds: int) -> list[float]:
        with start_client(name, kind, servers) as client:
            client.measure(size)  # Only warms up.
            return [client.measure(size) for _ in range(rounds)]

    return measure


def take_turns(contenders: dict[str, Contender], rounds: int) -> Costs:
    """So that a slow spell of the machine falls on all of them."""
    costs: Costs = defaultdict(list)
    order = list(contenders)
    for done in range(0, rounds, ROUNDS_A_TURN):
        for name in order:
            costs[name] += contenders[name](min(ROUNDS_A_TURN, rounds - done))
        order.reverse()
    return dict(costs)


def compare(costs: Costs, what: str, ours: str, theirs: str, limit: float | None,
            *beside: str) -> Row:
    others = ", ".join(f"{name} {median(costs[name]):.0f} µs" for name in (theirs, *beside))
    ratio, doubt = median_ratio(costs[ours], costs[theirs]), too_few(len(costs[ours]))
    return ratio_row(what, f"{median(costs[ours]):.0f} µs", ratio, limit, others, doubt)


def against_haproxy(kind: str, new_targets: int, servers: Servers) -> dict[str, Contender]:
    watch = Watch(on_haproxys_libraries(PROBEKIT_COMMAND))
    new, kept = Load(kind, new_targets), Load(kind, WATCHED, kept=True)
    # Until traffic has left connections idle, each of its checks makes a new one.
    borrowed = Load(kind, new_targets, kept=True)
    return {"new": paced(watch, new, servers), "HAProxy": paced(HAProxy(), new, servers),
            "kept": paced(watch, kept, servers),
            "HAProxy kept": paced(HAProxy(), borrowed, servers),
            "kept floor": busy(FLOOR, f"kept-{kind}", servers, FLOOR_ROUND_SIZE)}


def haproxy_http_rows(servers: Servers, rounds: int) -> list[Row]:
    costs = take_turns(against_haproxy("http", WATCHED, servers), rounds)
    return [compare(costs, "`watch`, HTTP, HAProxy = 1", "new", "HAProxy", 1.0),
            compare(costs, "`watch`, kept HTTP, HAProxy's new connection = 1", "kept", "HAProxy",
                    0.33, "HAProxy kept", "kept floor")]


def haproxy_https_rows(servers: Servers, rounds: int) -> list[Row]:
    contenders = against_haproxy("https", HANDSHAKES, servers)
    against_go = "`watch`, HTTPS, busy Go = 1"
    if is_there(CLIENTS[GO][0]):
        contenders[GO] = busy(GO, "https", servers, ROUND_SIZES["https"])
    costs = take_turns(contenders, rounds)
    return [compare(costs, "`watch`, HTTPS, HAProxy = 1", "new", "HAProxy", 1.0),
            compare(costs, against_go, "new", GO, 1.0) if GO in costs
            else Row(against_go, "no figure", unjudged_because="Go is missing"),
            compare(costs, "`watch`, kept HTTPS, HAProxy's new connection = 1", "kept", "HAProxy",
                    0.05, "HAProxy kept", "kept floor")]


def kept_grpc_rows(servers: Servers, rounds: int) -> list[Row]:
    costs = take_turns({"new": paced(Watch(), Load("grpc", GRPC_CALLS), servers),
                        "kept": paced(Watch(), Load("grpc", GRPC_CALLS, kept=True), servers)},
                       rounds)
    return [compare(costs, "`watch`, kept gRPC, a new connection = 1", "kept", "new", 0.33)]
