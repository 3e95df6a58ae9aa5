"""Names from every kind of file stay text, in every command's every output."""
import csv
import io
import json
import re

from tests.support.awkward import MARK, awkward_files
from tests.support.cli import FileTest, commands, run

RUNS_PROGRAMS = {"ps", "collect", "experiment", "bundle", "tour"}
FURTHER = {"method": [MARK], "explain": ["--base", "FILE"], "events": ["--event", "*"], "cost": ["--tree"]}


class AwkwardNames(FileTest):
    def check_csv(self, text):
        rows = list(csv.reader(io.StringIO(text)))
        self.assertLessEqual(len(set(map(len, rows))), 1)
        self.assertEqual([cell for row in rows for cell in row if cell.lstrip().startswith("=")], [])

    def check_md(self, text):
        for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
            self.assertEqual(len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}), 1, table)

    def test_every_output(self):
        files = {name: self.write(name, data) for name, data in awkward_files().items()}
        checks = {"text": str, "json": json.loads, "csv": self.check_csv, "md": self.check_md}
        views = [command for command in commands() if command not in RUNS_PROGRAMS]
        for name, path in files.items():
            shown = 0
            for command in views:
                words = [command, *(path if word == "FILE" else word for word in FURTHER.get(command, [])), path]
                for form, check in checks.items():
                    with self.subTest(name, command=command, form=form):
                        done = run(*words, "--detail", "--format", form)  # fails unless it is UTF-8
                        self.assertNotRegex(done.stdout + done.stderr, "[\0-\t\v-\x1f\x7f-\x9f\u202e]")
                        if MARK not in done.stdout and form == "text":
                            break
                        shown += 1
                        check(done.stdout)
            self.assertTrue(shown, f"no command shows the names in {name}")
