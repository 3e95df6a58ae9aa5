"""Writes ETL files. The layouts follow public descriptions of the format, so a test on them shows
that the reader follows those too; the corpus tests have the real files. Times are milliseconds."""
import struct
import uuid

HEADER, PROCESS, THREAD, PERFINFO, IMAGE, STACK = 0, 3, 5, 15, 20, 24
BEGIN, END, AT_START, AT_END = 1, 2, 3, 4
IDENTITY = "b3e675d7-2554-4f18-830b-2762732560de"
RUNTIME = "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4"
RUNDOWN = "a669021c-c450-4609-a035-5af59af4df18"
BENCHMARK = "b72d0890-7a18-5b01-3bbd-89af5f3b954f"
KERNEL_BASE = 0xFFFFF80000000000
BOOTED = 134000000000000000
NOBODY = 0xFFFFFFFF


def wide(text):
    return text.encode("utf-16-le") + b"\0\0"


def narrow(text):
    return text.encode() + b"\0"


def guid_bytes(guid):
    """From text, a UUID, or the 16 bytes as a PDB stores them."""
    return guid if isinstance(guid, bytes) else uuid.UUID(str(guid)).bytes_le


def xpress(data):
    """Plain LZ77 Xpress, from a greedy search for the latest three equal bytes."""
    out, flags, flags_at, nibble_at, seen, at = bytearray(4), [], 0, None, {}, 0

    def close_flags():
        bits = flags + [1] * (32 - len(flags))
        out[flags_at:flags_at + 4] = struct.pack("<I", int("".join(map(str, bits)), 2))

    while at < len(data):
        start, length = seen.get(data[at:at + 3], -9000), 0
        seen[data[at:at + 3]] = at
        while at - start <= 8192 and at + length < len(data) and \
                data[start + length] == data[at + length]:
            length += 1
        flags.append(int(length >= 3))
        if length < 3:
            out.append(data[at])
        else:
            out += struct.pack("<H", (at - start - 1) << 3 | min(length - 3, 7))
        if length >= 10 and nibble_at is None:
            nibble_at = len(out)
            out.append(min(length - 10, 15))
        elif length >= 10:
            out[nibble_at] |= min(length - 10, 15) << 4
            nibble_at = None
        if length >= 25:
            out.append(min(length - 25, 255))
        if length >= 280:
            out += struct.pack("<H", length - 3) if length < 65539 else \
                struct.pack("<HI", 0, length - 3)
        at += length if length >= 3 else 1
        if len(flags) == 32:
            close_flags()
            flags, flags_at = [], len(out)
            out += bytes(4)
    close_flags()
    return bytes(out)


class Etl:
    """Events may be added in any order. bytes() of it is the file, with one processor's buffers
    after another's, so that file order is not time order."""

    def __init__(self, pointer_size=8, compressed=False, buffer_size=65536, frequency=10_000_000,
                 lost_events=0, lost_buffers=0, recorder=900, start=0, cpus=4, logger="Test"):
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})
        self.compression = 3
        self.events = []

    def ticks(self, time):
        return 1000 * self.frequency + round(time * self.frequency / 1000)

    def pointers(self, *values):
        return struct.pack(f"<{len(values)}{'Q' if self.pointer_size == 8 else 'I'}", *values)

    def add(self, time, cpu, record):
        self.events.append((cpu, time, record + bytes(-len(record) % 8)))
        return self

    def system_record(self, time, group, opcode, payload, version, pid, tid):
        return struct.pack("<HBBHBBIIq8x", version, self.pointer_size // 4, 0xC0, 32 + len(payload),
                           opcode, group, tid, pid, self.ticks(time)) + payload

    def system(self, time, group, opcode, payload, version=2, pid=4, tid=8, cpu=0):
        return self.add(time, cpu,
                        self.system_record(time, group, opcode, payload, version, pid, tid))

    def perfinfo(self, time, group, opcode, payload, cpu=0, counters=()):
        body = struct.pack(f"<{len(counters)}Q", *counters) + payload
        return self.add(time, cpu, struct.pack(
            "<HBBHBBq", 2 | len(counters) << 8, 15 + self.pointer_size // 4, 0xC0, 16 + len(body),
            opcode, group, self.ticks(time)) + body)

    def classic(self, time, guid, opcode, payload, pid=NOBODY, tid=NOBODY, cpu=0):
        return self.add(time, cpu, struct.pack(
            "<HBBBBHIIq16s8x", 48 + len(payload), 10 * self.pointer_size // 4, 0xC0, opcode, 0, 2,
            tid, pid, self.ticks(time), guid_bytes(guid)) + payload)

    def modern(self, time, guid, event_id, payload, pid, tid, opcode=0, flags=0, items=(), cpu=0,
               activity=b""):
        """`items` are pairs of type and bytes."""
        body = b""
        for index, (kind, data) in enumerate(items):
            padded = data + bytes(-len(data) % 8)
            body += struct.pack("<4H", 8 + len(padded), kind, index + 1 < len(items), len(data))
            body += padded
        body += payload
        return self.add(time, cpu, struct.pack(
            "<HBBHHIIq16sHBBBBHQ8x16s", 80 + len(body), 17 + self.pointer_size // 4, 0xC0,
            flags | bool(items), 0, tid, pid, self.ticks(time), guid_bytes(guid), event_id, 0, 0, 4,
            opcode, 0, 0, activity) + body)

    def process(self, pid, name, command_line="", time=0, opcode=AT_START):
        sid = self.pointers(1, 0) + bytes([1, 1, 0, 0, 0, 0, 0, 5]) + struct.pack("<I", 18)
        return self.system(time, PROCESS, opcode, self.pointers(0) +
                           struct.pack("<4I", pid, 4, 1, 0) + self.pointers(0) + bytes(4) + sid +
                           narrow(name) + wide(command_line) + wide("") + wide(""), version=4)

    def thread(self, pid, tid, name="", time=0, opcode=AT_START):
        return self.system(time, THREAD, opcode, struct.pack("<II", pid, tid) +
                           self.pointers(*[0] * 7) + bytes(8) + wide(name), version=3)

    def image(self, pid, path, base, size, pdb=None, timestamp=0, time=0, opcode=AT_START):
        """`pdb` is (name or path, GUID, age). Opcode BEGIN is a load."""
        if pdb:
            self.classic(time, IDENTITY, 0, self.pointers(base, size) +
                         struct.pack("<II", pid, timestamp) + wide(path.split("\\")[-1]), pid)
            self.classic(time, IDENTITY, 36, self.pointers(base) + struct.pack(
                "<I16sI", pid, guid_bytes(pdb[1]), pdb[2]) + narrow(pdb[0]), pid)
        group, opcode = (PROCESS, 10) if opcode == BEGIN else (IMAGE, opcode)
        return self.system(time, group, opcode, self.pointers(base, size) +
                           struct.pack("<4I", pid, 0, timestamp, 0) + self.pointers(base) +
                           bytes(16) + wide(path), version=3)

    def interval(self, source, interval, name, time=0):
        """Source 0 is the timer, whose interval is in 100 ns."""
        return self.perfinfo(time, PERFINFO, 73, struct.pack("<3I", source, interval, interval) +
                             wide(name))

    def sample(self, time, pid, tid, frames, stack=True, source=0, cpu=0, in_dpc=False):
        """`frames` are addresses, innermost first. A source other than 0 is a counter's."""
        self.perfinfo(time, PERFINFO, 47 if source else 46, self.pointers(frames[0]) +
                      struct.pack("<IHH", tid, source or 1, in_dpc), cpu)
        return self.stack(time, time, pid, tid, frames, cpu) if stack else self

    def stack(self, time, owner_time, pid, tid, frames, cpu=0, opcode=32):
        return self.perfinfo(time, STACK, opcode, struct.pack(
            "<qII", self.ticks(owner_time), pid, tid) + self.pointers(*frames), cpu)

    def use_key(self, time, owner_time, pid, tid, key, kernel=False, cpu=0):
        return self.stack(time, owner_time, pid, tid, [key], cpu, 37 if kernel else 38)

    def define_key(self, time, key, frames, rundown=False, cpu=0):
        return self.perfinfo(time, STACK, 35 + rundown, self.pointers(key, *frames), cpu)

    def switch(self, time, old, new, counters=(), cpu=0):
        return self.perfinfo(time, THREAD, 36, struct.pack("<II16x", new, old), cpu, counters)

    def counter_names(self, *names, time=0):
        return self.perfinfo(time, PERFINFO, 48,
                             struct.pack("<I", len(names)) + b"".join(map(wide, names)))

    def mark(self, time, text):
        return self.perfinfo(time, PERFINFO, 34, narrow(text))

    def string(self, time, pid, tid, text, guid="5d0c1a52-7e0b-4c5e-9a57-0e7a3c9b41f6"):
        """What EventWriteString logs."""
        return self.modern(time, guid, 0, wide(text), pid, tid, flags=4)

    def method(self, time, pid, type_name, name, start, size, flags=8, rundown=False):
        payload = struct.pack("<3Q3I", start, 1, start, size, 0, flags) + wide(type_name) + \
            wide(name) + wide("void  ()") + bytes(2)
        return self.modern(time, RUNDOWN if rundown else RUNTIME, 144 if rundown else 143, payload,
                           pid, pid + 1)

    def buffer(self, cpu, events, first=False):
        packs = self.compressed and not first
        body = xpress(events) if packs else events if self.compressed else \
            events.ljust(self.buffer_size - 72, b"\xff")
        return struct.pack("<II32xHHIIHH16x", 72 + len(body), 72 + len(events), cpu, 1,
                           self.compression, 72 + len(events), 0x20 | 0x40 * packs, 4 * first) + body

    def buffers(self):
        """All but the first."""
        runs = []
        for cpu, _, record in sorted(self.events, key=lambda event: event[:2]):
            if not runs or runs[-1][0] != cpu or \
                    len(runs[-1][1]) + len(record) > self.buffer_size - 72:
                runs.append((cpu, bytearray()))
            runs[-1][1].extend(record)
        return [self.buffer(cpu, bytes(events)) for cpu, events in runs]

    def first_buffer(self, buffer_count):
        end = max((time for _, time, _ in self.events), default=self.start) + 1
        payload = struct.pack(
            "<4Iq8I", self.buffer_size, 0, 22631, self.cpus, BOOTED + round(end * 10000), 156250, 0,
            1 | 0x4000000 * self.compressed, buffer_count, 1, self.pointer_size, self.lost_events,
            3000) + self.pointers(0, 0) + bytes(176) + struct.pack(
            "<3q2I", BOOTED, self.frequency, BOOTED + round(self.start * 10000), 1,
            self.lost_buffers) + wide(self.logger) + wide("trace.etl")
        record = self.system_record(self.start, HEADER, 0, payload, 2, self.recorder,
                                    self.recorder + 1)
        return self.buffer(0, record + bytes(-len(record) % 8), first=True)

    def __bytes__(self):
        buffers = self.buffers()
        return self.first_buffer(len(buffers) + 1) + b"".join(buffers)
