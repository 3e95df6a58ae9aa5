"""The harness on the real runtime."""
import json

from tests.support import dotnet
from tests.support.cli import SAMPLES, needs_dotnet, report
from tests.harness.support import HarnessTest, column, rows


@needs_dotnet
class RealRuntime(HarnessTest):
    def test_the_sample_plan_gives_its_three_verdicts(self):
        """The JIT's own log of each mode is the independent witness."""
        plan = json.loads((SAMPLES / "workloads/json-plan.json").read_text())
        plan["env"] = {"DOTNET_JitDisasmSummary": "1", "DOTNET_JitStdOutFile": "{plan}/{mode}.log"}
        (self.folder / "JsonRounds").symlink_to(SAMPLES / "workloads/JsonRounds")
        document = report("harness", self.write("plan.json", json.dumps(plan)), "-o", self.new_folder(), "--launches", 3, timeout=600)
        [trace] = self.results.glob("*-tiered.nettrace")
        self.assertEqual(report("cost", trace)["summary"]["measure"], "cpu_time")

        self.assertEqual({verdict["id"]: verdict["status"] for verdict in document["verdicts"]},
                         dict.fromkeys(["harness.correctness", "harness.throughput", "harness.coverage"], "pass"), document["verdicts"])
        self.assertEqual(column(document, "state"), ["confirmed"] * 5 + ["unavailable"] * 2)
        self.assertEqual(rows(document)["jit"]["r2r_method_share"], 0)
        self.assertIsNotNone(document["summary"]["tracing_overhead"])
        logs = {name: (self.folder / f"{name}.log").read_text() for name in column(document, "name")}
        self.assertNotIn("Codec:", logs["r2r"])
        self.assertRegex(logs["unoptimized"], r"Codec:Serialize.*MinOpts")
        self.assertRegex(logs["jit"], r"Codec:Serialize.*FullOpts")
        self.assertRegex(logs["no-pgo"], r"Codec:Serialize.*Tier1")
        for data in ("Dynamic PGO", "Static PGO"):
            self.assertEqual([data in logs[name] for name in ("tiered", "no-pgo")], [True, False], data)

    def test_a_result_that_depends_on_the_mode_fails(self):
        """Only optimized code inlines. One mode is traced by listening, as a browser's is."""
        listening = {"name": "jit", "listen": f"unix:{self.folder}/port",
                     "command": ["sh", "-c", 'DOTNET_DiagnosticPorts=${CLRLENS_LISTEN#unix:} exec dotnet "$0"', str(dotnet.build("tests/dotnet/InlineWitness"))]}
        document = self.harness("tiered", listening, command=["dotnet", listening["command"][-1]], trace="variables", launches=1)
        self.assertEqual((document["status"], column(document, "state")), ("fail", ["confirmed"] * 2))
        self.assertGate(document, "correctness", "fail", 'tiered gave "Inlinee()", and jit gave "Main()"')
