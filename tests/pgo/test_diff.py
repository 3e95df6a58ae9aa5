"""Change against noise, staleness and their gates. The samples' truth is in their Program.cs."""
import collections
import gzip
import random
import shutil

from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.profiles import (BLOCK, NEXT, PROFILED, SALE, SALE_TRACE, WEEK, WEEK_AGAIN,
                                    branch, dump, edges, members, mibc, site)

CHANGED_BY_THE_SALE = {"Serve", "Total", "Discount", "Charge", "Notify"}
OWN = ("--filter", "Checkout.")


class Diff(FileTest):
    def compare(self, base, subject, *options, write=dump):
        return report("pgo", self.write("new", write(subject)), "--base",
                      self.write("old", write(base)), *options)

    def change(self, base, subject):
        return self.compare({"M": base}, {"M": subject})["rows"][0]["change"]

    def test_the_sale_changes_what_the_source_says(self):
        for subject in SALE, SALE_TRACE:
            for options in (), ("--assemblies", PROFILED):
                document = report("pgo", subject, "--base", WEEK, *OWN, *options)
                self.assertEqual(members(document, "change", "changed"), CHANGED_BY_THE_SALE)
                self.assertEqual(members(document, "change", "added"), {"GiftWrap"})
                self.assertEqual(document["summary"]["devirtualization_changed_beyond_noise"], 1)
        self.assertEqual(members(report("pgo", WEEK_AGAIN, "--base", WEEK), "change", "changed"), set())

    def test_the_flow_graph_gives_the_arm_that_was_not_counted(self):
        method, arm = report("pgo", SALE, "--base", WEEK_AGAIN, "--assemblies", PROFILED,
                             "--filter", "Discount", "--depth", 1)["rows"]
        self.assertGreater(method["counter_overlap"], 0.55)
        self.assertEqual((method["solved"], arm["kind"], arm["base_rate"]), (True, "branch", 0.9))
        self.assertAlmostEqual(arm["rate"], 0.1, delta=0.02)

    def test_the_size_of_the_sample_decides(self):
        self.assertEqual(self.change(branch(900, 100), branch(100, 900)), "changed")
        self.assertEqual(self.change(branch(3, 1), branch(1, 3)), "unsure")
        self.assertEqual(self.change(branch(900, 100), branch(90000, 10000)), "same")
        self.assertEqual(self.change(site(A=26, B=6), site(A=6, B=26)), "changed")
        self.assertEqual(self.change(site(A=3), site(B=2)), "unsure")
        self.assertEqual(self.change(site(A=19, B=13), site(A=13, B=19)), "same")
        self.assertEqual(self.change(site(size=960, A=570, B=390), site(size=960, A=390, B=570)),
                         "changed")

    def test_a_flip_is_found_beside_a_hot_loop_and_inside_one(self):
        def method(before, inside):
            return edges((2, 6, before), (10, 14, inside), (14, 8, 10**6), (20, 0, 1000))
        self.assertEqual(self.change(method(900, 5), method(100, 5)), "changed")
        self.assertEqual(self.change(method(900, 8 * 10**5), method(900, 5 * 10**5)), "changed")

    def test_unknown_types_may_be_the_known_ones(self):
        self.assertEqual(self.change(site(A=32), site(UNKNOWN=32)), "unsure")
        self.assertEqual(self.change(site(A=32), site(B=28, UNKNOWN=4)), "changed")

    def test_profiles_of_other_shapes(self):
        self.assertEqual(self.change(branch(5, 5), edges((7, 0, 5), (11, 0, 5))), "changed")
        self.assertEqual(self.change(branch(500, 500), branch(0, 0)), "changed")
        blocks = [(BLOCK, offset, 0, [count]) for offset, count in ((0, 10), (5, 5), (9, 5))]
        document = self.compare({"M": branch(5, 5)}, {"M": blocks}, "--min-overlap", 50)
        self.assertEqual((document["rows"][0]["change"], document["status"]),
                         ("unsure", "inconclusive"))

    def test_rates_of_false_and_missed_alarms(self):
        draw = random.Random(1)

        def sites(mix):
            return {f"M{n}": site(**collections.Counter(draw.choices("ABC", mix, k=32)))
                    for n in range(2000)}
        for mix in (90, 10, 0), (80, 15, 5), (55, 40, 5):
            self.assertLessEqual(self.compare(sites(mix), sites(mix))["summary"]["changed_methods"], 4)
        flipped = self.compare(sites((80, 15, 5)), sites((15, 80, 5)))["summary"]
        self.assertGreater(flipped["changed_methods"], 1900)

    def test_the_summary(self):
        base = {"Same": branch(1, 1), "Flip": branch(900, 100), "Gone": branch(1, 1),
                "Gain": site(A=7, B=7, C=6, D=6, E=6), "Lose": site(A=32), "Bare": []}
        subject = {"Same": branch(2, 2), "Flip": branch(100, 900), "New": branch(1, 1),
                   "Gain": site(A=32), "Lose": site(A=7, B=7, C=6, D=6, E=6), "Bare": []}
        summary = self.compare(base, subject, write=mibc)["summary"]
        wanted = dict(changed_methods=3, same_methods=1, added_methods=1, removed_methods=1,
                      listed_in_both=5, devirtualization_gained=1, devirtualization_lost=1,
                      edge_matched_methods=2, edge_below_half=1, overlap_from_20=3)
        self.assertEqual({key: summary[key] for key in wanted}, wanted)
        self.assertAlmostEqual(summary["edge_overlap"], (1 + 0.2) / 2)
        self.assertAlmostEqual(summary["similarity"], (1 + 0.2 + 2 * 7 / 32) / 6)

    def test_min_overlap(self):
        def status(base, subject, least):
            return self.compare({"M": base}, {"M": subject}, "--min-overlap", least)["status"]
        self.assertEqual(status(branch(900, 100), branch(700, 300), 80), "pass")
        self.assertEqual(status(branch(900, 100), branch(700, 300), 81), "fail")
        self.assertEqual(status(site(A=19, B=13), site(A=13, B=19), 90), "inconclusive")
        self.assertEqual(report("pgo", SALE, "--min-overlap", 1)["status"], "inconclusive")
        self.assertEqual(report("pgo", SALE, "--base", WEEK, "--min-overlap", 0, "--filter",
                                "nothing")["status"], "inconclusive")

    def test_a_profile_is_no_baseline_for_itself(self):
        def status(subject, base):
            return report("pgo", subject, "--base", base, "--min-overlap", 90)["status"]
        (self.folder / "link").symlink_to(WEEK)
        self.assertEqual(status(WEEK, WEEK), "inconclusive")
        self.assertEqual(status(WEEK, self.folder / "link"), "inconclusive")
        self.assertEqual(status(SALE_TRACE, self.write("t", gzip.decompress(SALE_TRACE.read_bytes()))),
                         "inconclusive")
        # A change that leaves the checked-in profile alone.
        self.assertEqual(status(WEEK, self.write("copy", WEEK.read_bytes())), "pass")

    def test_methods_that_never_ran_pass_no_gate(self):
        def status(base, subject):
            idle = {f"Idle{n}": branch(0, 0) + site() for n in range(9)}
            return self.compare(idle | base, idle | subject, "--min-overlap", 90)["status"]
        self.assertEqual(status({}, {}), "inconclusive")
        self.assertEqual(status({"M": branch(900, 100)}, {"M": branch(100, 900)}), "inconclusive")
        self.assertEqual(status({"M": branch(900, 100)}, {"M": branch(890, 110)}), "pass")

    def test_two_programs_that_share_only_the_framework(self):
        def program(*own):
            shared = {f"Shared{n}": branch(90, 10) for n in range(50)}
            return dump(shared | dict(own)).replace("App.Work.Shared", "System.String.Shared")

        def compare(subject, *options):
            base = self.write("old", program(("Main", branch(1, 1)), ("Sell", branch(1, 1))))
            document = report("pgo", self.write("new", subject), "--base", base, "--min-overlap", 80, *options)
            return document["status"], "pgo.unrelated" in warning_ids(document)
        other = program(("Main", edges((3, 0, 1))), ("Draw", branch(1, 1)))
        self.assertEqual(compare(other), ("inconclusive", True))
        self.assertEqual(compare(other, "--filter", "System."), ("pass", True))
        self.assertEqual(compare(program(("Main", edges((3, 0, 1))), ("Sell", branch(1, 1)))), ("pass", False))

    def test_types_of_one_short_name_are_told_apart(self):
        old, new = (dump({"M": site(Capped=32)}).replace("App.Capped", name) for name in ("A.Capped", "B.Capped"))
        row, = report("pgo", self.write("new", new), "--base", self.write("old", old))["rows"]
        self.assertEqual((row["change"], row["what"]), ("changed", "object type at IL_0001: A.Capped 100% → B.Capped 100%"))

    def test_time_ranks_the_changes_as_cost_counts_it(self):
        document = report("pgo", SALE, SALE_TRACE, "--subject", "sale.txt", "--base", WEEK)
        cost = {row["name"]: row["self_share"] for row in report("cost", SALE_TRACE)["rows"]}
        changed = [row for row in document["rows"] if row["change"] == "changed"]
        shares = [row["self_share"] for row in changed]
        self.assertEqual(shares, sorted((cost.get(row["name"], 0) for row in changed), reverse=True))
        self.assertGreater(shares[0], 0)

    def test_the_heat_map_opens_down_to_call_sites(self):
        rows = report("pgo", SALE_TRACE, "--base", WEEK, "--filter", "Charge", "--group", "assembly",
                      "--depth", 3)["rows"]
        self.assertEqual([(row["kind"], row["change"]) for row in rows],
                         [(kind, "changed") for kind in ("assembly", "type", "method", "site")])
        self.assertRegex(rows[3]["name"], r"Card \d+% → Wallet \d+%; the devirtualization guess changes")

    def test_markdown_is_a_summary_to_attach(self):
        text = run("pgo", SALE, "--base", WEEK, "--min-overlap", 95, "--format", "md").stdout
        for part in "**fail** `pgo.min-overlap`", "SHA-256", "| What changed |", "Payments.Charge":
            self.assertIn(part, text)


class Staleness(FileTest):
    def test_a_dump_is_judged_by_its_hashes(self):
        document = report("pgo", SALE, "--assemblies", NEXT, *OWN)
        self.assertEqual(members(document, "fit", "stale"), {"Serve", "Cost", "Tax"})
        self.assertEqual(members(document, "fit", "missing"), {"Fax"})
        rows, summary = document["rows"], document["summary"]
        rejected = [row for row in rows if row["fit"] != "fresh"]
        self.assertAlmostEqual(summary["rejected_method_share"], 4 / len(rows))
        self.assertAlmostEqual(summary["rejected_count_share"],
                               sum(row["count"] for row in rejected) / sum(row["count"] for row in rows))
        self.assertFalse(summary["rejected_is_lower_bound"])

    def test_without_hashes_the_old_assemblies_find_silent_changes(self):
        document = report("pgo", SALE_TRACE, "--assemblies", NEXT, *OWN)
        self.assertEqual(members(document, "fit", "stale"), {"Serve", "Cost"})
        self.assertTrue(document["summary"]["rejected_is_lower_bound"])
        document = report("pgo", SALE_TRACE, "--assemblies", NEXT, "--old-assemblies", PROFILED, *OWN)
        self.assertEqual(members(document, "fit", "stale"), {"Serve", "Cost", "Tax"})
        self.assertEqual(members(document, "silently_stale", True), {"Tax"})

    def test_shares_by_assembly(self):
        rows = report("pgo", SALE_TRACE, "--assemblies", NEXT, "--group", "assembly")["rows"]
        shares = {row["name"]: row["rejected_method_share"] for row in rows}
        self.assertAlmostEqual(shares["Checkout"], 3 / 15)
        self.assertIsNone(shares["System.Private.CoreLib"])

    def test_shares_are_of_the_methods_that_were_judged(self):
        document = report("pgo", SALE, "--assemblies", NEXT, "--max-stale", 25)
        summary, own = document["summary"], report("pgo", SALE, "--assemblies", NEXT, *OWN)["summary"]
        self.assertGreater(summary["unknown_methods"], 0)
        self.assertEqual((summary["stale_share"], summary["rejected_method_share"], document["status"]),
                         (4 / 15, 4 / 15, "inconclusive"))
        self.assertEqual(summary["rejected_count_share"], own["rejected_count_share"])
        self.assertIn("4 of 15 checked methods are stale or missing (26.7%)", document["verdicts"][0]["reason"])
        self.assertRegex(run("pgo", SALE, "--assemblies", NEXT).stdout,
                         rf"Rejected by the JIT: 26.7% of 15 methods, .*\nUnknown  {summary['unknown_methods']} more methods not checked")

    def test_of_two_builds_in_a_folder_neither_is_chosen(self):
        def verdict(profile):
            return report("pgo", profile, "--assemblies", self.folder, "--max-stale", 5, *OWN)["verdicts"][0]
        shutil.copytree(PROFILED, self.folder / "Debug")
        shutil.copytree(PROFILED, self.folder / "Copy")
        shutil.copytree(NEXT, self.folder / "Release/deeper")
        self.assertEqual(verdict(SALE)["status"], "pass")
        shutil.copy(NEXT / "Checkout.dll", self.folder / "Release")
        for profile in SALE, SALE_TRACE:
            self.assertEqual(verdict(profile)["status"], "inconclusive")
            self.assertIn("several builds", verdict(profile)["reason"])

    def test_max_stale(self):
        def status(profile, most, *options):
            return report("pgo", profile, "--max-stale", most, *options)["status"]
        self.assertEqual(status(SALE, 0, "--assemblies", PROFILED, *OWN), "pass")
        self.assertEqual(status(SALE, 27, "--assemblies", NEXT, *OWN), "pass")  # 4 of 15
        self.assertEqual(status(SALE, 26, "--assemblies", NEXT, *OWN), "fail")
        self.assertEqual(status(SALE, 0, "--assemblies", PROFILED), "inconclusive")
        self.assertEqual(status(SALE, 100), "inconclusive")
        self.assertEqual(status(SALE_TRACE, 5, "--assemblies", PROFILED, *OWN), "inconclusive")
        self.assertEqual(status(SALE_TRACE, 0, "--assemblies", PROFILED, "--old-assemblies", PROFILED,
                                *OWN), "pass")

    def test_bad_options(self):
        self.assertRefused(run("pgo", SALE, "--assemblies", self.folder), self.folder, "no .dll")
        self.assertRefused(run("pgo", SALE, "--assemblies", self.folder / "x"), "cannot open")
        self.assertRefused(run("pgo", SALE, "--old-assemblies", NEXT), "--assemblies")
        self.assertRefused(run("pgo", SALE, "--max-stale", 101), "up to 100")
