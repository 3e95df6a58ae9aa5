"""What keeps a search short, and what it says meanwhile. The stand-in's times are known."""
import json

from tests.support.cli import ROOT, report, run
from tests.cse.support import SearchTest, by_mask, independent, wait_until

USUAL = {"launches": 3, "confirm_launches": 8}


class Launches(SearchTest):
    def test_a_clear_loser_gets_one_launch_and_a_contender_all(self):
        self.prepare(independent([0.5, 1.25, 0.8], default=7), **USUAL)
        self.assertEqual(self.search()["summary"]["mask"], "00000005")
        # Mask 0 is timed in full, since it and the default show the noise. Mask 3 is slower than the default.
        self.assertEqual(self.timings(), {7: 3 + 8, 0: 3, 5: 3 + 8, 3: 1, 6: 1, 1: 1, 2: 1, 4: 1})
        self.assertEqual([mask for mask, _, _ in self.launches("compile")], [7, 7, 7, 0])
        self.assertEqual(run("experiment", self.out, "--queue", "3").returncode, 0)
        self.assertEqual((by_mask(self.search())[3]["launches"], self.timings()[3]), (3, 3))
        self.assertRefused(run("experiment", self.out, "--queue", "3"), "tried already")

    def test_a_slow_launch_within_the_noise_drops_no_winner(self):
        noisy = [960, 1000, 1040]
        self.prepare(independent([1, 1], default=3, m3={"times": noisy}, m0={"times": [2000, 2040, 1960]},
                                 m1={"times": [1030] + [900] * 99}, m2={"times": [1500]}), **USUAL)
        summary = self.search()["summary"]
        self.assertEqual((summary["outcome"], summary["mask"], self.timings()[2]), ("win", "00000001", 1))

    def test_a_trial_ends_a_search_without_a_win(self):
        self.prepare(independent([1], default=1), **USUAL)
        self.assertEqual((self.search()["summary"]["outcome"], self.timings()), ("no win", {1: 3 + 4, 0: 3 + 4}))

    def test_a_trial_cannot_make_a_win(self):
        # Every launch of the trial is far faster, and the rest of its round is not.
        self.prepare(independent([1], default=1, m0={"times": [1000] * 3 + [800] * 4 + [1000] * 20}), **USUAL)
        found = self.search()
        self.assertNotEqual(found["summary"]["outcome"], "win")
        records = [json.loads(line) for line in (self.out / "experiments.jsonl").read_text().splitlines()]
        self.assertEqual([(record["event"], len(record["launches"])) for record in records[1:]
                          if record["event"] in ("trial", "rematch")][:3], [("trial", 4), ("rematch", 4), ("rematch", 8)])

    def test_the_defaults_neighbours_come_first(self):
        self.prepare(independent([0.5, 0.6, 1.1, 0.7, 1.2], default=0b01111), budget=5)
        self.assertEqual(self.search()["summary"]["mask"], "0000000b")
        self.assertEqual([mask for mask, _, _ in self.launches()][:5], [0b01111, 0, 0b11111, 0b00111, 0b01011])

    def test_a_rows_time_and_ratio_agree_when_the_machine_drifts(self):
        self.prepare(independent([1], default=1, m1={"times": [3000] + [1000] * 9}, m0={"times": [3300] + [1500] * 9}))
        rows = by_mask(self.search())
        self.assertEqual([round(rows[mask][key], 6) for mask in (1, 0) for key in ("time_ns", "ratio", "measured_ns")],
                         [1000, 1, 3000, 1500, 1.5, 1500])


class Progress(SearchTest):
    def test_the_step_and_the_time_left_are_known_before_anything_is_built(self):
        self.prepare(independent([0.5], default=1), build=["sh", "-c", "touch building; until [ -e go ]; do sleep 0.02; done"])
        self.assertEqual(run("experiment", self.plan, "-o", self.out, "--detach").returncode, 0)
        self.addCleanup(run, "experiment", self.out, "--stop")
        wait_until((self.folder / "building").exists, "the build")
        summary = report("cse", self.out)["summary"]
        self.assertEqual((summary["step"], summary["time_left_is_guess"]), ("building Kernel", True))
        self.assertGreater(summary["time_left_ns"], 0)
        log = self.out / "runner.log"
        wait_until(lambda: "\n" in log.read_text(), "the first line")
        self.assertRegex(log.read_text(), r"^clrlens: 0:00, perhaps \d+ \w+ left: building Kernel\n")
        self.hold(0)
        self.write("go", "")
        self.held()
        wait_until(lambda: report("cse", self.out)["summary"]["step"] == "timing mask 00000000 (0 of up to 2 timed) for Kernel",
                   "the step")

    def test_the_time_left_follows_from_what_the_jobs_took(self):
        self.prepare(independent([0.5] * 5, default=31), budget=12)
        self.hold(15)
        self.start()
        self.held()
        records = map(json.loads, (self.out / "experiments.jsonl").read_text().splitlines())
        launch = next(record["took_ns"] for record in records if record.get("event") == "timed") / 2
        summary = report("cse", self.out)["summary"]
        self.assertFalse(summary["time_left_is_guess"])
        self.assertAlmostEqual(summary["time_left_ns"] / launch, 10 * 1.5 + 2 * 4, 3)  # the masks, and a trial


class Runners(SearchTest):
    def test_no_command_line_holds_the_plans_variables(self):
        self.prepare(independent([0.5], default=1), env={"TOKEN": "hunter2"},
                     runners=[{"prefix": ["sh", "-c", 'echo "$@" >>words; exec "$@"', "ssh"]}])
        self.assertEqual(self.search()["summary"]["outcome"], "no win")
        self.assertEqual({tuple(line.split()[-3:]) for line in (self.folder / "words").read_text().splitlines()},
                         {("experiment", "--job", "-")})

    def test_a_prefix_that_passes_no_input_is_named(self):
        self.prepare(independent([0.5], default=1), runners=[{"prefix": ["sh", "-c", 'exec "$@" </dev/null', "ssh"]}])
        self.assertRefused(run("experiment", self.plan, "-o", self.out), "must pass standard input")

    def test_what_slurm_can_do_to_a_job_is_named(self):
        """The scripts do what srun 22.05 did with -n2, with --label, and with a wrong path."""
        for script, words in [('job=$(cat); for task in 0 1; do printf "%s\\n" "$job" | "$@"; done', ["several times", "-n1"]),
                              ('"$@" | sed "s/^/0: /"', ["--label"]),
                              ('echo "execve(): No such file" >&2; echo "task 0: Exited" >&2; exit 2', ["No such file"])]:
            with self.subTest(script):
                self.prepare(independent([0.5], default=1), runners=[{"prefix": ["sh", "-c", script, "srun"]}])
                self.assertRefused(run("experiment", self.plan, "-o", self.out), *words)

    def test_a_job_in_a_queue_is_not_said_to_run(self):
        self.prepare(independent([0.5], default=1), runners=[
            {"name": "slurm", "prefix": ["sh", "-c", 'until [ -e go ]; do sleep 0.02; done; exec "$@"', "srun"]}])
        runner = self.start()
        wait_until(lambda: "waiting for the runner slurm" in run("cse", self.out).stdout, "the wait")
        self.write("go", "")
        self.assertEqual(runner.wait(), 0)


class Version1(SearchTest):
    def test_an_unfinished_search_resumes_and_a_finished_one_stays_so(self):
        """The journal is the release's, but for the hashes of this test's paths and machine."""
        self.prepare(independent([0.5, 1.25], default=3))
        self.search()
        journal = self.out / "experiments.jsonl"
        own = {record.get("event"): record for record in map(json.loads, journal.read_text().splitlines())}
        old = [json.loads(line) for line in (ROOT / "tests/fixtures/experiments-1.jsonl").read_text().splitlines()]
        for record in old:
            record.update({key: own[record["event"]][key] for key in ("settings", "fingerprint", "host") if key in record})
        last_timed = max(i for i, record in enumerate(old) if record.get("event") == "timed")
        for count, expected in (len(old), {}), (last_timed, {2: 1, 1: 5, 3: 5}):
            journal.write_text("".join(json.dumps(record) + "\n" for record in old[:count]))
            before = self.timings()
            found = self.search()
            self.assertEqual((found["summary"]["outcome"], found["summary"]["timed"], self.timings() - before),
                             ("win", 4, expected))
