"""Writes NetTrace files, so that a test knows the truth by construction.

It follows the published format. Files from it prove nothing about what a real runtime writes.
"""
import struct

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
MS = 1_000_000

PRECOMPILED, DYNAMIC, JITTED, STUB, REJECTED, COLD = 2 << 7, 0x1, 0x8, 0x10, 0x40, 1 << 28
OPTIMIZED, TIER0, TIER1, OSR = (JITTED | tier << 7 for tier in (2, 3, 4, 5))
NGEN_MODULE, R2R_MODULE = 0x2, 0x20
EXTERNAL, MANAGED = 1, 2


def varint(value):
    value &= (1 << 64) - 1
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def utf16(text):
    return text.encode("utf-16-le", "surrogatepass") + b"\0\0"


def counted(text):
    return varint(len(text.encode())) + text.encode()


def sized16(body):
    return struct.pack("<H", len(body)) + body


def method_names(name):
    """'Ns.Type.Method(int32)' as the runtime's three strings."""
    path, _, parameters = name.partition("(")
    owner, _, member = path.rpartition(".")
    return utf16(owner) + utf16(member) + utf16("void  (" + (parameters or ")"))


class Trace:
    """Times are in ms. Events go into the current block; `flush` starts a new one."""

    def __init__(self, version=4, pointer_size=8, compressed=True, pid=42, frequency=10**9):
        self.version, self.pointer_size, self.compressed = version, pointer_size, compressed
        self.pid, self.frequency = pid, frequency
        self.layouts, self.threads, self.sequences, self.stacks = {}, {}, {}, {}
        self.new_layouts, self.new_threads, self.new_stacks, self.rows = [], [], [], []
        self.labels = {}
        self.block_ends = []  # (offset, events so far)
        self.events = 0
        head = struct.pack("<8HqqI", 2026, 1, 4, 1, 12, 0, 0, 0, 5000, frequency, pointer_size)
        if version == 6:
            self.out = bytearray(b"Nettrace" + struct.pack("<III", 0, 6, 0))
            self.block(1, head + struct.pack("<I", 1) + counted("ProcessId") + counted(str(pid)))
        else:
            self.out = bytearray(b"Nettrace" + struct.pack("<I", 20) + b"!FastSerialization.1")
            self.out += self.object_head("Trace") + head + struct.pack("<III", pid, 2, MS) + b"\6"
            self.block_ends.append((len(self.out), 0))

    @staticmethod
    def object_head(name):
        return b"\5\5\1" + struct.pack("<III", 4, 4, len(name)) + name.encode() + b"\6"

    def block(self, kind, body):
        if self.version == 6:
            self.out += struct.pack("<I", len(body) | kind << 24) + body
        else:
            name = {2: "EventBlock", 3: "MetadataBlock", 4: "SPBlock", 5: "StackBlock"}[kind]
            self.out += self.object_head(name) + struct.pack("<I", len(body))
            self.out += bytes(-len(self.out) % 4) + body + b"\6"
        self.block_ends.append((len(self.out), self.events))

    def encode_rows(self, rows):
        out = bytearray(struct.pack("<HHqq", 20, self.compressed, 0, 0))
        last = dict(layout=0, sequence=0, thread=0, stack=0, ticks=0, activity=0, size=0)
        for row in rows:
            activity = (varint(row["activity"]) if self.version == 6
                        else row["activity"].to_bytes(16, "little"))
            if not self.compressed:
                ids = struct.pack("<I", row["activity"]) if self.version == 6 else activity + bytes(16)
                body = struct.pack("<IIQQIIq", row["layout"], row["sequence"], row["thread"],
                                   row["thread"], 0, row["stack"], row["ticks"])
                body += ids + struct.pack("<I", row["size"]) + row["payload"]
                out += struct.pack("<I", len(body)) + body
                out += bytes(0 if self.version == 6 else -len(out) % 4)
                continue
            step = (row["sequence"] - last["sequence"] - 1) % 2**32
            fields = [
                (0x01, row["layout"] != last["layout"], varint(row["layout"])),
                (0x02, row["layout"] and (step or row["thread"] != last["thread"]),
                 varint(step) + varint(row["thread"]) + varint(2**32 - 1)),
                (0x04, row["thread"] != last["thread"], varint(row["thread"])),
                (0x08, row["stack"] != last["stack"], varint(row["stack"])),
                (0x00, True, varint(row["ticks"] - last["ticks"])),
                (0x10, row["activity"] != last["activity"], activity),
                (0x80, row["size"] != last["size"], varint(row["size"]))]
            out.append(sum(flag for flag, present, _ in fields if present))
            out += b"".join(data for _, present, data in fields if present) + row["payload"]
            last = row
        return bytes(out)

    def declare(self, provider, event_id, name, fields):
        """`fields` is already in the version's own encoding."""
        number = self.layouts[provider, event_id, name] = len(self.layouts) + 1
        if self.version == 6:
            self.new_layouts.append(sized16(varint(number) + counted(provider) + varint(event_id)
                                            + counted(name) + (fields or bytes(2)) + bytes(2)))
            return
        payload = (struct.pack("<I", number) + utf16(provider) + struct.pack("<I", event_id)
                   + utf16(name) + struct.pack("<QII", 0, 1, 4) + (fields or bytes(4)))
        self.new_layouts.append(dict(layout=0, sequence=0, thread=0, stack=0, ticks=0, activity=0,
                                     size=len(payload), payload=payload))

    def thread_field(self, thread, pid, name=""):
        if self.version != 6:
            return thread
        if (pid, thread) not in self.threads:
            index = self.threads[pid, thread] = len(self.threads) + 1
            self.new_threads.append(sized16(varint(index) + (b"\1" + counted(name) if name else b"")
                                            + b"\2" + varint(pid) + b"\3" + varint(thread)))
        return self.threads[pid, thread]

    def event(self, provider, event_id, time, payload=b"", thread=1, stack=(), name="",
              fields=b"", activity=0, pid=None):
        if (provider, event_id, name) not in self.layouts:
            self.declare(provider, event_id, name, fields)
        if stack and tuple(stack) not in self.stacks:
            self.stacks[tuple(stack)] = len(self.stacks) + 1
            self.new_stacks.append(tuple(stack))
        if activity and self.version == 6 and activity not in self.labels:
            self.labels[activity] = len(self.labels) + 1
            self.block(8, struct.pack("<IIB", len(self.labels), 1, 0x81) + activity.to_bytes(16, "little"))
        thread = self.thread_field(thread, pid or self.pid)
        self.sequences[thread] = self.sequences.get(thread, 0) + 1
        self.rows.append(dict(
            layout=self.layouts[provider, event_id, name], sequence=self.sequences[thread],
            thread=thread, stack=self.stacks.get(tuple(stack), 0), size=len(payload), payload=payload,
            ticks=5000 + round(time * self.frequency / 1000),
            activity=self.labels.get(activity, 0) if self.version == 6 else activity))
        if len(self.rows) == 2000:
            self.flush()
        return self

    def lose(self, count, thread=1):
        thread = self.thread_field(thread, self.pid)
        self.sequences[thread] = self.sequences.get(thread, 0) + count
        return self

    def flush(self):
        if self.new_layouts:
            self.block(3, bytes(2) + b"".join(self.new_layouts) if self.version == 6
                       else self.encode_rows(self.new_layouts))
        if self.new_threads:
            self.block(6, b"".join(self.new_threads))
        if self.new_stacks:
            body = struct.pack("<II", self.stacks[self.new_stacks[0]], len(self.new_stacks))
            for stack in self.new_stacks:
                body += struct.pack("<I", len(stack) * self.pointer_size)
                body += b"".join(address.to_bytes(self.pointer_size, "little") for address in stack)
            self.block(5, body)
        if self.rows:
            self.events += len(self.rows)
            self.block(2, self.encode_rows(self.rows))
        self.new_layouts, self.new_threads, self.new_stacks, self.rows = [], [], [], []
        return self

    def sequence_point(self):
        self.flush()
        pair = (lambda t, n: varint(t) + varint(n)) if self.version == 6 else struct.Struct("<QI").pack
        self.block(4, bytes(12 if self.version == 6 else 8) + struct.pack("<I", len(self.sequences))
                   + b"".join(pair(thread, number) for thread, number in self.sequences.items()))
        self.stacks, self.labels = {}, {}
        return self

    def cut(self):
        """The file as a killed process leaves it."""
        return bytes(self.flush().out)

    def end(self):
        return self.sequence_point().cut() + (bytes(4) if self.version == 6 else b"\1")

    def started(self, sku=2, major=10, provider=RUNTIME):
        return self.event(provider, 187, 0, struct.pack("<10HIB", 0, sku, major, *[0] * 9)
                          + utf16("") + bytes(16) + utf16(""))

    def module(self, module_id, name, flags=R2R_MODULE, time=0, provider=RUNTIME, build=b""):
        return self.event(provider, 152 if provider == RUNTIME else 154, time,
                          struct.pack("<QQII", module_id, 0, flags, 0) + utf16(f"/app/{name}.dll")
                          + utf16("") + bytes(2) + build)

    def code(self, provider, event_id, time, method_id, name, start, flags, size=0x100, module=1, token=0, **more):
        payload = struct.pack("<QQQIII", method_id, module, start, size, token, flags)
        return self.event(provider, event_id, time, payload + (method_names(name) if name else b"") + bytes(2), **more)

    def load(self, time, method_id, name, start, flags=TIER0, **more):
        return self.code(RUNTIME, 143 if name else 141, time, method_id, name, start, flags, **more)

    def unload(self, time, method_id, name, start, flags=TIER0, **more):
        return self.code(RUNTIME, 144, time, method_id, name, start, flags, **more)

    def listed(self, method_id, name, start, flags=PRECOMPILED, **more):
        """In rundown."""
        return self.code(RUNDOWN, 144, 1000, method_id, name, start, flags, **more)

    def entry_point(self, time, method_id, name, start):
        return self.event(RUNTIME, 159, time, struct.pack("<Q", method_id) + method_names(name)
                          + struct.pack("<QH", start, 0))

    def sample(self, time, *stack, state=MANAGED, **more):
        """Addresses from the innermost outward."""
        return self.event(SAMPLER, 0, time, struct.pack("<I", state), stack=stack, **more)

    def rundown_done(self, os="Linux", architecture="x64"):
        self.event("Microsoft-DotNETCore-EventPipe", 1, 1000,
                   utf16("dotnet app.dll") + utf16(os) + utf16(architecture), name="ProcessInfo")
        return self.event(RUNDOWN, 146, 1000, bytes(2))

    def mapping(self, number, path, start, size, **more):
        payload = b"".join(map(varint, (number, start, start + size - 1, 0))) + sized16(path.encode()) + varint(0)
        return self.event("Universal.System", 3, 0, payload, name="ProcessMapping", **more)

    def symbol(self, name, start, size=0x100, mapping=1, **more):
        payload = varint(1) + varint(mapping) + varint(start) + varint(start + size - 1) + sized16(name.encode())
        return self.event("Universal.System", 4, 0, payload, name="ProcessSymbol", **more)

    def cpu(self, time, *stack, weight=1, **more):
        return self.event("Universal.Events", 1, time, varint(weight), stack=stack, name="cpu", **more)


class Program(Trace):
    """A whole trace in which stacks are written by name, outermost first: "Main;Parse"."""

    def __init__(self, **options):
        super().__init__(**options)
        self.addresses = {}
        self.started().module(1, "App")

    def address(self, name):
        if name != "?" and name not in self.addresses:
            self.addresses[name] = 0x10000 + 0x100 * len(self.addresses)
            self.load(0, self.addresses[name], name if "." in name else f"App.Work.{name}", self.addresses[name], TIER1)
        return self.addresses.get(name, 0x10) + 4

    def run(self, stack, count=1, time=10, **more):
        addresses = [self.address(name) for name in reversed(stack.split(";"))]
        for _ in range(count):
            self.sample(time, *addresses, **more)
        return self

    def done(self):
        return self.rundown_done().end()


def repeat(source, times, path):
    """The same trace with all its blocks several times over: recording that would take too long."""
    data = memoryview(source.read_bytes())
    body_start = bytes(data[:200]).index(b"Trace\6") + 6 + 48 + 1
    with path.open("wb") as out:
        out.write(data[:body_start])
        for _ in range(times):
            at = body_start
            while data[at] != 1:
                size_at = at + 16 + struct.unpack_from("<I", data, at + 11)[0]
                start = size_at + 4 + -(size_at + 4) % 4
                end = start + struct.unpack_from("<I", data, size_at)[0] + 1
                out.write(data[at:size_at + 4])
                out.write(bytes(-out.tell() % 4))
                out.write(data[start:end])
                at = end
        out.write(b"\1")
    return path
