"""Writing .mibc files, from the samples and from profiles whose content is known by construction."""
import collections
import datetime
import gzip

from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run
from tests.support.profiles import (EDGE, EDGE_64, NEXT, PROFILED, SALE, SALE_TRACE, WEEK, branch, edges, members, mibc,
                                    read_dump, records_of, site)

GENERIC = "Choose"  # a dump lacks its arguments


def order(record):
    return *record[:4], sorted(record[4].items())


class MibcTest(FileTest):
    def written(self, *arguments):
        self.done = run("pgo", *arguments, "--format", "mibc", "-o", self.folder / "out.mibc")
        self.assertEqual((self.done.returncode, self.done.stdout), (0, ""), self.done.stderr)
        return self.folder / "out.mibc"

    def own_records(self, path):
        return records_of(report("pgo", path, "--records", "--filter", "Checkout."))


class Samples(MibcTest):
    def test_a_trace_and_its_dump_give_the_records_of_the_dump(self):
        own = {record[0] for record in self.own_records(SALE)}
        expected = [record for record in read_dump(SALE) if record[0] in own]
        for arguments in [SALE_TRACE], [SALE_TRACE, "--assemblies", PROFILED], [SALE, "--assemblies", PROFILED]:
            found = self.own_records(self.written(*arguments))
            lacking = {GENERIC} if arguments[0] == SALE else set()
            self.assertEqual(sorted(found, key=order), sorted((r for r in expected if r[0] not in lacking), key=order))
            rows = report("pgo", self.folder / "out.mibc", "--base", SALE_TRACE, "--filter", "Checkout.")["rows"]
            self.assertEqual({row["name"].partition("(")[0].partition("<")[0].rpartition(".")[2] for row in rows
                              if row["change"] != "same"}, lacking)

    def test_it_says_what_it_left_out_and_which_assembly_would_help(self):
        moved = gzip.decompress(SALE_TRACE.read_bytes()).replace(nt.utf16("/usr/")[:-2], nt.utf16("/not/")[:-2])
        rows = report("pgo", self.written(self.write("t", moved)), "--base", SALE_TRACE)["rows"]
        removed = [row["name"] for row in rows if row["change"] == "removed"]
        self.assertRegex(self.done.stderr, f"left out {len(removed)} profiled method.*--assemblies.*System.Private.CoreLib")
        self.assertRegex(self.done.stderr, r"\d+ made at run time")
        self.assertTrue(all(name.startswith("System.") for name in removed), removed)

    def test_age_and_origin_need_no_options(self):
        trace = report("pgo", SALE_TRACE)["summary"]
        document = report("pgo", self.written(SALE_TRACE, "--collected-build", "v7"), "--max-age", 1e6)
        summary = document["summary"]
        for key in "runtime", "os", "architecture", "collected":
            self.assertEqual(summary[key], trace[key])
        self.assertEqual((summary["command"], summary["collected_build"]), ("dotnet Checkout.dll sale 900000 3", "v7"))
        age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(trace["collected"])
        self.assertAlmostEqual(summary["age_days"], age.total_seconds() / 86400, delta=0.01)

    def test_staleness_needs_no_old_assemblies(self):
        expected = report("pgo", SALE, "--assemblies", NEXT, "--filter", "Checkout.")
        path = self.written(SALE, "--assemblies", PROFILED)
        found = report("pgo", path, "--assemblies", NEXT, "--filter", "Checkout.")
        self.assertTrue(found["summary"]["silently_stale_methods"])
        for fit in "fresh", "stale", "missing":
            self.assertEqual(members(found, "fit", fit), members(expected, "fit", fit) - {GENERIC})
        self.assertEqual(report("pgo", path, "--assemblies", PROFILED, "--max-stale", 0)["status"], "pass")

    def test_another_build_gives_signatures_and_no_hashes(self):
        path = self.written(SALE_TRACE, "--assemblies", NEXT)
        summary = report("pgo", path, "--assemblies", NEXT, "--filter", "Checkout.")["summary"]
        self.assertEqual(summary["fresh_by_offsets_methods"], summary["fresh_methods"])

    def test_a_command_keeps_no_secret_and_no_folder(self):
        data = gzip.decompress(SALE_TRACE.read_bytes())
        old = "sale 900000 3"
        for new, kept in ("--token ab  3", "--token * *"), ("-k=ab /h/x go", "-k=* * go"), ("u:p@h --n 300", "* --n 300"):
            path = self.written(self.write("t", data.replace(nt.utf16(old), nt.utf16(new))))
            self.assertEqual(report("pgo", path)["summary"]["command"], f"dotnet Checkout.dll {kept}")
            self.assertNotIn("/tmp".encode("utf-16-le"), path.read_bytes())

    def test_the_same_inputs_give_the_same_bytes_also_through_a_mibc(self):
        first = self.write("first.mibc", self.written(SALE_TRACE, "--assemblies", PROFILED).read_bytes())
        self.assertEqual(self.written(SALE_TRACE, "--assemblies", PROFILED).read_bytes(), first.read_bytes())
        again = report("pgo", self.written(first), "--base", first, "--assemblies", PROFILED)
        self.assertEqual({row["change"] for row in again["rows"]}, {"same"})
        for key in "methods", "records", "counts", "collected", "command", "runtime":
            self.assertEqual(again["summary"][key], again["summary"][f"base_{key}"])

    def test_all_three_forms_merge_into_one_entry_for_each_method(self):
        first = self.write("first.mibc", self.written(SALE_TRACE, "--filter", "Checkout.").read_bytes())
        merged = report("pgo", self.written(SALE, SALE_TRACE, first, "--assemblies", PROFILED, "--filter", "Checkout."))
        single = report("pgo", first)
        self.assertEqual(merged["summary"]["methods"], single["summary"]["methods"])
        self.assertEqual(sorted((row["name"], row["count"]) for row in merged["rows"] if row["count"]),
                         sorted((row["name"], (2 if GENERIC in row["name"] else 3) * row["count"])
                                for row in single["rows"] if row["count"]))

    def test_mistakes_are_refused_and_nothing_is_written(self):
        out = self.folder / "out.mibc"
        for arguments, words in [(["cost", SALE_TRACE], "clrlens pgo"), (["pgo", SALE, "--base", WEEK], "--base"),
                                 (["pgo", SALE_TRACE, "--max-age", 1], "--max-age"), (["pgo", SALE], "--assemblies"),
                                 (["pgo", SALE_TRACE, "--filter", "Nothing"], "--filter"),
                                 (["pgo", SALE, "--collected", "soon"], "date"),
                                 (["pgo", SALE_TRACE, SAMPLES / "json-default.nettrace.gz"], "json-default")]:
            self.assertRefused(run(*arguments, "--format", "mibc", "-o", out), words)
            self.assertFalse(out.exists())
        self.assertRefused(run("pgo", self.written(SALE_TRACE), "--format", "mibc", "-o", out), "also an input")


class Merging(MibcTest):
    def merged(self, *profiles):
        paths = [self.write(f"{n}.mibc", mibc(methods)) for n, methods in enumerate(profiles)]
        return records_of(report("pgo", self.written(*paths), "--records"))

    def test_counts_add_up_and_histograms_join(self):
        found = self.merged({"A": branch(1, 2) + site(Cat=3, size=4), "B": branch(5, 5)},
                            {"A": branch(10, 20) + site(Cat=1, Dog=2, UNKNOWN=1, size=4) + site(7, Cat=4, size=4)})
        self.assertEqual([(name, offset, dict(values)) for name, _, offset, _, values in found],
                         [("A", 5, {"11": 1}), ("A", 9, {"22": 1}), ("A", 1, {"7": 1}),
                          ("A", 1, {"App.Cat": 4, "App.Dog": 2, "UNKNOWN": 1, "NULL": 1}),
                          ("A", 7, {"4": 1}), ("A", 7, {"App.Cat": 4}), ("B", 5, {"5": 1}), ("B", 9, {"5": 1})])

    def test_a_sum_that_outgrows_32_bits_is_widened(self):
        found = self.merged({"A": edges((1, 0, 2_000_000_000), (2, 0, 1))},
                            {"A": edges((1, 0, 5_000_000_000), (2, 0, 1), kind=EDGE_64)})
        self.assertEqual([(kind, values) for _, kind, _, _, values in found],
                         [(EDGE_64, collections.Counter(["7000000000"])), (EDGE, collections.Counter(["2"]))])

    def test_of_counters_that_do_not_match_the_later_are_kept(self):
        for later in edges((6, 0, 7), (9, 0, 8)), edges((5, 0, 7), (8, 0, 8)), edges((9, 0, 8)):
            found = self.merged({"A": branch(1, 2)}, {"A": later})
            self.assertEqual([(offset, list(values)) for _, _, offset, _, values in found],
                             [(offset, [str(count)]) for _, offset, _, (count,) in later])
            self.assertRegex(self.done.stderr, r"left out 1 profiled method, such as App.Work.A\(int\): a later profile")
