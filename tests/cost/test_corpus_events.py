"""The measures of real traces, against TraceEvent, the program's stopwatch and what it planted."""
import json
import re
import unittest

from tests.support.cli import CASES, CORPUS, needs_cases, needs_corpus, report


def traces():
    expected = json.loads((CORPUS / "runtime/expected.json").read_text())
    return [(CORPUS / "runtime" / name, figures) for name, figures in expected.items() if not name.startswith("_")]


def rows(path, measure, *options):
    """By name, without parameters. A state machine goes by its method."""
    found = {}
    for row in report("cost", path, "--measure", measure, *options)["rows"]:
        if row["self"]:
            name = row["name"] if row["kind"] == "label" else re.sub(r"\(.*| \[state machine]", "", row["name"])
            amount, count = found.get(name, (0, 0))
            found[name] = amount + row["self"], count + row["self_count"]
    return found


def site(name):
    return "[none of your code]" if name == "(other)" else re.sub(r"\+<(\w+)>d__\d+\.MoveNext", r".\1", name)


@needs_corpus
class Corpus(unittest.TestCase):
    def assertSame(self, found, expected, key, delta):
        self.assertEqual({name: count for name, (_, count) in found.items()}, {name: figures["count"] for name, figures in expected.items()})
        for name, figures in expected.items():
            self.assertAlmostEqual(found[name][0], figures[key], delta=delta, msg=name)

    def test_allocations(self):
        checked = 0
        for path, figures in traces():
            for kind in "sampled", "tick":
                if by_type := figures["traceevent"].get(f"alloc_{kind}_by_type"):
                    self.assertSame(rows(path, "alloc", "--group", "label"), by_type, "bytes", 1)
                    by_site = {site(name): value for name, value in figures["traceevent"][f"alloc_{kind}_by_site"].items()}
                    self.assertSame(rows(path, "alloc", "--mine"), by_site, "bytes", 1)
                    checked += 1
        self.assertEqual(checked, 5)

    def test_sampled_allocations_are_near_what_was_planted(self):
        path, figures = traces()[0]
        found = rows(path, "alloc", "--mine")
        for method, planted in figures["planted"]["bytes_by_method"].items():
            amount, count = found[f"Planted.Alloc.{method}"]
            self.assertAlmostEqual(amount / planted, 1, delta=3 / count ** 0.5)

    def test_compilations(self):
        for path, figures in traces():
            if jit := figures["traceevent"].get("jit"):
                summary = report("cost", path, "--measure", "jit")["summary"]
                self.assertEqual(summary["count"], jit["count"])
                self.assertAlmostEqual(summary["total"], jit["total_ms"], delta=0.002)
                ms, count = rows(path, "jit").get("[background JIT]", (0, 0))
                self.assertEqual(count, jit["background_count"])
                self.assertAlmostEqual(ms, jit["background_ms"], delta=0.002)

    def test_locks_and_waits(self):
        checked = 0
        for path, figures in traces():
            if not (locks := figures["traceevent"].get("contention_by_site")):
                continue
            self.assertSame(rows(path, "lock"), locks, "ms", 0.002)
            waits = {name.split()[0]: value for name, value in figures["traceevent"]["waits_by_site"].items()
                     if not name.startswith(("(other)", "Shop.Program.Main")) and name.removesuffix(" Unknown") not in locks}
            self.assertSame(rows(path, "wait"), waits, "ms", 0.002 + locks.get("Shop.Program.Blocking", {"ms": 0})["ms"])
            checked += 1
        self.assertEqual(checked, 2)

    def test_waits_agree_with_a_stopwatch(self):
        path, figures = next(trace for trace in traces() if "blocking" in trace[0].name)
        found = rows(path, "lock") | rows(path, "wait")
        for method, planted in figures["planted"]["waits"].items():
            ms, count = found.get(f"Planted.Waits.{method}", (0, 0))
            self.assertEqual(count, 0 if planted["seen_as"] == "nothing" else planted["count"])
            if count:
                self.assertAlmostEqual(ms / figures["program"][f"wait_ms.Waits.{method}"], 1, delta=0.02)

    def test_exceptions(self):
        for path, figures in traces():
            for options, expected in ([], figures["rules"].get("first_throws")), (["--raw"], figures["traceevent"].get("exceptions_by_type")):
                found = rows(path, "throw", "--group", "label", *options)
                self.assertEqual({name: count for name, (count, _) in found.items()}, expected or {})

    def test_the_ticks_of_an_etl_have_the_runtimes_stacks(self):
        # The counts of its baseline, and the one method of its test program that allocates.
        for name, ticks, method in ("net.4.5.2.x64", 10382, "Test.Program.Main"), ("net.4.5.x86", 52698, "Test.Main"):
            found = rows(CORPUS / f"etl/{name}.etl.zip", "alloc", "--process", "*")
            self.assertEqual(sum(count for _, count in found.values()), ticks)
            self.assertGreater(found[method][1], 0.99 * ticks)


@needs_cases
class Cases(unittest.TestCase):
    def test_the_owner_of_a_lock_was_flushing(self):
        found = report("cost", CASES / "explain/lock/after.nettrace.gz", "--measure", "lock")
        self.assertTrue(found["rows"][0]["name"].startswith("Shop.Audit.Record("))
        self.assertTrue(found["summary"]["owner"].startswith("Shop.Audit.Flush("))
        self.assertGreater(found["summary"]["owner_share"], 0.75)
