"""What holds for every text input, whatever the locale, and for JSON that people edit."""
import os
import shutil
import subprocess
import unittest

from tests.support.cli import SAMPLES, FileTest, run
from tests.support.exports import FIXTURES

SEARCH = "BENCHMARK,INDEX,MASK,NUMCSE,CODESIZE,PERFSCORE,PERFSCORERATIO,PERF,PERFRATIO\nTiles,0,ffffffff,4,116,9,1,12.5,1\n"


class SavedAs(FileTest):
    @unittest.skipUnless(shutil.which("localedef") and os.path.exists("/usr/share/i18n/locales/tr_TR"), "needs locale sources")
    def test_a_locale_with_decimal_commas_and_a_dotless_i_changes_nothing(self):
        commands = [("cse", self.write("search", SEARCH)), ("bench", SAMPLES / "bench/orders-after.json.gz", "--filter", "FIND"),
                    ("pgo", SAMPLES / "pgo/checkout-week.txt.gz", "--filter", "PRICING"), ("check", SAMPLES / "study/small.json"),
                    *(("cost", path) for path in sorted(FIXTURES.iterdir()))]
        for charset in "UTF-8", "ISO-8859-9":
            subprocess.run(["localedef", "-i", "tr_TR", "-f", charset, self.folder / f"tr_TR.{charset}"], check=True)
            turkish = {"LOCPATH": f"{self.folder}:/usr/lib/locale", "LC_ALL": f"tr_TR.{charset}"}
            self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=turkish), b",\n")
            for command in commands:
                with self.subTest(charset=charset, command=command[:2]):
                    usual, theirs = (run(*command, "--format", "csv", env=env).stdout for env in ({}, turkish))
                    self.assertGreater(usual.count("\n"), 1)
                    self.assertEqual(theirs, usual)

    def test_comments_and_a_last_comma_are_named_as_the_cause(self):
        for text, words in [('{"study": 1,\n "gates": [1,]}', ("line 2, column 14", "remove the comma")),
                            ('{"study": 1, // why\n "gates": []}', ("line 1, column 14", "no comments")),
                            ('// why\n{"study": 1}', ("line 1", "comment"))]:
            for command in "check", "info":
                self.assertRefused(run(command, self.write("study.json", text)), *words)
        self.assertRefused(run("info", self.write("pasted", '```json\n{"StackSource": {}}\n```')), "Markdown fence")
