"""Why methods had no R2R code: on the sample, whose source plants each reason, and on made traces."""
import shutil
import struct

from tests.coverage.planted import PLANTED, WITHOUT_FILES, reasons
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids

TRACE, PUBLISHED = SAMPLES / "r2r/precompiled.nettrace.gz", SAMPLES / "r2r/published"
IMAGE = (PUBLISHED / "Precompiled.dll").read_bytes()
HEADER = IMAGE.index(b"RTR\0")


def file_offset(address):
    pe, = struct.unpack_from("<I", IMAGE, 0x3C)
    count, optional = struct.unpack_from("<H12xH", IMAGE, pe + 6)
    sections = [struct.unpack_from("<I4xI", IMAGE, pe + 24 + optional + 40 * n + 12) for n in range(count)]
    start, offset = max(section for section in sections if section[0] <= address)
    return offset + address - start


class Sample(FileTest):
    def with_image(self, data):
        shutil.copy(PUBLISHED / "Parts.dll", self.write("app/Precompiled.dll", data).parent)
        return report("coverage", TRACE, "--assemblies", self.folder / "app")

    def test_each_planted_method_has_its_reason(self):
        found = reasons(report("coverage", TRACE, "--assemblies", PUBLISHED))
        self.assertEqual({name: found[name] for name in PLANTED}, PLANTED)

    def test_the_trace_alone_tells_some_and_marks_its_guesses(self):
        document = report("coverage", TRACE)
        found = reasons(document)
        self.assertEqual({name: found[name] for name in WITHOUT_FILES}, WITHOUT_FILES)
        for row in document["rows"]:
            self.assertEqual(row["why"] is None, "r2r" in row["status"], row)
            self.assertEqual(row["why"] and row["why"].startswith("probably "), row["why_is_guess"], row)

    def test_a_failed_gate_says_why_and_what_to_change(self):
        for pattern, words in {"Reasons.Aggressive": ("is marked AggressiveOptimization", "remove"),
                               "Reasons.Lanes": ("Vector<T> of 128 bits", "--instruction-set"),
                               "Pair.Of": ("Parts is IL only", "PublishReadyToRun=true")}.items():
            verdict, = report("coverage", TRACE, "--assemblies", PUBLISHED, "--require-r2r", pattern)["verdicts"]
            self.assertEqual(verdict["status"], "fail")
            for word in words:
                self.assertIn(word, verdict["reason"])

    def test_the_page_of_a_method_says_it_too(self):
        self.assertIn("is marked [BypassReadyToRun]", run("method", "Reasons.Bypassed", TRACE, "--assemblies", PUBLISHED, "--detail").stdout)

    def test_status_and_reasons_narrow_the_list_and_no_gate(self):
        whole = report("coverage", TRACE, "--min-coverage", "99")
        for status, keeps in ("jit", "jit".__eq__), ("r2r", "r2r".__eq__), ("no-r2r", lambda own: "r2r" not in own):
            part = report("coverage", TRACE, "--min-coverage", "99", "--status", status)
            self.assertEqual(part["rows"], [row for row in whole["rows"] if keeps(row["status"])])
            self.assertEqual((part["summary"], part["status"]), (whole["summary"], "fail"))
        groups = report("coverage", TRACE, "--group", "reason")["rows"]
        self.assertEqual(sum(group["methods"] for group in groups), sum(bool(row["why"]) for row in whole["rows"]))
        for group in groups:
            rows = report("coverage", TRACE, "--group", "reason", "--within", group["name"])["rows"]
            self.assertEqual(rows, [row for row in whole["rows"] if row["reason"] == group["name"]])
            self.assertEqual(group["guessed_methods"], sum(row["why_is_guess"] for row in rows))

    def test_a_missing_swapped_or_damaged_file_is_named_and_not_used(self):
        alone = reasons(report("coverage", TRACE))
        guid = IMAGE.index(b"RSDS") + 4
        native_header = IMAGE.index(struct.pack("<IHH", 72, 2, 5)) + 64
        sections = dict(struct.unpack_from("<II", IMAGE, HEADER + 16 + 12 * n) for n in range(IMAGE[HEADER + 12]))
        functions = file_offset(sections[102])

        def changed(at, data):
            return IMAGE[:at] + data + IMAGE[at + len(data):]
        for data, words in [(changed(guid, bytes(4)), "another build"),
                            ((SAMPLES / "pgo/profiled/Checkout.dll").read_bytes(), "another build"),
                            (changed(native_header, bytes(8)), "not the R2R code that ran"),
                            (changed(functions, bytes([IMAGE[functions] ^ 16])), "not the R2R code that ran"),
                            (changed(HEADER + 4, b"\x09"), "not the R2R code that ran"),
                            (changed(HEADER + 12, b"\xff\xff"), "damaged"), (IMAGE[:3000], "damaged"),
                            ((SAMPLES / "r2r/composite/Precompiled.dll").read_bytes(), "composite image")]:
            document = self.with_image(data)
            warning, = (w["text"] for w in document["warnings"] if w["id"] == "coverage.wrong-assembly")
            self.assertRegex(warning, f"Precompiled.*{words}")
            own = {name: reason for name, reason in reasons(document).items() if name.startswith("Precompiled.")}
            self.assertEqual(own, {name: alone[name] for name in own})
        document = report("coverage", TRACE, "--assemblies", PUBLISHED / "Parts.dll", "--require-r2r", "Bypassed")
        self.assertIn("coverage.missing-assembly", warning_ids(document))
        self.assertEqual((document["status"], reasons(document)["Precompiled.Reasons.Bypassed(int)"]), ("fail", "unknown"))
        self.assertRefused(run("coverage", TRACE, "--assemblies", self.folder / "none"), "none")

    def test_a_composite_image_without_its_manifest_is_read_safely(self):
        shutil.copytree(SAMPLES / "r2r/composite", self.folder / "app")
        composite = self.folder / "app/Precompiled.r2r.dll"
        data = composite.read_bytes()
        entry = data.index(struct.pack("<I", 112), data.index(b"RTR\0"))
        composite.write_bytes(data[:entry] + b"\xff" + data[entry + 1:])
        document = report("coverage", TRACE, "--assemblies", composite.parent)
        self.assertEqual(reasons(document)["Precompiled.Reasons.Plain(int)"], None)

    def test_the_list_of_compiled_methods_says_which_were_used(self):
        self.assertRefused(run("coverage", TRACE, "--compiled"), "--assemblies")
        rows = report("coverage", TRACE, "--assemblies", PUBLISHED, "--compiled")["rows"]
        used = {row["name"].removeprefix("Precompiled."): row["used"] for row in rows}
        expected = {"Reasons.Plain(int)": True, "Box<Point>.Size()": True, "Reasons.SizeOf<int>()": True,
                    "Reasons.Lanes()": False, "Shapes.Total(IShape[])": False}
        self.assertEqual({name: used[name] for name in expected}, expected)
        self.assertNotIn("Reasons.Aggressive(int)", used)


class Made(FileTest):
    def why(self, trace, *options):
        return reasons(report("coverage", self.write("t", trace.end()), *options))

    def test_no_reason_is_given_where_r2r_code_may_have_come_first(self):
        trace = nt.Trace().started().module(1, "App").load(1, 1, "App.T.Late()", 0x1000, nt.TIER1)
        self.assertEqual(self.why(trace.load(2, 2, "App.T.First()", 0x2000)),
                         {"App.T.Late()": None, "App.T.First()": "unknown"})

    def test_other_runtimes_have_no_reasons(self):
        for sku in 1, 4:
            trace = nt.Trace().started(sku=sku).module(1, "App", flags=0).load(1, 1, "App.T.M()", 0x1000)
            self.assertEqual(self.why(trace.rundown_done()), {"App.T.M()": None})

    def test_a_file_without_a_pdb_id_is_known_by_its_methods(self):
        for name, expected in ("Parts.Pair.Of(int32)", "il_only"), ("Parts.Pair.Off(int32)", "il_only?"):
            trace = nt.Trace().started().module(1, "Parts", flags=0).load(1, 1, name, 0x1000, token=0x06000001)
            self.assertEqual(list(self.why(trace.rundown_done(), "--assemblies", PUBLISHED).values()), [expected])
