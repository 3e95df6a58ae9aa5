"""Real ETL files, against TraceEvent's published counts and its attribution of their samples."""
import collections
import gzip
import json
import re
import zipfile

from tests.trace.test_corpus_exports import LEFT_OUT, by_member, member
from tests.support.cli import CORPUS, FileTest, needs_corpus, report, run, warning_ids
from tests.support.exports import column

X64, X86, BDN = "net.4.5.2.x64.etl.zip", "net.4.5.x86.etl.zip", "bdn-net481.etl"


@needs_corpus
class RealFiles(FileTest):
    @classmethod
    def setUpClass(cls):
        cls.etl = CORPUS / "etl"
        cls.expected = json.loads((cls.etl / "expected.json").read_text())["files"]

    def traces(self):
        for name, expected in self.expected.items():
            if "members" in expected:
                archive = zipfile.ZipFile(self.etl / name)
                for path in archive.namelist():
                    yield self.write(path, archive.read(path)), expected["members"][path.split("/")[-1]]
            elif not name.startswith("exports/"):
                yield self.etl / name, expected

    def test_events_are_counted_alike(self):
        for path, expected in self.traces():
            with self.subTest(path.name):
                script, baseline = expected["script"], dict(expected.get("baseline", {}))
                info = report("info", path)["rows"][0]
                self.assertEqual([info[key] for key in ("events", "lost_events", "cpus", "pointer_size", "cut_at_byte")],
                                 [script[key] for key in ("events", "events_lost", "cpus", "pointer_size")] + [None])
                self.assertAlmostEqual(info["duration_ms"], script["last_event_ms"], 3)
                self.assertEqual(info["samples"], baseline.pop("samples_without_idle", info["samples"]))
                counts = collections.Counter()
                for row in report("events", path)["rows"]:
                    for key in (row["name"], f"{row['provider']}/{row['name']}"):
                        counts[key] += row["count"]
                    counts["clr_events"] += row["count"] * ("DotNETRuntime" in row["provider"])
                jitted = baseline.pop("MethodLoadVerbose_with_jitted_flag", None)
                if jitted:
                    loads = report("events", path, "--event", "MethodLoadVerbose")["rows"]
                    flags = [int(re.search(r"MethodFlags=(\w+)", row["fields"])[1], 16) for row in loads]
                    self.assertEqual(sum(flag & 8 != 0 for flag in flags), jitted)
                wanted = {**({} if "classic_image_events_by_opcode" in script else script["counts"]), **baseline}
                self.assertEqual({name: counts[name] for name in wanted}, wanted)

    def test_samples_belong_where_traceevent_puts_them(self):
        for name in (X64, X86, BDN):
            with self.subTest(name):
                path, expected = self.etl / name, self.expected[name]["traceevent"]
                target = expected["target"]
                by_pid = {int(label.split("(")[-1][:-1]): count for label, count in expected["samples_by_process"].items()}
                rows = report("cost", path, "--processes")["rows"]
                self.assertEqual({row["pid"]: row["self"] for row in rows if row["self"]}, by_pid)
                self.assertLessEqual({label for label in expected["samples_by_process"] if "Process(" not in label},
                                     {row["name"] for row in rows})
                document = report("cost", path, "--raw")
                self.assertEqual(document["summary"]["process"], f"{target['name']} ({target['pid']})")
                self.assertEqual({str(row["thread"]): row["self"] for row in report("cost", path, "--threads")["rows"]},
                                 target["samples_by_thread"])
                modules = collections.Counter()
                for row in document["rows"]:
                    modules[(row["module"] or "?").lower()] += row["self"]
                self.assertEqual({module: modules[module.replace(".ni", "")] for module in target["leaf_modules"]},
                                 target["leaf_modules"])
                self.assertLessEqual({(member(method), count) for method, count in target["leaf_methods"].items()},
                                     {(member(row["name"]), row["self"]) for row in document["rows"]})
                totals = by_member(column(document, "total"))
                for method, count in target.get("inclusive_methods", {}).items():
                    self.assertEqual(totals[member(method)], count)
                inside = report("cost", path, "--from", target["first_ms"] - 0.001, "--to", target["last_ms"] + 0.001)
                self.assertEqual(inside["summary"]["total"], target["samples"])
                self.assertEqual(report("info", path)["rows"][0]["sample_interval_ms"], expected["interval_ms"])
                self.assertEqual("etl.foreign-stacks" in warning_ids(document), name == BDN)

    def test_stacks_have_traceevents_frames(self):
        for name in (X64, X86):
            with self.subTest(name):
                target = self.expected[name]["traceevent"]["target"]
                frames = deepest = 0
                for line in run("cost", self.etl / name, "--raw", "--format", "folded").stdout.splitlines():
                    stack, count = line.rsplit(" ", 1)
                    depth = len(stack.replace("[stack cut];", "").split(";"))
                    frames, deepest = frames + depth * int(count), max(deepest, depth)
                only_an_address = target["samples"] - target["samples_with_stack"]
                self.assertEqual([frames, deepest], [target["frames_total"] + only_an_address, target["max_depth"]])
                one = target["one_sample"]
                text = run("events", self.etl / name, "--event", "SampledProfile", "--detail", "--thread", one["tid"],
                           "--from", one["ms"] - 0.001, "--to", one["ms"] + 0.001).stdout
                lines = text.split("innermost first\n")[1].splitlines()
                self.assertEqual(len(lines), len(one["stack_leaf_first"]))
                for line, frame in zip(lines, one["stack_leaf_first"]):
                    address, module, method = re.split("[ !]", frame, 2)
                    self.assertIn(f"{address} [unresolved in {module}]" if method == "?" else member(method).lower(),
                                  line.lower())

    def test_the_x64_trace_agrees_with_its_exports(self):
        # TraceEvent loses the module of a caller whose stack key is defined after the process ends.
        def figures(path, key):
            rows = report("cost", path, "--raw")["rows"]
            return sorted((member(row["name"].lower()) or row["name"].lower(), row[key]) for row in rows
                          if row[key] and row["name"] != LEFT_OUT and (key == "self" or row["kind"] != "unresolved"))
        for suffix in ("perfView.xml.zip", "perfView.csv"):
            for key in ("self", "total"):
                self.assertEqual(figures(self.etl / X64, key), figures(self.etl / f"exports/net.4.5.2.x64.{suffix}", key))
        self.assertLessEqual(set(figures(self.etl / "exports/net.4.5.2.x64.ire.txt", "self")),
                             set(figures(self.etl / X64, "self")))

    def test_every_stack_of_the_x64_trace_is_in_its_export(self):
        def stacks(path):
            for line in run("cost", path, "--raw", "--format", "folded").stdout.lower().splitlines():
                stack, count = line.rsplit(" ", 1)
                yield from [tuple(member(frame) or frame for frame in stack.split(";"))] * int(count)
        ours = collections.Counter(stacks(self.etl / X64))
        theirs = collections.Counter(stacks(self.etl / "exports/net.4.5.2.x64.perfView.xml.zip"))
        # Where they differ, the export has no module for a frame that we place in one.
        unmatched = list((ours - theirs).elements())
        for stack in sorted((theirs - ours).elements(), key=lambda stack: stack.count("[unresolved]")):
            twins = [mine for mine in unmatched if len(mine) == len(stack) and all(
                a == b or (b == "[unresolved]" and a.startswith("[unresolved in ")) for a, b in zip(mine, stack))]
            self.assertTrue(twins, stack)
            unmatched.remove(twins[0])
        self.assertEqual((unmatched, ours.total()), ([], 5129))

    def test_pdb_identities(self):
        for name in (X64, X86, BDN):
            text = run("events", self.etl / name, "--event", "DbgID_RSDS", "--format", "csv").stdout
            for pdb in self.expected[name]["traceevent"]["pdb_identities"]:
                self.assertRegex(text, rf"Guid={pdb['guid']} Age={pdb['age']} PdbFileName=(.*\\)?{pdb['pdb']}")

    def test_the_benchmarks_interval(self):
        expected = self.expected[BDN]["instructions_retired_explorer"]
        summary = report("cost", self.etl / BDN, "--interval", "WorkloadActual")["summary"]
        self.assertEqual((summary["pid"], summary["total"]), (expected["pid"], expected["samples_in_interval"]))
        rows = report("events", self.etl / BDN, "--event", "WorkloadActual")["rows"]
        for row, time in zip(rows, expected["workload_actual_ms"][0], strict=True):
            self.assertAlmostEqual(row["time_ms"], time, 2)

    def test_marks_and_tiers(self):
        name = "TraceLoggingTester.etl.gz"
        rows = report("events", self.etl / name, "--event", "Windows Kernel/Mark")["rows"]
        self.assertEqual([[round(row["time_ms"], 4), row["fields"].removeprefix("Message=")] for row in rows],
                         self.expected[name]["script"]["marks"])
        name = "diaghub-dotnetcore3.1-win-x64-diagsession.zip"
        tiers = self.expected[name]["members"]["diaghub.user_paged.1.etl"]["script"]["method_loads_by_tier"]
        rows = report("coverage", self.etl / name, "--process", "*")["rows"]
        kinds = collections.Counter(kind for row in rows for kind in (row["history"] or "").split(">"))
        self.assertEqual([kinds[kind] for kind in ("minopt", "optimized", "tier0", "tier1")], [tiers[n] for n in "1234"])

    def test_names_and_fields_are_those_that_windows_gave(self):
        text = gzip.decompress((self.etl / "net.4.5.2.x64.baseline.txt.gz").read_bytes()).decode()
        ours = collections.Counter()
        for row in report("events", self.etl / X64)["rows"]:
            ours[f"{row['provider']}/{row['name'].replace('/', '')}"] += row["count"]
        theirs = re.findall(r"COUNT ((?:Microsoft-Windows-(?:Kernel|DNS|Imm)|PerfView)[^/]*)/(.*):(\d+)", text)
        self.assertGreater(len(theirs), 20)
        for provider, event, count in theirs:
            self.assertEqual(ours[f"{provider}/{event.replace('/', '')}"], int(count), event)

        text = gzip.decompress((self.etl / "primitive-types.baseline.txt.gz").read_bytes()).decode()
        rows = report("events", self.etl / "primitive-types.etl.zip", "--event", "PrimitiveTypesTest")["rows"]
        for row, line in zip(rows, re.findall("EVENT .*PrimitiveTypesTest.*", text), strict=True):
            # The file declares int64_type as unsigned, and TraceEvent prints it as signed.
            pairs = re.findall(r" ((?:string|boolean|int16|int32|uint\d+)_type=[^;]*);", line)
            self.assertEqual(len(pairs), 7)
            self.assertLessEqual({pair.lower() for pair in pairs}, set(row["fields"].lower().split()))
