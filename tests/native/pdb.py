"""Writes a PDB of one object file, for records that clang and lld-link never write.

It follows Microsoft's published headers, and proves nothing about what their linker writes.
"""
import struct

BLOCK, TEXT_RVA, FIRST_ID = 4096, 0x1000, 0x1000
CHUNK, LENGTH_AND_ADVANCE = 2, 12  # annotations of an inline site


def record(kind, body):
    body += bytes(-len(body) % 4)
    return struct.pack("<HH", len(body) + 2, kind) + body


def container(streams):
    blocks, lists = [b""] * 3, b""
    def place(data):
        first = len(blocks)
        blocks.extend(data[at:at + BLOCK] for at in range(0, len(data), BLOCK))
        return b"".join(struct.pack("<I", number) for number in range(first, len(blocks)))
    for stream in streams:
        lists += place(stream)
    directory = struct.pack(f"<{len(streams) + 1}I", len(streams), *map(len, streams)) + lists
    block_map = place(place(directory))
    blocks[0] = (b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
                 + struct.pack("<5I", BLOCK, 1, len(blocks), len(directory), 0) + block_map)
    return b"".join(block.ljust(BLOCK, b"\0") for block in blocks)


class Pdb:
    """Addresses are RVAs within one section of code."""
    guid, age, machine = bytes(range(1, 17)), 1, 0x8664

    def __init__(self):
        self.symbols, self.inlinees = struct.pack("<I", 4), []

    def scope(self, kind, fields, inner=(), end_kind=6):
        """`inner` is the inline sites: (name, annotations)."""
        start = len(self.symbols)
        self.symbols += record(kind, bytes(8) + fields)
        for name, annotations in inner:
            self.inlinees.append(name)
            self.scope(0x114D, struct.pack("<I", FIRST_ID + len(self.inlinees) - 1) + bytes(annotations), end_kind=0x114E)
        self.symbols = (self.symbols[:start + 8] + struct.pack("<I", len(self.symbols))
                        + self.symbols[start + 12:] + record(end_kind, b""))
        return self

    def procedure(self, name, rva, size, *inline_sites):
        return self.scope(0x1110, struct.pack("<6IHB", 0, size, 0, 0, 0, rva - TEXT_RVA, 1, 0) + name.encode() + b"\0", inline_sites)

    def separated(self, parent_rva, rva, size):
        return self.scope(0x1132, struct.pack("<4I2H", size, 0, rva - TEXT_RVA, parent_rva - TEXT_RVA, 1, 1))

    def __bytes__(self):
        none, unit_stream, sections_stream = 0xFFFF, 5, 6
        info = struct.pack("<3I16s5I", 20000404, 0, self.age, self.guid, 0, 0, 0, 0, 0)
        unit = struct.pack("<34xH3I16x", unit_stream, len(self.symbols), 0, 0) + b"a.obj\0a.obj\0"
        optional = struct.pack("<6H", *[none] * 5, sections_stream)
        dbi = struct.pack("<iII6H8iHHI", -1, 19990903, self.age, none, 0, none, 0, none, 0,
                          len(unit), 0, 0, 0, 0, 0, len(optional), 0, 0, self.machine, 0) + unit + optional
        ids = b"".join(record(0x1601, bytes(8) + name.encode() + b"\0") for name in self.inlinees)
        ids = struct.pack("<5I2H32x", 20040203, 56, FIRST_ID, FIRST_ID + len(self.inlinees), len(ids), none, none) + ids
        section = struct.pack("<8s4I12xI", b".text", 0x1000, TEXT_RVA, 0x1000, 0x400, 0x60000020)
        return container([b"", info, b"", dbi, ids, self.symbols, section])
