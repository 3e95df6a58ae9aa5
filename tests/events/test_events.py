"""Counts, and single events decoded from what we know, from metadata, or as hex."""
import struct

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report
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
