"""Coverage of the traces in $CASES. The truth is in the source beside each."""
import unittest

from tests.support.cli import CASES, needs_cases, report

ASYNC = ["Demo.App.Outer(int)", "Demo.App.Work(int)"]


@needs_cases
class RuntimeAsync(unittest.TestCase):
    def rows(self, command, *options):
        return report(command, CASES / "net11/coverage.nettrace.gz", *options)["rows"]

    def test_two_async_methods_are_two_rows_with_a_thunk_each(self):
        rows = self.rows("coverage", "--depth", 1)
        self.assertEqual(sorted((row["name"], row["history"]) for row in rows if row["name"] in ASYNC and not row["depth"]),
                         [(name, "tier0>tier0_instrumented>tier1") for name in ASYNC])
        # The sizes are those of the load events.
        self.assertEqual(sorted((row["name"], row["code_bytes"]) for row in rows if row["async_thunk"]),
                         list(zip(ASYNC, (577, 517))))
        self.assertEqual([row for row in rows if "AsyncResume" in row["name"]], [])

    def test_cost_has_the_same_two(self):
        self.assertEqual(sorted(row["name"] for row in self.rows("cost") if row["name"] in ASYNC), ASYNC)
