"""The sections that need no server: the time to compile, and the pure parts."""

import json
import resource
import shlex
import statistics
import subprocess

from processes import BUILD, PROGRAMS, Failure
from report import Row, ratio_row


def compile_seconds(name: str) -> float:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next(entry for entry in database if entry["file"].endswith(f"/build_cost/{name}"))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(shlex.split(entry["command"]), cwd=entry["directory"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build_rows() -> list[Row]:
    pairs = [(compile_seconds("with_probekit.cpp"), compile_seconds("with_asio.cpp"))
             for _ in range(3)]
    ours = statistics.median(pair[0] for pair in pairs)
    bare = statistics.median(pair[1] for pair in pairs)
    return [ratio_row("Compiling one TCP check, bare Asio = 1", f"{ours:.1f} s", ours / bare, 1.5,
                      f"bare Asio {bare:.1f} s")]


def pure_rows() -> list[Row]:
    output = subprocess.check_output([PROGRAMS / "bench_pure", "--benchmark_format=json"])
    cases = json.loads(output)["benchmarks"]
    for case in cases:
        if case.get("error_occurred"):
            raise Failure(f"{case['name']}: {case['error_message']}")
    return [Row(f"`{case['name']}`", f"{case['cpu_time']:,.0f} {case['time_unit']}")
            for case in cases]
