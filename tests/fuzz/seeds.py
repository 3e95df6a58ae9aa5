"""Small valid inputs for the fuzzer to start from, made from our samples and test writers."""
import bz2
import gzip
import io
import json
import lzma
import re
import struct
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from tests.harness import support as harness
from tests.support import bdn, etl, mock_runtime, nettrace, other_tools, perf_data, player, profiles
from tests.support.cli import LARGEST_SEED, SAMPLES, commands, run
from tests.support.event_measures import Service
from tests.support.gc_trace import GcTrace
from tests.support.runtime_state import STACK, StateTrace
from tests.support.samples import FIXTURES, one_of_each_series
from tests.support.service import SERVER, RequestTrace, busy_service
from tests.support.websocket import BINARY, CLOSE, CONTINUATION, PING, WebSocket

BUNDLE = FIXTURES / "study/version-1.bundle"
HEAD_OF_LARGE = 16_000
FIRST_CODE = 0x1000  # where lld-link puts .text
LINKER_MAP = b""" GameAssembly

 Timestamp is 00000001 (Thu Jan  1 00:00:01 1970)

 Preferred load address is 0000000180000000

 Start         Length     Name                   Class
 0001:00000000 00000100H .text$mn                CODE

  Address         Publics by Value              Rva+Base               Lib:Object

 0001:00000000       Battle_Tick_mC306ED9E51C7F960841C86E52C8993DFA44E3257 0000000180001000 f   a.obj
 0001:00000040       ?Alloc@Heap@vm@il2cpp@@SAPEAXH@Z 0000000180001040 f i lib:b.obj

 entry point at        0001:00000000
"""
LISTING = b"""; Assembly listing for method K:Hot[int](int[],int):long (Tier1)
;  V32 cse0  [V32,T04] (  3, 12 )  int  ->  rdx  "CSE #01"

G_M1_IG01:  ;; offset=0x0000
       mov      eax, dword ptr [rdi+0x08]
       jl       SHORT G_M1_IG01
RWD00  \tdq\t3FF0000000000000h

; Total bytes of code 9, prolog size 0, PerfScore 4.50, instruction count 2, num cse 1 num cand 2 (MethodHash=00c0ffee) for method K:Hot
"""


def arena_files():
    with zipfile.ZipFile(SAMPLES / "il2cpp/arena.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def arena_with_short_trace():
    """Listing the sample's thousand events would take nearly all of a target's time."""
    files = arena_files()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "GameAssembly.dll").write_bytes(files["GameAssembly.dll"])
        library = player.Library(Path(folder))
    places = range(FIRST_CODE, FIRST_CODE + library.code_bytes, library.code_bytes // 16)
    return files | {"arena.etl": library.trace([(1, list(pair)) for pair in zip(places, reversed(places))])}


def small_trace(**options):
    trace = nettrace.Program(**options).run("Main;Parse;Read", 3).run("Main;?", time=150, thread=2)
    return harness.steady(trace).entry_point(1, 9, harness.HOT, 0x1000).listed(9, harness.HOT, 0x1000)


def precompiled_trace():
    """Every method of the R2R sample is jitted, so that each is looked up in its image."""
    image = (SAMPLES / "r2r/published/Precompiled.dll").read_bytes()
    trace = nettrace.Trace().started().module(1, "Precompiled", build=image.split(b"RSDS")[1][:16])
    for row in range(1, 64):
        name = "Precompiled.Box`1[System.Guid].Size()" if row % 4 == 0 else f"Precompiled.Reasons.M{row}()"
        trace.load(row, row, name, row << 12, token=0x06000000 + row)
    return trace.listed(99, "Precompiled.Reasons.Bound()", 0x900000).rundown_done().end()


def profile_trace():
    """A generic method with a signature of many parts, and a histogram of types."""
    def named(*parts):
        return b"".join(map(nettrace.utf16, parts))

    def kind(number, token, element, name, *arguments, flags=0):
        return (struct.pack("<QQIIB", number, 1, token, flags, element) + named(name)
                + struct.pack(f"<I{len(arguments)}Q", len(arguments), *arguments))
    types = [kind(40, 0x02000002, 0x12, "App.Box`1[Part]", 41), kind(41, 0x02000003, 0x11, "Part"),
             kind(42, 0, 0x14, "Part[,]", 41, flags=0x208)]
    records = bytes([15 << 1, 2, 0x81, 0x86, 4, 0, 40 << 1, 4, 2 << 1, 0xBE, 0x7B])  # 2 slots at offset 1, then the end
    signature = "instance generic class App.Box`1<!!0>[]  (required_modifier App.In int32&,value class Part[0...,0...],!0*)"
    trace = nettrace.Trace().started().module(1, "App")
    trace.event(nettrace.RUNTIME, 15, 1, struct.pack("<IH", len(types), 0) + b"".join(types))
    trace.event(nettrace.RUNTIME, 72, 1, struct.pack("<QQIIQQ", 9, 40, 0x06000001, 1, 1, 42))
    trace.event(nettrace.RUNTIME, 298, 1, struct.pack("<HIIQQI", 0, 1 << 31, len(records), 9, 1, 0x06000001)
                + named("App.Box`1[App.Outer+Part]", "Run", signature) + records)
    return trace.listed(7, "App.Other.Run(class App.Box`1<int32>)", 0x1000, token=0x06000002).rundown_done().end()


def state_trace():
    objects = {8: ("Cache", 24, [16]), 16: ("Item[]", 40, [24, 8]), 24: ("Item", 24, [])}
    trace = StateTrace().dump(objects, [(8, STACK, 0)], {"All": 16}, [(8, 24)])
    trace.metric("Histogram", 20, "size", quantiles="0.5=1;0.95=2", count=2, sum=3.0)
    return trace.described("Source", "EventCounters", 30, Name="wait", Mean=1.5, Count=2).end()


def gc_trace(**options):
    trace = GcTrace(compressed=False, **options).collect(1, 10, 5, "Main;Parse").suspend(18, thread=2)
    trace.begin(19, 2, 2, kind=1).begin(20, 3, 1).history(21, heaps=2).finish(21, 3).restart(22, thread=2)
    trace.suspend(30, reason=6, thread=3).restart(31, thread=3).finish(40, 2, thread=3)
    return trace.history(41, concurrent=True, thread=3).collect(4, 50, 2, reason=1).stopped(60)


def measure_traces(**options):
    """One for each decoder of a measure, by the name of its target."""
    def service():
        return Service(compressed=False, **options)
    monitor, task = "System.Threading.Monitor.Enter", "System.Threading.Tasks.Task.Wait"
    rethrow = "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"
    blocking = service().contend(10, 5, f"Main;Save;{monitor}", owner=2).run("Main;Flush", time=12, thread=2)
    blocking.wait(20, 3, f"Main;{task}").wait(1, 30, f"System.Timer.Loop;{task}", thread=3).contend(30, None, f"Main;{monitor}", lock=9)
    traces = {
        "alloc-events": service().allocate(1, "Main;A", "Cart", 24, activity=7).allocate(2, "Main", "Byte[]", 500_000).tick(3, "Main", "Cart", 100_000),
        "blocking-events": blocking,
        "throw-events": service().throw(1, "Main;A", "Bad").throw(2, f"Main;{rethrow}", "Bad").throw(3, f"Main;{rethrow}", "Late"),
        "jit-events": service().start_jit(1, 1, "Main").start_jit(2, 2, "").stop_jit(3, 2, "A.lambda_method2", version=1).stop_jit(4, 1, "A.B"),
    }
    return {name: trace.done() for name, trace in traces.items()}


def services():
    sampled = busy_service(version=6).sampled(15, f"{SERVER};Work").sampled(108, "Nap", blocked_ms=5)
    return [busy_service().stop(), busy_service(compressed=False).stop(), sampled.stop(),
            RequestTrace().request("/a/1.png", 1, 9).request("/b", 2, 5).stop()]


def small_etl(**options):
    trace = etl.Etl(buffer_size=2048, **options).process(40, "game.exe").thread(40, 7, "Main")
    trace.interval(0, 10000, "Timer").image(40, "a.dll", 0x7000, 0x1000, ("a.pdb", bytes(16), 1))
    trace.method(0, 40, "Game", "Work", 0x1000, 0x100).counter_names("TotalCycles")
    trace.switch(1, 0, 7, [1]).switch(9, 7, 0, [5]).mark(1, "Load:start").mark(8, "Load:stop")
    trace.sample(2, 40, 7, [0x1000, 0x7010], cpu=1).sample(3, 40, 7, [0x1000], stack=False)
    return bytes(trace.use_key(4, 3, 40, 7, 1).define_key(5, 1, [0x1000, 0x7020]))


def small_report():
    return bdn.text(bdn.case("B", None),
                    bdn.case("A", bdn.launches(2, 100, iterations=3), allocated=8, size=1)).encode()


def small_profile():
    return {"Fork": profiles.branch(90, 10), "Call": profiles.site(size=4, Circle=2, UNKNOWN=1)}


def kept_files():
    """The samples and fixtures, unpacked. Of a large one, the start."""
    for path in one_of_each_series():
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(LARGEST_SEED + 1)
        yield data if len(data) <= LARGEST_SEED else data[:HEAD_OF_LARGE]


def files_of_other_tools():
    with tempfile.TemporaryDirectory() as folder:
        run("cost", FIXTURES / "exports/folded.txt", "--format", "pprof", "-o", Path(folder, "profile"))
        pprof = gzip.decompress(Path(folder, "profile").read_bytes())
    documents = [other_tools.speedscope(), other_tools.sampled(), other_tools.chromium()]
    return [*(json.dumps(document).encode() for document in documents), pprof, other_tools.gcdump(),
            other_tools.counters_csv().encode(), other_tools.counters_json().encode(), perf_data.recording()]


def files():
    """Files of every format. The program says which is which."""
    universal = small_trace(version=6).symbol("native", 0x9000).cpu(1, 0x9001)
    return [small_trace().done(), small_trace(compressed=False, pointer_size=4).done(), universal.done(),
            state_trace(), gc_trace(), harness.browser(50), small_etl(), small_etl(compressed=True, pointer_size=4),
            small_report(), profiles.mibc(small_profile()), profiles.dump(small_profile()).encode(),
            LINKER_MAP, *arena_files().values(), *kept_files(), *files_of_other_tools()]


def lz4(data, *options):
    return subprocess.run(["lz4", "-c", *options], input=data, capture_output=True, check=True).stdout


def bundle_without_checksums():
    return lz4(lz4(BUNDLE.read_bytes(), "-d"), "--no-frame-crc")


def manifest():
    """Sealing lists the members again."""
    with tarfile.open(fileobj=io.BytesIO(lz4(BUNDLE.read_bytes(), "-d"))) as archive:
        document = json.load(archive.extractfile("clrlens-bundle/manifest.json"))
    del document["members"]
    return json.dumps(document).encode()


def elf_head():
    return (SAMPLES / "study/builds/1/control").read_bytes()[:1024]


def packed():
    text = b"main;parse 3\n"
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/one"), text)
        archive.writestr(zipfile.ZipInfo("two.gz"), gzip.compress(text, mtime=0), zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("a.etl"), small_etl(compressed=True))
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("one")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return [zipped.getvalue(), tarred.getvalue()[:2048], gzip.compress(text, 0, mtime=0) * 2, lz4(text * 9) * 2,
            b"\x50\x2a\x4d\x18\1\0\0\0a" + lz4(text), bz2.compress(text), lzma.compress(text, preset=0),
            subprocess.run(["zstd", "-c"], input=text, capture_output=True, check=True).stdout]


def tool_output():
    listing = LISTING.decode()
    size = re.search(r"Total bytes of code (\d+)", listing)[1]
    launch = {"listing": listing, "decisions": f"compiled 1f {size}\ncse 0 2 1 43 9 100 100\nline 0 7 8\tK.cs\ta / b\n", "time": 5, "iterations": "[1]"}
    job = {"protocol": 2, "kind": 2, "runner": "local", "plan_folder": ".", "folder": ".", "command": ["a"], "launches": 2}
    return [json.dumps({"host": "a", "fingerprint": "1", "hot.share": 0.5, "launches": [launch, launch]}).encode(),
            json.dumps(job).encode(),
            b'dotnet A.dll --anonymousPipes 1 2 --benchmarkName "A.B(N: \\"a\\")" --job Default --benchmarkId 0 in /a',
            b"commit 1f2e 1700000000 Update the profile\n\n:100644 100644 aa bb M\tapp.mibc\n",
            b'<Project><!-- <PgoVersion>0</PgoVersion> --><PgoVersion Condition="a">1.0</PgoVersion></Project>']


def plans(key):
    texts = [path.read_bytes() for path in sorted((SAMPLES / "workloads").glob("*.json"))]
    return [text for text in texts if key in json.loads(text)]


def command_lines():
    """Each option of each command, a word to a line."""
    values = {"PCT": "5%", "TIME": "20ms", "PAT": "*a*", "DATE": "2026-01-02", "KEY": "name"}
    for command in commands():
        for option, kind in re.findall(r"^  (--\S+)(?: (\S+))?", run(command, "--help").stdout, re.M):
            yield "\n".join([command, "file", option, *([values.get(kind, "1")] if kind else [])]).encode()


def xpress():
    return [struct.pack("<H", len(data)) + etl.xpress(data) for data in (b"abc" * 400, small_etl()[:3000])]


def diagnostics():
    strings = b"".join(map(mock_runtime.string, ["app", "Linux", "x64", "App", "10.0.0", "linux-x64"]))
    return [mock_runtime.message(0xFF00, bytes(28) + strings), mock_runtime.message(0xFF00, bytes(24) + strings),
            mock_runtime.message(0xFFFF, bytes(4)), b"ADVR_V1\0" + bytes(26)]


def websocket():
    frames = b"".join([WebSocket.frame(BINARY, b"ADVR", last=False), WebSocket.frame(PING, b"ping"),
                       WebSocket.frame(CONTINUATION, bytes(130)), WebSocket.frame(CLOSE, b"")])
    return [b"GET /diagnostics?a HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: %s==\r\nOrigin: %s\r\n\r\n" % (b"A" * 22, origin) + frames
            for origin in (b"http://localhost:80", b"https://game.example")]
