"""Nested types in the profile events of a trace, whose type events leave the outer type out."""
import struct

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report
from tests.support.profiles import TYPES, dump, site

LIST = "System.Collections.Generic.List`1"


def signed(*values):
    return b"".join(b"\xc1" + struct.pack(">q", value) for value in values)


def trace_of(receivers, processes=1):
    """One call, from {(full name or None, token, wrapper): slots}. A name comes from a method's event."""
    trace = nt.Trace(version=6).started().module(1, "App")

    def add_type(handle, token, name, *arguments, flags=0):
        trace.event(nt.RUNTIME, 15, 1, struct.pack("<IHQQIIB", 1, 0, handle, 1, token, flags, 0x12) + nt.utf16(name)
                    + struct.pack(f"<I{len(arguments)}Q", len(arguments), *arguments))
    slots = []
    for number, ((name, row, wrapper), count) in enumerate(receivers.items(), 1):
        handle = 0x1000 * number
        add_type(handle, 0x02000000 + row, "Capped")
        if name:
            trace.event(nt.RUNTIME, 72, 1, struct.pack("<QQIIQ", handle + 8, handle, 0x06000000 + row, 0, 1))
            trace.load(1, handle + 8, f"{name}.Price()", 0x100000 + handle)
        if wrapper:
            add_type(handle + 16, 0x02000099, "Capped[]" if wrapper == "[]" else f"{wrapper}[Capped]", handle,
                     flags=8 * (wrapper == "[]"))
        slots += [handle + 16 * bool(wrapper)] * count
    data = signed(7, 1, TYPES, len(slots), *(b - a for a, b in zip([0] + slots, slots)), 2, -TYPES)
    for pid in range(42, 42 + processes):
        trace.event(nt.RUNTIME, 298, 2, struct.pack("<HIIQQI", 0, 0x80000000, len(data), 7, 1, 0x06000001)
                    + nt.utf16("App.Work") + nt.utf16("M") + nt.utf16("int32  (int32)") + data, pid=pid)
    return trace.rundown_done().end()


def only(name, row=1, wrapper=None):
    return trace_of({(name, row, wrapper): 32})


class Nested(FileTest):
    def change(self, base, subject):
        row, = report("pgo", self.write("new", subject), "--base", self.write("old", base))["rows"]
        return row["change"]

    def test_two_outer_types_make_two_types(self):
        for wrapper in None, LIST, "[]":
            rules = only("App.Rules+Capped", 1, wrapper)
            self.assertEqual(self.change(rules, only("App.Legacy+Capped", 2, wrapper)), "changed")
            self.assertEqual(self.change(rules, only("App.Rules+Capped", 2, wrapper)), "same")
            self.assertEqual(self.change(rules, only(None, 1, wrapper)), "same")
        self.assertEqual(self.change(only("App.Rules+Capped"), only("Capped")), "changed")

    def test_a_shift_between_them_at_one_call(self):
        def mix(rules, names=("App.Rules+Capped", "App.Legacy+Capped")):
            return trace_of({(names[0], 1, None): rules, (names[1], 2, None): 32 - rules})
        self.assertEqual(self.change(mix(29), mix(3)), "changed")
        self.assertEqual(self.change(mix(29), mix(28)), "same")
        self.assertEqual(self.change(mix(29, (None, None)), mix(3, (None, None))), "changed")
        self.assertEqual(self.change(mix(16), only(None)), "unsure")

    def test_without_names_only_the_token_tells(self):
        self.assertEqual(self.change(only(None, 1), only(None, 1)), "same")
        self.assertEqual(self.change(only(None, 1), only(None, 2)), "unsure")

    def test_against_a_dump(self):
        text = dump({"M": site(**{"Rules+Capped": 32})})
        self.assertEqual([self.change(text, only(name)) for name in ("App.Rules+Capped", None, "App.Legacy+Capped")],
                         ["same", "same", "changed"])

    def test_the_profile_of_one_process_in_two_passes_no_gate(self):
        base = self.write("old", dump({"M": site(**{"Rules+Capped": 32})}))
        self.assertEqual([report("pgo", self.write("new", trace_of({("App.Rules+Capped", 1, None): 32}, processes)),
                                 "--base", base, "--min-overlap", 90)["status"] for processes in (1, 2)],
                         ["pass", "inconclusive"])
