"""Work can be cancelled wherever it looks for Esc, and what is done next comes out as it would have."""
import subprocess
import unittest

from tests.support.cli import BUILD, ENVIRONMENT, SAMPLES

SHOP = "runtime/shop.nettrace.gz"


class EveryPoint(unittest.TestCase):
    def check(self, *commands):
        for command in commands:
            with self.subTest(command):
                done = subprocess.run([BUILD / "tests/tools/cancel", "every", *command.split()], cwd=SAMPLES, env=ENVIRONMENT,
                                      capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr[:2000])
                self.assertGreater(int(done.stdout), 0)

    def test_a_service(self):
        self.check(f"overview {SHOP}", f"requests {SHOP}", f"gc {SHOP}", f"cost {SHOP} --measure lock",
                   f"cost {SHOP} --bottom-up", "heap runtime/sessions.nettrace.gz")

    def test_comparisons(self):
        self.check(f"explain {SHOP} --base {SHOP}", "explain explain/invoices-new.nettrace.gz --base explain/invoices-old.nettrace.gz",
                   "pgo pgo/checkout-sale.txt.gz --base pgo/checkout-week.txt.gz", "pgo pgo/checkout-week.txt.gz --assemblies pgo/next")

    def test_symbols_that_are_read_late(self):
        self.check("native il2cpp/arena.zip", "cost il2cpp/arena.zip")
