"""The README's picture is the screen of today's program. `make picture` remakes it."""
import re
import subprocess
import xml.etree.ElementTree as xml

from tests.support.cli import ENVIRONMENT, ROOT, SAMPLES
from tests.support.screen import ScreenTest

SVG = "{http://www.w3.org/2000/svg}"
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.43, 18, 12
DRAWN_AS_SHAPES = "[▁-▓─│]"


def read(path):
    """The size in cells, and the lines of text."""
    picture = xml.parse(path).getroot()
    columns = round((float(picture.get("width")) - 2 * MARGIN) / CELL_WIDTH)
    lines = [""] * round((float(picture.get("height")) - 2 * MARGIN) / CELL_HEIGHT)
    for text in picture.iter(SVG + "text"):
        row = int(float(text.get("y")) / CELL_HEIGHT)
        lines[row] = lines[row].ljust(round(float(text.get("x")) / CELL_WIDTH)) + text.text
    return (columns, len(lines)), lines


class Picture(ScreenTest):
    def test_it_shows_what_the_program_says(self):
        size, lines = read(ROOT / "docs/diagnosis.svg")
        self.assertIn("waits for a lock", "".join(lines))
        self.explore(SAMPLES / "runtime/shop.nettrace.gz", size=size).until(
            lambda text: [line.rstrip() for line in re.sub(DRAWN_AS_SHAPES, " ", text).splitlines()] == lines,
            "the text of docs/diagnosis.svg; run `make picture`")

    def test_the_script_keeps_text_and_colours(self):
        path = self.folder / "picture.svg"
        shown = r"\033[31m<a>\033[m & \033[7;38;5;32mb\033[m\nq quit"
        subprocess.run([ROOT / "packaging/picture.py", "--size", "30x4", "--theme", "xterm-light", "-o", path,
                        "sh", "-c", f"printf '{shown}'; sleep 600"], env=ENVIRONMENT, check=True)
        self.assertEqual(read(path), ((30, 4), ["<a> & b", "q quit", "", ""]))
        picture = xml.parse(path)
        self.assertEqual([text.get("fill") for text in picture.iter(SVG + "text")],
                         ["#cd0000", "#000000", "#ffffff", "#000000"])
        self.assertEqual([box.get("fill") for box in picture.iter(SVG + "rect")], ["#ffffff", "#0087d7"])
