"""Runs the commands of docs/explain.md as they stand there."""
import os
import re
import shutil
import subprocess

from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, SAMPLES, FileTest, needs_dotnet


@needs_dotnet
class Guide(FileTest):
    def test_from_collect_to_bundle(self):
        shutil.copytree(SAMPLES / "workloads/Invoices", self.folder / "Invoices")
        script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/explain.md").read_text(), re.S))
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, text=True, capture_output=True, stdin=subprocess.DEVNULL,
                              env={**ENVIRONMENT, "PATH": f"{CLRLENS.parent}{os.pathsep}{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"Method\n +\+\d+ .* tier +sure +Invoices.Ledger.Total")
        self.assertRegex(done.stdout, r"Code +now +Optimized")
        self.assertRegex(done.stdout, r"PASS +\+ where.*\nPASS +\+ why")
