"""A results folder: reuse, errors, resuming, steering, and several hosts."""
import json
import shutil
import signal
import subprocess
import tarfile

from tests.support.cli import BUILD, CLRLENS, ENVIRONMENT, report, run
from tests.cse.support import SearchTest, by_mask, has_ended, independent, wait_until

TWO = independent([0.5, 1.25], default=3)


class Reuse(SearchTest):
    def test_a_rerun_launches_nothing_until_something_changes(self):
        runtime = self.write("dotnet/shared/Microsoft.NETCore.App/10.0.0/libclrjit.so", "one")
        env = {"DOTNET_ROOT": str(self.folder / "dotnet")}
        self.prepare(independent([0.5], default=1), confirm_launches=1)
        self.search(env=env)
        each = len(self.launches())
        self.search("--budget", 9, env=env)
        self.assertEqual(len(self.launches()), each)
        changes = [lambda: runtime.write_text("two"),
                   lambda: self.write("jit.py", (self.folder / "jit.py").read_text() + "\n"),
                   lambda: env.update(DOTNET_TieredPGO="0"),
                   lambda: self.plan.write_text(json.dumps({**json.loads(self.plan.read_text()), "env": {"A": "1"}}))]
        for count, change in enumerate(changes, 1):
            change()
            self.assertIn("starts afresh", self.search(env=env)["stderr"])
            self.assertEqual(len(self.launches()), each * (count + 1))
            self.assertTrue((self.out / f"superseded/Kernel-{count}/default.dasm").exists())

    def test_an_error_holds_until_a_retry(self):
        self.prepare({**TWO, "ignores": True})
        self.search()
        self.prepare(TWO)
        self.assertIn("--retry", self.search()["stderr"])
        self.assertEqual(self.launches(), [])
        self.assertEqual(self.search("--retry")["summary"]["outcome"], "win")
        self.assertFalse((self.out / "Kernel/error.txt").exists())

    def test_a_failed_build_spares_the_other_benchmarks(self):
        self.prepare(independent([0.5], default=1))
        plan = json.loads(self.plan.read_text())
        plan["benchmarks"].insert(0, {"name": "Broken", "command": ["true"], "build": ["sh", "-c", "echo CS1002; exit 1"]})
        self.plan.write_text(json.dumps(plan))
        self.assertEqual(self.search()["code"], 3)
        self.assertIn("CS1002", (self.out / "Broken/error.txt").read_text())
        self.assertEqual([row["outcome"] for row in report("cse", self.out, "--show", "benchmarks")["rows"]],
                         ["error", "no win"])


class Interruptions(SearchTest):
    def test_kill_and_resume_loses_nothing_and_a_second_runner_is_refused(self):
        self.prepare(TWO)
        hold = self.hold(2)
        runner = self.start()
        launch = self.held()
        self.assertRefused(run("experiment", self.plan, "-o", self.out), "another runner", runner.pid)
        live = report("cse", self.out)
        self.assertEqual((live["summary"]["running"], by_mask(live)[2]["state"]), (True, "running"))
        runner.kill()
        runner.wait()
        wait_until(lambda: has_ended(launch), "the benchmark end with its runner")
        dead = report("cse", self.out, "--require-win")
        self.assertEqual((dead["status"], by_mask(dead)[2]["state"]), ("inconclusive", "queued"))
        hold.unlink()
        self.assertEqual(report("experiment", self.out)["summary"]["outcome"], "win")
        self.assertEqual(self.timings(), {0: 1, 2: 2, 1: 1 + 5, 3: 1 + 5})

    def test_a_journal_that_ends_anywhere_resumes_to_the_same_answer(self):
        self.prepare(independent([0.5], default=1), confirm_launches=1)
        expected = self.search()["rows"]
        journal = self.out / "experiments.jsonl"
        lines = journal.read_bytes().splitlines(keepends=True)
        for count, line in enumerate(lines):
            with self.subTest(line):
                journal.write_bytes(b"".join(lines[:count]) + line[:-1 if count % 2 else len(line) // 2])
                self.assertEqual(self.search()["rows"], expected)

    def test_a_hangup_stops_it_in_order(self):
        self.prepare(TWO)
        self.hold(2)
        runner = self.start()
        launch = self.held()
        runner.send_signal(signal.SIGHUP)
        self.assertEqual(runner.wait(), 3)
        self.assertTrue(has_ended(launch))
        self.assertEqual(len((self.out / "results.csv").read_text().splitlines()), 1 + 3)

    def test_detach_pause_queue_and_stop(self):
        self.prepare(independent([0.9, 0.8, 0.7], default=7), budget=3)
        hold = self.hold(0)
        self.assertEqual(run("experiment", self.plan, "-o", self.out, "--detach").returncode, 0)
        self.addCleanup(run, "experiment", self.out, "--stop")
        self.held()
        self.assertEqual(run("experiment", self.out, "--pause").returncode, 0)
        self.assertRefused(run("experiment", self.out, "--queue", "8"), "3 bits")
        self.assertRefused(run("experiment", self.out, "--queue", "7"), "default")
        self.assertEqual(run("experiment", self.out, "--queue", "0x6").returncode, 0)
        hold.unlink()
        wait_until(lambda: {mask: row["state"] for mask, row in by_mask(report("cse", self.out)).items()}
                   == {7: "done", 0: "done", 6: "queued"}, "the pause")
        self.assertTrue(report("cse", self.out)["summary"]["paused"])
        hold = self.hold(3)
        run("experiment", self.out, "--resume")
        launch = self.held()
        self.assertEqual([mask for mask, _, _ in self.launches()], [7, 0, 6, 3])
        self.assertEqual(run("experiment", self.out, "--stop").returncode, 0)
        self.assertTrue(has_ended(launch))
        self.assertRefused(run("experiment", self.out, "--stop"), "no search is running")


def host(name):
    return {"name": name, "prefix": ["env", f"CLRLENS_HOST={name}"]}


class Hosts(SearchTest):
    def test_each_is_compared_with_its_own_default(self):
        self.prepare({**independent([0.5, 1.25, 0.8], default=7), "slowness": {"slow": 3}},
                     runners=[host("fast"), host("slow")])
        rows = by_mask(self.search())
        self.assertEqual({row["host"] for row in rows.values()}, {"fast@fast", "slow@slow"})
        for mask, ratio in {0: 2, 1: 1, 2: 2.5, 4: 1.6, 5: 0.8}.items():
            self.assertAlmostEqual(rows[mask]["ratio"], ratio)

    def test_a_scheduler_may_choose_another_host_each_time(self):
        script = 'echo >>jobs; CLRLENS_HOST=n$(($(wc -l <jobs) % 3)) exec "$@"'
        self.prepare({**TWO, "slowness": {"n1": 2, "n2": 5}}, runners=[{"prefix": ["sh", "-c", script, "srun"]}])
        rows = by_mask(self.search())
        self.assertEqual(len({row["host"] for row in rows.values()}), 3)
        self.assertEqual({mask: round(row["ratio"], 6) for mask, row in rows.items()}, {3: 1, 0: 1.6, 1: 0.8, 2: 2})

    def test_a_host_that_makes_other_code_gives_no_figures(self):
        self.prepare({**TWO, "code_by_host": {"odd": "\n vzeroupper"}}, runners=[host("usual"), host("odd")])
        found = self.search()
        self.assertEqual({(row["host"], row["state"]) for row in found["rows"]}, {("usual@usual", "done")})
        self.assertIn("odd", {name for _, name, _ in self.launches() + self.launches("compile")})

    def test_without_a_runner_it_stops_and_blames_no_benchmark(self):
        self.prepare(TWO, runners=[{"name": "down", "prefix": ["sh", "-c", "echo no route >&2; exit 255"]}])
        self.assertRefused(run("experiment", self.plan, "-o", self.out), "runner down", "255", "no route")
        self.assertEqual(list(self.out.glob("*/error.txt")), [])


class Elsewhere(SearchTest):
    def test_the_shim_is_found_in_an_installed_prefix(self):
        self.prepare(independent([0.5], default=1))
        prefix = self.folder / "a prefix"
        for folder in ("bin", "lib/clrlens"):
            (prefix / folder).mkdir(parents=True)
        shutil.copy(CLRLENS, prefix / "bin")
        shutil.copy(BUILD / "libclrlens-jit.so", prefix / "lib/clrlens")
        done = subprocess.run([prefix / "bin/clrlens", "experiment", self.plan, "-o", self.out],
                              env=ENVIRONMENT, capture_output=True, text=True)
        self.assertEqual((done.returncode, [line for line in done.stderr.splitlines() if " left: " not in line]), (0, []))

    def test_an_archive_of_the_folder_gives_its_verdict(self):
        self.prepare(TWO)
        self.search()
        with tarfile.open(self.folder / "results.tgz", "w:gz") as archive:
            archive.add(self.out, "results")
        self.assertEqual(report("cse", self.folder / "results.tgz", "--require-win")["status"], "pass")
