"""Writes portable PDBs and traces that use them, so that a test knows the truth by construction.

It follows the published format, and proves nothing about what a compiler writes.
"""
import hashlib
import struct
import uuid
import zlib

from tests.support.nettrace import RUNDOWN, RUNTIME, TIER1, Trace, method_names, sized16, utf16, varint

BUILD, OTHER_BUILD = bytes(range(16)), bytes(range(1, 17))
HIDDEN, NO_IL, PROLOG, EPILOG = 0, -1, -2, -3
EMBEDDED_SOURCE = uuid.UUID("0e8a571b-6926-466e-b4ad-8ab04611f5fe").bytes_le


def unsigned(value):
    size = 1 if value < 0x80 else 2 if value < 0x4000 else 4
    return (value | {1: 0, 2: 0x8000, 4: 0xC0000000}[size]).to_bytes(size, "big")


def signed(value):
    size, bits, mark = next(form for form in ((1, 6, 0), (2, 13, 0x8000), (4, 28, 0xC0000000))
                            if -2 ** form[1] <= value < 2 ** form[1])
    return ((value % 2 ** bits) << 1 | (value < 0) | mark).to_bytes(size, "big")


def deflated(data):
    return struct.pack("<I", len(data)) + zlib.compress(data)[2:-4]


def points_blob(points):
    out, document, offset, last = unsigned(0) + unsigned(points[0][2]), points[0][2], 0, None
    for il, line, in_document in points:
        if in_document != document:
            out, document = out + unsigned(0) + unsigned(in_document), in_document
        out, offset = out + unsigned(il - offset) + unsigned(0) + unsigned(line != HIDDEN), il
        if line != HIDDEN:
            out += unsigned(line) + unsigned(1) if last is None else signed(line - last) + signed(0)
            last = line
    return out


def portable_pdb(documents, methods, build=BUILD, embed=False):
    """`documents` maps paths to content. A method is a list of (IL offset, line, document from 1)."""
    heap = bytearray(1)

    def blob(data):
        heap.extend(unsigned(len(data)) + data)
        return len(heap) - len(unsigned(len(data)) + data)

    rows = b"".join(struct.pack("<4H", blob(b"/" + b"".join(unsigned(blob(part.encode()) if part else 0)
                                                            for part in path.split("/"))),
                                0, blob(hashlib.sha256(content).digest()), 0)
                    for path, content in documents.items())
    rows += b"".join(struct.pack("<2H", 0, blob(points_blob(points)) if points else 0) for points in methods)
    embedded = list(documents.values()) if embed else []
    rows += b"".join(struct.pack("<3H", row << 5 | 22, 1, blob(deflated(content)))
                     for row, content in enumerate(embedded, 1))
    tables = struct.pack("<IBBBBQQ3I", 0, 2, 0, 0, 1, 1 << 0x30 | 1 << 0x31 | 1 << 0x37, 0,
                         len(documents), len(methods), len(embedded)) + rows
    streams = {b"#Pdb\0\0\0\0": build + struct.pack("<IIQI", 0, 0, 1 << 6, len(methods)), b"#~\0\0": tables,
               b"#GUID\0\0\0": EMBEDDED_SOURCE, b"#Blob\0\0\0": bytes(heap)}
    out = b"BSJB" + struct.pack("<HHII", 1, 1, 0, 8) + b"PDB v1.0" + struct.pack("<HH", 0, len(streams))
    at = len(out) + sum(8 + len(name) for name in streams)
    for name, body in streams.items():
        out, at = out + struct.pack("<II", at, len(body)) + name, at + len(body)
    return out + b"".join(streams.values())


def assembly_embedding(pdb):
    """Only as much of a PE file as leads to its debug directory."""
    record = b"MPDB" + deflated(pdb)
    section = struct.pack("<12xIIII", 17, len(record), 0, 0x200 + 28) + record
    optional = struct.pack("<H94x48xII72x", 0x10B, 0x1000, 28)
    head = (b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40) + b"PE\0\0"
            + struct.pack("<HH12xHH", 0x14C, 1, len(optional), 0) + optional
            + struct.pack("<8sIIII16x", b".text", len(section), 0x1000, len(section), 0x200))
    return head.ljust(0x200, b"\0") + section


class MappedTrace(Trace):
    """Its one module is Shop.dll, and the token of a method is its row in the PDB."""

    def __init__(self, folder="/nonexistent", pdb_path="", build=BUILD, **options):
        super().__init__(**options)
        self.started().event(RUNTIME, 152, 0, struct.pack("<QQII", 1, 1, 0, 0) + utf16(f"{folder}/Shop.dll")
                             + utf16("") + bytes(2) + build + bytes(4) + utf16(pdb_path))

    def jitted(self, row, name, start, il_map, flags=TIER1, code_id=0, size=0x100, time=1):
        """`il_map` is a list of (native offset, IL offset)."""
        self.event(RUNTIME, 143, time, struct.pack("<QQQIII", row, 1, start, size, 0x06000000 | row, flags)
                   + method_names(name) + struct.pack("<HQ", 0, code_id))
        if il_map:
            natives, ils = zip(*il_map)
            self.event(RUNDOWN, 150, 1000, struct.pack(f"<QQBH{len(ils)}i{len(ils)}IH", row, code_id, 0, len(ils),
                                                      *ils, *natives, 0))
        return self

    def samples(self, count, *stack):
        for _ in range(count):
            self.sample(10, *stack)
        return self


SOURCE = b"\xef\xbb\xbf" + b"".join(b"\tstatement%d();\r\n" % line for line in range(1, 61))
DOCUMENTS = {"/src/Orders.cs": SOURCE, "/src/Generated.cs": b"\n" * 20000}
METHODS = [
    [(0, 10, 1), (4, 12, 1), (8, HIDDEN, 1), (12, 11, 1), (16, 19000, 2), (20, 13, 1)],  # Total
    [(0, 20, 1), (4, 21, 1)],  # Main
    [(0, 30, 1), (4, 31, 1)],  # the state machine of Load
    [(0, 32, 1), (2, 33, 1)],  # a lambda in Load
    [],  # Load
]
TOTAL, MAIN, MACHINE, LAMBDA, LOAD, PRECOMPILED_CODE = (0x10000 * n for n in range(1, 7))


def shop_trace(**options):
    """Total's map is out of order, and its first version has another."""
    trace = MappedTrace(**options)
    trace.jitted(1, "Shop.Orders.Total(int32)", TOTAL + 0x1000, [(0, 4), (0x80, 0)], flags=0x188)
    trace.jitted(1, "Shop.Orders.Total(int32)", TOTAL, code_id=7, time=2, il_map=[
        (0, PROLOG), (0x10, 12), (0x10, 0), (0x40, 13), (0x20, 4), (0x30, 9), (0x50, 16), (0x60, NO_IL), (0x70, EPILOG)])
    trace.jitted(2, "Shop.Program.Main()", MAIN, [(0, 0), (0x10, 4)])
    trace.jitted(3, "Shop.Orders+<Load>d__4.MoveNext()", MACHINE, [(0, 0), (0x10, 4)])
    trace.jitted(4, "Shop.Orders+<>c.<Load>b__4_0(int32)", LAMBDA, [(0, 0), (0x10, 2)])
    trace.jitted(5, "Shop.Orders.Load(string)", LOAD, [(0, 0)])
    trace.listed(6, "Shop.Orders.Early()", PRECOMPILED_CODE)
    for count, offset in (1, 0), (20, 0x10), (30, 0x2F), (4, 0x30), (5, 0x40), (6, 0x50), (2, 0x60), (3, 0x70):
        trace.samples(count, TOTAL + offset, MAIN + 0x10)
    trace.samples(7, TOTAL + 0x1000, MAIN + 0x11)
    trace.samples(8, LAMBDA + 0x10, MACHINE + 0x20, LOAD + 8).samples(9, MACHINE, LOAD + 8)
    trace.samples(5, PRECOMPILED_CODE + 4)
    return trace


# push rbp; call [rip + 0x100]; ret. Then padding, up to the size that the method's event gives.
CODE = bytes.fromhex("55" "ff1500010000" "c3").ljust(0x100, b"\x90")


def trace_with_kept_code():
    """With Main's lines, Main's code and that of both versions of Total, as `collect` keeps them."""
    trace = shop_trace()
    points = b"".join(varint(number) for il, line, _ in METHODS[1] for number in (il, line, 0, 0))
    for event_id, payload in (
            (1, varint(0) + sized16(b"/src/Orders.cs") + sized16(hashlib.sha256(SOURCE).digest())),
            (2, sized16(str(uuid.UUID(bytes_le=BUILD)).encode()) + varint(0x06000002) + points),
            (3, varint(MAIN) + CODE[:5]), (3, varint(MAIN) + CODE[5:]), (4, varint(MAIN) + varint(7) + varint(TOTAL)),
            (3, varint(TOTAL) + CODE), (3, varint(TOTAL + 0x1000) + b"\x53" + CODE[1:]), (3, varint(MACHINE) + CODE[:9])):
        trace.event("Clrlens.Code", event_id, 1001, payload)
    return trace
