"""The programs that probe, behind one interface."""

import abc
import contextlib
import http.client
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from processes import CLIENT_CPUS, PROGRAMS, Failure, Process, cpu_microseconds, read_line, running
from servers import BLACKBOX, LANES, Servers, start_blackbox

FLOOR, PROBEKIT, GO, BLACKBOX_EXPORTER = "floor", "probekit", "Go", "blackbox_exporter"

# Each client's program, and the kinds of probe that it makes.
CLIENTS = {
    FLOOR: (PROGRAMS / "bench_floor", ("tcp", "http", "https", "grpc", "exec")),
    PROBEKIT: (PROGRAMS / "bench_probekit", ("tcp", "http", "https", "resumed", "grpc", "exec")),
    "libcurl": (PROGRAMS / "bench_curl", ("tcp", "http", "https")),
    "grpc++": (PROGRAMS / "bench_grpcpp", ("grpc",)),
    GO: (PROGRAMS / "bench_go", ("tcp", "http", "https", "grpc", "exec")),
    BLACKBOX_EXPORTER: (BLACKBOX, ("tcp", "http", "https", "grpc")),
}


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


class Program(Client):
    def probe(self, count: int) -> int:
        print(count, file=self.process.stdin, flush=True)
        return int(read_line(self.process))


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
        exporter = http.client.HTTPConnection("127.0.0.1", self.servers.blackbox, timeout=30)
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
            yield Program(name, kind, process)
