"""The sections of a run: what each needs, and what measures it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import counts
import health_watch
import monitoring
import per_probe
import watching
import without_io
from checkers import HAPROXY, PROBEKIT_COMMAND
from clients import CLIENTS, FLOOR, GO, PROBEKIT
from programs import Program, is_there
from report import Row
from servers import ETCD, NGINX, Servers, start_servers


@dataclass(frozen=True)
class Run:
    rounds: int
    peers: list[str]
    plotted: dict[str, per_probe.Costs] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    rows: Callable[[Run, Servers], list[Row]]
    programs: list[Program]
    servers: list[str] = field(default_factory=list)
    needs_peers: bool = False

    def missing(self) -> list[str]:
        needed = ["setpriv", "taskset", *self.programs, *self.servers]
        needed += ["openssl"] if NGINX in self.servers else []
        return [Path(program).name for program in needed if not is_there(program)]

    def measure(self, run: Run) -> list[Row]:
        with start_servers(self.servers) as servers:
            return self.rows(run, servers)


OURS = [CLIENTS[PROBEKIT][0]]
BARE = [CLIENTS[FLOOR][0]]


def probing(kind: str, *needed_servers: str) -> Section:
    def rows(run: Run, servers: Servers) -> list[Row]:
        costs = per_probe.measure_cpu(kind, servers, run.rounds, run.peers)
        if kind in per_probe.LIMITS:
            run.plotted[kind] = costs
        return per_probe.cpu_rows(kind, costs, run.peers)

    return Section(rows, [*BARE, *OURS], list(needed_servers))


SECTIONS = {
    "tcp": probing("tcp", NGINX),
    "http": probing("http", NGINX),
    "https": probing("https", NGINX),
    "grpc": probing("grpc", ETCD),
    "exec": probing("exec"),
    "slow-exec": probing("slow-exec"),
    "scale": Section(lambda run, servers: monitoring.scale_rows(servers), OURS, [NGINX]),
    "churn": Section(lambda run, servers: monitoring.churn_rows(servers), OURS),
    "watch": Section(lambda run, servers: watching.watch_rows(servers, run.rounds),
                     [*BARE, PROBEKIT_COMMAND], [NGINX]),
    "haproxy-http": Section(lambda run, servers: watching.haproxy_http_rows(servers, run.rounds),
                            [*BARE, PROBEKIT_COMMAND, HAPROXY], [NGINX], needs_peers=True),
    "haproxy-https": Section(lambda run, servers: watching.haproxy_https_rows(servers, run.rounds),
                             [*BARE, PROBEKIT_COMMAND, HAPROXY], [NGINX], needs_peers=True),
    "kept-grpc": Section(lambda run, servers: watching.kept_grpc_rows(servers, run.rounds),
                         [PROBEKIT_COMMAND], [ETCD]),
    "health-watch": Section(lambda run, servers: health_watch.change_rows(servers),
                            [PROBEKIT_COMMAND, CLIENTS[GO][0]], needs_peers=True),
    "idle": Section(lambda run, servers: monitoring.idle_rows(servers), OURS, [NGINX]),
    "build": Section(lambda run, servers: without_io.build_rows(run.rounds),
                     [without_io.COMPILE_COMMANDS]),
    "counts": Section(lambda run, servers: counts.count_rows(servers),
                      [*BARE, *OURS, "strace", counts.COUNTING_MALLOC], [NGINX, ETCD]),
    "pure": Section(lambda run, servers: without_io.pure_rows(), [without_io.BENCH_PURE]),
}
