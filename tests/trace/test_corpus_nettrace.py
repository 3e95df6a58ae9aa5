"""Real traces, against the figures that TraceEvent gave for them."""
import collections
import gzip
import json
import re

from tests.support.cli import CORPUS, FileTest, needs_corpus, report, run

TIERS = {"Jit:Unknown": "jit", "Jit:MinOptJitted": "minopt", "Jit:Optimized": "optimized", "Jit:QuickJitted": "tier0",
         "Jit:OptimizedTier1": "tier1", "Jit:OptimizedTier1OSR": "osr", "Jit:QuickJittedInstrumented": "tier0_instrumented",
         "Jit:OptimizedTier1Instrumented": "tier1_instrumented"}


def trace(name):
    return CORPUS / "nettrace" / f"{name}.nettrace.gz"


@needs_corpus
class Counts(FileTest):
    def each(self):
        expected = json.loads((CORPUS / "nettrace/expected.json").read_text())
        files = {name: facts for name, facts in expected.items() if name.endswith(".nettrace.gz")}
        self.assertEqual(set(files), {path.name for path in CORPUS.glob("nettrace/*.nettrace.gz")})
        return [(CORPUS / "nettrace" / name, facts) for name, facts in files.items()]

    def test_events_losses_and_samples(self):
        for path, facts in self.each():
            document = report("info", path)
            ours = {**document["inputs"][0], **document["rows"][0]}
            for key in ("bytes", "events", "lost_events", "samples", "pointer_size"):
                self.assertEqual(ours[key], facts[key], (path.name, key))
            self.assertEqual(ours["truncated"], not facts["complete"], path.name)
            self.assertEqual(ours["stackless_samples"], facts.get("samples_without_stack", 0), path.name)
            if facts.get("samples_by_type"):
                self.assertEqual(ours["managed_samples"], facts["samples_by_type"].get("Managed", 0), path.name)
            if "coverage" in facts:
                theirs = facts["coverage"]
                self.assertEqual([ours[key] for key in ("entry_point_events", "failed_entry_point_events", "load_events", "rundown_events")],
                                 [theirs["r2r_entry_events"], theirs["r2r_entry_events_zero"], sum(theirs["load_events"].values()), sum(theirs["rundown_events"].values())], path.name)

    def test_events_by_provider_and_id(self):
        for path, facts in self.each():
            ours = collections.Counter()
            for row in report("events", path)["rows"]:
                ours[f"{row['provider']}/{row['id']}"] += row["count"]
            self.assertEqual(dict(ours), facts["events_by_provider_id"], path.name)

    def test_methods_by_evidence_and_tier(self):
        for path, facts in self.each():
            theirs = facts.get("coverage")
            if not theirs:
                continue
            document = report("coverage", path, "--depth", 1)
            versions = [row for row in document["rows"] if row["depth"]]
            self.assertEqual(sum("entry point" in row["evidence"] for row in versions), theirs["r2r_methods"], path.name)
            listed = theirs["rundown_methods"].get("NotJitted:Unknown", 0)
            self.assertEqual(sum("rundown" in row["evidence"] and row["status"] != "jit" for row in versions), listed, path.name)
            union = document["summary"]["r2r_methods"] + document["summary"]["ngen_methods"]
            self.assertTrue(max(listed, theirs["r2r_methods"]) <= union <= max(listed, theirs["r2r_methods"]) * 1.01, (path.name, union))
            loaded = collections.Counter(row["history"] for row in versions if re.search(r"\bload", row["evidence"]) and row["status"] == "jit")
            self.assertEqual(dict(loaded), {TIERS[tier]: count for tier, count in theirs["load_events"].items() if tier in TIERS}, path.name)
            jitted = [row for row in document["rows"] if not row["depth"] and "jit" in row["status"] and re.search(r"\bload", row["evidence"])]
            # TraceEvent counts ids, and a freed dynamic method hands its id on to a new one.
            loads = report("events", path, "--event", "MethodLoadVerbose", "--filter", "=dynamicClass")["rows"]
            reused = len(loads) - len({re.search(r"MethodID=\w+", row["fields"])[0] for row in loads})
            self.assertEqual(len(jitted) - reused, theirs["jitted_methods"], path.name)
            self.assertEqual(sum("entry point" in row["evidence"] for row in jitted), theirs["r2r_and_jitted_methods"], path.name)

    def test_raw_leaf_counts(self):
        for path, facts in self.each():
            if not facts["samples"]:
                continue
            rows = report("cost", path, "--raw")["rows"]
            self.assertEqual(sum(row["self"] for row in rows), facts["samples"], path.name)
            self.assertEqual(sum(row["self"] for row in rows if row["kind"] == "unresolved"), facts["samples_leaf_unresolved"], path.name)
            named = [row for row in rows if row["kind"] not in ("unresolved", "marker")]
            top = facts["top_leaf_samples"]
            self.assertEqual([row["self"] for row in named[:len(top)]], [leaf["samples"] for leaf in top], path.name)
            for leaf in top:
                member = re.split(r"[.:]", leaf["name"].partition("(")[0])[-1]
                self.assertTrue(any(row["self"] == leaf["samples"] and member in row["name"] for row in named), (path.name, leaf))


@needs_corpus
class Truths(FileTest):
    def test_planted_methods(self):
        for name, aggressive in (("net10-json-default", "optimized"), ("net8-json-default", "tier1")):
            histories = collections.defaultdict(list)
            for row in report("coverage", trace(name), "--filter", "JsonBench.Planted.")["rows"]:
                histories[row["name"].removeprefix("JsonBench.Planted.").partition("(")[0]].append(row["history"])
            expected = {"CalledOnce": ["tier0"], "Hot": ["tier0>tier0_instrumented>tier1"], "Tiny": ["tier0>tier0_instrumented>tier1"],
                        "LongLoopOnce": ["tier0>osr"], "AggressiveOpt": [aggressive], "NoOpt": ["minopt"], "Generic": ["tier0"] * 3,
                        "PreparedNeverCalled": ["tier0"], "NeverCalled": []}
            self.assertEqual({member: histories[member] for member in expected}, expected, name)
            row, = report("coverage", trace(name), "--filter", "ISOWeek.GetWeeksInYear")["rows"]
            self.assertEqual((row["history"], row["ran_as"]), ("r2r", None))
            summary = report("coverage", trace(name))["summary"]
            self.assertAlmostEqual(summary["waits"] / summary["working_samples"], 1, delta=0.05)
        self.assertEqual(report("coverage", trace("net10-json-notiered"), "--filter", "Planted.Tiny")["rows"], [])

    def test_dynamic_methods_that_share_an_id(self):
        facts = json.loads((CORPUS / "nettrace/expected.json").read_text())["net10-dynamic-reuse.nettrace.gz"]
        rows = report("coverage", trace("net10-dynamic-reuse"), "--filter", "dynamicClass.Spin", "--raw")["rows"]
        self.assertEqual({re.search(r"Spin\d+", row["name"])[0]: row["self"] for row in rows}, facts["script_only"]["leaf_samples_by_time_aware_lookup"])

    def test_gates(self):
        for name, status in {"net10-json-default": "pass", "net8-json-default": "pass", "net10-json-lateattach": "pass", "net10-json-level4": "pass",
                             "net10-json-envdefault": "pass", "net10-json-nor2r": "fail", "net8-json-nor2r": "fail", "net10-json-killed": "inconclusive",
                             "net10-json-dropped": "inconclusive", "v6-universal-json": "inconclusive"}.items():
            self.assertEqual(report("coverage", trace(name), "--require-r2r", "Utf8JsonReader.Read")["status"], status, name)

    def test_arm_is_not_taken_for_wasm(self):
        facts = json.loads((CORPUS / "nettrace/expected.json").read_text())["HeartRateMonitor.10068.nettrace.gz"]["coverage"]
        summary = report("coverage", trace("HeartRateMonitor.10068"), "--top", 1)["summary"]
        self.assertEqual(summary["interpreted_methods"], 0)
        self.assertEqual(summary["ngen_methods"] + summary["r2r_methods"], facts["rundown_methods"]["NotJitted:Unknown"])

    def test_entry_points_name_frames_as_rundown_does(self):
        for name in ("net10-json-default", "net8-json-default"):
            whole = gzip.decompress(trace(name).read_bytes())
            # Renaming the rundown provider leaves the samples as they are, and nothing of rundown.
            without = self.write("t", whole.replace("Rundown".encode("utf-16-le"), "Unknown".encode("utf-16-le")))
            def totals(path):
                return {row["name"]: (row["self"], row["total"]) for row in report("cost", path)["rows"] if row["total"] > 20}
            self.assertEqual(totals(without), totals(trace(name)))

    def test_the_measured_iterations_of_benchmarkdotnet(self):
        path = trace("filtrace-activity")
        start, stop = (report("events", path, "--event", f"BenchmarkDotNet.EngineEventSource/{number}")["rows"][0]["time_ms"] for number in (15, 16))
        inside = sum(start <= row["time_ms"] <= stop for row in report("events", path, "--event", "ThreadSample")["rows"])
        self.assertTrue(0 < inside < 298)
        self.assertEqual(report("cost", path, "--raw", "--interval", "WorkloadActual")["summary"]["total"], inside)

    def test_netperf_is_told_apart(self):
        path, = CORPUS.glob("nettrace/*.netperf*")
        self.assertRefused(run("info", path), path.name, "NetPerf")
