"""Each dialect. The expected figures are counted from the fixtures."""
import gzip
import json

from tests.support.cli import SAMPLES, report, run, warning_ids
from tests.support.exports import FIXTURES, ExportTest, column, fixture, warning

LEFT_OUT = "[not in the export]"


def stacks(path, *options):
    lines = run("cost", path, "--raw", "--format", "folded", *options).stdout.splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines}


class XperfDumper(ExportTest):
    path = FIXTURES / "xperf-dumper.txt"
    text = fixture("xperf-dumper.txt")

    def test_stacks_join_by_time_and_thread(self):
        self.assertEqual(stacks(self.path, "--process", "game"), {
            "main;Array<Vector,0>::Changed": 1,
            "main;Array<Vector,0>::Changed;KiPageFault": 1,
            "main;[unresolved in plugin];Shop.Orders.Total": 1,
            "[stack cut];[unresolved]": 1})
        self.assertEqual(stacks(self.path, "--process", "50"), {"main;[unresolved in tool]": 1})

    def test_the_order_of_rows_does_not_matter(self):
        lines = self.text.splitlines(keepends=True)
        samples = [line for line in lines[12:] if "SampledProfile" in line]
        kernel = [line for line in lines if line.lstrip().startswith("Stack") and "KiPage" in line]
        moved = [line for line in lines if line not in samples + kernel] + kernel + samples
        self.assertEqual(stacks(self.write("moved", "".join(moved))), stacks(self.path))

    def test_a_second_stack_of_the_same_instant_is_not_appended(self):
        extra = "Stack, 1000, 7, 1, 0x1300, game.exe!Other\nStack, 1000, 7, 2, 0x1000, game.exe!main\n"
        self.assertEqual(stacks(self.write("twice", self.text + extra)), stacks(self.path))

    def test_marks_and_thread_names_give_scopes(self):
        self.assertSelf(self.text, {"KiPageFault": 1, "Shop.Orders.Total": 1},
                        "--interval", "load, level 1")
        self.assertEqual(sum(stacks(self.path, "--thread", "Render").values()), 3)

    def test_counters_are_differences_on_one_processor(self):
        self.assertEqual(report("info", self.path)["rows"][0]["counters"],
                         "InstructionRetired=3600 LLCMisses=17")
        summary = report("hardware", self.path, "--by", "thread", "--process", 40)["summary"]
        self.assertEqual((summary["instructions"], summary["cache_misses"]), (3000, 15))

    def test_what_is_left_out_is_said(self):
        document = self.cost(self.text)
        self.assertEqual((document["inputs"][0]["samples"], document["inputs"][0]["lost_events"]),
                         (5, 3))
        self.assertIn("16.7%", warning(document, "export.idle"))
        self.assertIn("1 sample of PmcInterrupt 19", warning(document, "export.other-events"))

    def test_counter_samples_are_ranked_when_there_is_no_timer(self):
        text = "".join(line for line in self.text.splitlines(keepends=True)
                       if "Unbatched" not in line)
        document = self.assertSelf(text, {"OfAnotherEvent": 1})
        self.assertIn("export.not-time", warning_ids(document))

    def test_a_cut_keeps_the_whole_rows(self):
        at = self.text.index("  SampledProfile, 3000")
        info = report("info", self.write("cut", self.text[:at + 50]))
        self.assertEqual((info["inputs"][0]["samples"], info["rows"][0]["cut_at_byte"]), (3, at))

    def test_faults_name_their_line(self):
        for old, new, words in [("SampledProfile, 2000,  g", "SampledProfile, soon,  g",
                                 ("line 27", "'soon'")),
                                ("ThreadID, PrgrmCtr", "Thread, PrgrmCtr", ("line 6", "ThreadID"))]:
            self.assertRefused(run("cost", self.write("bad", self.text.replace(old, new))), *words)


class XperfProfile(ExportTest):
    def test_weights_add_up_by_name_without_idle(self):
        document = self.assertSelf(fixture("xperf-profile.csv"), {
            "Map<Key, Value>::Find": 4e6, "main": 2e6, "[unresolved in ntdll]": 1e6})
        self.assertIsNone(document["inputs"][0]["samples"])
        self.assertIsNone(document["rows"][0]["total"])


class Wpa(ExportTest):
    def test_a_tree_of_totals_becomes_self_counts(self):
        self.assertEqual(stacks(FIXTURES / "wpa-tree.txt"), {
            "Start;main;Map<Key, Value>::Find": 1800, "Start;main;Map<Key, Value>::Find;Hash": 1200,
            "Start;main": 1500, f"Start;main;{LEFT_OUT}": 400, "[unresolved]": 90,
            "[no stack]": 10, LEFT_OUT: 1000})
        document = self.cost(fixture("wpa-tree.txt"))
        self.assertIn("23.3%", warning(document, "export.rows-left-out"))
        self.assertIn("21.5%", warning(document, "wpa.maybe-collapsed"))

    def test_a_paste_from_the_middle_of_a_tree(self):
        lines = fixture("wpa-tree.txt").splitlines(keepends=True)
        self.assertEqual(stacks(self.write("part", "".join(lines[:1] + lines[6:9]))), {
            "[stack cut];Map<Key, Value>::Find": 1800, "[stack cut];Hash": 1200,
            "[stack cut];main": 1500})

    def test_children_above_their_parent_are_refused(self):
        text = fixture("wpa-tree.txt").replace("Hash, 1200", "Hash, 1201")
        self.assertRefused(run("cost", self.write("bad", text)), "line 6", "3000", "3001")

    def test_exported_stacks(self):
        self.assertEqual(stacks(FIXTURES / "wpa-export.csv"), {
            "main;Map<Key,Value>::Find": 3000, "main;Vector::operator/": 1200,
            "main;Shop.Orders.Total;[unresolved in ntdll]": 700, "[no stack]": 100})
        self.assertEqual(sum(stacks(FIXTURES / "wpa-export.csv", "--thread", "8").values()), 800)

    def test_a_group_total_is_not_counted_twice(self):
        rows = "a.exe (1),[Root]/a.exe!f,6\na.exe (1),[Root]/a.exe!g,4\n"
        for total, extra in [(10, {}), (12, {"[no stack]": 2}), (3, {"[no stack]": 3})]:
            self.assertSelf(f"Process,Stack,Count\na.exe (1),,{total}\n{rows}",
                            {"f": 6, "g": 4, **extra})

    def test_ungrouped_rows_are_samples_with_times(self):
        text = ("Process,Stack,TimeStamp (s)\na.exe (1),,0.5\na.exe (1),a.exe!main/a.exe!f,1.5\n"
                "a.exe (1),a.exe!main,2.5\n")
        self.assertSelf(text, {"[no stack]": 1, "f": 1, "main": 1})
        self.assertSelf(text, {"f": 1}, "--from", "1s", "--to", "2s")

    def test_modules_and_functions_without_stacks(self):
        self.assertSelf("Line #, Process, Module, Function, Weight (in view) (ms)\n"
                        "1, a.exe (1), , , 100,500000\n2, , a.exe, , 70,500000\n"
                        "3, , , f, 50,250000\n4, , , g, 20,250000\n5, , b.dll, , 30,000000\n",
                        {"f": 50.25, "g": 20.25, LEFT_OUT: 30})


class PerfView(ExportTest):
    def test_xml_stacks_threads_and_tiers(self):
        path = FIXTURES / "perfview.xml"
        self.assertEqual(stacks(path, "--process", "Shop", "--thread", "Startup"), {
            "Shop.Program.Main(string[])": 1, "[stack cut];[unresolved in ntdll]": 1,
            "Shop.Program.Main(string[]);Shop.Orders.Total(List<M0>, int)": 3})
        self.assertEqual(sum(stacks(path, "--from", "2ms", "--to", "4ms").values()), 2)
        summary = report("coverage", path)["summary"]
        self.assertEqual([summary[key] for key in ("r2r_methods", "jit_methods", "r2r_sample_share")],
                         [1, 1, 1 / 5])

    def test_xml_stack_as_text(self):
        text = ('<StackSource><Samples><Sample Time="1" Metric="3">\n a!leaf\n a!root\n</Sample>'
                "</Samples></StackSource>")
        self.assertEqual(stacks(self.write("text", text)), {"root;leaf": 3})

    def test_xml_faults(self):
        for old, new, words in [('CallerID="-1"', 'CallerID="0"', ("line 24", "own caller")),
                                ('StackID="6"', 'StackID="60"', ("line 28", "stack 60")),
                                ('"3" Metric="0', '"3" Metric="-0', ("line 25", "--base")),
                                ("</Stacks>", "</Stack>", ("line 22", "bad XML"))]:
            text = fixture("perfview.xml").replace(old, new)
            self.assertRefused(run("cost", self.write("bad", text)), *words)

    def test_cut_files_keep_their_whole_samples(self):
        for name, at, samples in [("perfview.xml", 'Time="4.5', 3), ("perfview.json", "?!?", 2)]:
            text = fixture(name)
            read = self.cost(text[:text.index(at)])["inputs"][0]
            self.assertEqual((read["samples"], read["truncated"]), (samples, True))

    def test_json(self):
        self.assertEqual(stacks(FIXTURES / "perfview.json"), {
            "main;Shop.Orders.Total(int)": 2.5, 'main;say "}]"': 1, "[unresolved]": 4})

    def test_json_longer_than_one_block(self):
        samples = ",".join(f'{{"Time": {i}, "Stack": ["f{i % 3}", "main"]}}' for i in range(9000))
        self.assertSelf(f'{{"StackSource": {{"Samples": [{samples}]}}}}',
                        {"f0": 3000, "f1": 3000, "f2": 3000})

    def test_milliseconds_become_the_counts_that_the_totals_imply(self):
        document = self.assertSelf(fixture("perfview-command.csv"), {
            "Shop.Orders.Total(int, string)": 3001, "[unresolved in ntdll]": 800,
            "Shop.Program.Main()": 199})
        self.assertEqual(column(document, "total")["Shop.Orders.Total(int, string)"], 3201)

    def test_missing_rows_keep_their_share(self):
        for name, gone, share in [("perfview-command.csv", "ntdll", 0.2),
                                  ("perfview-view.csv", "Main", 0.3)]:
            text = "".join(line for line in fixture(name).splitlines(True) if gone not in line)
            self.assertAlmostEqual(column(self.cost(text), "self_share")[LEFT_OUT], share)

    def test_the_by_name_view_has_counts_and_tiers(self):
        self.assertSelf(fixture("perfview-view.csv"), {
            "Shop.Orders.Total(int, string)": 3000, "Shop.Program.Main()": 1500, "[unresolved]": 500})
        summary = report("coverage", FIXTURES / "perfview-view.csv")["summary"]
        self.assertAlmostEqual(summary["r2r_sample_share"], 1500 / 5000)


class InstructionsRetired(ExportTest):
    rows = {"Orders.Total(int, string)": 1200, "[R2R code in System.Private.CoreLib]": 400,
            "[unresolved in coreclr]": 201, "Program.Main()": 100, "[unresolved]": 90, LEFT_OUT: 9}

    def test_weights_become_counts_and_groups_count_once(self):
        self.assertSelf(fixture("ire.txt"), self.rows)
        summary = report("coverage", FIXTURES / "ire.txt")["summary"]
        self.assertAlmostEqual(summary["r2r_sample_share"], 400 / 2000)

    def test_without_the_interval_and_with_decimal_commas(self):
        text = fixture("ire.txt")
        self.assertSelf(text[text.index("Samples for"):], self.rows)
        for digit in "0123456789":
            text = text.replace("." + digit, "," + digit)
        self.assertSelf(text, self.rows)

    def test_a_vanishing_percentage_gives_no_infinite_total(self):
        path = self.write("t", "Samples for shop: 1 events for Benchmark Intervals\nJitting : 0% 0 samples 0 methods\n"
                               "1e-308%  4E+06  Tier-1  [Shop]A.B()\n")
        profile, = json.loads(run("cost", path, "--format", "speedscope").stdout)["profiles"]
        self.assertEqual((profile["weights"], profile["endValue"]), ([4e6], 4e6))


class PerfScript(ExportTest):
    text = fixture("perf-script.txt")
    rows = {"Shop.Orders.Total(int, string)": 2, "Map<int, long>::find(int) const": 1}

    def test_samples_of_one_event_and_one_period_count_once(self):
        document = self.assertSelf(self.text, self.rows)
        self.assertEqual({row["name"]: row["module"] for row in document["rows"]}, {
            "Shop.Orders.Total(int, string)": "Shop", "Map<int, long>::find(int) const": "shop",
            "main": "shop", "[unresolved in System.Private.CoreLib]": "System.Private.CoreLib"})
        self.assertIn("1 sample of page-faults", warning(document, "export.other-events"))
        self.assertIn("export.idle", warning_ids(document))
        self.assertEqual(document["inputs"][0]["lost_events"], 5)

    def test_a_name_in_angle_brackets_is_a_name(self):
        self.assertSelf(f"a 1 1.000001: 1 cycles:\n\t{1:16x} <call stub>+0x1 (/tmp/perf-1.map)\n\n", {"<call stub>": 1})

    def events(self, *events):
        return "".join(f"a 1 1.00000{i}: 1 {event}:\n\t{1:16x} f{i}+0x1 (/a)\n\n" for i, event in enumerate(events))

    def test_cycles_on_each_kind_of_core_are_ranked_together(self):
        for small, large in (("cpu_atom/cycles/P", "cpu_core/cycles/P"), ("cpu_atom/cycles:u/", "cpu_core/cycles:u/"),
                             ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/")):
            document = self.assertSelf(self.events(small, large, large), {"f0": 1, "f1": 1, "f2": 1})
            self.assertNotIn("export.other-events", warning_ids(document))
        self.assertSelf(self.events("cycles:u", "cycles:k", "cpu/cycles/u"), {"f0": 1})

    def test_a_native_array_type_is_no_assembly(self):
        for name in ("<&mut [u8] as std::io::Write>::write", "void copy<int [3] >(std::byte*)"):
            row, = self.cost(self.events("cpu-clock").replace("f0", name))["rows"]
            self.assertEqual((row["name"], row["kind"], row["module"]), (name, "native", "a"))

    def test_cycles_of_a_stall_are_not_time(self):
        for stall in ("int_misc.recovery_cycles", "cycle_activity.cycles_l3_miss:u", "cpu_core/l1d_pend_miss.pending_cycles/"):
            self.assertIn("export.not-time", warning_ids(self.cost(self.events(stall))))
            for cycles in ("cycles:P", "cpu/cpu-cycles,period=9/u", "cycles/period=9/", "cpu_clk_unhalted.thread_p"):
                self.assertSelf(self.events(stall, cycles), {"f1": 1})

    def test_scopes(self):
        managed = {"Shop.Orders.Total(int, string)": 2}
        self.assertSelf(self.text, managed, "--thread", "TP Worker 1", "--process", "shop")
        self.assertSelf(self.text, {"Map<int, long>::find(int) const": 1},
                        "--from", "0.5ms", "--to", "1.5ms")

    def test_a_cut_stack_is_dropped_but_a_trimmed_file_is_whole(self):
        last_frame = self.text.rindex("\t")
        for end in (last_frame, last_frame + 20, self.text.rindex("888.")):
            read = self.cost(self.text[:end])["inputs"][0]
            self.assertEqual((read["samples"], read["truncated"]), (2, True))
        self.assertFalse(self.assertSelf(self.text.rstrip(), self.rows)["inputs"][0]["truncated"])

    def test_tabs_turned_into_blanks(self):
        self.assertSelf(self.text.expandtabs(4), self.rows)
        self.assertSelf("".join(line.lstrip("\t ") for line in self.text.splitlines(True)), self.rows)

    def test_a_stack_at_the_frame_limit_is_marked(self):
        frames = "".join(f"\t{i:16x} f{i}+0x1 (/a)\n" for i in range(127))
        document = self.cost(f"a 1 1.000001: 1 cpu-clock:\n{frames}\n")
        self.assertEqual(column(document, "total")["[stack cut]"], 1)

    def test_the_recorded_sample_agrees_with_a_plain_count(self):
        path = SAMPLES / "json-perf.txt.gz"
        records = gzip.decompress(path.read_bytes()).decode().strip().split("\n\n")
        leaves = [record.split("\n")[1] for record in records]
        document = report("cost", path, "--raw")
        self.assertEqual(document["inputs"][0]["samples"], len(records))
        self.assertEqual(column(document, "self")["[unresolved in libclrjit.so]"],
                         sum("[unknown] (libclrjit.so)" in leaf for leaf in leaves))
        by_tier = column(report("cost", path, "--raw", "--group", "tier"), "self")
        self.assertEqual(by_tier["Tier-1"], sum("[OptimizedTier1]+" in leaf for leaf in leaves))


class Folded(ExportTest):
    def test_every_spelling_of_an_unresolved_frame(self):
        self.assertEqual(stacks(FIXTURES / "folded.txt"), {
            "main;Shop.Orders.Total(int, List<Order>)": 1200,
            "main;Shop.Orders.Sum(int, string);[unresolved]": 30,
            "main;[unresolved in libc.so.6];do_syscall_64": 20,
            "main;[unresolved in ntdll]": 7, "main;[unresolved]": 3,
            "main;Map<int, long>::operator!=;main": 40})
        self.assertEqual(report("info", FIXTURES / "folded.txt")["rows"][0]["unresolved_samples"], 40)

    def test_our_own_export_reads_back(self):
        for sample in ("json-default.nettrace.gz", "json-perf.txt.gz"):
            text = run("cost", SAMPLES / sample, "--raw", "--format", "folded").stdout
            self.assertEqual(stacks(self.write("again", text)), stacks(SAMPLES / sample))

    def test_periods_are_not_called_samples(self):
        for lines in (1, 10):
            document = self.cost("".join(f"main;f{i} 250000\n" for i in range(lines)))
            self.assertEqual((document["rows"][0]["self"], document["inputs"][0]["samples"]),
                             (250000, None))

    def test_idle_processors_are_left_out(self):
        for task in ("swapper", "swapper-0/0"):
            document = self.assertSelf(f"app;main;f 1\n{task};cpu_startup_entry;do_idle 3\n", {"f": 1})
            self.assertIn("75.0%", warning(document, "export.idle"))

    def test_tasks_become_threads(self):
        self.assertSelf("app-10/10;main;f 3\napp-10/11;run;g 4\n", {"g": 4}, "--thread", "11")

    def test_faults(self):
        text = fixture("folded.txt")
        self.assertRefused(run("cost", self.write("a", text + "main;f\nmain;g 1\n")), "line 7")
        self.assertRefused(run("cost", self.write("b", "a;b 1 2\na;c 3 4\n")), "--base")
        self.assertRefused(run("cost", self.write("c", "a;b 12\na;c 1.234\n")), "line 2", "ambiguous")


class OtherFiles(ExportTest):
    def test_ordinary_files_are_passed_over(self):
        others = {
            "run.log": "// Benchmark: A.B: Job\nWorkloadActual   1: 16 op, 30.00 ns\n// Total 12\n",
            "b-report.csv": "Name,Module,Function,Count\nx,y,z,1\n",
            "a-report.md": "| Name | Exc |\n|---|---|\n| a;b | 1 |\n",
            "a-report.xml": "<table><tr><td>&lt;StackSource&gt; 1\n",
            "settings.json": '{"Title": "x", "Nested": {"StackSource": {}}}',
            "main.c": "#include <a.h>\nint a;int b = 1\n;\nfor (;;) x 1\n",
            "one.py": "import os;x = 1\n",
            "counts.txt": "apples 3\npears 4\n",
            "profile.txt": "@@@ codehash: 0x1, methodhash: 0x2 ilSize 0x3 records 0x1\n"
                           "MethodName: A.B\nSchema InstrumentationKind 65, ILOffset 0, Count 1\n12\n",
            "tool.pl": "# app 1 [0] 2.000001: cpu-clock: 7f92 main (/bin/app)\nuse strict;\n",
            "dmesg.txt": "host 12 100.250: eth0: link up\n  add route\n",
            **{f"README-{path.name}.md": f"# Example\n\n```\n{path.read_text()}```\n"
               for path in FIXTURES.iterdir()}}
        for name, content in others.items():
            with self.subTest(name):
                self.assertRefused(run("info", self.write(name, content)), "not a format")

    def test_lookalikes_say_what_to_do(self):
        tracerpt = "Event Name,       Type,     Event ID, Clock-Time, User Data\n".encode("utf-16")
        etl = bytes(72) + b"\2\0\2\xc0" + bytes(400)
        self.assertRefused(run("info", self.write("a", tracerpt)), "tracerpt", "ETL file")
        self.assertRefused(run("info", self.write("b", etl)), "byte 72", "header")
        etlx = b"\x14\0\0\0!FastSerialization.1\4\4\1" + bytes(8) + b"\x2b\0\0\0Microsoft.Diagnostics.Tracing.Etlx.TraceLog"
        self.assertRefused(run("info", self.write("c", etlx)), "ETLX")
        for key, command in (("harness_plan", "harness"), ("experiment_plan", "experiment")):
            self.assertRefused(run("info", self.write("d", f'{{"{key}": 1}}')), f"clrlens {command} PLAN")

    def test_the_line_limit(self):
        text = fixture("folded.txt") + "f" * (17 << 20) + " 1\n"
        self.assertRefused(run("info", self.write("long", text)), "line 7", "16 MiB")
