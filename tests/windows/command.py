#!/usr/bin/env python3
"""Tries each subcommand of probekit.exe under Wine.

usage: command.py PROBEKIT.EXE CHILD.EXE     the second is tests/windows_processes/child
"""

import json
import os
import pty
import select
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

PROBEKIT, CHILD = (str(Path(path).resolve()) for path in sys.argv[1:3])
CHILD = "Z:" + CHILD
TEXT = 'é 日本 🙂 "a\\"'


def pod(name: str, port: int) -> str:
    probe = {"tcpSocket": {"host": "127.0.0.1", "port": port}}
    container = {"name": name, "image": "none", "readinessProbe": probe}
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
                       "spec": {"containers": [container]}})


class Command(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.port = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        self.url = f"tcp://127.0.0.1:{self.port}"
        (self.folder / "pod.json").write_text(pod("first", self.port))

    def run_it(self, *arguments: str, status: int = 0, given: str = "") -> str:
        done = subprocess.run(["wine", PROBEKIT, *arguments], cwd=self.folder, timeout=120,
                              input=given.encode(), stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT,
                              env={**os.environ, "Greeting": TEXT}, check=False)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout.decode()

    def start(self, *arguments: str, on_terminal: bool) -> None:
        self.reader, writer = pty.openpty() if on_terminal else os.pipe()
        self.process = subprocess.Popen(
            ["setsid", *(["--ctty"] if on_terminal else []), "wine", PROBEKIT, *arguments],
            cwd=self.folder, stdin=writer if on_terminal else subprocess.DEVNULL, stdout=writer,
            stderr=writer)
        self.addCleanup(os.close, self.reader)
        self.addCleanup(os.close, writer)
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.seen = b""

    def await_text(self, text: str) -> None:
        while text.encode() not in self.seen:
            self.assertTrue(select.select([self.reader], [], [], 60)[0], self.seen)
            self.seen += os.read(self.reader, 65536)

    def interrupt(self) -> int:
        os.write(self.reader, b"\x03")
        return self.process.wait(60)

    def test_check_passes_and_fails(self) -> None:
        self.run_it("check", "--timeout", "60s", self.url)
        said = self.run_it("check", "--timeout", "60s", "--", CHILD, "say", TEXT, "exit", "3",
                           status=1)
        self.assertIn("é 日本 🙂", said)

    def test_wait_runs_its_command_and_ends_as_that_does(self) -> None:
        said = self.run_it("wait", "--quiet", self.url, "--", CHILD, "say", TEXT, "input", "exit",
                           "7",
                           status=7, given="x")
        self.assertEqual(said, TEXT + "\nread 1\n")
        self.assertIn("not found", self.run_it("wait", self.url, "--", "no-such-program",
                                               status=127))

    def test_run_has_our_variables_under_the_given_ones(self) -> None:
        once = ("run", "-f", "pod.json", "--restart", "Never")
        self.assertIn(TEXT, self.run_it(*once, "--", CHILD, "variable", "GREETING"))
        said = self.run_it(*once, "--env", "GREETING=other", "--", CHILD, "variable", "Greeting")
        self.assertIn("other\n", said)

    def test_run_refuses_to_forward_what_windows_lacks(self) -> None:
        said = self.run_it("run", "--forward-signal", "HUP", "--", CHILD, status=2)
        self.assertIn("HUP cannot be passed on", said)

    def test_list_and_lint_read_wildcards_folders_and_input(self) -> None:
        (self.folder / "日本").mkdir()
        for name in ("one", "two"):
            (self.folder / "日本" / f"é-{name}.json").write_text(pod(name, self.port))
        for files in ("日本", "*\\?-*.JSON"):
            self.assertRegex(self.run_it("list", "-f", files), "(?s)one.*two")
        self.assertIn("three", self.run_it("list", "-f", "-", given=pod("three", self.port)))
        (self.folder / "é.json").write_text(pod("bad", 70000))
        self.assertIn("é.json", self.run_it("lint", "é.json", status=2))

    def test_watch_follows_a_file(self) -> None:
        self.start("watch", "--reload", "-f", "pod.json", on_terminal=False)
        self.await_text("first")
        (self.folder / "pod.json").write_text(pod("second", self.port))
        self.await_text("second")

    def test_run_outlives_a_reader_that_takes_nothing(self) -> None:
        steps = ["flood", "3000000", "append", "log", "ran"]
        container = {"name": "loud", "image": "none", "command": [CHILD, *steps]}
        other = {"name": "quiet", "image": "none", "command": [CHILD]}
        (self.folder / "pod.json").write_text(json.dumps(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"},
             "spec": {"restartPolicy": "Never", "containers": [container, other]}}))
        self.start("run", "--pod", "-f", "pod.json", on_terminal=False)
        deadline = time.monotonic() + 60
        while not (self.folder / "log").exists():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        while self.process.poll() is None or select.select([self.reader], [], [], 0)[0]:
            self.assertLess(time.monotonic(), deadline + 60)
            if select.select([self.reader], [], [], 0.05)[0]:
                self.seen += os.read(self.reader, 65536)
        self.assertEqual(sum(len(word) for word in self.seen.split() if not word.strip(b"x")),
                         3000000)

    def test_ctrl_c_ends_watch(self) -> None:
        self.start("watch", self.url, on_terminal=True)
        self.await_text(str(self.port))
        self.assertEqual(self.interrupt(), 0)

    def test_ctrl_c_interrupts_check(self) -> None:
        self.start("check", "--timeout", "1h", "--", CHILD, "append", "log", "", "sleep",
                   on_terminal=True)
        deadline = time.monotonic() + 60
        while not (self.folder / "log").exists():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        self.assertEqual(self.interrupt(), 0xC000013A & 0xFF)

    def test_ctrl_c_stops_run(self) -> None:
        self.start("run", "-f", "pod.json", "--grace", "1s", "--", CHILD, "say", "running", "sleep",
                   on_terminal=True)
        self.await_text("running")
        self.assertEqual(self.interrupt(), 0)
        self.await_text("Killing")


unittest.main(argv=[sys.argv[0], *sys.argv[3:]], verbosity=2)
