"""Compressed files, archives, folders and pipes."""
import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import tarfile
import zipfile

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run, warning_ids

SKIPPABLE = b"\x5a\x2a\x4d\x18\3\0\0\0abc"
TRACE = nt.Program().run("Main;Parse", 5000).done()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(name, content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def lz4(content, *options):
    return subprocess.run(["lz4", "-c", *options], input=content, capture_output=True, check=True).stdout


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


class Packing(FileTest):
    def test_each_packing_from_a_file_and_a_pipe(self):
        forms = {"plain": TRACE, "gzip": gzip.compress(TRACE), "lz4": lz4(TRACE),
                 "two gzip members": gzip.compress(TRACE[:999]) + gzip.compress(TRACE[999:]),
                 "two lz4 frames": lz4(TRACE[:999]) + lz4(TRACE[999:]),
                 "skippable lz4 frames": SKIPPABLE * 2 + lz4(TRACE[:999]) + SKIPPABLE + lz4(TRACE[999:]) + SKIPPABLE,
                 "legacy lz4": lz4(TRACE, "-l"), "tar.xz": lzma.compress(tarred("t", TRACE)),
                 "zstd": SKIPPABLE + zstd(TRACE[:999]) + SKIPPABLE + zstd(TRACE[999:]),
                 "xz": lzma.compress(TRACE[:999]) + lzma.compress(TRACE[999:]),
                 "bzip2": bz2.compress(TRACE[:999]) + bz2.compress(TRACE[999:]),
                 "zip": zipped({"in/a folder/t": TRACE}), "stored zip": zipped({"t": TRACE}, zipfile.ZIP_STORED),
                 "tar.lz4": lz4(tarred("t", TRACE)), "gzip in zip": zipped({"t.gz": gzip.compress(TRACE)})}
        for name, content in forms.items():
            for path, stdin in ((self.write("misleading.txt", content), b""), ("-", content)):
                with self.subTest(name, path=path):
                    document = report("events", path, "--event", "ThreadSample", "--top", 1, "--detail", stdin=stdin)
                    self.assertEqual(document["summary"]["events"], 5000)
                    self.assertIn("  App.Work.Parse()", document["rows"][0]["detail"])
                    self.assertEqual((document["inputs"][0]["bytes"], document["warnings"]), (len(TRACE), []))

    def test_cut_packing_is_a_cut_trace(self):
        for content in (gzip.compress(TRACE, 0), zipped({"t": TRACE}, zipfile.ZIP_STORED)):
            facts = report("info", self.write("t", content[:len(content) * 2 // 3]))["inputs"][0]
            self.assertTrue(facts["truncated"])
            self.assertTrue(0 < facts["samples"] < 5000)

    def test_no_cut_or_damaged_compression_reads_as_whole(self):
        draw = random.Random(1)
        stacks = "".join(f"main;f{draw.getrandbits(60):x} 1\n" for _ in range(20000)).encode()
        for pack in zstd, lzma.compress, lambda content: bz2.compress(content, 1):
            whole = pack(stacks)
            middle = len(whole) // 2
            for content in (whole[:9], whole[:30], whole[:middle], whole[:-1], whole[:-5],
                            whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1:]):
                done = run("info", self.write("t", content), "--format", "json")
                with self.subTest(whole[:4], size=len(content)):
                    self.assertTrue(done.returncode == 2 or json.loads(done.stdout)["inputs"][0]["truncated"])
        self.assertRefused(run("info", self.write("t", zstd(b""))), "empty")

    def test_an_archive_cut_between_members_keeps_a_trace_but_no_part_of_a_run(self):
        def cut(first):
            content = zipped({"first": first, "second": first})
            return self.write("z", content[:content.rindex(b"PK\3\4") + 10])
        self.assertIn("input.archive-cut", warning_ids(report("cost", cut(TRACE))))
        self.assertRefused(run("bench", cut("workload,time_ms\nA,5\n")), "archive is cut")

    def test_a_tar_without_its_end_mark_is_cut(self):
        whole = tarred("first", b"workload,time_ms\nA,5\n")
        self.assertEqual(len(report("bench", self.write("t", whole[:3 * 512]))["rows"]), 1)
        self.assertRefused(run("bench", self.write("t", whole[:2 * 512])), "end mark is missing")

    def test_a_wrong_checksum_is_never_a_pass(self):
        content = bytearray(gzip.compress(TRACE))
        content[-6] ^= 1
        document = report("coverage", self.write("t", content), "--min-coverage", 0)
        self.assertEqual(document["status"], "inconclusive")
        self.assertIn("damaged", document["warnings"][0]["text"])

    def test_the_checksum_of_a_packed_tar_is_checked(self):
        for pack in (lambda content: gzip.compress(content, 0), lz4):
            content = pack(tarred("t", b"main;Parse 100\n") + bytes(1 << 20))
            self.assertEqual(report("cost", self.write("t", content))["summary"]["total"], 100)
            self.assertRefused(run("cost", self.write("t", content.replace(b"Parse 100", b"Parse 900"))), "damaged", "again")

    def test_other_files_are_passed_over_with_a_note(self):
        self.write("run/deep/t", TRACE)
        self.write("run/notes.txt", "what we tried")
        for path in (self.folder / "run", self.write("z", zipped({"notes.txt": "hello", "t": TRACE}))):
            document = report("coverage", path)
            self.assertEqual(document["summary"]["methods"], 2)
            self.assertIn("notes.txt", document["warnings"][0]["text"])

    def test_nothing_readable_is_an_error(self):
        self.assertRefused(run("info", self.write("z", zipped({"a": "x", "b": "y"}))), "holds no file")
        self.assertRefused(run("info", self.write("g", gzip.compress(b""))), "empty")
        nested = TRACE
        for _ in range(5):
            nested = gzip.compress(nested)
        self.assertRefused(run("info", self.write("n", nested)), "4 levels")

    def test_several_inputs_are_never_pooled(self):
        path = self.write("z", zipped({"one": TRACE, "two": nt.Program().run("Other", 3).done()}))
        document = report("cost", path)
        self.assertEqual(document["summary"]["total"], 5000)
        self.assertEqual([(i["path"], i["member"]) for i in document["inputs"]], [(str(path), "one")])
        self.assertIn("input.several", warning_ids(document))
        for name in ("z:two", "2"):
            self.assertEqual(report("cost", path, "--subject", name)["summary"]["total"], 3)
        self.assertRefused(run("coverage", path, "--require-r2r", "Main"), "--subject")
        self.assertRefused(run("cost", path, "--subject", "three"), "three")
