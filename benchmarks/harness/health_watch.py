"""How soon `probekit watch` tells of a change that a gRPC server streams to it."""

import random
import time
from statistics import quantiles

from checkers import PROBEKIT_COMMAND, write_pods
from clients import CLIENTS, GO
from processes import CLIENT_CPUS, SERVER_CPUS, Failure, read_line, running, write_line
from report import Row
from servers import Servers

STREAMS = 1000
LIMIT_MS = 10
READY, NOT_READY = "is ready", "is not ready"


def change_rows(servers: Servers) -> list[Row]:
    manifest = write_pods(servers.folder, [
        {"grpc": {"port": servers.grpc, "service": str(i)}, "failureThreshold": 1}
        for i in range(STREAMS)])
    with running([CLIENTS[GO][0], "serve", servers.grpc], SERVER_CPUS) as server:
        for i in range(STREAMS):
            write_line(server, f"{i} true")
            read_line(server, "the health server")
        with running([PROBEKIT_COMMAND, "watch", "-f", manifest, "--grpc-watch"],
                     CLIENT_CPUS) as watch:
            def await_line(*words: str) -> None:
                assert watch.stdout
                if not any(all(word in line for word in words) for line in watch.stdout):
                    raise Failure("probekit watch ended")

            for _ in range(STREAMS):
                await_line(READY)
            delays_ms = []
            for i in random.Random(1).sample(range(STREAMS), STREAMS):
                start = time.monotonic()
                write_line(server, f"{i} false")
                await_line(f"pod-{i}/", NOT_READY)
                delays_ms.append((time.monotonic() - start) * 1000)
                read_line(server, "the health server")
                time.sleep(0.01)
    prompt = sum(delay <= LIMIT_MS for delay in delays_ms) / STREAMS
    percentiles = quantiles(delays_ms, n=100)
    return [Row(f"`Health/Watch`, 1,000 streams: changes told within {LIMIT_MS} ms",
                f"**{prompt:.1%}**",
                f"median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms",
                "≥ 99%", prompt >= 0.99)]
