"""Starting, pinning, timing and ending the programs of a run."""

import contextlib
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from programs import SEARCH_PATH

# What is measured has a CPU to itself. The servers and the harness share the others.
ALL_CPUS = os.sched_getaffinity(0)
CLIENT_CPUS = {max(ALL_CPUS)}
SERVER_CPUS = (ALL_CPUS - CLIENT_CPUS) or CLIENT_CPUS

# No proxy settings and no openssl.cnf.
ENVIRONMENT = {"PATH": SEARCH_PATH, "OPENSSL_CONF": os.devnull}

PATIENCE_S = 120

Command = Sequence[str | Path | int]
Process = subprocess.Popen[str]


class Failure(Exception):
    """The section cannot give a true figure."""


def confined(command: Command, cpus: set[int]) -> list[str]:
    """The command, pinned, and killed by the kernel if the harness dies."""
    pin = ["taskset", "--cpu-list", ",".join(map(str, cpus))]
    return ["setpriv", "--pdeathsig", "KILL", *pin, *map(str, command)]


@contextlib.contextmanager
def running(command: Command, cpus: set[int], output: IO[str] | int = subprocess.PIPE,
            errors: IO[str] | None = None) -> Iterator[Process]:
    """A program that ends with the block."""
    with subprocess.Popen(confined(command, cpus), stdin=subprocess.PIPE, stdout=output,
                          stderr=errors, env=ENVIRONMENT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def complete(command: Command, feed: str = "",
             folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end, on the client's CPU. It must succeed."""
    done = subprocess.run(confined(command, CLIENT_CPUS), input=feed, cwd=folder, env=ENVIRONMENT,
                          capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    if done.returncode != 0:
        raise Failure(f"{command[0]} {describe_end(done.returncode)}\n{done.stderr}".strip())
    return done


def describe_end(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def write_line(process: Process, line: str) -> None:
    assert process.stdin
    # If it has ended, read_line tells how.
    with contextlib.suppress(BrokenPipeError):
        os.write(process.stdin.fileno(), f"{line}\n".encode())


def read_line(process: Process, name: str) -> str:
    assert process.stdout
    if not select.select([process.stdout], [], [], PATIENCE_S)[0]:
        raise Failure(f"{name} gave no answer in {PATIENCE_S} s")
    line = process.stdout.readline()
    if not line:
        raise Failure(f"{name} gave no answer: it {describe_end(process.wait(PATIENCE_S))}")
    return line


def cpu_microseconds(process: Process) -> float:
    """User and system time of all its threads, without its children's."""
    # The kernel books a thread's time when it sleeps.
    time.sleep(0.003)
    process_clock = (~process.pid << 3) | 2  # What clock_getcpuclockid gives on Linux.
    return time.clock_gettime_ns(process_clock) / 1000


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A shell removes it when our pipe closes, so that it goes even if the harness is killed."""
    folder = tempfile.mkdtemp(prefix="probekit-benchmarks-")
    with subprocess.Popen(["/bin/sh", "-c", 'read -r _; rm -rf "$0"', folder],
                          stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)
