"""Histories, shares and gates, on traces whose content is known by construction."""
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run

SLEEP = "System.Threading.Thread.Sleep(int32)"
POLL = "System.Threading.Thread.<PollGC>g__PollGCWorker|67_0()"


def desktop():
    """Fast.Read is R2R and tiers up at 100 ms, Fast.Idle is R2R and never sampled, Slow.Run is jitted."""
    trace = nt.Trace().started().module(1, "Lib").module(2, "App", flags=0)
    trace.entry_point(1, 1, "Lib.Fast.Read()", 0x1000).entry_point(2, 2, "Lib.Fast.Idle()", 0x2000)
    trace.entry_point(3, 3, "App.Slow.Run()", 0).load(4, 3, "App.Slow.Run()", 0x800000, module=2)
    trace.load(100, 1, "Lib.Fast.Read()", 0x801000, nt.TIER1)
    return trace.sample(10, 0x1010, 0x800010).sample(200, 0x801010).sample(201, 0x801010).sample(202, 0x800010)


def with_rundown(trace):
    trace.listed(1, "Lib.Fast.Read()", 0x1000).listed(2, "Lib.Fast.Idle()", 0x2000)
    return trace.listed(3, "App.Slow.Run()", 0x800000, nt.TIER0, module=2).rundown_done()


def browser(upgrades=True):
    """Hot is interpreted, then upgraded at 510 ms from a module loaded at 500 ms."""
    trace = nt.Trace(pointer_size=4).started(major=11).module(1, "App", flags=0)
    trace.load(10, 1, "App.Json.Hot()", 0x1000, nt.OPTIMIZED).load(20, 2, "App.Json.Cold()", 0x2000, nt.OPTIMIZED)
    trace.sample(30, 0x1004).module(2, "App.r2r", time=500)
    if upgrades:
        trace.entry_point(510, 1, "App.Json.Hot()", 0x77).listed(1, "App.Json.Hot()", 0x80000000)
    return trace.listed(2, "App.Json.Cold()", 0x2000, nt.OPTIMIZED).rundown_done("Unknown", "Unknown")


class CoverageTest(FileTest):
    def coverage(self, data, *options):
        return report("coverage", self.write("t", data), *options)

    def rows(self, data, *options):
        return {row["name"]: row for row in self.coverage(data, *options)["rows"]}

    def assertVerdict(self, data, options, status, *words):
        verdict, = self.coverage(data, *options.split())["verdicts"]
        self.assertEqual(verdict["status"], status, verdict["reason"])
        for word in words:
            self.assertIn(word, verdict["reason"])


class Histories(CoverageTest):
    def test_rows_and_summary(self):
        document = self.coverage(with_rundown(desktop()).end())
        self.assertEqual([(r["name"], r["module"], r["status"], r["history"], r["self"], r["ran_as"], r["failed_lookups"]) for r in document["rows"]], [
            ("Lib.Fast.Read()", "Lib", "r2r+jit", "r2r>tier1", 3, "tier1", 0),
            ("App.Slow.Run()", "App", "jit", "tier0", 1, "tier0", 1),
            ("Lib.Fast.Idle()", "Lib", "r2r", "r2r", 0, None, 0)])
        expected = dict(methods=3, r2r_methods=2, jit_methods=2, interpreted_methods=0,
                        r2r_method_share=2 / 3, r2r_sample_share=1 / 4, entry_point_events=3)
        self.assertEqual({key: document["summary"][key] for key in expected}, expected)

    def test_versions_have_their_own_samples_and_evidence(self):
        rows = self.coverage(with_rundown(desktop()).end(), "--depth", 1, "--filter", "Read")["rows"]
        self.assertEqual([(r["depth"], r["history"], r["self"], r["loaded_ms"], r["evidence"]) for r in rows[1:]],
                         [(1, "tier1", 2, 100, "load"), (1, "r2r", 1, 1, "entry point, rundown")])

    def test_groups(self):
        data = with_rundown(desktop()).end()
        for grouping, names in dict(assembly=["Lib", "App"], namespace=["Lib", "App"], type=["Lib.Fast", "App.Slow"]).items():
            rows = self.coverage(data, "--group", grouping)["rows"]
            self.assertEqual([(r["name"], r["methods"], r["r2r_methods"], r["self"]) for r in rows], [(names[0], 2, 2, 3), (names[1], 1, 0, 1)])
        self.assertEqual(list(self.rows(data, "--group", "type", "--within", "App.Slow")), ["App.Slow.Run()"])

    def test_waits_and_polls_do_not_distort_the_sample_share(self):
        trace = desktop().listed(8, SLEEP, 0x3000).code(nt.RUNDOWN, 144, 1000, 9, POLL, 0x4000, nt.PRECOMPILED)
        for _ in range(10):
            trace.sample(50, 0x3004, thread=2, state=nt.EXTERNAL)
        data = with_rundown(trace.sample(60, 0x4004, 0x800010)).end()
        self.assertEqual(self.coverage(data)["summary"]["r2r_sample_share"], 1 / 5)
        self.assertEqual(self.rows(data)["App.Slow.Run()"]["self"], 1)
        self.assertEqual(self.coverage(data, "--raw")["summary"]["r2r_sample_share"], 12 / 15)

    def test_ids_and_addresses_are_reused_whatever_the_file_order(self):
        flags = nt.OPTIMIZED | nt.DYNAMIC
        trace = nt.Trace().load(30, 1, "dynamicClass.B()", 0x1000, flags).unload(20, 1, "dynamicClass.A()", 0x1000, flags, thread=2)
        trace.load(10, 1, "dynamicClass.A()", 0x1000, flags, thread=3)
        for time in (35, 15, 36, 5):
            trace.sample(time, 0x1004)
        self.assertEqual({name: row["self"] for name, row in self.rows(trace.end()).items()}, {"dynamicClass.A()": 1, "dynamicClass.B()": 2})

    def test_the_load_event_outranks_rundown_and_an_unload_erases_nothing(self):
        trace = nt.Trace().load(1, 1, "A.B.C()", 0x1000, nt.JITTED | 1 << 7).unload(900, 1, "A.B.C()", 0x1000)
        row = self.rows(trace.sample(950, 0x1001).listed(1, "A.B.C()", 0x1000, nt.OPTIMIZED).end())["A.B.C()"]
        self.assertEqual((row["history"], row["self"]), ("minopt", 1))

    def test_the_overview_reports_lost_r2r_code_and_not_mere_tier_up(self):
        def run_with(*tiers):
            trace = nt.Trace().started().module(1, "App").listed(9, "A.B.Other()", 0x9000)
            for n, flags in enumerate(tiers, 1):
                trace.listed(1, "A.B.Work()", 0x1000 * n, flags)
            return trace.rundown_done().end()
        def findings(*tiers):
            rows = report("overview", self.write("new", run_with(*tiers)), "--base", self.write("old", run_with(nt.PRECOMPILED)))["rows"]
            return [row["text"] for row in rows if row["kind"] == "finding"]
        self.assertEqual(findings(nt.PRECOMPILED, nt.TIER1), [])
        self.assertEqual(findings(nt.TIER0), ["1 method had R2R code in the baseline, and none now"])

    def test_ngen_code_is_not_taken_for_r2r_that_was_switched_off(self):
        trace = nt.Trace().started().module(1, "System.Private.CoreLib", nt.NGEN_MODULE)
        trace.listed(1, "System.A.Old()", 0x1000).listed(2, "System.A.Late()", 0x5000, nt.TIER0)
        path = self.write("ngen", trace.rundown_done().end())
        self.assertNotIn("switched_off", [row["reason"] for row in report("coverage", path)["rows"]])
        self.assertEqual([row["text"] for row in report("overview", path)["rows"] if row["kind"] == "finding"], [])

    def test_cold_parts_stubs_nameless_loads_and_rejection(self):
        trace = nt.Trace().module(1, "Old", nt.NGEN_MODULE).load(1, 2, None, 0x5000, nt.TIER0 | nt.REJECTED).load(1, 3, "x.Helper()", 0x6000, nt.STUB)
        trace.listed(1, "A.B.Split()", 0x1000).listed(1, "A.B.Split()", 0x9000, nt.COLD).listed(2, "A.B.Late()", 0x5000, nt.TIER0)
        rows = self.rows(trace.sample(5, 0x9004).end())
        self.assertEqual([(name, r["status"], r["self"], r["code_bytes"], r["r2r_rejected"]) for name, r in rows.items()],
                         [("A.B.Split()", "ngen", 1, 0x200, False), ("A.B.Late()", "jit", 0, 0x100, True)])

    def test_entry_points_name_frames_only_when_none_can_be_missing(self):
        self.assertEqual(self.rows(desktop().sample(300, 0x2000 + 0x10000).cut())["Lib.Fast.Read()"]["self"], 3)
        self.assertEqual(self.rows(desktop().sample(300, 0x2000 + 0x10000).cut())["Lib.Fast.Idle()"]["self"], 0)
        self.assertEqual(self.rows(desktop().lose(1).sample(300, 0x800010).cut())["Lib.Fast.Read()"]["self"], 2)

    def test_unknown_is_null(self):
        summary = self.coverage(nt.Trace().load(1, 1, "A.B.C()", 0x1000).end())["summary"]
        self.assertEqual((summary["r2r_method_share"], summary["r2r_sample_share"]), (None, None))

    def test_a_baseline_lists_changes_of_status(self):
        now = nt.Trace().load(1, 7, "Lib.Fast.Idle()", 0x1000).load(1, 8, "App.Slow.Run()", 0x2000).load(1, 9, "App.New.One()", 0x3000)
        document = self.coverage(now.rundown_done().end(), "--base", self.write("base", with_rundown(desktop()).end()))
        self.assertEqual([(r["name"], r["base_status"], r["status"], r["change"]) for r in document["rows"]], [("Lib.Fast.Idle()", "r2r", "jit", "lost_r2r")])
        self.assertEqual((document["summary"]["added_methods"], document["summary"]["removed_methods"]), (1, 1))

    def test_r2r_code_that_a_side_could_not_show_is_not_lost(self):
        now = nt.Trace().started().load(1, 7, "Lib.Fast.Read()", 0x1000, nt.TIER1).load(1, 8, "Lib.Fast.Idle()", 0x2000, nt.TIER1).end()
        base = with_rundown(desktop()).end()
        for subject, baseline in (now, base), (base, now):
            rows = self.rows(subject, "--base", self.write("base", baseline))
            self.assertEqual({name: row["change"] for name, row in rows.items()}, {"Lib.Fast.Idle()": "other"})


class Gates(CoverageTest):
    def test_on_whole_evidence(self):
        data = with_rundown(desktop()).end()
        self.assertVerdict(data, "--require-r2r fast", "pass", "all 2", "samples confirm that 1")
        self.assertVerdict(data, "--require-r2r Idle", "pass", "no sample shows that code running")
        self.assertVerdict(data, "--require-r2r *", "fail", "1 of 3", "Slow.Run")
        self.assertVerdict(data, "--require-r2r Absent", "inconclusive", "no method matches")
        self.assertVerdict(data, "--forbid-interpreted *", "pass", "inferred")
        self.assertVerdict(data, "--forbid-interpreted Absent", "inconclusive")
        self.assertVerdict(data, "--require-upgrade Read", "fail")
        self.assertVerdict(data, "--min-coverage 66%", "pass", "2 of 3")
        self.assertVerdict(data, "--min-coverage 67", "fail")
        self.assertVerdict(data, "--min-coverage 100 --filter Lib", "pass")
        self.assertVerdict(data, "--min-coverage 0 --filter Absent", "inconclusive")
        self.assertVerdict(data, "--require-r2r * --filter Lib", "fail", "Slow.Run")

    def test_no_share_passes_without_evidence_on_r2r(self):
        data = nt.Trace().started().load(1, 1, "A.B.C()", 0x1000).end()
        self.assertVerdict(data, "--min-coverage 10", "inconclusive")

    def test_fail_outranks_inconclusive(self):
        document = self.coverage(with_rundown(desktop()).end(), *"--require-r2r Fast --require-r2r Absent --require-r2r Slow".split())
        self.assertEqual(([v["status"] for v in document["verdicts"]], document["status"]), (["pass", "inconclusive", "fail"], "fail"))

    def test_a_time_range_asks_what_was_in_effect(self):
        data = with_rundown(desktop()).end()
        self.assertVerdict(data, "--require-r2r Read --to 50ms", "pass")
        self.assertVerdict(data, "--require-r2r Read --from 0.15s", "fail")
        self.assertVerdict(data, "--require-r2r Idle --from 150", "pass")

    def test_gaps_decide_nothing(self):
        for data, advice in ((desktop().cut(), "cut short"), (with_rundown(desktop().lose(2)).end(), "larger buffer")):
            for gate in ("--require-r2r Fast", "--require-r2r Slow", "--min-coverage 10", "--min-coverage 90", "--forbid-interpreted *"):
                self.assertVerdict(data, gate, "inconclusive", advice)

    def test_without_rundown_only_what_was_seen_from_startup_passes(self):
        self.assertVerdict(desktop().end(), "--require-r2r Fast", "pass")
        self.assertVerdict(desktop().end(), "--require-r2r Slow", "inconclusive", "0x3000020018:5")
        self.assertVerdict(nt.Trace().entry_point(1, 1, "Lib.Fast.Read()", 0x1000).end(), "--require-r2r Fast", "inconclusive")

    def test_a_late_attach_answers_from_rundown(self):
        data = with_rundown(nt.Trace()).listed(1, "Lib.Fast.Read()", 0x801000, nt.TIER1).end()
        self.assertVerdict(data, "--require-r2r Fast", "pass")
        self.assertVerdict(data, "--require-r2r Slow", "fail")
        self.assertVerdict(data, "--require-r2r Read --from 500ms", "inconclusive", "no event says when")

    def test_the_samples(self):
        for name, code in (("json-default", 0), ("json-nor2r", 1)):
            self.assertEqual(run("coverage", SAMPLES / f"{name}.nettrace.gz", "--require-r2r", "Utf8JsonReader").returncode, code)


class Interpreters(CoverageTest):
    def test_wasm_is_inferred_and_can_be_overruled(self):
        document = self.coverage(browser().end())
        self.assertEqual([(r["status"], r["upgraded_ms"]) for r in document["rows"]], [("interpreted+r2r", 510), ("interpreted", None)])
        self.assertEqual([document["summary"][key] for key in ("interpreted_methods", "jit_methods", "platform_inferred")], [2, 0, True])
        self.assertIn("assumed interpreted", run("coverage", self.folder / "t").stdout)
        self.assertEqual(self.coverage(browser().end(), "--platform", "native")["summary"]["interpreted_methods"], 0)
        self.assertEqual(self.coverage(with_rundown(desktop()).end(), "--platform", "wasm")["summary"]["interpreted_methods"], 2)

    def test_late_modules_and_upgrades_are_listed_with_times(self):
        rows = self.coverage(browser().end(), "--upgrades")["rows"]
        self.assertEqual([(r["time_ms"], r["event"], r["name"]) for r in rows], [(500, "module_load", "App.r2r"), (510, "upgrade", "App.Json.Hot()")])

    def test_gates_before_and_after_an_upgrade(self):
        data = browser().end()
        for options, status in {"--require-upgrade Hot": "pass", "--require-upgrade Json": "fail", "--require-upgrade Hot --to 400": "fail",
                                "--require-r2r Hot": "pass", "--require-r2r Hot --to 400": "fail", "--forbid-interpreted Hot": "fail",
                                "--forbid-interpreted Hot --from 600": "pass", "--forbid-interpreted Cold --from 600": "fail"}.items():
            self.assertVerdict(data, options, status, "inferred")

    def test_r2r_modules_without_r2r_events(self):
        data = browser(upgrades=False).end()
        for gate in ("--require-r2r Hot", "--require-upgrade Hot", "--min-coverage 50", "--forbid-interpreted Hot --from 600"):
            self.assertVerdict(data, gate, "inconclusive", "no R2R events")
        self.assertVerdict(data, "--forbid-interpreted Hot", "fail")

    def test_mono_tells_aot_but_not_jit_from_interpreter(self):
        def mono(os, architecture):
            trace = nt.Trace().started(sku=4, provider=nt.RUNDOWN).listed(1, "A.B.Ahead(int)", 0x1000, 0).listed(1, "A.B.Ahead(int)", 0x1000, nt.COLD)
            return trace.listed(2, "A.B.Other()", 0x2000, nt.JITTED).rundown_done(os, architecture).end()
        rows = self.rows(mono("Browser", "wasm"))
        self.assertEqual([(name, r["status"], r["code_bytes"]) for name, r in rows.items()], [("A.B.Ahead(int)", "aot", 0x100), ("A.B.Other()", "interpreted", 0x100)])
        self.assertVerdict(mono("Android", "arm64"), "--forbid-interpreted Other", "inconclusive", "--platform")
        self.assertVerdict(mono("Android", "arm64"), "--forbid-interpreted Other --platform interpreter", "fail")
        self.assertVerdict(mono("Android", "arm64"), "--forbid-interpreted Other --platform android", "inconclusive", "--platform jit")
        self.assertVerdict(mono("Android", "arm64"), "--forbid-interpreted Other --platform jit", "pass")

    def test_the_tiers_of_one_process_say_nothing_of_another(self):
        def trace(flags):
            both = nt.Trace(version=6).started(major=11).load(1, 1, "A.B.Tiered()", 0x1000)
            both.pid = 43
            return both.started(major=11).load(1, 1, "A.B.Other()", 0x1000, flags).rundown_done().end()
        self.assertVerdict(trace(nt.OPTIMIZED), "--forbid-interpreted Other --process *", "inconclusive", "untiered")
        self.assertVerdict(trace(nt.TIER0), "--forbid-interpreted Other --process *", "pass")
