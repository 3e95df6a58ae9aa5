"""Heap dumps whose graphs are known by construction."""
import random

from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids
from tests.support.runtime_state import HANDLE, PINNING, STACK, WEAK, StateTrace

SAMPLE = SAMPLES / "runtime/sessions.nettrace.gz"


def by_name(document):
    return {row["name"]: row for row in document["rows"]}


def reachable(objects, roots, without=None):
    seen, waiting = set(), list(roots)
    while waiting:
        address = waiting.pop()
        if address != without and address not in seen:
            seen.add(address)
            waiting += objects[address][2]
    return seen


def chain(count):
    return {16 * n: ("Node", 24, [16 * (n + 1)] if n < count else []) for n in range(1, count + 1)}


class Heap(FileTest):
    def file(self, objects, name="heap.nettrace", pointer_size=8, **dump):
        return self.write(name, StateTrace(pointer_size=pointer_size).dump(objects, **dump).end())

    def test_retained_sizes_are_what_removing_an_object_frees(self):
        for seed in range(25):
            chance = random.Random(seed)
            addresses = chance.sample(range(8, 60000, 8), 70)
            objects = {address: (f"T{chance.randrange(12)}", chance.randrange(24, 999),
                                 chance.sample(addresses, chance.choice([0, 1, 1, 2, 3]))) for address in addresses}
            statics = {f"s{n}": address for n, address in enumerate(chance.sample(addresses, 1 + seed % 4))}
            alive = reachable(objects, statics.values())
            freed = {address: alive - reachable(objects, statics.values(), address) | {address} for address in objects}
            path = self.file(objects, statics=statics, pointer_size=4 if seed % 2 else 8)
            expected = {}
            for address, (name, _, _) in objects.items():
                expected.setdefault(name, set()).update(freed[address])
            with self.subTest(seed=seed):
                self.assertEqual({row["name"]: row["retained_bytes"] for row in report("heap", path)["rows"]},
                                 {name: sum(objects[a][1] for a in held) for name, held in expected.items()})
                self.assertEqual({row["field"]: row["retained_bytes"] for row in report("heap", path, "--roots")["rows"]},
                                 {field: sum(objects[a][1] for a in freed[address]) for field, address in statics.items()})

    def test_the_path_is_the_one_that_holds_most_and_is_never_weak(self):
        objects = {8: ("Item", 24, []), 16: ("Cache", 24, [24]), 24: ("Item[]", 40, [32, 40]), 32: ("Item", 24, []),
                   40: ("Item", 24, []), 48: ("Value", 24, []), 56: ("Lost", 24, []), 64: ("byte[]", 5 << 32, [])}
        rows = by_name(report("heap", self.file(
            objects, statics={"All": 16}, dependents=[(16, 48)],
            roots=[(8, STACK, 0), (16, STACK, 0), (32, HANDLE, WEAK), (56, HANDLE, WEAK), (64, HANDLE, PINNING)])))
        self.assertEqual({name: rows[name]["path"] for name in ("Item", "Value", "Lost", "byte[]")},
                         {"Item": "static All > Cache > Item[] > Item", "Value": "static All > Cache > Value",
                          "Lost": None, "byte[]": "pinned > byte[]"})
        self.assertEqual((rows["byte[]"]["bytes"], rows["byte[]"]["retained_bytes"]), (5 << 32, 5 << 32))

    def test_a_long_list_that_an_array_holds_too(self):
        objects = chain(60000)
        objects[16 * 60000] = ("Node", 24, [4])
        objects |= {4: ("End", 24, []), 8: ("Node[]", 24, list(objects)[:30000])}
        rows = by_name(report("heap", self.file(objects, statics={"List": 16, "Array": 8}, per_event=1500)))
        self.assertEqual(rows["Node"]["retained_bytes"], 60001 * 24)
        self.assertEqual(rows["End"]["path"], "static Array > Node[] > Node (30001 in a row) > End")

    def test_a_path_of_many_types_loses_its_middle(self):
        objects = {address: (f"T{address // 16}", size, targets) for address, (_, size, targets) in chain(40).items()}
        steps = by_name(report("heap", self.file(objects, statics={"First": 16})))["T40"]["path"].split(" > ")
        self.assertEqual(steps, ["static First", *(f"T{n}" for n in range(1, 13)), "(16 more)", *(f"T{n}" for n in range(29, 41))])

    def test_types_of_one_name_are_one_row_and_unnamed_ones_are_said(self):
        document = report("heap", self.file({8: ("A", 24, []), 16: ("A#2", 32, []), 24: ("B", 40, [])}, statics={"s": 8}, unnamed=["B"]))
        self.assertEqual([(row["name"], row["count"], row["bytes"]) for row in document["rows"]], [("A", 2, 56), ("[type 0x7002]", 1, 40)])
        self.assertEqual(warning_ids(document), {"heap.unnamed-types"})

    def test_an_incomplete_dump_says_so(self):
        losses = [{"drop": [(18, n)]} for n in range(3)] + [{"drop": [(19, n)]} for n in range(3)]
        for loss in [*losses, {"ends": False}, {"drop": [(18, 2), (19, 2)]}]:
            objects = chain(101) | {4: ("Last", 24, [16, 32])}
            path = self.file(objects, statics={"s": 16}, **loss)
            with self.subTest(loss=loss):
                document = report("heap", path)
                self.assertFalse(document["summary"]["complete"])
                self.assertIn("heap.incomplete", warning_ids(document))
                self.assertEqual({(row["path"], row["retained_bytes"]) for row in document["rows"]}, {(None, None)})
                self.assertIn("INCOMPLETE", run("heap", path, "--roots").stdout)

    def test_diff(self):
        def heap(**counts):
            names = [name for name, count in counts.items() for _ in range(count)]
            return {8 * (n + 1): (name, 24, []) for n, name in enumerate(names)}

        base = self.file(heap(Gone=2, Same=1, Grows=1, Shrinks=4), "base", statics={"s": 8})
        now = self.file(heap(New=1, Shrinks=1, Grows=6, Same=1), "now", statics={"s": 8})
        document = report("heap", now, "--base", base)
        self.assertEqual([(row["name"], row["change"], row["delta_count"], row["delta_bytes"]) for row in document["rows"]],
                         [("Grows", "grew", 5, 120), ("New", "added", 1, 24), ("Same", "same", 0, 0),
                          ("Gone", "removed", -2, -48), ("Shrinks", "shrank", -3, -72)])
        self.assertEqual(document["summary"]["delta_bytes"], 24)
        cut = self.file(heap(Same=1), "cut", statics={"s": 8}, ends=False)
        self.assertEqual({row["change"] for row in report("heap", now, "--base", cut)["rows"]}, {"unsure"})
        self.assertIn("heap.no-base", warning_ids(report("heap", now, "--base", SAMPLES / "json-default.nettrace.gz")))

    def test_of_several_dumps_the_last_whole_one_is_shown(self):
        trace = StateTrace().dump(chain(3), statics={"s": 16}).dump(chain(5), statics={"s": 16}, time=20)
        path = self.write("t", trace.dump(chain(9), statics={"s": 16}, time=30, ends=False).end())
        self.assertEqual([report("heap", path, *more)["summary"]["objects"] for more in ([], ["--dump", 1], ["--dump", 3])], [5, 3, 9])
        self.assertRefused(run("heap", path, "--dump", 4), "3 heap dumps")

    def test_the_sample(self):
        rows = report("heap", SAMPLE, "--base-dump", 1, "--filter", "Shop.")["rows"]
        self.assertEqual([(row["name"], row["count"], row["delta_bytes"], row["retained_bytes"]) for row in rows[:2]],
                         [("Shop.Session", 6000, 3000 * 32, 6000 * 32 + 3000 * 40), ("Shop.Cart", 3000, 1500 * 40, 3000 * 40)])

    def test_a_linked_list_is_told_from_the_items_of_an_array(self):
        self.assertIn("(5 linked together, ", run("heap", self.file(chain(5), statics={"List": 16}), "--detail").stdout)
        objects = {16: ("Node[]", 24, [32, 48]), 32: ("Node", 24, []), 48: ("Node", 24, [])}
        self.assertIn("Node  (2, 48 B)", run("heap", self.file(objects, statics={"All": 16}), "--detail").stdout)

    def test_what_shrank_is_named(self):
        old = self.file({16: ("Cart", 100, []), 32: ("Order", 500, [])}, "old")
        new = self.file({16: ("Cart", 800, []), 32: ("Order", 200, [])}, "new")
        self.assertIn("types grew by 700 B, others shrank by 300 B (Order: -300 B)", run("heap", new, "--base", old).stdout)

    def test_without_a_dump(self):
        self.assertRefused(run("heap", SAMPLES / "json-default.nettrace.gz"), "clrlens collect --profile gcdump")


class NamelessTypes(FileTest):
    def test_ids_pair_only_within_one_process(self):
        def dump(pid, count):
            return self.write(f"{pid}-{count}", StateTrace(pid=pid).dump(chain(count), [(16, STACK, 0)], unnamed=["Node"]).end())
        for pid, change in (1, "grew"), (2, "unsure"):
            document = report("heap", dump(1, 9), "--base", dump(pid, 3))
            self.assertEqual((document["rows"][0]["change"], "heap.unpaired-types" in warning_ids(document)), (change, pid == 2))
