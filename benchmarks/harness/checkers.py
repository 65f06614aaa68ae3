"""Whole programs that probe on a schedule of their own: `probekit watch` and HAProxy."""

import abc
import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from processes import (CLIENT_CPUS, Command, Failure, Process, complete, cpu_microseconds,
                       describe_end, running)
from programs import BUILT, ROOT
from servers import HTTP_PORTS, LANES, Servers, get

PROBEKIT_COMMAND = BUILT / "probekit"
HAPROXY_ROOT = ROOT / "build/deps/haproxy/usr"
HAPROXY = HAPROXY_ROOT / "sbin/haproxy"
BACKLOG = re.compile(" probekit (FallingBehind|CaughtUp): ")

HAPROXY_CONFIGURATION = """
global
  nbthread 1
  maxconn 8000
  tune.pool-low-fd-ratio 100
  tune.pool-high-fd-ratio 100
  ssl-server-verify none
  ssl-default-server-curves X25519
listen pods
  bind 127.0.0.1:%d
  mode http
  balance roundrobin
  timeout client 5s
  timeout connect 5s
  timeout server 5s
  option log-health-checks
  option httpchk
  http-check send meth GET uri /healthz ver HTTP/1.1 hdr Host 127.0.0.1 hdr Connection %s
  http-reuse always
"""


def on_haproxys_libraries(program: Path) -> Command:
    """It needs a newer C library than the system's, and brings a current OpenSSL."""
    loader = next(HAPROXY_ROOT.glob("lib/*/ld-linux*"))
    return [loader, "--library-path", loader.parent, program]


def haproxy_version() -> str:
    lines = complete([*on_haproxys_libraries(HAPROXY), "-vv"]).stdout.splitlines()
    openssl = next(line for line in lines if line.startswith("Running on SSL library"))
    version = lines[0].split()[2].split("-")[0]
    return f"HAProxy {version} on OpenSSL {openssl.split(':')[1].split()[1]}"


@dataclass(frozen=True)
class Load:
    """Each target is probed once a second."""
    kind: str
    targets: int
    kept: bool = False

    def ports(self, servers: Servers) -> list[int]:
        count = {"http": HTTP_PORTS, "https": LANES, "grpc": 1}[self.kind]
        return [servers.port(self.kind) + i % count for i in range(self.targets)]


class Checker(abc.ABC):
    name: str

    @abc.abstractmethod
    def command(self, load: Load, servers: Servers) -> Command:
        """Writes the configuration, too."""

    @abc.abstractmethod
    def is_pass(self, line: str) -> bool:
        """Whether a line of its log tells of a target's first success."""

    @abc.abstractmethod
    def is_chatter(self, line: str) -> bool:
        """It tells of any attempt that is not a success, so any third kind of line is a failure."""

    def warm_up(self, load: Load, servers: Servers) -> None:
        """Called once every target passes."""

    def is_behind(self, lines: list[str]) -> bool:
        """As it may be at first, while it makes every connection."""
        return False

    def read_log(self, process: Process, log: Path) -> list[str]:
        status = process.poll()
        *lines, _unfinished = log.read_text().split("\n")
        unexpected = [line for line in lines if not (self.is_pass(line) or self.is_chatter(line))]
        if status is not None or unexpected:
            what = "printed:" if status is None else describe_end(status)
            raise Failure("\n".join([f"{self.name} {what}", *unexpected[:5]]))
        return lines

    @contextlib.contextmanager
    def settled(self, load: Load, servers: Servers) -> Iterator[Process]:
        """Running, with every target passing from before the block until after it."""
        log = servers.folder / "checker.log"
        command = self.command(load, servers)
        with log.open("w") as output, running(command, CLIENT_CPUS, output, output) as process:
            deadline = time.monotonic() + 30
            while True:
                lines = self.read_log(process, log)
                passing = sum(map(self.is_pass, lines))
                if passing == load.targets and not self.is_behind(lines):
                    break
                if time.monotonic() > deadline:
                    raise Failure(f"{self.name} did not settle: {passing} of {load.targets} pass")
                time.sleep(0.2)
            self.warm_up(load, servers)
            yield process
            if news := self.read_log(process, log)[len(lines):]:
                raise Failure(f"{self.name} printed: {news[0]}")

    def measure(self, load: Load, servers: Servers, seconds: int) -> list[float]:
        """Microseconds an attempt, for each second of a new process."""
        with self.settled(load, servers) as process:
            return [self.measure_second(process, load, servers) for _ in range(seconds)]

    def measure_second(self, process: Process, load: Load, servers: Servers) -> float:
        before, cpu_us = servers.traffic(load.kind), cpu_microseconds(process)
        time.sleep(1)
        after, cpu_us = servers.traffic(load.kind), cpu_microseconds(process) - cpu_us
        served = after.requests - before.requests
        if served < 0.95 * load.targets:
            raise Failure(f"{self.name} made only {served} of {load.targets} attempts in a second")
        if load.kept and (made := after.connections - before.connections) > 0.05 * served:
            raise Failure(f"{self.name} made {made} connections for {served} attempts")
        return cpu_us / served


def write_pods(folder: Path, probes: list[dict[str, object]]) -> Path:
    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{i}"},
             "spec": {"containers": [{"name": "app", "readinessProbe": probe}]}}
            for i, probe in enumerate(probes)]
    manifest = folder / "pods.yaml"
    manifest.write_text("\n---\n".join(map(json.dumps, pods)))
    return manifest


class Watch(Checker):
    name = "probekit watch"

    def __init__(self, program: Command = (PROBEKIT_COMMAND,)) -> None:
        self.program = program

    def command(self, load: Load, servers: Servers) -> Command:
        def handler(port: int) -> dict[str, object]:
            if load.kind == "grpc":
                return {"grpc": {"port": port}}
            return {"httpGet": {"scheme": load.kind.upper(), "path": "/healthz", "port": port}}

        manifest = write_pods(servers.folder, [
            {**handler(port), "periodSeconds": 1, "timeoutSeconds": 5}
            for port in load.ports(servers)])
        return [*self.program, "watch", "-f", manifest, "--already-running",
                *(["--keep-alive"] if load.kept else [])]

    def is_pass(self, line: str) -> bool:
        return line.endswith(": Container app is ready")

    def is_chatter(self, line: str) -> bool:
        return line.endswith(": Watching container app") or bool(BACKLOG.search(line))

    def is_behind(self, lines: list[str]) -> bool:
        return BACKLOG.findall("\n".join(lines))[-1:] == ["FallingBehind"]


class HAProxy(Checker):
    name = "HAProxy"

    def command(self, load: Load, servers: Servers) -> Command:
        options = "check inter 1s"
        options += " ssl no-ssl-reuse" if load.kind == "https" else ""
        options += " check-reuse-pool pool-purge-delay 1h" if load.kept else ""
        configuration = servers.folder / "haproxy.cfg"
        pods = "".join(f"  server pod-{i} 127.0.0.1:{port} {options}\n"
                       for i, port in enumerate(load.ports(servers)))
        connection = "keep-alive" if load.kept else "close"
        configuration.write_text(HAPROXY_CONFIGURATION % (servers.peer, connection) + pods)
        return [*on_haproxys_libraries(HAPROXY), "-db", "-f", configuration]

    def warm_up(self, load: Load, servers: Servers) -> None:
        """Its checks only borrow connections that real traffic has left idle."""
        for _ in range(load.targets if load.kept else 0):
            get(servers.peer, "/healthz")

    def is_pass(self, line: str) -> bool:
        return " succeeded, reason: Layer7 check passed" in line

    def is_chatter(self, line: str) -> bool:
        return line.startswith("[NOTICE]")
