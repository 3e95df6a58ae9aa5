"""Hardware counters from ETL, xperf text and perf script, with figures known by construction."""
import csv
import io

from tests.support.cli import ROOT, SAMPLES, FileTest, report, run, warning_ids
from tests.support.etl import Etl
from tests.support.exports import column, warning

HOT, COLD, MAIN = 0x1000, 0x2000, 0x3000
CATEGORIES = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")


def script(*functions, samples=10, period=True):
    """perf script text. Each function is a name and its total of each event."""
    lines, time = [], 0
    for name, totals in functions:
        for _ in range(samples):
            time += 1
            for event, total in totals.items():
                lines.append(f"game 40/40 100.{time:03}000: {total // samples if period else ''} {event}: \n"
                             f"\t{0x1000:16x} {name}+0x1 (/opt/game)\n\t{0x3000:16x} main+0x1 (/opt/game)\n\n")
    return "".join(lines)


def player():
    trace = Etl().process(40, "game.exe").thread(40, 7, "Main").thread(40, 8, "Jobs")
    trace.process(50, "other.exe").thread(50, 9)
    for name, start in [("Hot", HOT), ("Cold", COLD), ("Main", MAIN)]:
        trace.method(0, 40, "Game", name, start, 0x100)
    return trace


def switched():
    """Thread 7 runs for 10 ms at an IPC of 2, and later at 0.5; thread 8 on another processor at 1."""
    trace = player().counter_names("TotalCycles", "InstructionRetired", time=99)
    trace.switch(10, 0, 7, [5000, 100]).switch(20, 7, 9, [6000, 2100]).switch(21, 9, 0, [6070, 2130])
    trace.switch(30, 0, 7, [9000, 9000]).switch(40, 7, 0, [11000, 10000])
    trace.switch(12, 0, 8, [0, 0], cpu=1).switch(14, 8, 0, [400, 400], cpu=1)
    return trace.mark(5, "Frame:start").mark(25, "Frame:stop").mark(28, "Frame:start").mark(35, "Frame:stop")


class HardwareTest(FileTest):
    def hardware(self, content, *options):
        return report("hardware", self.write("input", content if isinstance(content, str) else bytes(content)), *options)

    def rows(self, content, *options):
        return {row["name"]: row for row in self.hardware(content, *options)["rows"]}

    def summary(self, totals, *options, **shape):
        return self.hardware(script(("f", totals), **shape), *options)["summary"]


class Ratios(HardwareTest):
    TWO = [("hot", {"cycles": 8000, "instructions": 4000, "cache-references": 500, "cache-misses": 100}),
           ("cold", {"cycles": 2000, "instructions": 6000, "cache-references": 1000, "cache-misses": 30})]

    def test_by_function(self):
        rows = self.rows(script(*self.TWO))
        self.assertEqual([[row[key] for key in ("share", "cycles", "ipc", "cache_miss_rate", "cache_mpki")]
                          for row in rows.values()], [[0.8, 8000, 0.5, 0.2, 25], [0.2, 2000, 3, 0.03, 5]])
        self.assertEqual(self.rows(script(*self.TWO), "--inclusive")["main"]["ipc"], 1)
        self.assertEqual(self.rows(script(*self.TWO), "--by", "module")["game"]["count_cache-misses"], 130)

    def test_by_time(self):
        rows = self.hardware(script(*self.TWO), "--step", "10ms")["rows"]
        self.assertEqual([(row["from_ms"], row["ipc"]) for row in rows], [(0, 0.5), (10, 3)])
        self.assertEqual(sum(column(self.hardware(script(*self.TWO), "--by", "time"), "cycles").values()), 10000)
        self.assertRefused(run("hardware", self.write("a", script(*self.TWO)), "--step", "0"), "--step")

    def test_what_was_not_recorded_is_absent_and_names_no_cause(self):
        path = self.write("a", script(("f", {"cycles": 1000, "branch-misses": 900})))
        document = report("hardware", path)
        for key in ("instructions", "ipc", "branch_miss_rate", "top_down", *CATEGORIES):
            self.assertIsNone(document["summary"][key], key)
            self.assertIsNone(document["rows"][0][key], key)
        self.assertIn("ipc", document["summary"]["absent"].split())
        text = run("hardware", path).stdout
        self.assertRegex(text, r"IPC +absent: needs instructions\n")
        self.assertRegex(text, r"Branches absent: needs branches\n")
        self.assertEqual(next(csv.DictReader(io.StringIO(run("hardware", path, "--format", "csv").stdout)))["ipc"], "")

    def test_a_recorded_counter_without_events_is_zero(self):
        rows = self.rows(script(("a", {"instructions": 1000}), ("b", {"instructions": 1000, "cache-misses": 10})))
        self.assertEqual((rows["a"]["count_cache-misses"], rows["a"]["cache_mpki"]), (0, 0))

    def test_few_samples_and_impossible_shares_give_no_ratio(self):
        self.assertIsNone(self.summary({"cycles": 900, "instructions": 900}, samples=9)["ipc"])
        self.assertIsNone(self.summary({"branches": 100, "branch-misses": 200})["branch_miss_rate"])

    def test_without_periods_there_are_only_shares(self):
        document = self.hardware(script(*self.TWO, period=False))
        self.assertEqual([(row["share"], row["cycles"], row["ipc"]) for row in document["rows"]], [(0.5, None, None)] * 2)
        self.assertIn("hardware.no-period", warning_ids(document))

    def test_spellings_of_perf(self):
        for cycles, instructions, ipc in [
                ("cycles:u", "instructions:uppp", 2), ("cpu-cycles", "inst_retired.any:P", 2),
                ("cpu/cycles/u", "instructions/period=1000,freq=0/u", 2), ("cycles:u", "instructions", None),
                ("armv8_pmuv3_0/cpu_cycles/", "armv8_pmuv3_0/inst_retired/", 2),
                ("cpu_core/cycles:u/", "cpu_core/instructions/u", 2), ("cpu_core/cycles/", "cpu_atom/instructions/", None),
                ("cycles", "cpu/instructions,cmask=2/", None)]:
            with self.subTest(instructions):
                self.assertEqual(self.summary({cycles: 1000, instructions: 2000})["ipc"], ipc)
        hybrid = {"cpu_core/cycles/": 3000, "cpu_core/instructions/": 7000, "cpu_atom/cycles/": 1000,
                  "cpu_atom/instructions/": 1000}
        self.assertEqual(self.summary(hybrid)["ipc"], 2)

    def test_a_role_can_be_given(self):
        totals = {"cycles": 1000, "r00c0": 1500}
        self.assertEqual(self.summary(totals, "--role", "instructions=r00c0")["ipc"], 1.5)
        path = self.write("a", script(("f", totals)))
        self.assertRefused(run("hardware", path, "--role", "speed=r00c0"), "branch_misses")
        self.assertRefused(run("hardware", path, "--role", "cycles=r1"), "r00c0")

    def test_top_down(self):
        slots = {"topdown-retiring": 2000, "topdown-bad-spec": 1000, "topdown-fe-bound": 3000, "topdown-be-bound": 4000}
        narrow = {"cycles": 2500, "uops_issued.any": 2600, "uops_retired.retire_slots": 2000,
                  "idq_uops_not_delivered.core": 3000, "int_misc.recovery_cycles": 100}
        for totals in ({"slots": 10000, **slots}, slots, narrow):
            summary = self.summary(totals)
            self.assertEqual([summary[key] for key in (*CATEGORIES, "top_down")], [0.2, 0.1, 0.3, 0.4, "backend_bound"])
        partial = self.summary({"slots": 10000, "topdown-fe-bound": 9000})
        self.assertEqual([partial[key] for key in (*CATEGORIES, "top_down")], [None, None, 0.9, None, None])

    def test_an_input_without_counters_is_an_error(self):
        self.assertRefused(run("hardware", SAMPLES / "json-perf.txt.gz"), "No input holds hardware counters")

    def test_the_manual_has_every_json_key(self):
        manual = (ROOT / "man/clrlens-formats.5").read_text()
        for by in ("interval", "thread"):
            document = self.hardware(switched(), "--by", by)
            for key in [*document["summary"], *document["rows"][0]]:
                self.assertRegex(manual, rf"\b{key.replace('TotalCycles', 'NAME').replace('InstructionRetired', 'NAME')}\b")


class FromWindows(HardwareTest):
    def test_gains_between_switches_belong_to_the_outgoing_thread(self):
        rows = self.rows(switched(), "--by", "thread", "--process", "*")
        self.assertEqual({row["thread"]: (row["cycles"], row["instructions"]) for row in rows.values()},
                         {7: (3000, 3000), 8: (400, 400), 9: (70, 30)})

    def test_by_interval_with_a_slice_that_reaches_outside(self):
        rows = self.rows(switched(), "--thread", "Main", "--depth", 1)
        self.assertEqual({name: (row["cycles"], row["ipc"]) for name, row in rows.items()},
                         {"[all in scope]": (3000, 1), "Frame": (2000, 1.25), "Frame #1": (1000, 2), "Frame #2": (1000, 0.5)})
        summary = self.hardware(switched(), "--thread", "Main", "--interval", "Frame")["summary"]
        self.assertEqual((summary["cycles"], summary["prorated_share"]), (2000, 0.5))
        self.assertIn("hardware.prorated", warning_ids(self.hardware(switched(), "--from", 26)))
        steps = self.hardware(switched(), "--step", "3ms")
        self.assertAlmostEqual(sum(column(steps, "share").values()), 1, 9)

    def test_a_counters_name_stays_text(self):
        name = 'a"|,\x1b[2J'
        path = self.write("a", bytes(switched().counter_names(name, "InstructionRetired", time=100)))
        self.assertEqual(report("hardware", path)["rows"][0]["count_" + name], 3400)
        header, row = list(csv.reader(io.StringIO(run("hardware", path, "--format", "csv").stdout)))[:2]
        self.assertEqual(len(header), len(row))
        table = [line for line in run("hardware", path, "--format", "md").stdout.splitlines() if line.startswith("|")]
        self.assertEqual(len({line.replace("\\|", "").count("|") for line in table}), 1)
        for form in ("text", "md", "csv"):
            self.assertNotIn("\x1b", run("hardware", path, "--detail", "--format", form).stdout)

    def test_counted_events_are_never_given_to_functions(self):
        trace = switched().sample(15, 40, 7, [HOT, MAIN])
        document = self.hardware(trace, "--by", "function")
        self.assertEqual((document["rows"], document["summary"]["ipc"]), ([], None))
        self.assertIn("context switches", run("hardware", self.write("a", bytes(trace)), "--by", "function").stdout)

    def test_slices_that_cannot_be_trusted_are_left_out(self):
        trace = switched().switch(50, 0, 7, [20000, 20000]).switch(51, 7, 8, [10, 30000]).switch(52, 7, 0, [90, 40000])
        document = self.hardware(trace.perfinfo(53, 15, 49, bytes(8)))
        self.assertEqual(document["summary"]["cycles"], 3400)
        self.assertLessEqual({"etl.counters-reset", "etl.switches-missing", "etl.counters-corrupt"}, warning_ids(document))

    def test_counter_samples_weigh_their_interval(self):
        trace = player().interval(19, 1000, "TotalCycles").interval(26, 500, "InstructionRetired")
        trace.interval(26, 2000, "InstructionRetired", time=50)
        for n in range(10):
            for time, leaf in [(n + 1, HOT), (n + 60, COLD)]:
                trace.sample(time, 40, 7, [leaf, MAIN], source=19).sample(time + 0.5, 40, 7, [leaf, MAIN], source=26)
        rows = self.rows(trace, "--inclusive")
        self.assertEqual({name: row["ipc"] for name, row in rows.items()},
                         {"Game.Hot()": 0.5, "Game.Cold()": 2, "Game.Main()": 1.25})
        cost = report("cost", self.write("a", bytes(trace)))
        self.assertEqual(cost["summary"]["total"], 20)
        self.assertIn("TotalCycles", warning(cost, "etl.not-time"))
        self.assertEqual(report("cost", self.write("a", bytes(trace.sample(30, 40, 7, [MAIN]))))["summary"]["total"], 1)

    def test_xperf_text(self):
        text = ("BeginHeader\nProfileFreq-DCStart, TimeStamp, Process Name ( PID), ThreadID, Source, New Interval, Old Interval\n"
                "PmcInterrupt, TimeStamp, CPU, Process Name ( PID), Image!Function, ProfileSource, Reserved\nEndHeader\n"
                "ProfileFreq-DCStart, 1, xperf.exe (9), 1, 19, 1000, 1000\n"
                "ProfileFreq-DCStart, 1, xperf.exe (9), 1, InstructionRetired, 3000, 3000\n")
        for n in range(10):
            for source in ("19", "InstructionRetired", "29"):
                text += f"PmcInterrupt, {n + 10}, 0, game.exe (40), game.exe!Tick, {source}, 0\n"
        row = self.rows(text)["Tick"]
        self.assertEqual((row["count_TotalCycles"], row["ipc"], row["count_Source29"]), (10000, 3, None))
