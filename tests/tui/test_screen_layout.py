"""How the room of the screen is shared out."""
import re

from tests.support.cli import SAMPLES
from tests.support.screen import ScreenTest

SHOP = SAMPLES / "runtime/shop.nettrace.gz"


class Layout(ScreenTest):
    def test_many_tabs_keep_their_words_on_two_rows(self):
        screen = self.explore(SHOP, *(SAMPLES / name for name in (
            "pgo/checkout-week.txt.gz", "bench/orders-after.json.gz", "cse", "harness", "hardware")))
        tabs = " ".join(screen.text().splitlines()[1:3])
        for title in "Overview", "Coverage", "Cost", "PGO", "Bench", "CSE", "Events", "Runtime", "Harness", "Hardware":
            self.assertRegex(tabs, rf"\d {title}")

    def test_an_option_takes_a_row_only_when_it_must(self):
        screen = self.explore(SHOP).press("3", "t")
        self.assertIn("› tree", screen.wait_for("› tree").splitlines()[1])
        screen.resize(60, 24).until(lambda text: text.splitlines()[2] == " › tree", "a row of its own")

    def test_a_short_list_keeps_the_whole_width(self):
        screen = self.explore(SHOP, size=(200, 50))
        self.assertNotIn("│", screen.wait_for("── "))
        screen.press("3").until(lambda text: "│" in text and "── " not in text, "the detail beside the list")

    def test_a_narrow_screen_keeps_the_name(self):
        screen = self.explore(SAMPLES / "bench/orders-after.json.gz", "--base", SAMPLES / "bench/orders-before.json.gz", size=(50, 14))
        screen.press("5").until(lambda text: re.search(r"▶slower +4.48 .* Orders.Total\(", text), "the ratio and the name")

    def test_a_sparkline_is_not_reversed_by_the_selection(self):
        screen = self.explore(SHOP)
        screen.press("8").wait_for("[Requests]", "GET /products")
        row = next(line for line in screen.tmux("capture-pane", "-p", "-e").splitlines() if "▶" in line)
        before_blocks = re.split("[▁-█]", row, maxsplit=1)
        self.assertEqual(len(before_blocks), 2, row)
        self.assertEqual(re.findall(r"\x1b\[([07])[;m]", before_blocks[0])[-1], "0", row)

    def test_help_starts_with_the_columns_on_the_screen(self):
        text = self.explore(SHOP).press("3", "?").wait_for("y copy", "Columns")
        self.assertRegex(text, r"(?s)\n Columns\n +Self .* Total .* wider screen\n.* Module ")

    def test_help_explains_every_column_of_every_pane(self):
        for words, keys in [
                ("runtime/shop.nettrace.gz", ["1", "2", "3", "p", "7", "8", "m"]),
                ("runtime/sessions.nettrace.gz", ["8", "m"]),
                ("explain/invoices-new.nettrace.gz --base explain/invoices-old.nettrace.gz", ["x", "3", "Enter"]),
                ("pgo/checkout-sale.nettrace.gz --base pgo/checkout-week.txt.gz", ["4", "a"]),
                ("bench/orders-after.json.gz --base bench/orders-before.json.gz", ["5"]),
                ("il2cpp/arena.zip", ["3", "$", "o", "o"]),
                ("cse", ["6", "Enter", "S"]), ("harness", ["9"]), ("hardware", ["0"]), ("study/large.json", ["="])]:
            screen = self.explore(*(word if word[0] == "-" else SAMPLES / word for word in words.split()), size=(140, 60))
            for key in keys:
                with self.subTest(words, key=key):
                    # The command is copied only once the screen before it has been drawn.
                    screen.press(key, "Home").copied("Y")
                    lines = screen.wait_for("Copied").splitlines()
                    titles = lines[next(n for n, line in enumerate(lines) if line.startswith("▶")) - 1]
                    explained = screen.press("?").wait_for("y copy")
                    screen.press("?").wait_without("y copy")
                    for title in re.split(" {2,}", re.sub("[▼▲]", " ", titles).strip()):
                        self.assertIn(f"\n   {title}  ", explained)
