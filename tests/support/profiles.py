"""Writes PGO profiles whose content is known by construction, and reads text dumps."""
import collections
import gzip
import re
import struct

from tests.support.cli import SAMPLES

PGO = SAMPLES / "pgo"
WEEK, WEEK_AGAIN, SALE = (PGO / f"checkout-{name}.txt.gz" for name in ("week", "week-again", "sale"))
SALE_TRACE = PGO / "checkout-sale.nettrace.gz"
PROFILED, NEXT = PGO / "profiled", PGO / "next"

BLOCK, EDGE, EDGE_64, TYPES = 65, 385, 386, 195
INTERFACE = 0xC0000000
ASSEMBLY = "App, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null"


def edges(*counts, kind=EDGE):
    """Records, from (source, target, count)."""
    return [(kind, source, target, [count]) for source, target, count in counts]


def branch(taken, other):
    """Two arms that each return."""
    return edges((5, 0, taken), (9, 0, other))


def site(offset=1, flags=INTERFACE, size=32, **slots):
    """A type histogram; the slots left over are empty."""
    values = [name for name, count in slots.items() for _ in range(count)]
    return [(177, offset, flags, [len(values)]),
            (TYPES, offset, flags, values + ["NULL"] * (size - len(values)))]


def dump(methods):
    """A text dump of {member of App.Work: records}."""
    lines = [f"*** START PGO Data, max index = {len(methods)} ***"]
    for name, records in methods.items():
        layout = sum(offset for _, offset, _, _ in records)
        lines += [f"@@@ codehash 0x{layout:08X} methodhash 0x00000001 ilSize 0x00000010 "
                  f"records 0x{len(records):08X}",
                  f"MethodName: App.Work.{name}", "Signature: int32  (int32)"]
        for kind, offset, other, values in records:
            lines.append(f"Schema InstrumentationKind {kind} ILOffset {offset} Count {len(values)} "
                         f"Other {other}")
            for value in values:
                lines.append(f"TypeHandle: {value}" if value in ("NULL", "UNKNOWN") else
                             f"TypeHandle: App.{value}, {ASSEMBLY}" if kind == TYPES else
                             f"{value % 2**32} {value >> 32}" if kind % 16 == 2 else str(value))
    return "\n".join(lines + ["*** END PGO Data ***", ""])


def mibc(methods, os="Linux"):
    """A bare .mibc of the same. The assembly is App."""
    heaps = {"#Strings": bytearray(1), "#US": bytearray(1), "#Blob": bytearray(b"\0\4\0\1\x08\x08")}

    def string(text):
        heaps["#Strings"] += text.encode() + b"\0"
        return len(heaps["#Strings"]) - len(text.encode()) - 1

    def ldstr(text):
        token = 0x70000000 + len(heaps["#US"])
        heaps["#US"] += bytes([2 * len(text) + 1]) + text.encode("utf-16-le") + b"\0"
        return struct.pack("<BI", 0x72, token)

    def ldc(value):
        return struct.pack("<BI", 0x20, value) if value < 2**32 else struct.pack("<BQ", 0x21, value)

    types = {"Work": 1}
    group = b""
    for row, records in enumerate(methods.values(), 1):
        group += struct.pack("<BI", 0xD0, 0x0A000000 + row)
        group += ldstr("InstrumentationDataStart") if records else b""
        for kind, offset, other, values in records:
            group += b"".join(map(ldc, (15, offset, kind, len(values), other)))
            for value in (dict(NULL=0, UNKNOWN=1).get(value, value) for value in values):
                group += ldc(value) if isinstance(value, int) else struct.pack(
                    "<BI", 0xD0, 0x01000000 + types.setdefault(value, len(types) + 1))
        group += (ldstr("InstrumentationDataEnd") if records else b"") + b"\x26"
    bodies = {"MibcConfig": ldstr("Os") + ldstr(os) + b"\x26\x26\x2a", "Group": group,
              "AssemblyDictionary": ldstr("App;") + struct.pack("<BIB", 0xD0, 0x06000002, 0x26)}

    address, code, definitions = 0x2000, b"", []
    for name, body in bodies.items():
        definitions.append(struct.pack("<I5H", address + 72 + len(code), 0, 0, string(name), 0, 1))
        code += struct.pack("<HHII", 0x3003, 8, len(body), 0) + body + bytes(-len(body) % 4)
    tables = {0x01: [struct.pack("<3H", 1 << 2 | 2, string(name), string("App")) for name in types],
              0x06: definitions,
              0x0A: [struct.pack("<3H", 1 << 3 | 1, string(name), 1) for name in methods],
              0x23: [struct.pack("<4HI4H", 1, 0, 0, 0, 0, 0, string("App"), 0, 0)]}
    heaps["#~"] = (struct.pack("<I4BQQ", 0, 2, 0, 0, 1, sum(1 << table for table in tables), 0)
                   + b"".join(struct.pack("<I", len(rows)) for rows in tables.values())
                   + b"".join(b"".join(rows) for rows in tables.values()))
    names = {name: name.encode() + bytes(4 - len(name) % 4) for name in heaps}
    root = b"BSJB" + struct.pack("<HHII4sHH", 1, 1, 0, 4, b"v4", 0, len(heaps))
    at = len(root) + sum(8 + len(name) for name in names.values())
    for name, heap in heaps.items():
        root += struct.pack("<II", at, len(heap)) + names[name]
        at += len(heap)
    cli_header = struct.pack("<IHHII", 72, 2, 5, address + 72 + len(code), at).ljust(72, b"\0")
    section = cli_header + code + root + b"".join(heaps.values())
    optional = (struct.pack("<H", 0x10B).ljust(208, b"\0") + struct.pack("<II", address, 72))
    head = (b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4sHH12xHH", 0x40, b"PE", 0x14C, 1, 224, 0)
            + optional.ljust(224, b"\0")
            + struct.pack("<8s4I", b".text", len(section), address, len(section), 512))
    return head.ljust(512, b"\0") + section


def plain_handle(text):
    """As `--records` spells it: without assemblies."""
    member, _, kind = text.rpartition("|@|")
    kind = re.sub(r", [^,\[\]]+, Version=[^,]+, Culture=[^,]+, PublicKeyToken=\w+", "", kind)
    while (shorter := re.sub(r"(?<=[\[,])\[((?:[^\[\]]|\[\])+)\]",
                             lambda match: match[1].replace("[]", "{}"), kind)) != kind:
        kind = re.sub(r"(?<=[^\[,])\[([^\[\]]+)\]", r"{\1}", shorter)
    return kind.replace("{", "[").replace("}", "]") + (f"::{member}" if member else "")


def read_dump(path):
    """Each record of a text dump in order: member, kind, offset, other, and values by frequency."""
    data = path.read_bytes()
    records = []
    for line in (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines():
        if line.startswith("MethodName: "):
            member = line.rpartition(".")[2]
        elif line.startswith("Schema "):
            kind, offset, _, other = map(int, line.split()[2::2])
            records.append((member, kind, (offset + 2**31) % 2**32 - 2**31, other,
                            collections.Counter()))
        elif line[0].isdigit():
            halves = list(map(int, line.split()))
            records[-1][4][str(sum(half << 32 * n for n, half in enumerate(halves)))] += 1
        elif line.startswith(("TypeHandle: ", "MethodHandle: ")):
            records[-1][4][plain_handle(line.partition(": ")[2])] += 1
    return records


def records_of(document):
    """The same, from `clrlens pgo --records`."""
    def values(row):
        bins = (row["histogram"] or f"1 {row['value']}").split("; ")
        return collections.Counter({value: int(count) for count, value in
                                    (item.split(" ", 1) for item in bins)})
    return [(row["name"].partition("(")[0].rpartition(".")[2], row["kind_code"], row["il_offset"],
             row["other"], values(row)) for row in document["rows"]]


def members(document, key, value, prefix=""):
    """The members of the rows with this value."""
    return {row["name"].partition("(")[0].rpartition(".")[2] for row in document["rows"]
            if row[key] == value and row["name"].startswith(prefix)}
