"""Counts, and single events decoded from what we know, from metadata, or as hex."""
import struct

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run
from tests.support.nettrace import counted, sized16, utf16, varint


def v4_fields(*fields):
    return struct.pack("<I", len(fields)) + b"".join(struct.pack("<I", code) + inner + utf16(name) for name, code, inner in fields)


class Events(FileTest):
    def fields(self, trace, *options):
        return [row["fields"] for row in report("events", self.write("t", trace.end()), "--event", "*", *options)["rows"]]

    def test_counts_honour_the_scope(self):
        path = self.write("t", nt.Trace().sample(1).sample(9).event("Mine", 7, 2).event(nt.RUNTIME, 9999, 3).end())
        def counts(*options):
            return [(r["provider"], r["id"], r["name"], r["count"]) for r in report("events", path, *options)["rows"]]
        self.assertEqual(counts(), [(nt.SAMPLER, 0, "ThreadSample", 2), ("Mine", 7, "Event(7)", 1), (nt.RUNTIME, 9999, "Event(9999)", 1)])
        self.assertEqual(counts("--from", 5), [(nt.SAMPLER, 0, "ThreadSample", 1)])

    def test_runtime_events_follow_the_pointer_size(self):
        for size in (4, 8):
            payload = utf16("IOException") + utf16("disk") + (0xABC).to_bytes(size, "little") + struct.pack("<IHH", 0x80131620, 16, 0)
            self.assertEqual(self.fields(nt.Trace(pointer_size=size).event(nt.RUNTIME, 80, 1, payload)),
                             ["ExceptionType=IOException ExceptionMessage=disk ExceptionFlags=16 ExceptionEIP=0xabc ExceptionHRESULT=0x80131620 ClrInstanceID=0"])

    def test_fields_of_version_4_metadata(self):
        fields = v4_fields(("", 1, v4_fields(("text", 18, b""), ("small", 7, b""))), ("ratio", 14, b""), ("ok", 3, b""))
        trace = nt.Trace().event("Mine", 1, 1, utf16("é") + struct.pack("<hdI", -2, 0.1, 1) + b"\xff", name="E", fields=fields)
        self.assertEqual(self.fields(trace), ["text=é small=-2 ratio=0.1 ok=true Rest=ff"])

    def test_arrays_of_version_5_tags(self):
        field = utf16("items") + struct.pack("<II", 19, 9)
        tag = struct.pack("<II", 1, len(field) + 4) + field
        trace = nt.Trace().event("Mine", 1, 1, struct.pack("<Hii", 2, 5, -6), name="E", fields=bytes(4) + struct.pack("<IB", len(tag), 2) + tag)
        self.assertEqual(self.fields(trace), ["items=[5, -6]"])

    def test_fields_of_version_6_metadata(self):
        types = {"signed": b"\x14", "text": b"\x13\x17", "pair": b"\x16\x06\x02\x00", "flag": b"\x1a", "far": b"\x18\x08"}
        fields = struct.pack("<H", len(types)) + b"".join(sized16(counted(name) + code) for name, code in types.items())
        payload = varint(5) + sized16(b"hi") + b"\1\2" + b"\1" + struct.pack("<HHH", 0, 2, 513)
        self.assertTrue(self.fields(nt.Trace(6).event("Mine", 1, 1, payload, name="E", fields=fields))[0].startswith("signed=-3 text=hi pair=[1, 2] flag=true far=[513]"))

    def test_arrays_of_objects(self):
        """The shape in which DiagnosticSource passes its arguments."""
        def v5(*fields):
            return struct.pack("<I", len(fields)) + b"".join(
                struct.pack("<I", 4 + len(utf16(name) + kind)) + utf16(name) + kind for name, kind in fields)
        def v6(*fields):
            return struct.pack("<H", len(fields)) + b"".join(sized16(counted(name) + kind) for name, kind in fields)
        payload = (b"\2\0" + utf16("a") + struct.pack("<Hii", 2, 5, -6) + utf16("b") + b"\0\0"
                   + b"\0\0" + struct.pack("<i", 7))
        for version, fields, code in ((4, v5, struct.Struct("<I").pack), (6, v6, struct.Struct("B").pack)):
            pairs = code(19) + code(1) + fields(("Key", code(18)), ("Values", code(19) + code(9)))
            declared = fields(("pairs", pairs), ("none", pairs), ("after", code(9)))
            if version == 4:
                declared = bytes(4) + struct.pack("<IB", len(declared), 2) + declared
            trace = nt.Trace(version).event("Mine", 1, 1, payload, name="E", fields=declared).event("Mine", 1, 2, payload[:7], name="E")
            self.assertEqual(self.fields(trace), ["pairs=[{Key=a, Values=[5, -6]}, {Key=b, Values=[]}] none=[] after=7",
                                                  "Bytes=" + payload[:7].hex(" ")], version)

    def test_the_rest_is_hex_and_fields_can_be_searched(self):
        def trace():
            return nt.Trace().event("Mine", 1, 2, b"\xca\xfe").event("Mine", 1, 1, b"\x00\x10")
        self.assertEqual(self.fields(trace()), ["Bytes=00 10", "Bytes=ca fe"])
        self.assertEqual(self.fields(trace(), "--filter", "CA FE"), ["Bytes=ca fe"])

    def test_a_whole_name_or_id_picks_one_kind(self):
        path = self.write("t", nt.Trace().load(1, 1, None, 0x1000).load(2, 2, "A.B.C()", 0x2000).end())
        for pattern, ids in (("MethodLoad", [141]), (f"{nt.RUNTIME}/143", [143]), ("load", [141, 143])):
            self.assertEqual([row["id"] for row in report("events", path, "--event", pattern)["rows"]], ids)


def activity_id(*path_bytes, pid=42):
    """As an EventSource signs it."""
    words = struct.unpack("<3I", bytes(path_bytes).ljust(12, b"\0"))
    return int.from_bytes(struct.pack("<4I", *words, (sum(words) + 0x599D99AD) % 2**32 ^ pid), "little")


class Fields(FileTest):
    def rows(self, trace, *options):
        return report("events", self.write("t", trace.end()), *options)["rows"]

    def orders(self):
        trace, fields = nt.Trace(), v4_fields(("name", 18, b""), ("Items", 9, b""))
        for time, (name, items) in enumerate((("b", 9), ("a", 10), ("b", 200), ("", 1))):
            trace.event("Shop", 1, time, utf16(name) + struct.pack("<i", items), name="Order", fields=fields)
        return trace.event("Shop", 2, 9, name="Closed")

    def test_json_has_typed_values(self):
        fields = v4_fields(("digits", 18, b""), ("huge", 12, b""), ("ratio", 14, b""), ("odd", 14, b""), ("ok", 3, b""))
        trace = nt.Trace().event("Mine", 1, 1, utf16("12") + struct.pack("<QddI", 2**64 - 1, -0.5, float("nan"), 1), name="E", fields=fields)
        self.assertEqual(self.rows(trace, "--event", "E")[0]["values"], {"digits": "12", "huge": 2**64 - 1, "ratio": -0.5, "odd": None, "ok": True})

    def test_lists_and_objects_stay_nested(self):
        def v6(*fields):
            return struct.pack("<H", len(fields)) + b"".join(sized16(counted(name) + kind) for name, kind in fields)
        declared = v6(("pairs", b"\x13\1" + v6(("Key", b"\x12"), ("Values", b"\x13\x09"))))
        trace = nt.Trace(6).event("Mine", 1, 1, b"\2\0" + utf16("a") + struct.pack("<Hii", 2, 5, -6) + utf16("{") + b"\0\0", name="E", fields=declared)
        self.assertEqual(self.rows(trace, "--event", "E")[0]["values"], {"pairs": [{"Key": "a", "Values": [5, -6]}, {"Key": "{", "Values": []}]})

    def test_enums_have_names_and_keep_their_numbers(self):
        def trace():
            return nt.Trace().event(nt.RUNTIME, 1, 1, struct.pack("<4IH", 1, 2, 4, 77, 0)).load(2, 1, "A.B.C()", 0x1000, flags=0x1000_0208)
        start, load = self.rows(trace(), "--event", "*")
        self.assertEqual((start["values"]["Reason"], start["enums"]), (4, {"Reason": "AllocLarge"}))
        self.assertEqual(load["enums"], {"MethodFlags": "Jitted|OptimizedTier1|0x10000000"})
        self.assertIn("Reason=AllocLarge Type=77", run("events", self.folder / "t", "--event", "GCStart").stdout)
        for choice in (("--filter", "Reason=4"), ("--filter", "AllocLarge"), ("--where", "reason=4"), ("--where", "Reason=alloclarge")):
            self.assertEqual([row["id"] for row in self.rows(trace(), "--event", "*", *choice)], [1])

    def test_activities_show_as_paths_or_guids(self):
        ids = {0: None, activity_id(0x12, 0x30): "/1/2/3", activity_id(0x1C, 16, 0x10): "/1/16/1",
               activity_id(0x11, 0xC1, 0x2C): "/1/1/300", activity_id(0x1D, 0x34, 0x12): "/1/4660",
               int.from_bytes(bytes(range(16)), "little"): "03020100-0504-0706-0809-0a0b0c0d0e0f"}
        for version in (4, 6):
            trace = nt.Trace(version)
            for time, activity in enumerate(ids):
                trace.event("Mine", 1, time, activity=activity)
            self.assertEqual([row["activity"] for row in self.rows(trace, "--event", "*")], list(ids.values()))

    def test_sorting_by_a_field(self):
        self.assertEqual([row["items"] for row in self.rows(self.orders(), "--event", "*", "--sort", "items")], [200, 10, 9, 1, None])
        self.assertEqual([row["field.name"] for row in self.rows(self.orders(), "--event", "Order", "--field", "name", "--sort", "field.name")],
                         ["a", "b", "b", None])

    def test_grouping_by_a_field(self):
        rows = self.rows(self.orders(), "--event", "Order", "--group", "name", "--field", "Items")
        self.assertEqual([(row["name"], row["count"], row["Items"]) for row in rows], [("b", 2, 209), ("a", 1, 10), (None, 1, 1)])
        self.assertEqual([(row["name"], row["count"]) for row in self.rows(self.orders(), "--group", "Items", "--where", "Items=[none]")], [("[none]", 1)])

    def test_a_mistaken_field_is_refused(self):
        path = self.write("t", self.orders().end())
        for option, value in (("--sort", "Item"), ("--group", "Item"), ("--field", "Item"), ("--where", "Item=1")):
            self.assertRefused(run("events", path, "--event", "Order", option, value), "'Item'", "name, Items")
        self.assertRefused(run("overview", path, "--group", "Items"), "--group")
