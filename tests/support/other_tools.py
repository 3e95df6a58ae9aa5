"""Writers of what dotnet-trace, dotnet-gcdump and dotnet-counters write, from known contents."""
import json
import struct

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
EXPORTER = "Microsoft.Diagnostics.Tracing.TraceEvent@3.1.23.0"
# By thread: the stack, and from when to when in ms.
SPANS = {7: [("App!Shop.Main();App!Shop.Sum(int32);CPU_TIME", 0, 60), ("App!Shop.Main();CPU_TIME", 60, 70),
             ("App!Shop.Main();App!Shop.Read();UNMANAGED_CODE_TIME", 80, 110)],
         8: [("App!Shop.Sum(int32);CPU_TIME", 5, 25)]}


def events_of(spans):
    names, threads = {}, []
    for thread, stacks in spans.items():
        threads.append([])
        for stack, start, end in stacks:
            path = ["Process64 shop (40) Args: -x", "(Non-Activities)", "Threads", f"Thread ({thread})", *stack.split(";")]
            frames = [names.setdefault(name, len(names)) for name in path]
            threads[-1] += [(True, frame, start) for frame in frames] + [(False, frame, end) for frame in frames[::-1]]
    return list(names), threads


def speedscope(spans=SPANS):
    names, threads = events_of(spans)
    return {"exporter": EXPORTER, "$schema": SCHEMA, "shared": {"frames": [{"name": name} for name in names]},
            "profiles": [{"type": "evented", "unit": "milliseconds",
                          "events": [{"type": "O" if opens else "C", "frame": frame, "at": at} for opens, frame, at in events]}
                         for events in threads]}


def sampled(unit="none", weights=(3, 2)):
    return {"$schema": SCHEMA, "shared": {"frames": [{"name": "main", "file": "a.c"}, {"name": "parse"}]},
            "profiles": [{"type": "sampled", "unit": unit, "samples": [[0, 1], [0]], "weights": list(weights)}]}


def chromium(spans=SPANS):
    names, threads = events_of(spans)
    parts = [name.rpartition("!") for name in names]
    return {"otherData": {"exporter": EXPORTER},
            "traceEvents": [{"name": parts[frame][2], "cat": "sampleEvent", "ph": "B" if opens else "E", "ts": at * 1000, "sf": frame}
                            for events in threads for opens, frame, at in events],
            "stackFrames": {str(n): {"name": name, "category": module} for n, (module, _, name) in enumerate(parts)}}


# By name: the type, the size and the children. The first is the root.
HEAP = {"root": ("[.NET Roots]", 0, ["statics", "locals"]), "statics": ("[static vars]", 0, ["field"]),
        "field": ("[static var Shop.All]", 0, ["array"]), "locals": ("[local vars]", 0, ["text"]),
        "a": ("Shop.Größe", 24, ["small"]), "b": ("Shop.Größe", 24, ["large"]), "small": ("System.Byte[]", 32, []),
        "large": ("System.Byte[] (Bytes > 10K)", 20000, []), "array": ("Shop.Größe[]", 40, ["a", "b", "gone"]),
        "text": ("System.String", 30, []), "gone": ("UNDEFINED", 0, [])}


def gcdump(nodes=HEAP, multiplier=1.0, version=10):
    def string(text):
        return struct.pack("<i", len(text)) + text.encode()

    def opening(name, own, oldest):
        return b"\4\4\1" + struct.pack("<ii", own, oldest) + string(name) + b"\6"

    def number(value):
        count = next(n for n in range(1, 6) if -(1 << 7 * n - 1) <= value < 1 << 7 * n - 1)
        return bytes((value >> 7 * n) & 0x7F | (0x80 if n else 0) for n in reversed(range(count)))

    index = {name: n for n, name in enumerate(nodes)}
    sizes = {kind: size for kind, size, _ in nodes.values()}
    places, body = b"", b""
    for name, (kind, size, children) in nodes.items():
        places += struct.pack("<i", len(body))
        own_size = size != sizes[kind]
        body += number(list(sizes).index(kind) * 2 + own_size) + (number(size) if own_size else b"") + number(len(children))
        body += b"".join(number(index[child] - index[name]) for child in children)
    return (string("!FastSerialization.1") + opening("GCHeapDump", version, 8) + opening("Graphs.MemoryGraph", 1, 0)
            + struct.pack("<qii", sum(node[1] for node in nodes.values()), 0, len(sizes))
            + b"".join(string(kind) + struct.pack("<ii", size, -1) for kind, size in sizes.items())
            + struct.pack("<i", len(nodes)) + places + struct.pack("<i", len(body)) + body
            + struct.pack("<i", len(nodes)) + bytes(8 * len(nodes)) + b"\x08\1\6\1" + struct.pack("<ff", multiplier, multiplier))


def readings():
    """Second, name, tags, type and value."""
    for second in range(3):
        yield second, "orders (Count / 1 sec)", "", "Rate", 900 + 50 * second
        yield second, "Working Set (MB)", "", "Metric", 58.125 + second
        for percentile in 50, 95, 99:
            yield second, "latency (ms)", f"route=/a,verb=GET,Percentile={percentile}", "Metric", percentile + second


def counters_csv(times=("12/31/2026 23:59:59", "01/01/2027 00:00:00", "01/01/2027 00:00:01")):
    return "Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\n" + "".join(
        f"{times[second]},Shop,{name}{'[' + tags.replace(',', ';') + ']' if tags else ''},{kind},{value}\n"
        for second, name, tags, kind, value in readings())


def counters_json():
    return json.dumps({"TargetProcess": "shop", "StartTime": "2026-03-01T09:00:00.0000000+00:00", "Events": [
        {"timestamp": f"2026-03-01T10:00:0{second + 1}.{n:07}+01:00", "provider": "Shop", "name": name, "tags": tags,
         "counterType": kind, "value": value} for n, (second, name, tags, kind, value) in enumerate(readings())]})
