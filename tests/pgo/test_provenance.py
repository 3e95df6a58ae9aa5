"""Dates, git history and pins, and where PGO meets benchmarks."""
import gzip
import os
import shutil
import signal
import subprocess
import unittest

from tests.support import bdn
from tests.support.cli import CLRLENS, SAMPLES, FileTest, report, run, warning_ids
from tests.support.profiles import SALE, SALE_TRACE, branch, mibc

needs_git = unittest.skipUnless(shutil.which("git"), "needs git")
OFF = "Off(EnvironmentVariables=DOTNET_TieredPGO=0,DOTNET_JitDisablePGO=1)"


def profile(taken, **details):
    return mibc({"M": branch(taken, 1000 - taken)}, **details)


def props(version, other=1):
    return (f"<Project><PropertyGroup>\n<Other>{other}</Other>\n<PgoVersionOld>9</PgoVersionOld>\n"
            f"<PgoVersion>{version}</PgoVersion>\n<!-- <PgoVersion>0</PgoVersion> -->\n"
            "</PropertyGroup></Project>\n")


class Dates(FileTest):
    def test_max_age_is_measured_to_the_build(self):
        def judged(days, *options):
            return report("pgo", SALE, "--max-age", days, *options)
        dates = "--collected", "2025-01-01T12:00:00+02:00", "--build-date", "2025-01-31T10:00Z"
        self.assertEqual(judged(30, *dates)["summary"]["age_days"], 30)
        self.assertEqual([judged(days, *dates)["status"] for days in (30, 29.9)], ["pass", "fail"])
        for options in dates[:2], dates[2:], ("--collected", "2025-03-01", *dates[2:]):
            self.assertEqual(judged(1000, *options)["status"], "inconclusive")
        self.assertRefused(run("pgo", SALE, "--collected", "2025-02-30"), "2025-02-30")
        self.assertRefused(run("pgo", SALE, "--build-date", "01/02/2025"), "2025-11-04")

    def test_a_cut_trace_is_never_young_enough_but_can_be_too_old(self):
        cut = self.write("cut.nettrace", gzip.decompress(SALE_TRACE.read_bytes())[:-1])
        dates = "--collected", "2025-01-01", "--build-date", "2025-01-31"
        self.assertEqual([report("pgo", cut, "--max-age", days, *dates)["status"] for days in (30, 29)],
                         ["inconclusive", "fail"])

    def test_each_fact_has_its_source(self):
        summary = report("pgo", SALE_TRACE, "--base", self.write("old.mibc", profile(1, os="Windows")),
                         "--collected-build", "old.mibc=20250101.3")["summary"]
        wanted = dict(os="Linux", os_source="its events", collected_source="its header",
                      collected_build=None, base_os="Windows", base_os_source="its MibcConfig",
                      base_collected=None, base_collected_build="20250101.3")
        self.assertEqual({key: summary[key] for key in wanted}, wanted)

    def test_a_series_is_ordered_by_its_dates(self):
        paths = [self.write("a.mibc", profile(900, os="Windows")), self.write("b.mibc", profile(600))]
        rows = report("pgo", *paths, "--updates", "--collected", "a.mibc=2025-02-01",
                      "--collected", "b.mibc=2025-01-01")["rows"]
        self.assertEqual([(row["name"], row["collection_change"], row["days_since_previous"])
                          for row in rows],
                         [(str(paths[0]), "Linux to Windows", 31), (str(paths[1]), None, None)])
        self.assertAlmostEqual(rows[0]["similarity"], 0.7)

    def test_a_setup_that_the_profiles_do_not_state_is_unknown(self):
        def updates(*paths):
            document = report("pgo", *paths, "--updates")
            return (document["summary"]["collection_changes"], document["summary"]["collection_unknown"],
                    [row["collection_changed"] for row in document["rows"]])
        linux = [self.write(f"{taken}.mibc", profile(taken)) for taken in (900, 600)]
        windows = self.write("w.mibc", profile(500, os="Windows"))
        again = self.write("again.nettrace", gzip.decompress(SALE_TRACE.read_bytes()))
        self.assertEqual(updates(*linux), (None, 1, [None, None]))
        self.assertEqual(updates(*linux, windows), (1, 1, [True, None, None]))
        self.assertEqual(updates(SALE_TRACE, again), (0, 0, [False, None]))
        self.assertEqual(updates(SALE), (None, 0, [None]))
        text = run("pgo", *linux, "--updates").stdout
        self.assertIn("does not record its runtime version, architecture", text)
        self.assertNotRegex(text, "0 changes|same")
        self.assertIn("at least 1 change of runtime", run("pgo", *linux, windows, "--updates").stdout)

    def test_git_runs_only_when_asked(self):
        self.write("bin/git", f"#!/bin/sh\n: >'{self.folder}/ran'\nexit 1\n").chmod(0o755)
        path = {"PATH": str(self.folder / "bin")}
        run("pgo", SALE, "--updates", "--max-age", 1, env=path)
        self.assertFalse((self.folder / "ran").exists())
        self.assertRefused(run("pgo", SALE, "--git", env=path), SALE, "--collected")
        self.assertTrue((self.folder / "ran").exists())


@needs_git
class Git(FileTest):
    def git(self, *arguments, date=""):
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        return subprocess.run(["git", "-C", self.folder, "-c", "user.name=Test", "-c",
                               "user.email=test@example.invalid", "-c", "commit.gpgsign=false",
                               *arguments], env={**env, "GIT_COMMITTER_DATE": date}, check=True,
                              capture_output=True, text=True).stdout.strip()

    def commit(self, day, name, content):
        self.write(name, content)
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", f"Change of {day}", date=f"{day}T00:00:00Z")
        return self.git("rev-parse", "HEAD")

    def test_a_shallow_clone_is_named(self):
        self.commit("2025-01-01", "a.mibc", profile(900))
        self.commit("2025-01-05", "code.cs", "")
        self.commit("2025-01-11", "a.mibc", profile(800))
        self.git("clone", "-q", "--depth=2", f"file://{self.folder}", "shallow")
        for path, warned, days in ("a.mibc", False, 10), ("shallow/a.mibc", True, None):
            document = report("pgo", self.folder / path, "--git", "--updates")
            self.assertEqual("pgo.shallow-clone" in warning_ids(document), warned)
            self.assertEqual(document["rows"][0]["days_since_previous"], days)

    def test_a_signal_while_git_writes_a_version_leaves_no_file(self):
        self.commit("2025-01-01", "a.mibc", profile(900))
        self.write("bin/git", f'#!/bin/sh\n"{shutil.which("git")}" "$@" || exit\n'
                              'case "$*" in *cat-file*) kill -TERM $PPID ;; esac\n').chmod(0o755)
        (self.folder / "tmp").mkdir()
        done = subprocess.run([CLRLENS, "pgo", self.folder / "a.mibc", "--git", "--updates"], capture_output=True,
                              env={"PATH": str(self.folder / "bin"), "TMPDIR": str(self.folder / "tmp")})
        self.assertIn(done.returncode, (-signal.SIGTERM, 128 + signal.SIGTERM))
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_the_history_of_a_file(self):
        name = "pgo/-a $(b) *.mibc"
        commits = [self.commit("2025-01-01", "pgo/first.mibc", profile(900))]
        (self.folder / "pgo/first.mibc").unlink()
        self.commit("2025-01-05", name, profile(900))
        commits += [self.commit("2025-01-11", name, profile(800)),
                    self.commit("2025-01-15", name, "not a profile"),
                    self.commit("2025-01-20", name, profile(100)),
                    self.commit("2025-01-21", name, profile(100, os="Windows"))]
        self.commit("2025-01-31", "code.cs", "")
        document = report("pgo", self.folder / name, "--git", "--updates")
        rows = document["rows"][::-1]
        self.assertEqual([row["commit"] for row in rows], commits)
        self.assertEqual([row["similarity"] and round(row["similarity"], 6) for row in rows],
                         [None, 0.9, None, None, 1])
        self.assertEqual((rows[1]["date"], rows[4]["collection_change"]),
                         ("2025-01-11T00:00:00Z", "Linux to Windows"))
        self.assertIn("not a format", rows[2]["problem"])
        self.assertEqual(document["summary"]["age_days"], 10)

    def test_a_commit_date_can_fail_the_gate_and_never_pass_it(self):
        self.commit("2025-01-01", "a.mibc", profile(900))
        self.commit("2025-01-31", "code.cs", "")
        path = self.folder / "a.mibc"
        self.assertEqual([report("pgo", path, "--git", "--max-age", days)["status"]
                          for days in (29, 31)], ["fail", "inconclusive"])
        self.write("a.mibc", profile(1))
        document = report("pgo", path, "--git", "--max-age", 1)
        self.assertEqual(document["status"], "inconclusive")
        self.assertIn("pgo.uncommitted", warning_ids(document))

    def test_the_history_of_a_pin(self):
        versions = "1.0.0-prerelease.25051.1", "1.0.0-prerelease.25110.1", "1.0.0-prerelease.25110.12"
        first = self.commit("2025-01-03", "eng/Versions.props", props(versions[0]))
        self.commit("2025-01-09", "eng/Versions.props", props(versions[0], other=2))
        second = self.commit("2025-02-12", "eng/Versions.props", props(versions[1]))
        third = self.commit("2025-02-21", "eng/Versions.props", props(versions[2]))
        pin = "--pin", f"{self.folder}/eng/Versions.props:PgoVersion"
        document = report("pgo", *pin, "--max-age", 9)
        self.assertEqual([(row["commit"], row["version"], row["packaged"]) for row in document["rows"]],
                         [(third, versions[2], "2025-02-10"), (second, versions[1], "2025-02-10"),
                          (first, versions[0], "2025-01-01")])
        self.assertEqual((document["status"], document["summary"]["collection_changes"]), ("fail", None))
        self.assertIn("may have changed in 2 updates", run("pgo", *pin).stdout)
        for version, taken in zip(versions, (900, 500, 400)):
            self.write(f"packages/{version}/data.mibc", profile(taken))
        rows = report("pgo", self.folder / "packages", *pin, "--updates")["rows"]
        self.assertEqual([row["similarity"] and round(row["similarity"], 6) for row in rows],
                         [0.9, 0.6, None])
        self.assertRefused(run("pgo", "--pin", pin[1] + "X"), "PgoVersionX")
        self.commit("2025-03-01", "eng/Versions.props", props("$(Other)"))
        self.assertRefused(run("pgo", *pin), "$(Other)", "another property")

    def test_updates_are_marked_on_the_bench_history(self):
        self.commit("2025-01-01", "a.mibc", profile(900))
        update = self.commit("2025-01-15", "a.mibc", profile(100))
        reports = [self.write(f"{day}.json", bdn.text(bdn.case("Sum", bdn.launches(3, 100, seed=day)),
                                                      title=f"Lab.Suite-202501{day}-120000"))
                   for day in (10, 20)]
        rows = report("bench", *reports, self.folder / "a.mibc", "--git", "--history")["rows"]
        self.assertEqual([row["mark"] or row["report"] for row in rows[-3:]],
                         [str(reports[0]), f"PGO profile {update[:7]}, 20.0% similar", str(reports[1])])


class Effect(FileTest):
    # The times with PGO on and off, in the old build and then in the new.
    TIMES = dict(Profile=(50, 100, 80, 100), Code=(50, 100, 100, 200), Both=(50, 100, 150, 150),
                 Steady=(50, 100, 50, 100))

    def cases(self, column, job="DefaultJob"):
        return [bdn.case(name, bdn.launches(8, times[column], seed=f"{name}{column}"), job)
                for name, times in self.TIMES.items()]

    def check(self, document):
        self.assertEqual({row["name"].rpartition(".")[2]: row["cause"] for row in document["rows"]},
                         dict(Profile="profile", Code="code", Both="both", Steady="none"))
        summary = document["summary"]
        self.assertAlmostEqual(summary["base_pgo_effect"], 0.5, delta=0.005)
        self.assertAlmostEqual(summary["pgo_effect"], (0.8 * 0.5 * 1 * 0.5) ** 0.25, delta=0.005)
        self.assertLess(summary["pgo_effect_low"], summary["pgo_effect"])
        self.assertEqual(document["status"], "fail")

    def test_jobs_are_told_apart_by_their_environment(self):
        old, new = (self.write(f"{on}.json", bdn.text(*self.cases(on), *self.cases(on + 1, OFF)))
                    for on in (0, 2))
        self.check(report("bench", new, "--base", old, "--pgo-effect"))

    def test_reports_are_told_apart_by_name(self):
        for column, name in enumerate(["old/with", "old/no-pgo", "new/with", "new/no-pgo"]):
            self.write(f"{name}.json", bdn.text(*self.cases(column)))
        sides = self.folder / "new", "--base", self.folder / "old"
        self.check(report("bench", *sides, "--pgo-off", "no-pgo.json"))
        self.assertRefused(run("bench", *sides, "--pgo-effect"), "--pgo-off")

    def test_lone_launches_name_no_cause(self):
        old, new = (self.write(f"{on}.json", bdn.text(bdn.case("M", bdn.launches(1, on)),
                                                      bdn.case("M", bdn.launches(1, 200, on), OFF)))
                    for on in (100, 112))
        self.assertEqual(report("bench", new, "--base", old, "--pgo-effect")["rows"][0]["cause"],
                         "unsure")

    def test_a_real_report_with_only_dynamic_pgo_off(self):
        document = report("bench", SAMPLES / "bench/orders-jobs.json.gz", "--pgo-effect")
        self.assertEqual(document["summary"]["pgo_effect_cases"], 3)
        self.assertIn("bench.static-pgo-on", warning_ids(document))
