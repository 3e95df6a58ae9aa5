"""Runs every command in the docs that needs only the samples."""
import re
import shlex
import subprocess

from tests.support.cli import BUILD, ENVIRONMENT, ROOT, SAMPLES, FileTest

NEEDS_MORE = {"harness", "experiment", "collect"}


def examples():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("man/*")]:
        text = page.read_text().replace("\\\n", " ")
        for match in re.finditer(r"(?m)^(?:\$ |\.Dl )?(clrlens .*)$|`(clrlens [^`\n]*)`", text):
            command = match[1] or match[2]
            if "samples/" in command and shlex.split(command, comments=True)[1] not in NEEDS_MORE:
                yield page.name, command


class Examples(FileTest):
    def test_each_gives_a_result(self):
        (self.folder / "samples").symlink_to(SAMPLES)
        found = list(examples())
        self.assertGreater(len(found), 10)
        for page, command in found:
            with self.subTest(page=page, command=command):
                done = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True, text=True,
                                      stdin=subprocess.DEVNULL,
                                      env={**ENVIRONMENT, "PATH": f"{BUILD}:{ENVIRONMENT['PATH']}"})
                self.assertIn(done.returncode, (0, 1, 3), done.stderr)
                self.assertTrue(done.stdout or ">" in command or " -o " in command)
