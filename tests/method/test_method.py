"""The method page and the overview's findings, on inputs that are known by construction."""
import struct

from tests.explain.test_explain import STEADY, profile_of
from tests.support import bdn, etl, profiles
from tests.support import nettrace as nt
from tests.support.cli import ROOT, SAMPLES, FileTest, report, run, warning_ids
from tests.explain.support import Build


def parts(document, part, *keys):
    return [tuple(row[key] for key in keys) for row in document["rows"] if row["part"] == part]


class Page(FileTest):
    def test_both_sides_of_one_method(self):
        old = Build().work({"Main;Parse(int32)": 200, **STEADY})
        new = Build().compiled("Parse(int32)", nt.TIER0).work(
            {"Main;Parse(int32)": 500, "Main;Load;Parse(int32);Next;Parse(int32)": 200, "Main;Parse(int32);Next": 100, **STEADY})
        self.write("old/trace", old.done()), self.write("old/profile", profiles.dump({"Parse": profiles.site(A=32)}))
        self.write("new/trace", new.done()), self.write("new/profile", profiles.dump({"Parse": profiles.site(B=32)}))
        document = report("method", "work.parse", self.folder / "new", "--base", self.folder / "old")
        self.assertEqual({(row["name"], row["module"]) for row in document["rows"]}, {("App.Work.Parse(int)", "App")})
        self.assertEqual(parts(document, "cost", "side", "self_share", "share"), [("subject", 700 / 1400, 800 / 1400), ("base", 0.25, 0.25)])
        self.assertEqual(parts(document, "code", "side", "text"), [("subject", "Tier-0 from 0 ns"), ("base", "Tier-1 from 0 ns")])
        self.assertEqual(parts(document, "caller", "side", "related", "share"),
                         [("subject", "App.Work.Main()", 0.75), ("subject", "App.Work.Load()", 0.25), ("base", "App.Work.Main()", 1)])
        self.assertEqual(parts(document, "callee", "related", "share"), [("App.Work.Next()", 0.125)])
        self.assertIn("A 100% → B 100%", parts(document, "profile", "text")[0][0])
        self.assertIn("Tier-1 before and as Tier-0 now", parts(document, "change", "text")[0][0])

    def test_staleness(self):
        document = report("method", "Shipping.Cost", profiles.SALE_TRACE, "--assemblies", profiles.NEXT)
        self.assertRegex(parts(document, "staleness", "text")[0][0], "^stale")

    def test_benchmarks_by_how_much_it_has_of_them(self):
        self.write("results/report", bdn.text(*(bdn.case(name, [[200] * 15]) for name in ("Half", "Most", "Hardly"))))
        for name, count in (("Half", 500), ("Most", 900), ("Hardly", 20)):
            self.write(f"{name}.nettrace", profile_of(f"Lab.Suite.{name}", {"Main;Parse": count, "Main;Rest": 1000 - count}))
        document = report("method", "Parse", self.folder)
        self.assertEqual(parts(document, "benchmark", "related", "share"), [("Lab.Suite.Most", 0.9), ("Lab.Suite.Half", 0.5)])
        self.assertIn("180 ns of 200 ns", parts(document, "benchmark", "text")[0][0])

    def test_a_benchmarks_trace_is_on_the_side_of_its_report(self):
        for side, count in (("new", 300), ("old", 200)):
            self.write(f"{side}/results/report", bdn.text(bdn.case("Parse", [[count] * 15])))
            self.write(f"{side}/Parse.nettrace", profile_of("Lab.Suite.Parse", {"Main;Parse": count}))
        for order in (("new", "old"), ("old", "new")):
            both = ["cost", *(self.folder / side for side in order), "--benchmark", "Parse"]
            summary = report(*both, "--baseline", "old/results")["summary"]
            self.assertEqual((summary["total"], summary["base_total"]), (300, 200))
            self.assertEqual(report(*both, "--subject", "old/results")["summary"]["total"], 200)

    def test_a_benchmark_in_an_etw_profile_keeps_to_its_process(self):
        trace = etl.Etl().interval(0, 10000, "Timer")
        for pid in (40, 50):
            trace.process(pid, f"p{pid}.exe").thread(pid, pid + 1).method(900, pid, "Lab", "Parse", 0x1000, 0x100, rundown=True)
        trace.modern(0.5, etl.BENCHMARK, 1, etl.wide("Lab.Suite.Parse"), 40, 41, 1)
        trace.modern(2.5, etl.BENCHMARK, 15, struct.pack("<q", 8), 40, 41, 1).modern(6.5, etl.BENCHMARK, 16, struct.pack("<q", 8), 40, 41, 2)
        for time in range(1, 10):
            trace.sample(time, 40, 41, [0x1004]).sample(time + 0.1, 50, 51, [0x1004], cpu=1).sample(time + 0.2, 50, 51, [0x1004], cpu=1)
        self.write("any.etl", trace), self.write("results/report", bdn.text(bdn.case("Parse", [[200] * 15])))
        self.assertEqual(report("cost", self.folder, "--benchmark", "Parse")["summary"]["total"], 4)
        self.assertEqual(parts(report("method", "Lab.Parse", self.folder), "benchmark", "related", "share"), [("Lab.Suite.Parse", 1)])

    def test_a_managed_name_finds_its_native_code(self):
        document = report("method", "Battle.Tick", SAMPLES / "il2cpp/arena.zip", "--detail")
        (name, symbol, detail), = parts(document, "native", "name", "related", "detail")
        self.assertEqual((name, symbol[:13]), ("Arena.Battle.Tick(int)", "Battle_Tick_m"))
        self.assertIn("Battle.cs", "".join(detail))
        self.assertEqual(report("method", symbol, SAMPLES / "il2cpp/arena.zip", "--detail")["rows"], document["rows"])

    def test_cse_experiments(self):
        trace = self.write("a", Build().work({"K.Hot(int32[],int32,int32)": 10, "K.Hot(int32)": 10}).done())
        document = report("method", "K.Hot", trace, ROOT / "tests/fixtures/experiments-1.jsonl")
        (name, benchmark, text), = parts(document, "cse", "name", "related", "text")
        self.assertEqual((name, benchmark, text[:3]), ("K.Hot(int[], int, int)", "Kernel", "win"))

    def test_several_matches_one_match_and_none(self):
        path = self.write("a", Build().work({"Main;Add(int32)": 10, "Main;Add(int64)": 30, "Main;AddAll": 20}).done())
        self.assertEqual(parts(report("method", "add", path), "method", "name"),
                         [("App.Work.Add(long)",), ("App.Work.AddAll()",), ("App.Work.Add(int)",)])
        self.assertEqual(parts(report("method", path, "--method", "App.Work.Add(int)"), "cost", "share"), [(10 / 60,)])
        document = report("method", "Absent", path)
        self.assertEqual((document["rows"], warning_ids(document)), ([], {"method.no-match"}))
        self.assertRefused(run("method", path), "PAT PATH")

    def test_generated_code_is_found_by_its_source(self):
        path = self.write("a", Build().work({"Main;App.Work+<Load>d__3.MoveNext": 30, "Main;Save": 10}).done())
        for pattern in ("Work.Load", "App.Work.Load [state machine]", "App.Work.<Load>d__3.MoveNext()"):
            self.assertEqual(parts(report("method", pattern, path), "cost", "share"), [(0.75,)], pattern)


class Identity(FileTest):
    def test_one_method_in_a_trace_an_etl_perf_and_both_profiles(self):
        machine = etl.Etl().process(40, "app.exe").thread(40, 7).interval(0, 10000, "Timer")
        machine.method(900, 40, "App.Work", "Run", 0x1000, 0x100, rundown=True).sample(1, 40, 7, [0x1004])
        self.write("1.nettrace", Build().work({"Run": 5, "Parse(int32)": 5}).done())
        self.write("2.etl", machine)
        self.write("3.txt", "app;void [App] App.Work::Run()[OptimizedTier1] 5\napp;int32 [App] App.Work::Parse(int32)[QuickJitted] 5\n")
        self.write("4.txt", profiles.dump({"Parse": profiles.branch(1, 2)}))
        document = report("method", "Work.Run", self.folder)
        self.assertEqual((document["summary"]["methods"], [name[-5:] for name, in parts(document, "cost", "input")]), (1, ["trace", "2.etl", "3.txt"]))
        mibc = self.write("5.mibc", profiles.mibc({"Parse": profiles.branch(1, 2)}))
        document = report("method", "Work.Parse", self.folder)
        self.assertEqual(document["summary"]["methods"], 1)
        self.assertEqual([name[-5:] for name, in parts(document, "profile", "input")], ["4.txt", mibc.name[-5:]])

    def test_a_form_without_parameters_says_what_it_cannot_tell(self):
        trace = self.write("a", Build().work({"Add(int32)": 10, "Add(int64)": 30}).done())
        names = self.write("b", "App!App.Work::Add 40\nApp!App.Work::Save 10\n")
        document = report("method", "Add(int)", trace, names)
        self.assertEqual(parts(document, "cost", "share"), [(0.25,), (0.8,)])
        (where, text), = parts(document, "identity", "input", "text")
        self.assertEqual(where, str(names))
        self.assertIn("cannot be told from Add(long)", text)

    def test_overloads_that_one_input_has_both_of_stay_apart(self):
        path = self.write("a", Build().work({"Add(int32)": 10, "Add(!!0)": 30, "Add(value class App.Unit)": 60}).done())
        document = report("method", "Add", path)
        self.assertEqual((parts(document, "cost", "share"), parts(document, "identity")), ([(0.6,), (0.3,), (0.1,)], []))

    def test_instantiations_that_share_a_name_are_added_up_and_said_to_be(self):
        trace = nt.Trace().started().module(1, "App")
        for number in (1, 2):
            trace.load(0, number, "App.Work.First(!!0)", number << 16, nt.TIER1).sample(number, (number << 16) + 4)
        document = report("method", "First", self.write("a", trace.rundown_done().end()))
        self.assertEqual(parts(document, "cost", "share"), [(1,)])
        self.assertIn("2 bodies", parts(document, "identity", "text")[0][0])


class Findings(FileTest):
    def findings(self, *arguments):
        return [(row["text"], row["share"]) for row in report("overview", *arguments)["rows"] if row["kind"] == "finding" and row["share"]]

    def test_they_are_ranked_by_share_of_time(self):
        stale = "Checkout.Shipping.Cost(int32)"
        build = Build().compiled("Stuck", nt.TIER0).compiled("Cold", nt.TIER0).compiled("Refused", nt.TIER1 | nt.REJECTED)
        trace = self.write("a", build.work({"Hot": 450, "Stuck": 100, "Cold": 10, "Refused": 140, stale: 300}).done())
        found = self.findings(trace, profiles.WEEK, "--assemblies", profiles.NEXT)
        expected = [("Work.Hot has 45.0% of the samples", 0.45), ("stale profile: Shipping.Cost", 0.3),
                    ("Work.Refused had its R2R code rejected", 0.14), ("Work.Stuck never left Tier-0", 0.1),
                    ("Work.Hot is hot Tier-1 code, and a candidate for a CSE search", 0.45)]
        self.assertEqual([share for _, share in found], [share for _, share in expected])
        for (text, _), (words, _) in zip(found, expected):
            self.assertIn(words, text)

    def test_the_interpreter(self):
        trace = self.write("a", Build().compiled("Stuck", nt.JITTED).work({"Stuck": 100}).done())
        self.assertIn(("Work.Stuck never left the interpreter", 1), self.findings(trace, "--platform", "wasm"))

    def test_benchmarks_that_never_settled(self):
        drifting = [[300 - 10 * n for n in range(15)]]
        self.write("results/report", bdn.text(bdn.case("Drifts", drifting), bdn.case("Warms", [[100] * 15]), bdn.case("Steady", [[170] * 15])))
        warming = Build().benchmark("Lab.Suite.Warms").compiled("Parse", nt.TIER0).iteration({"Parse": 40})
        self.write("warms", warming.compiled("Parse").iteration({"Parse": 60}).done())
        self.write("steady", profile_of("Lab.Suite.Steady", {"Parse": 100}, build=Build().compiled("Warm", nt.TIER0)))
        found = self.findings(self.folder)
        self.assertEqual([(text.split()[0], share) for text, share in found if "steady state" in text], [("Suite.Drifts", 0.46), ("Suite.Warms", 0.2)])
        self.assertIn(("Work.Parse is hot Tier-1 code, and a candidate for a CSE search, in Lab.Suite.Steady", 1), found)
        self.assertFalse([text for text, _ in found if "Work.Warm" in text])
