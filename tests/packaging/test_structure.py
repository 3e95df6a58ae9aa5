"""The shape that docs/architecture.md describes, from the sources and the built objects."""
import graphlib
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from tests.support.cli import BUILD

ROOT = Path(__file__).resolve().parents[2]
# Each part, and the others that it may include. The first that a path starts with is its own.
BELOW = {
    "model/core/": [],
    "model/": [],
    "loaders/": ["model/"],
    "lab/": ["loaders/", "model/"],
    "views/page/": ["model/"],
    "views/": ["model/"],
    "tui/": ["views/", "model/"],
    "cli/": ["tui/", "views/", "lab/", "loaders/", "model/"],
}
MOST_IN_A_FOLDER = 22
TEXTS = {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
         for part in BELOW for path in (ROOT / part).rglob("*.[ch]")}
INCLUDES = {name: re.findall(r'^#include "(.*)"', text, re.M) for name, text in TEXTS.items()}
SOURCES = [name for name in TEXTS if name.endswith(".c") and not name.startswith("lab/shim/")]


def links():
    """For each source, those whose symbols it uses, with one such symbol."""
    objects = {name[:-1] + "o": name for name in SOURCES}
    table = subprocess.run(["nm", "-A", "-P", "-g", *objects], cwd=BUILD, check=True, text=True,
                           stdout=subprocess.PIPE).stdout
    rows = [(objects[row[0][:-1]], row[1], row[2]) for row in map(str.split, table.splitlines())]
    home = {symbol: name for name, symbol, kind in rows if kind in "TDRB"}
    uses = {name: {} for name in SOURCES}
    for name, symbol, kind in rows:
        if kind == "U" and symbol in home:
            uses[name][home[symbol]] = symbol
    return uses


def circle_in(graph):
    """The nodes of one circle, each leading to the next; [] when there is none."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


class Structure(unittest.TestCase):
    def test_no_sources_call_each_other_in_a_circle(self):
        uses = links()
        self.assertIn("cli/arguments.c", uses["cli/main.c"])
        circle = circle_in(uses)
        self.assertEqual([f"{a} uses {uses[a][b]} of {b}" for a, b in zip(circle, circle[1:])], [])
        uses["cli/arguments.c"]["cli/main.c"] = "main"
        self.assertIn("cli/main.c", circle_in(uses))

    def test_no_headers_include_each_other_in_a_circle(self):
        self.assertEqual(circle_in(INCLUDES), [])

    def test_includes_run_one_way(self):
        upward = []
        for name, headers in INCLUDES.items():
            part = next(part for part in BELOW if name.startswith(part))
            upward += [f"{name} includes {header}" for header in headers
                       if not header.startswith((part, *BELOW[part]))]
        self.assertEqual(upward, [])

    def test_no_folder_is_crowded(self):
        counts = Counter(name.rsplit("/", 1)[0] for name in SOURCES)
        self.assertEqual({folder: n for folder, n in counts.items() if n > MOST_IN_A_FOLDER}, {})

    def test_only_the_model_makes_verdicts(self):
        makes = re.compile(r"\(Verdict\)\s*\{|\bVerdict \w+ = \{|\bverdict_conclude\(")
        makers = {name.split("/")[0] for name, text in TEXTS.items() if makes.search(text)}
        self.assertEqual(makers, {"model"})

    def test_no_type_name_has_two_meanings(self):
        defines = re.compile(r"^(?:\} |struct (?=\w+ \{)|typedef enum \{.*\} |typedef ARRAY\(.*\) "
                             r"|typedef [^(\n]*\(\*)([A-Z]\w*)", re.M)
        counts = Counter(word for name, text in TEXTS.items() if not name.startswith("lab/shim/")
                         for word in set(defines.findall(text)))
        self.assertEqual(counts["Page"], 1)
        self.assertEqual([word for word, n in counts.items() if n > 1], [])
