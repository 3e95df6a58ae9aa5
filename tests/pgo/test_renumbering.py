"""Generated names that differ only by a number, in profiles whose content is known by construction."""
from tests.support.cli import FileTest, report
from tests.support.profiles import branch, dump, mibc, site


class Renumbering(FileTest):
    def changes(self, before, after):
        found = [{row["name"].partition("(")[0].removeprefix("App.Work."): row["change"] for row in
                  report("pgo", self.write("new", form(after)), "--base", self.write("old", form(before)))["rows"]}
                 for form in (dump, mibc)]
        self.assertEqual(*found)
        return found[0]

    def test_a_method_is_compared_with_its_old_self(self):
        self.assertEqual(self.changes({"rowAddr@4550": branch(900, 100), "<Run>b__3_0": branch(900, 100), "Sha1": branch(1, 1)},
                                      {"rowAddr@4549": branch(900, 100), "<Run>b__4_0": branch(100, 900), "Sha2": branch(1, 1)}),
                         {"rowAddr@4549": "same", "<Run>b__4_0": "changed", "Sha1": "removed", "Sha2": "added"})

    def test_an_exact_name_comes_first_and_several_go_by_likeness(self):
        self.assertEqual(self.changes({"f@1": branch(900, 100), "f@2": branch(100, 900), "f@3": branch(500, 500)},
                                      {"f@1": branch(900, 100), "f@7": branch(500, 500), "f@8": branch(100, 900), "g@3": branch(1, 1)}),
                         {"f@1": "same", "f@7": "same", "f@8": "same", "g@3": "added"})

    def test_another_lambda_of_one_method_is_another_method(self):
        for old, new in ("<Run>b__3_0", "<Run>b__3_1"), ("<Run>b__0", "<Run>b__1"):
            self.assertEqual(self.changes({old: branch(9, 1)}, {new: branch(9, 1)}), {old: "removed", new: "added"})

    def test_a_receiver_is_its_old_self_unless_a_profile_has_both_names(self):
        old, new = site(**{"rowAddr@4550": 32}), site(**{"rowAddr@4549": 32})
        self.assertEqual(self.changes({"A": old}, {"A": new}), {"A": "same"})
        self.assertEqual(self.changes({"A": old, "B": new}, {"A": new, "B": new}), {"A": "changed", "B": "same"})
        self.assertEqual(self.changes({"A": site(**{"<>c__DisplayClass3_0": 32})}, {"A": site(**{"<>c__DisplayClass3_1": 32})}),
                         {"A": "changed"})
