"""What a monitor costs: at scale, at an everyday rate, and idle."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from clients import CLIENTS, FLOOR, PROBEKIT, start_client
from per_probe import ROUND_SIZES
from processes import CLIENT_CPUS, PROGRAMS, Failure, cpu_microseconds, read_line, running
from report import Row, ratio_row
from servers import LANES, Servers

WATCHED = 3000

POD = """---
apiVersion: v1
kind: Pod
metadata: {name: pod-%d}
spec:
  containers:
  - name: app
    readinessProbe: {httpGet: {path: /healthz, port: %d}, periodSeconds: 1, timeoutSeconds: 5}
"""


def run_mode(mode: str, servers: Servers, *arguments: int) -> dict[str, float]:
    with running([CLIENTS[PROBEKIT][0], mode, servers.http, *arguments], CLIENT_CPUS) as process:
        figures: dict[str, float] = json.loads(read_line(process))
    if figures.get("earliest_ms", 0) < 0:
        raise Failure("an attempt started before its time")
    return figures


def scale_rows(servers: Servers) -> list[Row]:
    before = run_mode("schedule", servers, 1000, 200, 10)
    large = run_mode("schedule", servers, 100_000, 20_000, 20)
    after = run_mode("schedule", servers, 1000, 200, 10)
    small_us = (before["cpu_us"] + after["cpu_us"]) / 2
    # Against the attempts that were due, so that one never made counts as late.
    on_time = large["on_time"] / max(large["attempts"], 100_000)
    return [
        Row("100,000 probes: attempts within 10 ms", f"**{on_time:.2%}**",
            f"99th percentile {large['p99_ms']:.1f} ms", "≥ 99%", on_time >= 0.99),
        ratio_row("100,000 probes: CPU an attempt, 1,000 = 1", f"{large['cpu_us']:.0f} µs",
                  large["cpu_us"] / small_us, 1.2, f"1,000 probes {small_us:.0f} µs"),
    ]


def churn_rows(servers: Servers) -> list[Row]:
    churn = run_mode("churn", servers)
    return [ratio_row("100,000 probes: remove and add, 1,000 = 1", f"{churn['large_us']:.1f} µs",
                      churn["large_us"] / churn["small_us"], 1.5,
                      f"1,000 probes {churn['small_us']:.1f} µs")]


def idle_rows(servers: Servers) -> list[Row]:
    idle = run_mode("idle", servers)
    return [
        Row("Memory an idle HTTP probe", f"**{idle['bytes'] / 1024:.2f} KiB**", "", "≤ 1.25 KiB",
            idle["bytes"] <= 1280),
        Row("Wake-ups in 5 idle seconds", f"**{idle['wake_ups']}**", "", "0",
            idle["wake_ups"] == 0),
    ]


def watch_once(manifest: Path, servers: Servers) -> list[float]:
    """Microseconds an attempt, in each of three seconds of `probekit watch`."""
    command = [str(PROGRAMS / "probekit"), "watch", "-f", str(manifest), "--already-running"]
    costs, attempts = [], 0
    with tempfile.NamedTemporaryFile("w") as log, running(command, CLIENT_CPUS, log) as watch:
        events = Path(log.name)
        for _ in range(100):
            if events.read_text().count(" is ready") == WATCHED:
                break
            time.sleep(0.2)
        settled = events.read_text()
        for _ in range(3):
            served, cpu_us = servers.requests_served(), cpu_microseconds(watch)
            time.sleep(1)
            served, cpu_us = servers.requests_served() - served, cpu_microseconds(watch) - cpu_us
            costs.append(cpu_us / max(served, 1))
            attempts += served
        if attempts < 0.95 * 3 * WATCHED:
            raise Failure(f"probekit watch made only {attempts} attempts in three seconds")
        # It tells of any attempt that is not a success.
        if events.read_text() != settled or settled.count(" is ready") != WATCHED:
            raise Failure(f"not every probe of probekit watch passed:\n{events.read_text()[-999:]}")
    return costs


def watch_rows(servers: Servers) -> list[Row]:
    manifest = servers.folder / "pods.yaml"
    manifest.write_text("".join(POD % (i, servers.http + i % LANES) for i in range(WATCHED)))
    floor_us, watch_us = [], []
    with start_client(FLOOR, "http", servers) as floor:
        for _ in range(5):
            floor_us += [floor.measure(ROUND_SIZES["http"]) for _ in range(3)]
            watch_us += watch_once(manifest, servers)
    busy, watch = statistics.median(floor_us), statistics.median(watch_us)
    return [ratio_row("`probekit watch`, 3,000 a second, busy floor = 1", f"{watch:.0f} µs",
                      watch / busy, 1.5, f"floor {busy:.0f} µs")]
