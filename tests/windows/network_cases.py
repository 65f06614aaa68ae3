#!/usr/bin/python3
"""Copy the conformance cases that start no command, and name the others.

usage: network_cases.py FROM TO
"""
import json
import pathlib
import sys

source, target = map(pathlib.Path, sys.argv[1:])
kept = []
for path in sorted(source.glob("*.json")):
    for case in json.loads(path.read_bytes()):
        if '"exec"' in json.dumps(case["container"]) and case["expect"]["result"] != "invalid":
            print(f"Not run on windows: conformance: {case['name']}. It runs a Linux command.")
        else:
            kept.append(case)
target.mkdir(exist_ok=True)
(target / "network.json").write_text(json.dumps(kept))
