"""What `probekit watch` costs at an everyday rate, beside the busy floor."""

import itertools
import time
from pathlib import Path
from statistics import mean, median

from clients import CLIENTS, FLOOR, Driven
from processes import (CLIENT_CPUS, Command, Failure, Process, cpu_microseconds, describe_end,
                       running)
from programs import BUILT
from report import Row, median_ratio, ratio_row, too_few
from servers import HTTP_PORTS, Servers

PROBEKIT_COMMAND = BUILT / "probekit"
WATCHED = 3000
FLOOR_ROUND_SIZE = 6400

POD = """---
apiVersion: v1
kind: Pod
metadata: {name: pod-%d}
spec:
  containers:
  - name: app
    readinessProbe: {httpGet: {path: /healthz, port: %d}, periodSeconds: 1, timeoutSeconds: 5}
"""

WATCHING, READY = ": Watching container app", ": Container app is ready"


def count_ready(watch: Process, log: Path) -> int:
    """It tells of any attempt that is not a success, so any other line is a failure."""
    status = watch.poll()
    *lines, _unfinished = log.read_text().split("\n")
    unexpected = [line for line in lines if not line.endswith((WATCHING, READY))][:5]
    if status is not None:
        raise Failure("\n".join([f"probekit watch {describe_end(status)}", *unexpected]))
    if unexpected:
        raise Failure("\n".join(["probekit watch printed:", *unexpected]))
    return sum(line.endswith(READY) for line in lines)


def watch_once(manifest: Path, servers: Servers) -> float:
    """Microseconds an attempt, over one second once every pod is ready."""
    command: Command = [PROBEKIT_COMMAND, "watch", "-f", manifest, "--already-running"]
    log = servers.folder / "watch.log"
    with log.open("w") as output, running(command, CLIENT_CPUS, output, output) as watch:
        deadline = time.monotonic() + 20
        while (ready := count_ready(watch, log)) != WATCHED:
            if time.monotonic() > deadline:
                raise Failure(f"probekit watch found {ready} of {WATCHED} pods ready")
            time.sleep(0.2)
        served, cpu_us = servers.requests_served(), cpu_microseconds(watch)
        time.sleep(1)
        served, cpu_us = servers.requests_served() - served, cpu_microseconds(watch) - cpu_us
        count_ready(watch, log)
    if served < 0.95 * WATCHED:
        raise Failure(f"probekit watch made only {served} attempts in a second")
    return cpu_us / served


def watch_rows(servers: Servers, rounds: int) -> list[Row]:
    manifest = servers.folder / "pods.yaml"
    manifest.write_text("".join(POD % (i, servers.http + i % HTTP_PORTS) for i in range(WATCHED)))
    with running([CLIENTS[FLOOR][0], "http", servers.http, HTTP_PORTS], CLIENT_CPUS) as process:
        floor = Driven(FLOOR, "http", process)
        floor.measure(FLOOR_ROUND_SIZE)  # Only warms up.
        floor_us, watch_us = [floor.measure(FLOOR_ROUND_SIZE)], []
        for _ in range(rounds):
            watch_us.append(watch_once(manifest, servers))
            floor_us.append(floor.measure(FLOOR_ROUND_SIZE))
    either_side = [mean(pair) for pair in itertools.pairwise(floor_us)]
    return [ratio_row("`probekit watch`, 3,000 a second, busy floor = 1",
                      f"{median(watch_us):.0f} µs", median_ratio(watch_us, either_side), 1.5,
                      f"floor {median(floor_us):.0f} µs", too_few(rounds))]
