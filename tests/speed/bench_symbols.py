"""Resolves 1,000 addresses in a large PDB, beside llvm-symbolizer.

The library is built once, in the build folder, from generated C++ in the shape of IL2CPP's.
"""
import hashlib
import json
import os
import random
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.cli import BUILD, CLRLENS, report
from tests.support.player import SOURCES, compile_object, link, tool

FOLDER = BUILD / "bench/symbols"
FUNCTIONS_IN_A_FILE, FILES, ADDRESSES, RUNS = 400, 500, 1000, 7
PLACEHOLDER = "UnitXXXX"


def generated_source():
    lines = ['#include "il2cpp-codegen.h"']
    for number in range(FUNCTIONS_IN_A_FILE):
        digest = hashlib.sha1(str(number).encode()).hexdigest().upper()
        lines += [f"IL2CPP_EXTERN_C int {PLACEHOLDER}_Method{number}_m{digest}(RuntimeObject *o, const MethodInfo *method) {{",
                  "  NullCheck(o);",
                  f"  il2cpp_codegen_runtime_class_init_inline(il2cpp_rgctx_data(method, {number % 7}));",
                  f"  int a = VirtualFuncInvoker1<int, int>::Invoke({number % 8}, o, {number});",
                  f"  RuntimeObject *b = il2cpp_codegen_object_new(il2cpp_rgctx_data(method, {number % 5}));",
                  "  return a + VirtualFuncInvoker1<int, int>::Invoke(1, b, a);", "}"]
    return "\n".join(lines) + "\n"


def build():
    """One file is compiled, and its object copied under other names, which takes seconds and not an hour."""
    shutil.copytree(SOURCES, FOLDER, dirs_exist_ok=True)
    (FOLDER / "unit.cpp").write_text(generated_source())
    with ThreadPoolExecutor() as pool:
        unit, runtime = pool.map(lambda source: compile_object(FOLDER, source), ("unit.cpp", "runtime.cpp"))
    code = (FOLDER / unit).read_bytes()
    objects = [f"unit{number}.obj" for number in range(FILES)]
    for number, name in enumerate(objects):
        (FOLDER / name).write_bytes(code.replace(PLACEHOLDER.encode(), f"Unit{number:04}".encode()))
    link(FOLDER, [*objects, runtime], "/opt:noref,noicf")
    for name in objects:
        (FOLDER / name).unlink()


def measure(command, stdin):
    """Seconds, and the peak of resident memory in MB."""
    with open(stdin) as addresses:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=FOLDER, stdin=addresses, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command[0]
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def main():
    pdb = FOLDER / "GameAssembly.pdb"
    if not pdb.exists():
        build()
    sizes = report("symbols", pdb, "--top", 1)["summary"]
    chooser = random.Random(1)
    addresses = [hex(0x1000 + chooser.randrange(sizes["code_bytes"])) for _ in range(ADDRESSES)]
    (FOLDER / "addresses.txt").write_text("\n".join(addresses) + "\n")
    commands = {"clrlens": [CLRLENS, "symbols", pdb.name, "--address", ",".join(addresses), "--format", "json"],
                "llvm-symbolizer": ["llvm-symbolizer", "--obj=GameAssembly.dll", "--relative-address", "--output-style=JSON"]}
    runs = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            runs[name].append(measure(command, FOLDER / "addresses.txt"))

    ours = [row for row in json.loads(tool(*commands["clrlens"], cwd=FOLDER))["rows"] if row["inline_depth"] == 0]
    theirs = [json.loads(line)["Symbol"][-1] for line in
              tool(*commands["llvm-symbolizer"], cwd=FOLDER, stdin="\n".join(addresses) + "\n").splitlines()]
    pairs = [(row, frame) for row, frame in zip(ours, theirs, strict=True) if row["name"]]
    agreed = sum((row["name"], row["line"]) == (frame["FunctionName"], frame["Line"]) for row, frame in pairs)
    print(f"\n### {ADDRESSES:,} addresses in a PDB of {pdb.stat().st_size / 1e6:.0f} MB with {sizes['functions']:,} functions\n")
    print("| Tool | Median of the runs | Peak memory | Time against clrlens |\n|---|---|---|---|")
    medians = {name: statistics.median(seconds for seconds, _ in results) for name, results in runs.items()}
    for name, results in runs.items():
        print(f"| {name} | {medians[name] * 1000:.0f} ms | {max(memory for _, memory in results):.0f} MB "
              f"| {medians[name] / medians['clrlens']:.1f}× |")
    print(f"\nFunction and line agree at {agreed} of the {len(pairs)} addresses that are not in padding.")


if __name__ == "__main__":
    main()
