"""Builds samples/workloads/Arena as a Windows library, and writes traces of it.

Addresses come from llvm-objdump and llvm-symbolizer, never from clrlens.
"""
import json
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from tests.support.cli import SAMPLES
from tests.support.etl import Etl

TOOLS = ("clang", "lld-link", "llvm-objdump", "llvm-symbolizer")
needs_llvm = unittest.skipUnless(all(map(shutil.which, TOOLS)), "needs clang, lld and llvm")
SOURCES = SAMPLES / "workloads/Arena"
GENERATED = "Assembly-CSharp.cpp"
BUILD_FOLDER = "C:\\Arena\\il2cppOutput"
PID, TID = 40, 7
ENGINE_BASE, ENGINE_PDB = 0x5000_0000, ("UnityPlayer_Win64.pdb", bytes(range(16)), 1)


def tool(*command, cwd, stdin=None):
    return subprocess.run(command, cwd=cwd, input=stdin, text=True, check=True,
                          stdout=subprocess.PIPE).stdout


def compile_object(folder, source, arch="x86_64", *flags):
    name = Path(source).with_suffix(".obj").name
    tool("clang", f"--target={arch}-pc-windows-msvc", "-O2", "-g", "-gcodeview", "-funwind-tables",
         "-ffunction-sections", "-fno-addrsig", f"-ffile-compilation-dir={BUILD_FOLDER}", *flags,
         "-c", source, "-o", name, cwd=folder)
    return name


def link(folder, objects, *flags):
    tool("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug", "/opt:icf", "/safeseh:no",
         f"/pdbsourcepath:{BUILD_FOLDER}", "/pdbaltpath:%_PDB%", "/out:GameAssembly.dll", *flags,
         *objects, cwd=folder)


class Library:
    """A built GameAssembly.dll, as other tools see it."""

    def __init__(self, folder):
        self.folder, self.dll = folder, folder / "GameAssembly.dll"
        data = self.dll.read_bytes()
        coff = struct.unpack_from("<I", data, 0x3C)[0] + 4
        self.wide = struct.unpack_from("<H", data, coff)[0] == 0x8664
        self.timestamp = struct.unpack_from("<I", data, coff + 4)[0]
        self.size = struct.unpack_from("<I", data, coff + 20 + 56)[0]
        self.code_bytes = struct.unpack_from("<I", data, data.index(b".text\0") + 8)[0]
        record = data.index(b"RSDS")
        self.guid, self.age = struct.unpack_from("<16sI", data, record + 4)
        self.linked_base = 0x1_8000_0000 if self.wide else 0x1000_0000
        self.base = 0x7FF8_1234_0000 if self.wide else 0x6234_0000

    def instructions(self):
        """(rva, bytes in hex, text) for all its code."""
        listing = tool("llvm-objdump", "-d", "--x86-asm-syntax=intel", self.dll.name, cwd=self.folder)
        return [(int(address, 16) - self.linked_base, code.replace(" ", ""), text.replace("\t", " "))
                for address, code, text in re.findall(r"^ *([0-9a-f]+): ([0-9a-f ]+)\t(.*)$", listing, re.M)]

    def frames(self, rvas):
        """For each address, the functions there, the outermost first."""
        answers = tool("llvm-symbolizer", "--obj=GameAssembly.dll", "--relative-address",
                       "--output-style=JSON", cwd=self.folder, stdin="".join(f"{rva:#x}\n" for rva in rvas))
        return [json.loads(line)["Symbol"][::-1] for line in answers.splitlines()]

    def recording(self, **image):
        etl = Etl(pointer_size=8 if self.wide else 4)
        etl.process(PID, "Arena.exe")
        etl.thread(PID, TID, "Main")
        etl.interval(0, 10000, "Timer")
        image = {"pdb": ("GameAssembly.pdb", self.guid, self.age), "timestamp": self.timestamp, **image}
        etl.image(PID, "C:\\Arena\\GameAssembly.dll", self.base, self.size, **image)
        etl.image(PID, "C:\\Arena\\UnityPlayer.dll", ENGINE_BASE, 0x10000, pdb=ENGINE_PDB)
        return etl

    def trace(self, stacks, **image):
        """An ETL of (count, [rva, ...]) pairs, each leaf first. The engine called them all."""
        etl = self.recording(**image)
        # Each stack's samples are spread over the whole time.
        moments = sorted(((n + 0.5) / count, rvas) for count, rvas in stacks for n in range(count))
        for time, (_, rvas) in enumerate(moments, 1):
            etl.sample(time, PID, TID, [self.base + rva for rva in rvas] + [ENGINE_BASE + 0x1234])
        return bytes(etl)


class Arena(Library):
    def __init__(self, folder, arch="x86_64", edit=lambda text: text, timestamp=0x6500_0000):
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
        (folder / GENERATED).write_text(edit((folder / GENERATED).read_text()))
        objects = [compile_object(folder, source, arch) for source in (GENERATED, "runtime.cpp")]
        link(folder, objects, "/opt:ref", f"/timestamp:{timestamp}", "/map:GameAssembly.map")
        super().__init__(folder)
        everything = self.instructions()
        self.padding = [rva for rva, _, text in everything if text == "int3"]
        code = [row for row in everything if row[2] != "int3"]
        self.code = [(*row, frames) for row, frames in zip(code, self.frames(row[0] for row in code))]

    def symbol(self, start):
        return re.search(rf"\b{start}_m[0-9A-F]{{40}}\w*", (self.folder / GENERATED).read_text())[0]

    def line_of(self, text):
        lines = (self.folder / GENERATED).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def body(self, function):
        return [row for row in self.code if function in row[3][0]["FunctionName"]]

    def at(self, function, inlined=None, text=""):
        """The first such instruction of the function itself, or of what was inlined into it."""
        return next(rva for rva, _, spelled, frames in self.body(function) if text in spelled and (
            inlined in frames[-1]["FunctionName"] and len(frames) > 1 if inlined else len(frames) == 1))

    def after_call(self, function, callee=None):
        """The return address of a direct call, or of the indirect one."""
        target = hex(self.linked_base + self.body(callee)[0][0]) if callee else "["
        return next(rva + len(code) // 2 for rva, code, text, _ in self.body(function)
                    if text.startswith("call") and target in text)

    def workload(self):
        """Stacks by the mechanism that they should be charged to, with weights of our choosing."""
        entry = [self.after_call("il2cpp_runtime_invoke", "Battle_Tick")]
        virtual = [self.after_call("Battle_Tick"), *entry]
        add, new, invoke = ([self.after_call("Battle_Tick", callee), *entry]
                            for callee in ("List_1_Add", "object_new", "_Multicast"))
        folded = next(rva for rva, _, _, frames in self.code if "_get_" in frames[0]["FunctionName"])
        return {
            "managed": [(190, [self.at("Enemy_TakeDamage", "Rules_Absorb", "div"), *virtual]),
                        (40, [self.at("Enemy_TakeDamage", text="sub"), *virtual]),
                        (70, [self.at("Battle_Tick", text="mov"), *entry]),
                        (30, [folded, self.after_call("Battle_Tick", "_get_"), *entry])],
            "shared-body": [(50, [self.at("List_1_Add", text="and"), *add])],
            "generic-sharing": [(60, [self.at("List_1_Add", "rgctx"), *add])],
            "class-init": [(45, [self.at("Enemy_TakeDamage", "class_init_inline"), *virtual])],
            "dispatch": [(85, [self.at("Battle_Tick", "get_virtual_invoke_data"), *entry]),
                         (35, [self.at("Battle_Tick", "Invoke", "call"), *entry])],
            "delegates": [(55, [self.at("_Multicast", text="cmp"), *invoke])],
            "allocation": [(25, [self.at("object_new"), *new]),
                           (140, [self.at("GC_malloc_kind", text="byte ptr"),
                                  self.after_call("object_new", "GC_malloc_kind"), *new])],
            "barriers": [(38, [self.at("WriteBarrier"), *add])],
            "checks": [(22, [self.at("Battle_Tick", "NullCheck"), *entry])],
            "unresolved": [(115, [])],
        }

    def workload_trace(self):
        return self.trace([stack for stacks in self.workload().values() for stack in stacks])
