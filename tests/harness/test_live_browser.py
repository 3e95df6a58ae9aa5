"""A page in the real Chromium. A script plays its runtime, since a .NET build for it takes minutes."""
import json
import shutil
import unittest
from pathlib import Path

from tests.support.cli import report
from tests.harness.support import HarnessTest, column, desktop, mode

PAGE = r"""<script type="module">
import { run } from "/clrlens.js";
const bytes = (text, ...numbers) => new Uint8Array([...new TextEncoder().encode(text), ...numbers]);
const trace = new Uint8Array(await (await fetch("page.trace")).arrayBuffer());
await WebAssembly.instantiateStreaming(fetch("empty.wasm"));
let variables, isRecorded = false;

/** @type {() => Promise<WebSocket>} */
function answer() {
    const link = new WebSocket(variables.DOTNET_DiagnosticPorts);
    link.onopen = () => link.send(bytes("ADVR_V1", ...Array(17).fill(0), 42, ...Array(9).fill(0)));
    return new Promise(resolve => link.addEventListener("message", () => {
        isRecorded = true;
        link.send(bytes("DOTNET_IPC_V1", 0, 28, 0, 255, 0, 0, 0, 1, ...Array(7).fill(0)));
        resolve(link);
    }));
}

/** Like the runtime, it loses the end of its trace if the clock stands still. @type {() => Promise<void>} */
async function serveDiagnostics() {
    const stream = await answer();
    await answer();
    stream.send(trace.slice(0, 200));
    await answer();
    const readings = new Set(Array.from({ length: 1000 }, () => performance.now()));
    if (readings.size === 1000)
        stream.send(trace.slice(200));
    stream.close();
}

/** @type {() => number} */
function runMain() {
    console.log(`clrlens result ${variables.WORD}, "é" (1)\nclrlens result isolated: ${crossOriginIsolated}`);
    console.log(`clrlens result recorded in time: ${isRecorded || !variables.DOTNET_DiagnosticPorts}`);
    console.log("clrlens iteration 500");
    return Number(variables.CODE ?? 0);
}

await run({ withEnvironmentVariables: given => ({ create() {
    variables = given;
    if (variables.DOTNET_DiagnosticPorts)
        serveDiagnostics();
    return { runMain };
} }) });
</script>"""


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            yield path.read_text(errors="replace")
        except OSError:
            pass


@unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
class RealBrowser(HarnessTest):
    def test_a_page_is_traced_to_its_end_and_nothing_is_left(self):
        self.write("site/index.html", PAGE)
        self.write("site/page.trace", desktop())
        self.write("site/empty.wasm", b"\0asm\1\0\0\0")
        (scratch := self.folder / "tmp").mkdir()
        plan = self.plan(mode("fails", env={"CODE": "3"}, page="site", trace="none"), mode("r2r", page="site"),
                         env={"WORD": "from the plan"}, trace="listen", launches=1, hot_path=["Json.Hot"])
        document = report("harness", plan, "-o", self.new_folder(), env={"TMPDIR": str(scratch)}, timeout=600)

        self.assertEqual(column(document, "state"), ["failed", "confirmed"], document["warnings"])
        self.assertIn("Main returned 3", document["warnings"][0]["text"])
        self.assertGate(document, "coverage", "pass")
        self.assertEqual((self.results / "1-r2r.nettrace").read_bytes(), desktop())
        self.assertEqual([launch["results"] for launch in json.loads((self.results / "harness.json").read_text())["launches"]],
                         [['from the plan, "é" (1)', "isolated: true", "recorded in time: true"]] * 3)
        self.assertEqual((list(scratch.iterdir()), [line for line in command_lines() if str(scratch) in line]), ([], []))
