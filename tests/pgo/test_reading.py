"""The three forms of a profile, whole and damaged."""
import gzip
import hashlib
import io
import struct
import subprocess
import zipfile

from tests.support.cli import BUILD, ENVIRONMENT, SAMPLES, FileTest, report, run, warning_ids
from tests.support.nettrace import RUNTIME, Trace, utf16
from tests.support.profiles import (EDGE_64, PROFILED, SALE, SALE_TRACE, branch, dump, edges, mibc,
                                    read_dump, records_of, site)

METHODS = {"Fork": branch(900, 100), "Call": site(Circle=20, Square=9, UNKNOWN=1),
           "Wide": edges((3, 0, 2**40 + 7), kind=EDGE_64), "Cold": branch(0, 0)}


def profile_event(chunk, data, method=100, name="Fork"):
    return (struct.pack("<HIIQQI", 0, chunk, len(data), method, 1, 0x06000001)
            + utf16("App.Work") + utf16(name) + utf16("int32  (int32)") + data)


class Reading(FileTest):
    def test_a_real_trace_equals_the_dump_of_the_same_run(self):
        for path in SALE, SALE_TRACE:
            self.assertEqual(records_of(report("pgo", path, "--records")), read_dump(SALE))

    def test_a_mibc_and_a_dump_read_alike(self):
        text = self.write("a.txt", dump(METHODS))
        for path in text, self.write("a.mibc", mibc(METHODS)):
            self.assertEqual(records_of(report("pgo", path, "--records")), read_dump(text))
            summary = report("pgo", path)["summary"]
            wanted = dict(methods=4, methods_with_edges_32=2, methods_with_edges_64=1,
                          methods_with_zero_counts=1, type_histograms=1, devirtualized_sites=1,
                          empty_slots=2, sites_likely_from_60=1, sites_with_types_2=1,
                          counts=2**40 + 1007)
            self.assertEqual({key: summary[key] for key in wanted}, wanted)
        diff = report("pgo", text, "--base", self.folder / "a.mibc")
        self.assertEqual({(row["change"], row["overlap"], row["module"]) for row in diff["rows"]},
                         {("same", 1, "App")})

    def test_a_zipped_mibc_has_the_name_and_hash_of_the_zip(self):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("old-name.mibc.dll", mibc(METHODS))
        path = self.write("a.mibc", packed.getvalue())
        document = report("pgo", path)
        self.assertEqual((document["inputs"][0]["path"], document["summary"]["sha256"]),
                         (str(path), hashlib.sha256(packed.getvalue()).hexdigest()))

    def test_a_dump_saved_on_windows(self):
        wanted = read_dump(self.write("a.txt", dump(METHODS)))
        for encoding in "utf-8-sig", "utf-16":
            path = self.write("b.txt", dump(METHODS).replace("\n", "\r\n").encode(encoding))
            self.assertEqual(records_of(report("pgo", path, "--records")), wanted)

    def test_methods_without_counts_are_a_finding(self):
        path = self.write("a.mibc", mibc({"One": [], "Two": []}))
        self.assertIn("pgo.no-counts", warning_ids(report("pgo", path)))
        self.assertIn("lists 2 methods and has no counts", run(path).stdout)
        self.assertNotIn("pgo.no-counts", warning_ids(report("pgo", SALE)))

    def test_an_ordinary_assembly_is_no_profile(self):
        self.assertRefused(run("pgo", PROFILED / "Checkout.dll"), "a .NET assembly", "--assemblies")
        self.write("bin/App.dll", (PROFILED / "Checkout.dll").read_bytes())
        self.write("bin/a.mibc", mibc(METHODS))
        self.assertEqual([item["format"] for item in report("pgo", self.folder / "bin")["inputs"]],
                         ["mibc"])

    def test_a_trace_without_a_profile_says_how_to_record_one(self):
        trace = SAMPLES / "json-default.nettrace.gz"
        self.assertRefused(run("pgo", trace), "exits normally", "0x14001080018")
        self.assertEqual(report("pgo", trace, "--max-age", 9)["status"], "inconclusive")
        document = report("pgo", SALE, "--base", trace, "--min-overlap", 1)
        self.assertEqual(document["status"], "inconclusive")
        self.assertIn("pgo.base-lacks-profile", warning_ids(document))

    def test_chunks_are_joined_and_a_gap_drops_the_method(self):
        last = 0x80000000
        data = bytes.fromhex("0e0e8302029c20021ca70104bcff")  # 7->0 = 3600, 21->0 = 400
        trace = Trace().started().module(1, "App")
        for time, payload in enumerate([
                profile_event(0, data[:6]), profile_event(last | 1, data[6:]),
                profile_event(0, data[:6], 200, "Torn"), profile_event(last | 2, data[6:], 200, "Torn")]):
            trace.event(RUNTIME, 298, time + 1, payload)
        path = self.write("a.nettrace", trace.rundown_done().end())
        document = report("pgo", path, "--records")
        self.assertEqual([(row["name"], row["module"], row["il_offset"], row["value"])
                          for row in document["rows"]],
                         [("App.Work.Fork(int)", "App", 7, 3600), ("App.Work.Fork(int)", "App", 21, 400)])
        self.assertIn("pgo.dropped", warning_ids(document))

    def test_a_cut_dump_keeps_whole_methods_and_passes_no_gate(self):
        text = dump(METHODS)
        path = self.write("a.txt", text[:text.index("Square") + 3])
        document = report("pgo", path, "--base", self.write("b.txt", text), "--min-overlap", 1)
        self.assertEqual((document["summary"]["methods"], document["inputs"][0]["truncated"],
                          document["status"]), (1, True, "inconclusive"))

    def test_damage_is_refused_with_its_place(self):
        path = self.write("a.txt", dump(METHODS).replace("\n900\n", "\n9x0\n"))
        self.assertRefused(run("pgo", path), path, "line 6", "a count")
        self.assertRefused(run("pgo", self.write("b.txt", dump(METHODS) * 2)), "second dump")
        self.assertRefused(run("pgo", self.write("a.mibc", mibc(METHODS)[:-20])), "a.mibc", "byte")

    def test_a_damaged_assembly_is_unknown(self):
        self.write("bin/Checkout.dll", (PROFILED / "Checkout.dll").read_bytes()[:3000])
        document = report("pgo", SALE_TRACE, "--assemblies", self.folder / "bin", "--max-stale", 100)
        self.assertEqual(({row["fit"] for row in document["rows"]}, document["status"]),
                         ({"unknown"}, "inconclusive"))

    def test_the_hash_of_a_packed_trace_is_of_its_content(self):
        self.assertEqual(report("pgo", SALE_TRACE)["summary"]["sha256"],
                         hashlib.sha256(gzip.decompress(SALE_TRACE.read_bytes())).hexdigest())

    def test_no_cut_or_changed_byte_crashes(self):
        small = {"M": edges((5, 0, 9)) + site(size=2, A=1)[1:]}
        for data in mibc(small), dump(small).encode():
            for mode in "cut", "flip":
                done = subprocess.run([BUILD / "tests/tools/damage", mode, self.write("whole", data),
                                       self.folder / "scratch"], env=ENVIRONMENT, capture_output=True,
                                      text=True, timeout=600)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                self.assertEqual(len(done.stdout.splitlines()), len(data) + (mode == "cut"))
