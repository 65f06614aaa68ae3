"""Starting, pinning, timing and ending the programs of a run."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/benchmarks"
PROGRAMS = BUILD / "bin"

# What is measured has a CPU to itself. The servers and the harness share the others.
ALL_CPUS = os.sched_getaffinity(0)
CLIENT_CPUS = {max(ALL_CPUS)}
SERVER_CPUS = (ALL_CPUS - CLIENT_CPUS) or CLIENT_CPUS

PATIENCE_S = 120

Command = Sequence[str | Path | int]
Process = subprocess.Popen[str]


class Failure(Exception):
    """The run cannot give a true figure."""


@contextlib.contextmanager
def running(command: Command, cpus: set[int], output: IO[str] | int = subprocess.PIPE,
            errors: IO[str] | None = None) -> Iterator[Process]:
    """A program that ends with the block. It gets no proxy settings and no openssl.cnf."""
    environment = {"PATH": os.environ["PATH"], "OPENSSL_CONF": os.devnull}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cpus)), *map(str, command)]
    with subprocess.Popen(pinned, stdin=subprocess.PIPE, stdout=output, stderr=errors,
                          env=environment, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_line(process: Process) -> str:
    assert process.stdout
    ready, _, _ = select.select([process.stdout], [], [], PATIENCE_S)
    line = process.stdout.readline() if ready else ""
    if not line:
        raise Failure(f"no answer from {process.args!r}")
    return line


def cpu_microseconds(process: Process) -> float:
    """User and system time of all its threads, without its children's."""
    # The kernel books a thread's time when it sleeps.
    time.sleep(0.003)
    process_clock = (~process.pid << 3) | 2  # What clock_getcpuclockid gives on Linux.
    return time.clock_gettime_ns(process_clock) / 1000
