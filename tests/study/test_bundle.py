"""Bundles, as lz4, tar and hashlib see them."""
import contextlib
import json
import os
import shutil
import subprocess
import time

from tests.support import nettrace
from tests.study.bundle import TOP, BundleTest, lz4, members_of, sha256
from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, SAMPLES, SANITIZED, report, run, warning_ids


class Sealing(BundleTest):
    def test_it_holds_the_evidence_under_a_manifest_of_hashes(self):
        self.write("notes/why.md", "Because.")
        path, digest = self.seal(self.study(attach="notes", environment={"cpu": "One"}))
        members = members_of(path)
        manifest = json.loads(members["manifest.json"])
        self.assertEqual(digest, sha256(members.pop("manifest.json")))
        self.assertEqual(members.pop("manifest.sha256").decode(), f"{digest}  manifest.json\n")
        self.assertEqual({m["path"]: (m["bytes"], m["sha256"]) for m in manifest["members"]}, {name: (len(content), sha256(content)) for name, content in members.items()})
        given = {f"files/{file.relative_to(self.folder)}": file.read_bytes() for file in self.folder.rglob("*") if file.is_file() and file != path}
        self.assertEqual({name: content for name, content in members.items() if name.startswith("files/")}, given)
        first = manifest["inputs"][0]
        self.assertEqual((first["build_sha256"], first["build_id"], first["thread"]), (sha256(given["files/builds/0"]), "01" * 20, "game"))
        self.assertEqual(first["ranges"], [{"from_ns": 500000, "to_ns": 10**9}])
        self.assertEqual((manifest["bundle"], manifest["status"], manifest["environment"]), (1, "pass", {"cpu": "One"}))
        self.assertEqual(sorted(members["exports/input-1/tree.folded"].decode().splitlines()), ["main;hot 100", "main;rest 900"])
        self.assertTrue(any(b"branch-misses" in content for name, content in members.items() if name.endswith("counters.csv")))
        self.assertIn(b"is worth optimising", members["verdicts.txt"])
        manual = (ROOT / "man/clrlens-formats.5").read_text()
        for key in [*manifest, *first]:
            self.assertRegex(manual, rf"\b{key}\b")

    def test_it_replays_elsewhere_after_its_inputs_are_deleted(self):
        shutil.copytree(SAMPLES / "pgo", self.folder / "lab/pgo")
        shutil.copytree(SAMPLES / "harness", self.folder / ("lab/é " + "long" * 40))
        others = [{"command": "pgo", "hypothesis": "Fresh.", "inputs": "lab/pgo/checkout-sale.txt.gz", "assemblies": "lab/pgo/next", "max-stale": 1},
                  {"command": "harness", "hypothesis": "Faster.", "inputs": "lab/é " + "long" * 40}]
        text = self.study(self.gate, *others).read_text()
        for folder in ("traces", "builds", "lab", "times.csv"):
            text = text.replace(f'"{folder}', f'"../../{folder}')
        study = self.write("studies/2025/study.json", text)
        before = report("check", study)
        path, digest = self.seal(study)
        content = path.read_bytes()
        shutil.rmtree(self.folder)
        moved = self.write("far/away/evidence", content)
        (self.folder / "tmp").mkdir()
        after = report("check", "evidence", "--digest", digest.upper(), cwd=moved.parent, env={"TMPDIR": str(self.folder / "tmp")})
        self.assertEqual((after["verdicts"][:-1], after["rows"], after["warnings"]), (before["verdicts"], before["rows"], before["warnings"]))
        self.assertEqual((after["verdicts"][-1]["id"], after["verdicts"][-1]["status"]), ("bundle.replay", "pass"))
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        self.assertEqual(report("cost", moved, "--subject", "run1.txt")["rows"][1]["self"], 110)
        subprocess.run("lz4 -dc evidence | tar x", shell=True, check=True, cwd=moved.parent)
        self.assertEqual(report("check", moved.parent / TOP / "files/studies/2025/study.json")["verdicts"], before["verdicts"])

    def test_the_same_inputs_give_the_same_bytes(self):
        self.gate["hypothesis"] = "Größer als 3%."
        self.write("traces/README", "Passed over, with a warning.")
        first, _ = self.seal(self.study(inputs="traces"))
        copy = self.folder / "out/copy"
        shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns("out"))
        for file in copy.rglob("*.txt"):
            os.utime(file, (1e9, 1e9))
            file.chmod(0o600)
        second, _ = self.seal("../study.json", "out/b.bundle", cwd=copy / "builds", env={"LC_ALL": "C", "TZ": "Asia/Tokyo"})
        self.assertEqual(first.read_bytes(), second.read_bytes())

    def test_tmpdir_may_be_relative(self):
        study = self.study()
        elsewhere = self.write("elsewhere/scratch/keep", "").parents[1]
        path, digest = self.seal(f"../{study.name}", cwd=elsewhere, env={"TMPDIR": "scratch"})
        self.assertEqual(digest, sha256(members_of(path)["manifest.json"]))

    def test_nothing_is_overwritten_and_a_failure_leaves_nothing(self):
        path, _ = self.seal()
        content = path.read_bytes()
        self.assertRefused(run("bundle", self.study(name="other.json"), "-o", path), "never overwritten")
        self.assertRefused(run("bundle", self.study(attach="absent"), "-o", path.parent / "b"), "absent")
        self.assertRefused(run("bundle", path, "-o", path.parent / "b"), "a bundle already")
        self.assertRefused(run("bundle", self.folder / "times.csv", "-o", path.parent / "b"), "not a study")
        self.assertRefused(run("bundle", self.study()), "-o FILE")
        self.assertEqual({file: file.read_bytes() for file in path.parent.iterdir()}, {path: content})

    def test_a_file_system_without_nameless_files(self):
        source = self.write("refuse.c", """
            #define _GNU_SOURCE
            #include <errno.h>
            #include <fcntl.h>
            #include <sys/syscall.h>
            #include <unistd.h>
            int refuse(int folder, const char *path, int flags, int mode) __asm__("openat64");
            int refuse(int folder, const char *path, int flags, int mode) {
                if ((flags & O_TMPFILE) != O_TMPFILE)
                    return syscall(SYS_openat, folder, path, flags, mode);
                write(2, "refused", 7);
                errno = EOPNOTSUPP;
                return -1;
            }""")
        subprocess.run(["cc", "-w", "-shared", "-fPIC", "-o", self.folder / "refuse.so", source], check=True)
        usual, _ = self.seal()
        other = usual.with_name("b.bundle")
        done = run("bundle", self.study(), "-o", other, env={"LD_PRELOAD": str(self.folder / "refuse.so")})
        self.assertIn("refused", done.stderr)
        self.assertEqual({file: file.read_bytes() for file in usual.parent.iterdir()},
                         dict.fromkeys([usual, other], usual.read_bytes()))

    def test_millions_of_samples_are_judged_alike_in_little_memory(self):
        part = self.write("part", nettrace.Program().run("Main;Hot", 3000).run("Main;Rest", 7000).done())
        nettrace.repeat(part, 500, self.folder / "long")
        study = self.study({"command": "cost", "hypothesis": "Hot takes 30%.", "inputs": "long"})
        with subprocess.Popen([CLRLENS, "bundle", study, "-o", self.folder / "a.bundle"], stdout=subprocess.DEVNULL,
                              env=ENVIRONMENT) as process:
            peak = 0
            while process.poll() is None:
                with contextlib.suppress(StopIteration, OSError):
                    peak = self.peak_kib(process)
                time.sleep(0.01)
        self.assertEqual(process.returncode, 0)
        self.assertTrue(SANITIZED or 0 < peak < 40 << 10, peak)  # the samples alone are 85 MB
        page, = (json.loads(content) for name, content in members_of(self.folder / "a.bundle").items()
                 if name.endswith(".json") and b'"command": "cost", "status"' in content[:60])
        self.assertEqual({row["name"]: row["self"] for row in page["rows"] if row["self"]},
                         {"App.Work.Hot()": 1_500_000, "App.Work.Rest()": 3_500_000})
        # With no room for that file, they stay in memory.
        self.assertEqual(report("check", study, env={"TMPDIR": "/nonexistent"})["inputs"][0]["samples"], 5_000_000)

    def start_on_a_large_file(self, size):
        with open(self.folder / "large", "wb") as large:
            large.truncate(size)
        (self.folder / "out").mkdir()
        return subprocess.Popen([CLRLENS, "bundle", self.study(attach="large"), "-o", self.folder / "out/a"], stdout=subprocess.DEVNULL, env=ENVIRONMENT)

    def wait_until_it_has_read(self, process, size):
        while process.poll() is None:
            with open(f"/proc/{process.pid}/io") as counts:
                if int(counts.readline().split()[1]) > size:
                    return
            time.sleep(0.005)
        self.fail("it ended too early")

    def test_it_streams_and_a_killed_writer_leaves_nothing(self):
        with self.start_on_a_large_file(1 << 34) as process:
            try:
                self.wait_until_it_has_read(process, 16 << 20)
                early = self.peak_kib(process)
                self.wait_until_it_has_read(process, 80 << 20)
                self.assertLess(self.peak_kib(process) - early, 4096)
            finally:
                process.kill()
        self.assertEqual([file for file in (self.folder / "out").iterdir() if not file.name.startswith(".")], [])

    @staticmethod
    def peak_kib(process):
        with open(f"/proc/{process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


class Checking(BundleTest):
    def test_a_flipped_byte_or_a_cut_is_caught_anywhere(self):
        content = self.seal()[0].read_bytes()
        for at in [*range(12), *range(12, len(content), len(content) // 15), *range(len(content) - 13, len(content))]:
            flipped = bytearray(content)
            flipped[at] ^= 1
            self.assertRefused(run("check", self.write("flipped", flipped)), "flipped")
        for other in (content[:len(content) // 2], content[:-1], content + b"x", content + lz4(b"more")):
            self.assertRefused(run("check", self.write("other", other)), "fresh copy")

    def test_a_changed_missing_or_extra_member(self):
        path, _ = self.seal()
        members = members_of(path)
        self.assertEqual(report("check", self.repack(dict(reversed(members.items()))))["status"], "pass")
        for name in ("files/builds/1", "exports/gate-1.json", "manifest.json", "manifest.sha256"):
            changed = self.repack({**members, name: members[name][:-1] + b"!"})
            self.assertRefused(run("check", changed), name.split(".")[0], "changed")
            self.assertRefused(run(changed), "changed")
            self.assertRefused(run("check", self.repack({key: value for key, value in members.items() if key != name})), name, "missing")
        self.assertRefused(run("check", self.repack({**members, "files/more": b""})), "files/more", "extra")
        self.assertRefused(run("check", self.repack({**members, "../more": b""})), "extra")
        self.assertRefused(run("check", self.repack(members, links=["link"])), "not a plain file")

    def test_verdicts_come_from_the_raw_inputs_and_are_held_against_the_record(self):
        path, digest = self.seal()
        members = members_of(path)
        members["files/times.csv"] = members["files/times.csv"].replace(b"emit,on,1", b"emit,on,2")
        document = report("check", self.reseal(members))
        self.assertEqual([verdict["status"] for verdict in document["verdicts"]], ["inconclusive", "fail"])
        self.assertIn("[hot] attribution.observer was pass, and is now inconclusive", " ".join(w["text"] for w in document["warnings"]))
        self.assertEqual(document["summary"]["differences"], 2)
        self.assertRefused(run("check", self.folder / "repacked", "--digest", digest), "that was cited")

    def test_other_words_are_only_a_warning_and_a_newer_format_is_refused(self):
        members = members_of(self.seal()[0])
        document = report("check", self.reseal(members, lambda manifest: manifest["verdicts"][0].update(reason="Go.", new=1)))
        self.assertEqual((document["status"], warning_ids(document) & {"bundle.reworded", "bundle.differs"}), ("pass", {"bundle.reworded"}))
        self.assertRefused(run("check", self.reseal(members, lambda manifest: manifest.update(bundle=2))), "newer clrlens")

    def test_another_release_s_wording_is_one_warning_and_its_other_figures_are_each_named(self):
        def reword(manifest):
            manifest["sealed_by"] = "clrlens 0.0.1"
            for verdict in manifest["verdicts"]:
                verdict["reason"] = "Once, " + verdict["reason"]
            manifest["verdicts"][0]["reason"] += " 98.765%"

        document = report("check", self.reseal(members_of(self.seal()[0]), reword))
        figures, wording = [warning["text"] for warning in document["warnings"] if warning["id"] == "bundle.reworded"]
        self.assertIn("98.765%", figures)
        self.assertIn("only the wording has changed", wording)

    def test_its_study_reads_nothing_outside_it(self):
        members = members_of(self.seal()[0])
        members["files/study.json"] = members["files/study.json"].replace(b'"times.csv', b'"../times.csv')
        self.assertRefused(run("check", self.reseal(members)), "outside the bundle")

    def test_version_1_still_opens_and_replays(self):
        document = report("check", ROOT / "tests/fixtures/study/version-1.bundle")
        self.assertEqual([verdict["status"] for verdict in document["verdicts"]], ["pass", "fail", "pass"])
