"""Random keys and sizes in every pane. KEY_ROUNDS asks for a longer run, and KEY_SEED for another."""
import os
import random
import re
import shutil
import termios

from tests.support import nettrace as nt
from tests.support.awkward import HARM, MARK, awkward_files
from tests.support.cli import SAMPLES, FileTest
from tests.support.pty_session import PtySession

ROUNDS = int(os.environ.get("KEY_ROUNDS", 12))
KEYS_A_ROUND = 60
ARROWS = [b"\x1bOA", b"\x1bOB", b"\x1bOC", b"\x1bOD"]
# W writes to a path that is typed, so it comes only with a name within the scratch folder.
KEYS = ([bytes([code]) for code in range(32, 127) if chr(code) not in "qW"] + [b"Wa.bundle\r", "漢".encode()]
        + [b"\r", b"\r", b"\t", b"\x7f", *ARROWS] * 5 + [b"\x1b[Z", b"\x1b[5~", b"\x1b[6~", b"\x15", b"\x0c"])
# Each is opened in a copy of samples/.
OPENINGS = [
    "wasm/aot.nettrace.gz --base wasm/interpreted.nettrace.gz",
    "il2cpp/arena.zip",
    "./hardware",
    "./harness",
    "pgo/checkout-sale.nettrace.gz --base pgo/checkout-week.txt.gz --assemblies pgo/next",
    "bench/history",
    "bench/orders-after.json.gz --base bench/orders-before.json.gz",
    "study/large.json",
]


class RandomKeys(FileTest):
    def hammer(self, *arguments, keys=KEYS):
        """All that the explorer wrote. It must live through the keys, and then end in good order."""
        chance = random.Random(f"{os.environ.get('KEY_SEED')} {arguments[0]}")
        session = PtySession(*arguments, cwd=self.folder, TMPDIR=str(self.folder))
        self.addCleanup(session.close)
        output = session.read_until(b"q quit")
        for number in range(ROUNDS):
            session.set_size(*chance.choice([(80, 24), (200, 50), (chance.randint(1, 200), chance.randint(1, 60))]))
            burst = b"\r\r%d" % (number % 10) + b"".join(chance.choices(keys, k=KEYS_A_ROUND))
            output += session.press(burst, quiet=0.005)
            self.assertIsNone(session.process.poll(), output[-3000:].decode(errors="replace"))
        for _ in range(20):
            if session.process.poll() is None:
                output += session.press(b"\rqq")  # Enter may open a detail, which takes one q
        self.assertEqual(session.process.wait(30), 0, output[-3000:].decode(errors="replace"))
        output += session.read()
        self.assertEqual(re.findall(rb"\x1b\[\?1049([hl])", output)[-1], b"l")
        self.assertTrue(termios.tcgetattr(session.master)[3] & termios.ECHO)
        return output

    def test_on_the_samples(self):
        shutil.copytree(SAMPLES, self.folder, ignore=shutil.ignore_patterns("workloads"), dirs_exist_ok=True)
        for opening in OPENINGS:
            with self.subTest(opening):
                self.hammer(*opening.split())

    def test_on_awkward_names_and_a_cut_trace(self):
        for name, data in {**awkward_files(), "cut": nt.Program().run("Main;Old").cut()}.items():
            self.write(name, data)
        for opening in "trace --base cut", "state report mibc harness", "etl pdb", "perf-script.txt wpa-tree.txt", "study":
            with self.subTest(opening):
                output = self.hammer(*opening.split())
                self.assertIn(MARK.encode(), output)
                self.assertNotRegex(output, HARM)

    def test_on_a_search_without_the_key_that_runs_its_plan(self):
        self.write("search/experiments.jsonl", awkward_files()["journal"])
        shutil.copytree(SAMPLES / "cse", self.folder / "sample")
        for search in "search", "sample":
            self.assertNotRegex(self.hammer(search, keys=[key for key in KEYS if key != b"&"]), HARM)

    def test_on_files_that_change_while_open(self):
        for change in (b"", b"\xff" * 300_000):
            for name in "wasm/aot.nettrace.gz", "il2cpp/arena.zip":
                path = self.write("open", (SAMPLES / name).read_bytes())
                session = PtySession("open", cwd=self.folder)
                self.addCleanup(session.close)
                session.read_until(b"q quit")
                path.write_bytes(change)
                panes = session.press(b"3V", quiet=0.005)  # an archive's code is read when it is first shown
                panes += b"".join(session.press(b"%d\r" % digit, quiet=0.005) for digit in range(1, 10))
                self.assertIsNone(session.process.poll())
                self.assertRegex(panes, b"changed after it was loaded|cannot be unpacked")
