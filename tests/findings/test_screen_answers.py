"""At 80x24, an answer keeps its fix, and leads to the cost that it is about."""
from tests.explain.test_service import healthy, service
from tests.support.cli import SAMPLES
from tests.support.screen import ScreenTest


class Answers(ScreenTest):
    def test_source_lines_of_a_blocked_thread(self):
        screen = self.explore(SAMPLES / "runtime/shop.nettrace.gz")
        screen.wait_for("blocks its thread")
        screen.press("Enter").wait_for("callees of Audit.Record")
        screen.press("S").wait_for("Hottest  Orders.cs:142")

    def test_source_lines_of_an_explained_change_have_its_kind_of_time(self):
        old = self.write("old", service(healthy))
        for name, fault, fix, total in [("lock", lambda r: r.lock("Audit", 12), "holding the lock", "1.92 s of waiting for locks"),
                                        ("sleep", lambda r: r.sleep("Audit", 12), "shorten the wait", "1.92 s of waiting")]:
            new = self.write(name, service(lambda r, path: (healthy(r, path), fault(r))))
            screen = self.explore(new, "--base", old)
            screen.press("Enter").wait_for("[Explain]")
            screen.wait_for("Work.Audit added", fix)
            screen.press("S").wait_for("Audit(): self", total)

    def test_a_method_without_r2r_code_shows_its_whole_fix_and_no_empty_column(self):
        screen = self.explore(SAMPLES / "r2r/precompiled.nettrace.gz", "--assemblies", SAMPLES / "r2r/published",
                              "--group", "reason", "--within", "version_bubble")
        screen.press("2").wait_for("[2 Coverage]")
        self.assertNotRegex(screen.wait_for("-p:PublishReadyToRunComposite=true"), "Self|Ran as")
