"""Real traces, whose faults are known from their source."""
import unittest

from tests.findings.test_rules import assert_evidence_has_lines, findings_of
from tests.support.cli import CASES, CORPUS, needs_cases, needs_corpus


def leading(trace, count=1):
    return [(row["cause"], row["name"].split("(")[0].removeprefix("Shop.")) for row in findings_of(trace)[:count]]


class RealTraces(unittest.TestCase):
    @needs_cases
    def test_cases(self):
        self.assertEqual(leading(CASES / "explain/lock/after.nettrace.gz"), [("lock", "Audit.Record")])
        self.assertEqual(leading(CASES / "explain/regex/after.nettrace.gz"), [("jit", "Validator.CheckEmail")])
        self.assertEqual(leading(CASES / "idle/web.nettrace.gz"), [("work", "Prices.Quote")])
        for healthy in "explain/lock/before", "explain/regex/before", "idle/pool-net10", "idle/pool-net11":
            self.assertEqual(findings_of(CASES / f"{healthy}.nettrace.gz"), [], healthy)

    @needs_cases
    @needs_corpus
    def test_evidence_leads_to_lines(self):
        for trace in (CASES / "explain/lock/after.nettrace.gz", CASES / "explain/regex/after.nettrace.gz", CASES / "idle/web.nettrace.gz",
                      CORPUS / "runtime/net10-blocking.nettrace.gz", CORPUS / "runtime/net10-gc-server.nettrace.gz"):
            for finding in findings_of(trace):
                assert_evidence_has_lines(self, trace, finding)

    @needs_corpus
    def test_planted(self):
        self.assertEqual([name.split(".")[-1] for _, name in leading(CORPUS / "runtime/net10-blocking.nettrace.gz", 2)], ["BlockOnEvent", "BlockOnTask"])
        self.assertIn("induced-collections", [row["rule"] for row in findings_of(CORPUS / "runtime/net10-gc-server.nettrace.gz")])
