"""The programs that probe, behind one interface."""

import abc
import contextlib
import http.client
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from processes import (CLIENT_CPUS, Failure, Process, complete, cpu_microseconds, read_line,
                       running, write_line)
from programs import BUILT, Program, is_there
from servers import BLACKBOX, LANES, Servers, start_blackbox

FLOOR, PROBEKIT, GO, BLACKBOX_EXPORTER = "floor", "probekit", "Go", "blackbox_exporter"

# Each client's program, and the kinds of probe that it makes.
CLIENTS: dict[str, tuple[Program, set[str]]] = {
    FLOOR: (BUILT / "bench_floor", {"tcp", "http", "https", "grpc", "exec", "slow-exec"}),
    PROBEKIT: (BUILT / "bench_probekit", {"tcp", "http", "https", "grpc", "exec", "slow-exec"}),
    "libcurl": (BUILT / "bench_curl", {"tcp", "http", "https"}),
    "grpc++": (BUILT / "bench_grpcpp", {"grpc"}),
    GO: (BUILT / "bench_go", {"tcp", "http", "https", "grpc", "exec"}),
    BLACKBOX_EXPORTER: (BLACKBOX, {"tcp", "http", "https", "grpc"}),
}
PEERS = {name: kinds for name, (_, kinds) in CLIENTS.items() if name not in (FLOOR, PROBEKIT)}


def peer_version(name: str) -> str:
    if not is_there(CLIENTS[name][0]):
        return f"{name} missing"
    try:
        done = complete([CLIENTS[name][0], "--version"])
    except (Failure, OSError, subprocess.SubprocessError):
        return f"{name} of unknown version"
    # blackbox_exporter says "blackbox_exporter, version 0.23.0 (branch: ...".
    return (done.stdout or done.stderr).split(" (")[0].replace(", version", "").strip()


class Client(abc.ABC):
    def __init__(self, name: str, kind: str, process: Process) -> None:
        self.name = name
        self.kind = kind
        self.process = process

    @abc.abstractmethod
    def probe(self, count: int) -> int:
        """Makes `count` probes, LANES at a time, and tells how many passed."""

    def measure(self, count: int) -> float:
        """Microseconds of CPU for each probe of one round."""
        before = cpu_microseconds(self.process)
        passed = self.probe(count)
        if passed != count:
            raise Failure(f"{self.name}: only {passed} of {count} {self.kind} probes passed")
        return (cpu_microseconds(self.process) - before) / count


class Driven(Client):
    """One of our programs: it reads a count, and answers with another."""

    def probe(self, count: int) -> int:
        write_line(self.process, str(count))
        return int(read_line(self.process, self.name))


class Blackbox(Client):
    """It probes once for each scrape, so serving the scrape is part of its cost."""

    def __init__(self, kind: str, process: Process, servers: Servers) -> None:
        super().__init__(BLACKBOX_EXPORTER, kind, process)
        self.servers = servers

    def probe(self, count: int) -> int:
        shares = [len(range(lane, count, LANES)) for lane in range(LANES)]
        with ThreadPoolExecutor(LANES) as lanes:
            return sum(lanes.map(self.scrape, range(LANES), shares))

    def scrape(self, lane: int, count: int) -> int:
        target = f"127.0.0.1:{self.servers.port(self.kind) + (0 if self.kind == 'grpc' else lane)}"
        if self.kind.startswith("http"):
            target = f"{self.kind}://{target}/healthz"
        passed = 0
        exporter = http.client.HTTPConnection("127.0.0.1", self.servers.peer, timeout=30)
        with contextlib.closing(exporter):
            for _ in range(count):
                exporter.request("GET", f"/probe?module={self.kind}&target={target}")
                passed += b"\nprobe_success 1\n" in exporter.getresponse().read()
        return passed


@contextlib.contextmanager
def start_client(name: str, kind: str, servers: Servers) -> Iterator[Client]:
    if name == BLACKBOX_EXPORTER:
        with start_blackbox(servers) as process:
            yield Blackbox(kind, process, servers)
    else:
        with running([CLIENTS[name][0], kind, servers.port(kind)], CLIENT_CPUS) as process:
            yield Driven(name, kind, process)
