"""Compression bombs, deep nesting and the stated limits, with little memory and time."""
import gzip
import struct

from tests.support import etl, nettrace, profiles
from tests.support.cli import FileTest, report, run_capped
from tests.support.exports import fixture

DEEP = 100_000
STACKS = "main;parse 1\nmain;print 2\n"


def bomb(head, filler):
    """The head, and then 10 GB of the filler, packed twice."""
    megabyte = gzip.compress(filler * (10**6 // len(filler)))
    return gzip.compress(gzip.compress(head)) + gzip.compress(megabyte * 100) * 100


class Limits(FileTest):
    def test_bombs_are_refused_by_the_limit_that_they_meet(self):
        trace = nettrace.Program().run("Main")
        for name, head, filler, limit in [
                ("after a trace", trace.done(), b"\0", "500 times its size"),
                ("unused ETL buffers", bytes(etl.Etl().mark(1, "a")), b"\0", "500 times its size"),
                ("a profile", profiles.mibc({"M": []}), b"\0", "500 times its size"),
                ("comments", STACKS.encode(), b"#" * 9999 + b"\n", "500 times its size"),
                ("one line", STACKS.encode(), b"a", "16 MiB"),
                ("one XML frame", fixture("perfview.xml").partition("</Frame>")[0].encode(), b"a", "16 MiB"),
                ("one JSON string", b'{"Title": "a", "HostEnvironmentInfo": {}, "Benchmarks": ["', b"a", "500 times its size")]:
            with self.subTest(name):
                self.assertRefused(run_capped("info", self.write("bomb", bomb(head, filler))), "bomb", limit, "limit")

    def test_json_of_tiny_values_is_refused_before_it_is_parsed(self):
        content = '{"Title": "a", "HostEnvironmentInfo": {}, "Benchmarks": [[' + "[[]]," * 700_000 + "0]]}"
        self.assertRefused(run_capped("info", self.write("zeros", content)), "zeros", "limit of 2 million")

    def test_packed_json_that_only_repeats_is_stopped_early(self):
        for opening in b'{"HostEnvironmentInfo": {}, "Benchmarks": [{"Method": "a", "x": [', b'{"harness_results": 1, "x": [':
            path = self.write("bomb", gzip.compress(opening + b"0," * (12 << 20), 6))
            self.assertRefused(run_capped("info", path), "8 MiB and 500 times its size")

    def test_a_claimed_size_is_not_believed(self):
        trace = nettrace.Program().run("Main")
        content = trace.cut() + trace.object_head("EventBlock") + struct.pack("<I", 2**31) + bytes(99)
        self.assertIn("limit of 256 MiB", run_capped("overview", self.write("t", content)).stdout)

    def test_deep_nesting_is_refused_or_read(self):
        for name, content, refusal in [
                ("XML", fixture("perfview.xml").replace("<Frames", "<a>" * DEEP + "<Frames", 1), "bad XML"),
                ("study", '{"study": 1, "gates": ' + "[" * DEEP, "1000 levels"),
                ("harness results", '{"harness_results": 1, "a": ' + '{"a":' * DEEP, "1000 levels")]:
            with self.subTest(name):
                self.assertRefused(run_capped("info", self.write("deep", content)), refusal)
        fields = (struct.pack("<II", 1, 1) * DEEP + struct.pack("<I", 0) + nettrace.utf16("inner") * DEEP)
        trace = nettrace.Trace().event("Mine", 1, 1, name="Deep", fields=fields).end()
        self.assertIn("Deep", run_capped("events", self.write("fields", trace), "--event", "*", "--detail").stdout)

    def test_a_zero_byte_does_not_end_a_name(self):
        table = "Name,Exc %,Exc,Exc Ct\nshop!Shop.Ord\0ers.Total(int32),60,6,6\nsh\0p!\0\0main,40,4,4\n"
        rows = report("cost", self.write("table", table), "--raw")["rows"]
        self.assertEqual([(row["module"], row["name"]) for row in rows], [("shop", "Shop.Ord?ers.Total(int)"), ("sh?p", "??main")])

    def test_a_number_too_small_to_divide_by_is_zero(self):
        old = self.write("old", "main;Load 2000\n")
        for written, read in ("1e-308", 0), ("1e-29", 1e-29):
            new = self.write("new", f"main;Parse 2000\nmain;Load {written}\n")
            self.assertEqual(sum(row["self"] for row in report("cost", new)["rows"] if row["name"] == "Load"), read)
            for row in report("explain", new, "--base", old)["rows"]:
                self.assertIsNotNone(row["points"])

    def test_folded_stacks_may_start_with_a_long_line(self):
        stack = ";".join(f"Game::System<Part{n}, Allocator>::update(float)" for n in range(3000))
        self.assertEqual(report("cost", self.write("deep", f"{stack} 7\nmain 1\n"))["summary"]["total"], 8)

    def test_deep_stacks_and_names_are_shown(self):
        for name, stack in [("frames", ";".join(f"f{n}" for n in range(DEEP))), ("recursion", "a;b;" * (DEEP // 2) + "c"),
                            ("generics", "main;A.B" + "<C" * DEEP + ">" * DEEP + ".M(" + "[" * DEEP + "]" * DEEP + ")"),
                            ("modifiers", "main;A.B.M(" + "class " * DEEP + "C)")]:
            path = self.write(name, f"{STACKS}{stack} 5\n")
            for options in ["--tree"], ["--bottom-up", "--depth", 999, "--format", "md"], ["--format", "speedscope"]:
                with self.subTest(name, options=options):
                    done = run_capped("cost", path, *options)
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assertIn("parse", done.stdout)
