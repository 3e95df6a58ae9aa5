"""The attribution gate. Each test breaks one thing in a study that otherwise proceeds."""
import json
import math
import statistics

from tests.support import bdn
from tests.support.cli import SAMPLES, report, run
from tests.study.support import StudyTest, elf, launches


class Proceeding(StudyTest):
    def test_every_line_has_its_figures(self):
        lines = self.assertDecided("proceed", {}, "benchmark the change to confirm it")
        self.assertAlmostEqual(lines["share"]["low"], 0.11 - 2.919986 * 0.01 / math.sqrt(3), places=6)
        self.assertAlmostEqual(lines["duty"]["value"], 0.01)
        self.assertEqual([lines[name]["value"] for name in ("builds", "unknown", "branch", "memory")], [3, 0, 9, 9])
        # Both sides have one spread, so Welch's limit is that of 8 degrees of freedom.
        margin = 1.859548 * statistics.stdev(map(math.log, launches(1))) * math.sqrt(2 / 5)
        for name, ratio in (("sensitivity", 1.1), ("observer", 1.02)):
            for key, expected in (("value", ratio), ("low", ratio * math.exp(-margin)), ("high", ratio * math.exp(margin))):
                self.assertAlmostEqual(lines[name][key], expected, places=3)

    def test_a_dose_is_never_called_a_gain(self):
        self.assertNotRegex(run("check", self.study(), "--detail").stdout, "(?i)speed|faster|gain")

    def test_the_recorded_study_tells_the_planted_centers_apart(self):
        for name, decision, planted in (("large", "proceed", 0.2), ("small", "negative", 0.01)):
            gate = report("check", SAMPLES / f"study/{name}.json")["rows"][0]
            self.assertEqual(gate["decision"], decision)
            self.assertAlmostEqual(gate["value"], planted, delta=0.005 + planted / 10)


class Evidence(StudyTest):
    def test_two_replicates_of_one_build(self):
        self.gate["inputs"][2] = {"path": self.trace("again", {"hot": 120}), "build": "builds/0"}
        self.assertBlockedBy("builds", "run0.txt and traces/again.txt come from the same build")

    def test_one_build_whose_files_differ(self):
        self.write("builds/2", elf(bytes([1] * 20)) + b"signature")
        self.trace("run2", {"hot": 120}, build_id=bytes([1] * 20))
        self.assertBlockedBy("builds", "from the same build")

    def test_a_replicate_without_a_hash(self):
        self.gate["inputs"][1] = self.trace("plain", {"hot": 110})
        self.assertBlockedBy("builds", "nothing identifies the build of traces/plain.txt")

    def test_the_ids_in_the_traces_can_stand_for_the_binaries(self):
        self.gate["inputs"] = [entry["path"] for entry in self.gate["inputs"]]
        self.assertDecided("proceed", {})

    def test_too_few_replicates(self):
        self.gate["inputs"] = self.replicates([100, 101])
        self.assertBlockedBy("builds", "2 distinct traces")

    def test_ranges_of_one_trace_are_not_replicates(self):
        self.gate["inputs"] = self.replicates([100, 101])
        self.gate["inputs"].append({**self.gate["inputs"][0], "to": "500ms"})
        self.assertBlockedBy("builds", "2 distinct traces")

    def test_a_binary_that_is_not_the_one_that_ran(self):
        self.write("builds/1", elf(bytes([9] * 20)))
        self.assertBlockedBy("symbols", "did not run in builds/1")

    def test_no_thread(self):
        del self.gate["thread"]
        self.assertBlockedBy("scope", 'names no "thread"')

    def test_no_interval(self):
        del self.gate["to"]
        self.assertBlockedBy("scope", 'names no "interval"')

    def test_an_invalid_interval(self):
        self.gate["inputs"] = self.replicates([100, 101, 102])
        self.gate["inputs"][1]["interval"] = "Steady"
        self.assertBlockedBy("scope", "interval is invalid")

    def test_an_input_with_times_of_its_own_takes_none_from_the_gate(self):
        self.gate["interval"] = "Steady"
        timed = lambda path: {"path": path, "from": "0.5ms", "to": "2s"}
        self.gate["inputs"] = [timed(entry["path"]) for entry in self.gate["inputs"]]
        for level in self.gate["duty"]["levels"]:
            level["inputs"] = timed(level["inputs"])
        self.gate["branch"] = self.gate["memory"] = {"optional": "none"}
        self.assertDecided("proceed", {})

    def test_unknown_samples(self):
        self.gate["inputs"] = self.replicates([100, 110, 120], **{"[unknown]": 11})
        self.assertBlockedBy("unknown", "1.1% are unattributed; the limit is 1.0%")

    def test_a_share_that_could_be_on_either_side(self):
        self.gate["inputs"] = self.replicates([20, 35, 50])
        self.assertBlockedBy("share", "too noisy to compare with 3.0%")

    def test_a_center_that_matches_nothing(self):
        self.gate["center"] = "cold"
        self.assertBlockedBy("share", "nothing sampled matches 'cold'")

    def test_too_small(self):
        self.gate["inputs"] = self.replicates([10, 11, 12])
        self.assertDecided("negative", {"share": "fail"}, "too small")

    def test_too_small_needs_no_doses_but_does_need_a_profiler_that_sees(self):
        self.gate["inputs"] = self.replicates([10, 11, 12])
        del self.gate["sensitivity"]
        stops = {"share": "fail", "sensitivity": "inconclusive", "sentinels": "inconclusive"}
        self.assertDecided("negative", stops, "too small")
        del self.gate["duty"]
        self.assertDecided("blocked", {**stops, "duty": "inconclusive"}, "Profiler test: missing")


class Controls(StudyTest):
    def test_a_missing_control(self):
        whole = self.gate
        for line, title in (("duty", "Profiler test"), ("branch", "Branch counter"), ("memory", "Memory counter"),
                            ("observer", "Profiler's cost")):
            self.gate = {key: value for key, value in whole.items() if key != line}
            self.assertBlockedBy(line, f"{title}: missing")

    def test_a_share_that_does_not_follow_its_duty(self):
        self.trace("duty40", {"known": 190})
        self.assertBlockedBy("duty", "does not rise with its work: 10.0%, 20.0%, 19.0%")

    def test_a_rise_that_could_be_chance(self):
        self.trace("duty20", {"known": 399})
        self.assertBlockedBy("duty", "may rise by chance")

    def test_a_counter_that_does_not_move(self):
        for line, counter in (("branch", "branch-misses"), ("memory", "cache-misses")):
            self.gate[line] = {**self.control(counter, high=1500), "optional": "A waiver hides no failure."}
            self.assertBlockedBy(line, "1.5 times as high in the \"high\" runs; 2 required")
            self.gate[line] = self.control(counter)

    def test_a_counter_goes_by_its_name_without_modifiers_or_by_its_role(self):
        for name in ("branch-misses", "branch-misses:u", "branch_misses"):
            self.gate["branch"] = {**self.control("branch-misses:u"), "counter": name}
            self.assertEqual(self.assertDecided("proceed", {})["branch"]["value"], 9)

    def test_a_counter_as_a_rate(self):
        self.gate["branch"].update({"per": "instructions", "min-ratio": 5})
        self.assertBlockedBy("branch", "4.5 times as high in the \"high\" runs; 5 required")

    def test_a_required_counter_that_is_missing(self):
        self.gate["memory"]["high"] = self.trace("timer-only", {})
        self.assertBlockedBy("memory", "timer-only.txt has no counter cache-misses")
        self.gate["memory"]["optional"] = "no PMU"
        self.assertEqual(self.assertDecided("proceed", {}, "memory counter waived")["memory"]["reason"], "waived: no PMU")


class Timings(StudyTest):
    def test_no_sensitivity(self):
        self.times.update({("emit", "5"): launches(100.5), ("emit", "10"): launches(101)})
        self.assertDecided("negative", {"sensitivity": "fail"}, "slowing hot down does not slow the workload")

    def test_noise_is_not_a_lack_of_sensitivity(self):
        self.times.update({("emit", "5"): launches(100.5), ("emit", "10"): launches(101, spread=0.05)})
        self.assertBlockedBy("sensitivity", "too noisy to tell if that is over 3.0%")

    def test_times_out_of_order(self):
        self.times["emit", "5"] = launches(130)
        self.assertBlockedBy("sensitivity", "delay 10 ran faster than a smaller one")

    def test_too_few_launches(self):
        self.times["emit", "5"] = launches(105, count=2)
        self.assertBlockedBy("sensitivity", "emit at delay 5 has 2 of the 3 launches")

    def test_one_dose_is_not_several(self):
        del self.gate["sensitivity"]["doses"][1]
        self.assertDecided("blocked", {"sensitivity": "inconclusive", "sentinels": "inconclusive"}, "a dose of 0 and 2 more")

    def test_a_sentinel_that_moves_either_way(self):
        for ms in (53, 47):
            self.times["idle", "5"] = launches(ms)
            self.assertBlockedBy("sentinels", "beyond 3.0%")

    def test_a_sentinel_that_is_not_shown_to_stay_put(self):
        self.times["idle", "10"] = launches(50, spread=0.05)
        self.assertBlockedBy("sentinels", "too noisy to tell if that is within 3.0%")

    def test_no_sentinel(self):
        del self.gate["sensitivity"]["sentinels"]
        self.assertBlockedBy("sentinels", "missing")

    def test_a_profiler_that_disturbs(self):
        self.times["emit", "on"] = launches(120)
        self.assertBlockedBy("observer", "beyond 10.0%")
        self.gate["observer"]["max-effect"] = "25%"
        self.assertDecided("proceed", {})

    def test_the_same_runs_on_both_sides(self):
        self.gate["observer"]["on"]["condition"] = "off"
        self.assertBlockedBy("observer", "the same runs")

    def test_runs_that_both_sides_share_or_that_were_copied(self):
        for name, seed in (("a", 1), ("b", 2), ("c", 3), ("copy", 1)):
            self.write(f"{name}.json", bdn.text(bdn.case("Emit", bdn.launches(4, 1000, seed=seed))))
        for on, off in ((["a.json"], ["copy.json"]), (["a.json", "b.json"], ["c.json", "b.json"])):
            self.gate["observer"] = {"on": {"inputs": on}, "off": {"inputs": off}}
            self.assertBlockedBy("observer", "the same runs")

    def test_a_condition_that_is_absent_or_left_open(self):
        self.gate["observer"]["on"]["condition"] = "sampled"
        self.assertBlockedBy("observer", "has no timings")
        self.gate["observer"]["on"] = {}
        self.assertBlockedBy("observer", "name one")

    def test_benchmarkdotnet_parameters_and_files(self):
        self.write("doses.json", bdn.text(*(bdn.case(method, bdn.launches(4, ns + slope * dose, seed=dose), Dose=dose)
                                            for method, ns, slope in (("Emit", 1000, 20), ("EmitMany", 9000, 0), ("Idle", 500, 0))
                                            for dose in (0, 1, 10))))
        self.gate["sensitivity"] = {"inputs": "doses.json", "sentinels": ["Idle", "EmitMany"],
                                    "doses": [{"dose": dose, "condition": f"Dose={dose}"} for dose in (10, 1, 0)]}
        for side, ns in (("on", 1040), ("off", 1000)):
            self.write(f"{side}.json", bdn.text(bdn.case("Emit", bdn.launches(4, ns))))
        self.gate["observer"] = {"on": {"inputs": "on.json"}, "off": {"inputs": "off.json"}}
        lines = self.assertDecided("proceed", {})
        self.assertAlmostEqual(lines["sensitivity"]["value"], 1.2, delta=0.02)
        self.assertAlmostEqual(lines["observer"]["value"], 1.04, delta=0.02)

    def test_harness_modes(self):
        runs = [{"mode": mode, "purpose": "timed", "outcome": "ok", "results": ["1"], "iterations_ns": [ns]}
                for mode, level in (("on", 1050), ("off", 1000)) for ns in launches(level)]
        plan = {"harness_plan": 1, "name": "emit", "command": ["false"], "modes": [{"name": "on"}, {"name": "off"}], "baseline": "off", "candidate": "on"}
        results = {"harness_results": 1, "plan": plan, "launches_each": 5, "finished": True, "launches": runs}
        self.write("harness/results.json", json.dumps(results))
        self.gate["observer"]["inputs"] = "harness"
        self.assertAlmostEqual(self.assertDecided("proceed", {})["observer"]["value"], 1.05)
        runs.append({"mode": "on", "purpose": "timed", "outcome": "hung"})
        self.write("harness/results.json", json.dumps(results))
        self.assertBlockedBy("observer", "has failed runs")


class Matrix(StudyTest):
    def ladder(self):
        shares = {("a", 1): [10, 11, 12], ("a", 8): [100, 110, 120], ("b", 1): [20, 35, 50]}
        self.gate["cells"] = [{"factors": {"variant": variant, "fan-out": fan}, "inputs": self.replicates(hot, f"{variant}{fan}-")}
                              for (variant, fan), hot in shares.items()]
        return self.gate["cells"]

    def test_each_cell_is_decided_and_drawn(self):
        self.ladder()
        document = report("check", self.study())
        self.assertEqual({row["cell"]: row["decision"] for row in document["rows"] if row["kind"] == "cell"},
                         {"variant=a, fan-out=1": "negative", "variant=a, fan-out=8": "proceed", "variant=b, fan-out=1": "blocked"})
        self.assertEqual(document["status"], "fail")
        self.assertRegex(run("check", self.study()).stdout,
                         r"variant +fan-out=1 +fan-out=8\n a +1.1% +no +11.0% +yes\n b +3.5% +unsure +-\n")

    def test_one_cell_can_be_enough_and_a_cell_can_set_its_own_keys(self):
        cells = self.ladder()
        self.gate["require"] = "any"
        self.assertEqual(report("check", self.study())["status"], "pass")
        cells[1]["min-share"] = 20
        self.assertEqual(report("check", self.study())["status"], "inconclusive")
        del cells[2]
        self.assertEqual(report("check", self.study())["status"], "fail")

    def test_mistakes(self):
        cells = self.ladder()
        for factors, words in (({"variant": "a", "fan-out": 1}, "the same factors"), ({"variant": "c"}, "other names"), ({}, 'needs "factors"')):
            cells[2]["factors"] = factors
            self.assertRefused(run("check", self.study()), "cell 3", words)


class CounterEvidence(StudyTest):
    def extend(self, name, text):
        path = self.folder / f"traces/{name}.txt"
        path.write_text(path.read_text() + text)

    def test_a_run_that_lost_events_counts_too_few(self):
        self.extend("branch-misses-low", "game 7/7 2.100000: PERF_RECORD_LOST lost 500\n")
        self.assertBlockedBy("branch", "lost events")

    def test_one_more_sample_must_not_undo_the_rise(self):
        for side, count in ("low", 1), ("high", 2):
            self.trace(f"branch-misses-{side}", {})
            self.extend(f"branch-misses-{side}", count * f"game 7/7 1.500000: 1000 branch-misses:\n\t{1:16x} rest (/opt/game)\n\n")
        self.assertBlockedBy("branch", "only 2 samples")
