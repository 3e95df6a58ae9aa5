"""Real counters and a real heap dump, against what the traced program is known to hold."""
import json

from tests.support.cli import CORPUS, FileTest, needs_corpus, report, run


def case(name):
    facts = json.loads((CORPUS / "ipc/expected.json").read_text())[name]
    return CORPUS / "ipc" / name, facts["by_construction"], facts["from_throwaway_script"]


@needs_corpus
class Runtime(FileTest):
    def test_heap(self):
        path, known, decoded = case("gcdump-net10.nettrace")
        document = report("heap", path)
        rows = {row["name"]: row for row in document["rows"]}
        for name, facts in known["types"].items():
            self.assertEqual([rows[name][key] for key in ("count", "bytes", "references")],
                             [facts[key] for key in ("count", "bytes", "outgoing_edges")])
        self.assertEqual({key: rows["System.String"][key] for key in ("count", "bytes")}, decoded["System.String"])
        self.assertEqual([document["summary"][key] for key in ("complete", "objects", "bytes", "references")],
                         [True, decoded["objects"], decoded["bytes"], decoded["edges"]])
        self.assertEqual((document["inputs"][0]["events"], document["warnings"]), (decoded["events"], []))
        self.assertEqual(rows["Fixture.Gadget"]["path"], "static Keep > Fixture.Widget[] > Fixture.Widget > Fixture.Gadget")
        roots = report("heap", path, "--roots")["rows"]
        self.assertEqual({"field": roots[0]["field"], "type": roots[0]["name"], "retained_bytes": roots[0]["retained_bytes"]}, known["static_root"])
        self.assertEqual(sum(root["kind"] == "static" for root in roots), decoded["static_roots"])

    def test_a_cut_dump_is_whole_or_says_that_it_is_not(self):
        path, _, decoded = case("gcdump-net10.nettrace")
        data = path.read_bytes()
        for size in range(200, len(data), 5003):
            cut = self.write("cut", data[:size])
            if run("heap", cut).returncode != 2:
                summary = report("heap", cut)["summary"]
                self.assertTrue(not summary["complete"] or summary["objects"] == decoded["objects"], size)

    def test_counters(self):
        path, known, decoded = case("counters-net10.nettrace")
        document = report("counters", path)
        rows = {row["name"]: row for row in document["rows"]}
        source, meter = known["Fixture-Counters"], known["Fixture.Meter"]
        self.assertEqual({name: rows[name]["last"] for name in ("answer", "steps", "orders", "queue", "temperature")},
                         {"answer": source["answer"]["Mean"], "steps": source["steps"]["Increment"], "orders": meter["orders"]["final_value"],
                          "queue": meter["queue"]["final_value"], "temperature": meter["temperature"]["lastValue"]})
        self.assertEqual(rows["orders"]["tags"], meter["orders"]["tags"])
        self.assertEqual((rows["latency"]["count"], rows["latency"]["total"]), (meter["latency"]["total_count"], meter["latency"]["total_sum"]))
        self.assertEqual({row["points"] for row in document["rows"]}, {decoded["intervals"]})
        self.assertEqual(document["summary"]["points"],
                         sum(count for name, count in decoded["events_by_name"].items() if name.endswith(("Published", "EventCounters"))))
        self.assertEqual(sum(row["provider"] == "System.Runtime" and row["kind"] in ("mean", "increment") for row in document["rows"]),
                         decoded["System.Runtime_event_counter_names"])
        self.assertEqual([str(row["total"]) for row in report("counters", path, "--series", "orders")["rows"]], decoded["orders_rate"])
        self.assertEqual(["" if row["p50"] is None else f"0.5={row['p50']};0.95={row['p95']};0.99={row['p99']}"
                          for row in report("counters", path, "--series", "latency")["rows"]], decoded["latency_quantiles"])
