"""The sections that need no server: the time to compile, and the pure parts."""

import json
import resource
import shlex
from pathlib import Path
from statistics import median

from processes import Failure, complete
from programs import BUILD, BUILT
from report import Row, median_ratio, ratio_row, too_few

COMPILE_COMMANDS = BUILD / "compile_commands.json"
BENCH_PURE = BUILT / "bench_pure"


def compile_seconds(name: str, *flags: str) -> float:
    """`flags` go last, so they override the build's own."""
    database = json.loads(COMPILE_COMMANDS.read_text())
    entry = next(entry for entry in database if entry["file"].endswith(f"/build_cost/{name}"))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    complete([*shlex.split(entry["command"]), *flags], folder=Path(entry["directory"]))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build_rows(rounds: int) -> list[Row]:
    ours, bare, separate, alone = [], [], [], []
    for _ in range(rounds):
        ours.append(compile_seconds("with_probekit.cpp"))
        bare.append(compile_seconds("with_asio.cpp"))
        separate.append(
            compile_seconds("service_test.cpp", "-O0", "-DPROBEKIT_SEPARATE_COMPILATION"))
        alone.append(compile_seconds("asio_alone.cpp", "-O0"))
    return [ratio_row("Compiling a test with separate compilation, `<asio.hpp>` = 1",
                      f"{median(separate):.1f} s", median_ratio(separate, alone), 1.5,
                      f"`<asio.hpp>` alone {median(alone):.1f} s", too_few(rounds)),
            ratio_row("Compiling one TCP check header-only, bare Asio = 1", f"{median(ours):.1f} s",
                      median_ratio(ours, bare), None, f"bare Asio {median(bare):.1f} s")]


def pure_rows() -> list[Row]:
    cases = json.loads(complete([BENCH_PURE, "--benchmark_format=json"]).stdout)["benchmarks"]
    for case in cases:
        if case.get("error_occurred"):
            raise Failure(f"{case['name']}: {case['error_message']}")
    return [Row(f"`{case['name']}`", f"{case['cpu_time']:,.0f} {case['time_unit']}")
            for case in cases]
