"""A small perf.data of another machine, with its perf map and jitdump."""
import struct

IP, TID, TIME, CALLCHAIN, PERIOD = 1, 2, 4, 0x20, 0x100
SAMPLE_ID_ALL, USE_CLOCKID, MONOTONIC = 1 << 18, 1 << 25, 1
USER, KERNEL = 2 ** 64 - 512, 2 ** 64 - 128
PERF_MAP = b"0x00005000 100 void [App] Shop::Stale()[QuickJitted]\n5000 100 void [App] Shop::Sum()[OptimizedTier1]\n"


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def record(kind, body, time=None):
    body += b"" if time is None else struct.pack("<IIQ", 40, 40, time)
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def mapping(start, path, time):
    return record(10, struct.pack("<IIQQQ", 40, 40, start, 0x1000, 0) + bytes(32) + padded(path), time)


def sample(time, *chain, pid=40):
    return record(9, struct.pack(f"<QIIQQQ{len(chain)}Q", chain[1], pid, pid, time, 1000, len(chain), *chain))


def code_load(time, name):
    body = struct.pack("<IIQQQQ", 40, 40, 0x5000, 0x5000, 0x100, 1) + name.encode() + b"\0"
    return struct.pack("<IIQ", 0, 16 + len(body), time) + body


JITDUMP = (struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 40, 0, 0)
           + code_load(10, "void [App] Shop::First()[Optimized]") + code_load(250, "void [App] Shop::Second()[Optimized]"))
# A sample comes before the mapping that it needs, and one address has two files in turn.
RECORDS = [record(3, struct.pack("<II", 40, 40) + padded("shop"), 1), sample(100, USER, 0x5010, 0x1010),
           mapping(0x1000, "/nowhere/liba.so", 2), mapping(0x5000, "/memfd:doublemapper (deleted)", 3),
           record(7, struct.pack("<4IQ", 41, 40, 41, 40, 150), 150), mapping(0x1000, "/nowhere/libb.so", 200),
           sample(300, USER, 0x5010, 0x1010), sample(310, USER, 0x5020, 0x1010), sample(320, USER, 0x1010, pid=41),
           sample(330, KERNEL, 0xFFFFFFFF81000010, USER, 0x1010), record(2, struct.pack("<QQ", 1, 7), 340)]


def recording(features=1 << 3):
    attributes = struct.pack("<IIQQQQQ", 1, 96, 0, 1000, IP | TID | TIME | CALLCHAIN | PERIOD, 0, SAMPLE_ID_ALL | USE_CLOCKID)
    event = attributes.ljust(92, b"\0") + struct.pack("<iQQ", MONOTONIC, 0, 0)
    data = b"".join(RECORDS)
    start = 104 + len(event)
    host = struct.pack("<I", 16) + padded("elsewhere")
    return (b"PERFILE2" + struct.pack("<8Q", 104, len(event), 104, len(event), start, len(data), 0, 0) + features.to_bytes(32, "little")
            + event + data + struct.pack("<QQ", start + len(data) + 16, len(host)) + host)
