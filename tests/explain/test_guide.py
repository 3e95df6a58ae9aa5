"""Runs the commands of docs/explain.md on the recordings that it walks through."""
import os
import re
import subprocess
import tarfile

from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, SAMPLES, FileTest


class Guide(FileTest):
    def test_from_the_question_to_the_bundle(self):
        with tarfile.open(SAMPLES / "explain/shop.tar.xz") as archive:
            for name in archive.getnames():
                self.write(name, archive.extractfile(name).read())
        guide = (ROOT / "docs/explain.md").read_text()
        script = "".join(block for block in re.findall(r"```sh\n(.*?)```", guide, re.S) if "collect" not in block)
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, text=True, capture_output=True, stdin=subprocess.DEVNULL,
                              env={**ENVIRONMENT, "PATH": f"{CLRLENS.parent}{os.pathsep}{os.environ['PATH']}"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"Method\n *\+.* lock +high +Shop.Audit.Record")
        self.assertRegex(done.stdout, r"PASS +\+ why")
        printed = " ".join(done.stdout.split())
        for line in "".join(re.findall(r"```text\n(.*?)```", guide, re.S)).splitlines():
            self.assertIn(" ".join(line.split()), printed)
