"""A small library, compiled on the spot, and traces of it."""
import json
import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.nettrace import Trace, sized16, varint

BASE = 0x7F0000000000
SOURCE = """static inline __attribute__((always_inline)) long mix(long x)
{
    return x / (x >> 7);
}
static __attribute__((noinline)) long leaf(long x)
{
    return x * FACTOR;
}
long work(long x)
{
    x = mix(x);
    return leaf(x) + 1;
}
"""


def tool(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, **options)


def compile_library(folder, factor=0x1235):
    """Stripped, with its debug file beside it."""
    folder.mkdir()
    (folder / "game.c").write_text(SOURCE)
    library = folder / "libgame.so"
    tool("cc", "-O1", "-g", "-shared", "-fPIC", "-nostdlib", f"-DFACTOR={factor}", "-Wl,--build-id", "-o", library, folder / "game.c")
    tool("objcopy", "--only-keep-debug", library, f"{library}.dbg")
    tool("strip", library)
    return library


def symbols_of(library):
    return {name: (int(start, 16), int(size, 16)) for start, size, name
            in re.findall(r"^(\w+) (\w+) [tT] (\w+)$", tool("nm", "-S", f"{library}.dbg"), re.M)}


def trace_of(library, path, samples):
    """Its recorder could name only the exported function."""
    trace = Trace(version=6)
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", library))[1]
    metadata = json.dumps({"type": "ELF", "build_id": build_id, "p_vaddr": "0x1000", "p_offset": "0x1000"})
    trace.event("Universal.System", 5, 0, varint(9) + sized16(metadata.encode()) + sized16(b""), name="ProcessMappingMetadata")
    trace.event("Universal.System", 3, 0, b"".join(map(varint, (1, BASE + 0x1000, BASE + 0x1FFF, 0x1000)))
                + sized16(str(path).encode()) + varint(9), name="ProcessMapping")
    start, size = symbols_of(library)["work"]
    trace.symbol("work", BASE + start, size)
    for count, *stack in samples:
        for _ in range(count):
            trace.event("Universal.Events", 1, 5, varint(1), name="cpu", stack=[BASE + rva for rva in stack])
    return trace.end()


def small_files():
    with tempfile.TemporaryDirectory() as folder:
        library = compile_library(Path(folder, "a"))
        samples = [(1, start + 3) for start, _ in symbols_of(library).values()]
        return {"trace": trace_of(library, "/nonexistent/libgame.so", samples), "libgame.so": library.read_bytes(),
                "libgame.so.dbg": Path(f"{library}.dbg").read_bytes()}
