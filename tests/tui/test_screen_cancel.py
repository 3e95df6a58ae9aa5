"""Long work shows progress, and Esc gives the screen from before it."""
import os
import re
import shlex
import struct
import tarfile

from tests.support import nettrace as nt
from tests.support.cli import CLRLENS, SAMPLES
from tests.support.screen import ScreenTest


class Cancel(ScreenTest):
    def start_long_work(self):
        """Grouping decodes every payload: here 240 MB of them, as hex."""
        trace = nt.Program().run("Main")
        for n in range(2000):
            trace.event("Filler", 1, 20 + n, struct.pack("<I", n) * 250)
        path = nt.repeat(self.write("short", trace.done()), 120, self.folder / "long.nettrace")
        screen = self.explore(path).press("7")
        screen.wait_for("kinds listed")
        screen.press("a").type("Amount").press("Enter").wait_for("Esc cancels")
        return screen

    def test_escape(self):
        screen = self.start_long_work()
        screen.press("Escape").wait_for("Cancelled.", "kinds listed")
        self.assertNotIn("--group", screen.copied("Y"))
        screen.press("Enter").wait_for("240,000 of the trace's")

    def test_control_c_restores_the_terminal(self):
        screen = self.start_long_work()
        screen.tmux("set", "-g", "remain-on-exit", "on")
        screen.press("C-c").wait_without("kinds listed")

    def with_endless_symbols(self, *arguments):
        """To list the archive would take minutes: its one member is a hole of 500 GB."""
        member = tarfile.TarInfo("hole")
        member.size = 500 << 30
        archive = self.write("symbols.tar", member.tobuf(tarfile.GNU_FORMAT))
        os.truncate(archive, member.size + 10240)
        return self.shell(shlex.join(map(str, [CLRLENS, *arguments, "--symbols", archive])))

    def test_symbols_that_a_load_reads(self):
        self.with_endless_symbols(SAMPLES / "json-cpu.nettrace.gz").wait_for("(Ctrl-C cancels) symbols.tar")

    def test_the_first_page(self):
        screen = self.with_endless_symbols(SAMPLES / "bench/traced-after", "--base", SAMPLES / "bench/traced-before")
        screen.wait_for("Esc cancels")
        screen.press("Escape").wait_for("leave this pane and come back")
        screen.press("3").wait_for("Orders.Total")

    def test_rows_and_a_detail_that_wait_for_symbols(self):
        screen = self.with_endless_symbols(SAMPLES / "pgo/checkout-sale.nettrace.gz")
        screen.wait_for("q quit")
        screen.press("4").wait_for("Esc cancels")
        screen.until(lambda text: re.search(r"Working for ([2-9]|\d\d+)\.", text), "more work than the page takes")
        screen.press("Escape").wait_for("To try again, move to another row", "Pricing.Total", "q quit")
