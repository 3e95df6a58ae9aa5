"""Plans for a scripted workload, whose results, times and traces are known by construction."""
import json

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report

# TAKES is the time of an operation. Launch N adds N thousandths, so that launches have a spread.
WORKLOAD = r"""
echo "$CLRLENS_MODE${CLRLENS_TRACE:+ traced}" >>launches.log
launch=$(grep -cx "$CLRLENS_MODE" launches.log)
if [ -n "$CLRLENS_TRACE" ]; then
    [ -e "$CLRLENS_MODE.trace" ] && cp "$CLRLENS_MODE.trace" "$CLRLENS_TRACE"
    TAKES=$((TAKES * 3 / 2))
fi
eval "$FIRST"
echo "some other output"
echo "clrlens ready ${STARTS:-5000000}"
echo "clrlens result first"
echo "clrlens result ${RESULT:-42}"
for i in 1 2 3 4 5; do echo "clrlens iteration $((TAKES * (1000 + launch))) 1000"; done
eval "$LAST"
"""
HOT = "App.Json.Hot()"


def mode(name, takes=1000, env=None, **keys):
    return {"name": name, "env": {"TAKES": str(takes), **(env or {})}, **keys}


def steady(trace, start=100, stop=200):
    return trace.event("App", 1, start, name="SteadyStart").event("App", 2, stop, name="SteadyStop")


def desktop(*versions, major=10, r2r=True, rundown=True):
    """Hot is R2R from 1 ms, if `r2r`, and gets each (ms, flags) version. Cold is always optimized."""
    trace = nt.Trace().started(major=major).module(1, "App")
    trace.load(0.5, 2, "App.Json.Cold()", 0x900000, nt.OPTIMIZED).listed(2, "App.Json.Cold()", 0x900000, nt.OPTIMIZED)
    if r2r:
        trace.entry_point(1, 1, HOT, 0x1000).listed(1, HOT, 0x1000)
    for number, (ms, flags) in enumerate(versions):
        trace.load(ms, 1, HOT, 0x800000 + 0x1000 * number, flags)
    steady(trace).sample(2, 0x900004).sample(300, 0x900004)
    return (trace.rundown_done() if rundown else trace).end()


def browser(upgrade_ms=None):
    """CoreCLR on wasm. Hot is interpreted, and R2R code replaces it at `upgrade_ms`."""
    trace = nt.Trace(pointer_size=4).started(major=11).module(1, "App", flags=0)
    trace.load(10, 1, HOT, 0x1000, nt.OPTIMIZED).load(11, 2, "App.Json.Cold()", 0x2000, nt.OPTIMIZED)
    trace.listed(2, "App.Json.Cold()", 0x2000, nt.OPTIMIZED)
    if upgrade_ms:
        trace.module(2, "App.r2r", time=upgrade_ms - 1).entry_point(upgrade_ms, 1, HOT, 0x77).listed(1, HOT, 0x80000000)
    return steady(trace).sample(12, 0x2004).sample(300, 0x2004).rundown_done("Unknown", "Unknown").end()


class HarnessTest(FileTest):
    runs = 0

    def plan(self, *modes, traces=None, **keys):
        """The first mode is the baseline, and the second the candidate."""
        self.write("workload.sh", WORKLOAD)
        self.write("launches.log", "")
        for name, data in (traces or {}).items():
            self.write(f"{name}.trace", data)
        names = [one if isinstance(one, str) else one["name"] for one in modes]
        return self.write("plan.json", json.dumps({
            "harness_plan": 1, "command": ["sh", "workload.sh"], "trace": "file" if traces else "none", "launches": 3,
            "modes": modes, "baseline": names[0], "candidate": names[1], **keys}))

    def new_folder(self):
        self.runs += 1
        self.results = self.folder / f"results-{self.runs}"
        return self.results

    def harness(self, *modes, **keys):
        return report("harness", self.plan(*modes, **keys), "-o", self.new_folder())

    def launches(self):
        return (self.folder / "launches.log").read_text().splitlines()

    def assertGate(self, document, gate, status, *words):
        verdict, = [one for one in document["verdicts"] if one["id"] == f"harness.{gate}"]
        self.assertEqual(verdict["status"], status, verdict["reason"])
        for word in words:
            self.assertIn(word, verdict["reason"])


def rows(document):
    return {row["name"]: row for row in document["rows"]}


def column(document, key):
    return [row[key] for row in document["rows"]]
