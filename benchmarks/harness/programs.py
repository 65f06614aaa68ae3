"""Building the programs of a run, and finding them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/benchmarks"
BUILT = BUILD / "bin"
UNPACKED = ROOT / "build/deps/servers/usr"

# What cmake/setup unpacked comes first. Debian's nginx is in a folder that only root has on PATH.
SEARCH_PATH = f"{UNPACKED}/bin:{UNPACKED}/sbin:{os.environ.get('PATH', os.defpath)}:/usr/sbin"

# A file that we build, or a name to look for in SEARCH_PATH.
Program = Path | str


def is_there(program: Program) -> bool:
    if isinstance(program, Path):
        return program.exists()
    return shutil.which(program, path=SEARCH_PATH) is not None


def run_step(command: str) -> None:
    subprocess.run(command.split(), cwd=ROOT, stdout=sys.stderr, check=True)


def try_step(command: str) -> None:
    try:
        run_step(command)
    except subprocess.CalledProcessError:
        print(f"benchmarks: `{command}` failed; going on with what is there", file=sys.stderr)


def build(*, servers: bool, peers: bool) -> None:
    """What could not be installed is named later, by whatever needs it."""
    try_step("cmake/setup build benchmarks")
    if servers:
        try_step("cmake/setup tests")
    if peers:
        try_step("cmake/setup peers")
    run_step("cmake --preset benchmarks --log-level=WARNING")
    run_step("cmake --build --preset benchmarks --target benchmarks")
    if peers:
        try_step("cmake --build --preset benchmarks --target benchmark_peers -- -k 0")
