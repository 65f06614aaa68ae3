"""What a monitor costs: at scale, as targets come and go, and idle."""

import json

from clients import CLIENTS, PROBEKIT
from processes import CLIENT_CPUS, Failure, read_line, running
from report import Row, ratio_row
from servers import POD_ADDRESS, Servers


def run_mode(mode: str, servers: Servers, *arguments: int | str) -> dict[str, float]:
    with running([CLIENTS[PROBEKIT][0], mode, servers.http, *arguments], CLIENT_CPUS) as process:
        figures: dict[str, float] = json.loads(read_line(process, PROBEKIT))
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
            f"99th percentile {large['p99_ms']:.1f} ms, adding them {large['adding_s']:.1f} s",
            "≥ 99%", on_time >= 0.99),
        ratio_row("100,000 probes: CPU an attempt, 1,000 = 1", f"{large['cpu_us']:.0f} µs",
                  large["cpu_us"] / small_us, 1.2, f"1,000 probes {small_us:.0f} µs"),
    ]


def churn_rows(servers: Servers) -> list[Row]:
    churn = run_mode("churn", servers)
    return [
        ratio_row("100,000 probes: remove and add, 1,000 = 1", f"{churn['large_us']:.1f} µs",
                  churn["ratio"], 1.5, f"1,000 probes {churn['small_us']:.1f} µs"),
        Row("Growing to 100,000 probes: the slowest add",
            f"{churn['slowest_add_us'] / 1000:.1f} ms"),
    ]


def idle_rows(servers: Servers) -> list[Row]:
    idle = run_mode("idle", servers, POD_ADDRESS)
    return [
        Row("Memory an idle HTTP probe", f"**{idle['bytes'] / 1024:.2f} KiB**",
            f"with a header {idle['with_header'] / 1024:.2f} KiB, "
            f"and a label too {idle['with_header_and_label'] / 1024:.2f} KiB",
            "≤ 1.25 KiB", idle["bytes"] <= 1280),
        Row("Wake-ups in 5 idle seconds", f"**{idle['wake_ups']}**", "", "0",
            idle["wake_ups"] == 0),
    ]
