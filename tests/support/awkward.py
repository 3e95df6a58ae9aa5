"""A file of each kind whose names could upset a terminal, a spreadsheet or a Markdown table."""
import json
import zipfile

from tests.support import bdn, etl, nettrace, profiles
from tests.support.cli import SAMPLES
from tests.support.runtime_state import StateTrace
from tests.support.samples import FIXTURES

MARK = "Zq"
PRINTABLE = f"={MARK}|'漢字\x9b\u202e"
NAME = PRINTABLE + '"\x1b]0 owned\a'
INVALID = b"\xff\xc3"
# What must never reach a terminal from a file: its escape sequence, a C1 control, a change of direction.
HARM = b"\x1b\\]0|\xc2\x9b|\xe2\x80\xae|\xff"


def renamed(data, name, *words):
    for word in words:
        data = data.replace(word.encode(), name)
    return data


def awkward_files():
    raw, quoted = NAME.encode() + INVALID, json.dumps(NAME)[1:-1].encode() + INVALID
    # A control character is not XML, and in the first lines it says that a text is not folded stacks.
    spellings = {"perfview.xml": PRINTABLE.encode(), "folded.txt": PRINTABLE.encode() + INVALID, "perfview.json": quoted}
    files = {}
    for path in sorted((FIXTURES / "exports").iterdir()):
        name = spellings.get(path.name, raw.replace(b'"', b""))
        files[path.name] = renamed(path.read_bytes(), name, "Total", "Find", "Changed")
    trace = nettrace.Program(version=6).module(1, NAME).run(f"{NAME}.{NAME}")
    trace.thread_field(2, 42, NAME)
    trace.run("Main", thread=2).event(NAME, 1, 5, name=f"{NAME}Start").event(NAME, 2, 20, name=f"{NAME}Stop")
    state = StateTrace().dump({8: (NAME, 24, [])}, statics={NAME: 8}).metric("Gauge", 20, NAME, NAME, NAME, lastValue="1")
    machine = etl.Etl(buffer_size=4096).process(40, NAME, NAME).thread(40, 7, NAME).image(40, NAME, 0x1000, 0x1000, (NAME, bytes(16), 1))
    machine.interval(0, 10000, "Timer").interval(2, 1, NAME).mark(1, f"{NAME}:start").mark(9, f"{NAME}:stop")
    machine.sample(2, 40, 7, [0x1010]).sample(3, 40, 7, [0x1010], source=2)
    methods = {NAME: profiles.branch(9, 1) + profiles.site(**{NAME: 9})}
    with zipfile.ZipFile(SAMPLES / "il2cpp/arena.zip") as archive:
        pdb = archive.read("GameAssembly.pdb").replace(b"Enemy_TakeDamage", b"=Zq|\x1b]0 \a\xc2\x9b\xff\"'__"[:16].ljust(16))
    return files | {
        "trace": trace.done(), "state": state.end(), "etl": bytes(machine), "pdb": pdb,
        "mibc": profiles.mibc(methods, os=NAME), "dump": profiles.dump(methods).encode(),
        "report": bdn.text(bdn.case(NAME, bdn.launches(2, 9), job=NAME, size=NAME), ProcessorName=NAME).encode(),
        "harness": renamed((FIXTURES / "harness/version-1/harness.json").read_bytes(), quoted, "Every key", "waiting", "no interpreter"),
        "journal": renamed((FIXTURES / "experiments-1.jsonl").read_bytes(), quoted, "Hot", "CSE search"),
        "timings": renamed((FIXTURES / "study/version-1/times.csv").read_bytes(), raw.replace(b'"', b""), "emit"),
        "study": json.dumps({"study": 1, "name": NAME, "environment": {NAME: NAME}, "gates": [
            {"name": NAME, "hypothesis": NAME, "command": "cost", "center": MARK, "inputs": "folded.txt"}]}).encode()}
