"""Every fuzz target, and how to run one. Each format in the program's table is a target."""
import hashlib
import json
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.fuzz import seeds
from tests.source import elf, pdb
from tests.support import perf_data
from tests.support.cli import BUILD, ENVIRONMENT, LARGEST_SEED, SAMPLES, run
from tests.support.profiles import PROFILED, SALE
from tests.support.samples import FINDINGS, FIXTURES

FUZZER = BUILD / "tests/fuzz/fuzzer"
LIMITS = ["-timeout=1200", "-malloc_limit_mb=1024", "-rss_limit_mb=2048"]
# libFuzzer's and ASan's bookkeeping would otherwise take most of the time.
SPEED = ["-entropic=0", "-reload=0", "-print_funcs=0", "-report_slow_units=1200"]
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=4",
                     "UBSAN_OPTIONS": "print_stacktrace=1"}


@dataclass
class Target:
    seeds: list
    file: str = "input"  # where each input is written
    words: tuple = ("input",)  # the command line to load then
    beside: dict = field(default_factory=dict)  # files that do not change


@dataclass
class Outcome:
    finding: str  # the fuzzer's report; empty when it found nothing
    cpu_seconds: float
    executions: int
    edges: int


def listed(kind):
    lines = subprocess.run([FUZZER, "--list"], capture_output=True, text=True, check=True).stdout
    return re.findall(rf"^{kind} (\S+)$", lines, re.M)


def by_format(files):
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for data in dict.fromkeys(files):
            (path := Path(folder, "input")).write_bytes(data)
            done = run("info", path, "--format", "json")
            for facts in json.loads(done.stdout)["inputs"][:1] if done.returncode == 0 else []:
                found.setdefault(facts["format"], []).append(data)
    return found


def beside_a_trace(name, *more):
    """A file that is read only for the sake of a native trace."""
    files = seeds.arena_with_short_trace()
    return Target([*([files.pop(name)] if name in files else []), *more], name, ("arena.etl",), files)


def beside_an_r2r_trace(name, *builds):
    files = {f"app/{path.name}": path.read_bytes() for path in (SAMPLES / "r2r/composite").iterdir()}
    return Target([(SAMPLES / "r2r" / build / name).read_bytes() for build in builds], f"app/{name}",
                  ("trace", "--assemblies", "app"), files | {"trace": seeds.precompiled_trace()})


def all_targets():
    files = by_format(seeds.files())
    targets = {name: Target(files.get(name, []), words=("input", "--base", "base"),
                            beside={"base": files.get(name, [b""])[0]}) for name in listed("format")}
    line_map = {"Assembly-CSharp.cpp": {"Enemy.cs": {str(line): line // 2 for line in range(2, 120, 9)}}}
    workspace = {"trace": seeds.small_trace().done(), "state": seeds.state_trace(), "etl": seeds.small_etl(),
                 "report": seeds.small_report(), "profile": SALE.read_bytes()}
    study = {path.name: path.read_bytes() for path in (FIXTURES / "study/version-1").iterdir()}
    search = {"search/Kernel/diff/default.dasm": seeds.LISTING.replace(b"eax", b"ecx"),
              "search/Kernel/default-report.json": seeds.small_report(),
              "search/Kernel/00000000-report.json": seeds.small_report()}
    portable = pdb.portable_pdb(pdb.DOCUMENTS | {"/src/Generated.cs": b""}, pdb.METHODS, embed=True)
    library = elf.small_files()
    targets |= {
        "kept-code": Target([pdb.trace_with_kept_code().rundown_done().end()], "trace", ()),
        "elf-binary": Target([library["libgame.so"]], "libgame.so", (), library),
        "elf-debug": Target([library["libgame.so.dbg"]], "libgame.so.dbg", (), library),
        "portable-pdb": Target([portable, pdb.assembly_embedding(portable)]),
        "gc-events": Target([seeds.gc_trace(), seeds.gc_trace(pointer_size=4)], words=("input", "--base", "base"),
                            beside={"base": seeds.gc_trace()}),
        "packing": Target(seeds.packed()),
        "assembly": Target([path.read_bytes() for path in sorted(SAMPLES.glob("pgo/*/*.dll"))], "next/Checkout.dll",
                           ("profile", "--assemblies", "next", "--old-assemblies", "old"),
                           {"profile": SALE.read_bytes(), "old/Checkout.dll": (PROFILED / "Checkout.dll").read_bytes()}),
        "profile-events": Target([seeds.profile_trace()]),
        "r2r-image": beside_an_r2r_trace("Precompiled.dll", "published", "composite"),
        "r2r-composite": beside_an_r2r_trace("Precompiled.r2r.dll", "composite"),
        "perf-map": Target([perf_data.PERF_MAP], "perf-40.map", ("perf.data",), {"perf.data": perf_data.recording()}),
        "jitdump": Target([perf_data.JITDUMP], "jit-40.dump", ("perf.data",), {"perf.data": perf_data.recording()}),
        "trace-pdb": beside_a_trace("GameAssembly.pdb"),
        "trace-binary": beside_a_trace("GameAssembly.dll"),
        "method-map": beside_a_trace("il2cppOutput/MethodMap.tsv"),
        "line-map": beside_a_trace("il2cppOutput/LineNumberMappings.json", json.dumps(line_map).encode()),
        "study": Target([study["study.json"]], beside=study),
        "build-file": Target([seeds.elf_head(), seeds.arena_files()["GameAssembly.dll"]], "build-1.txt",
                             ("study.json",), study),
        "bundle": Target([seeds.bundle_without_checksums()]),
        "bundle-manifest": Target([seeds.manifest()]),
        "listing": Target([seeds.LISTING], "search/Kernel/bdn_cse_00000000.dasm", ("search", "--diff", "0"), search),
        "cse-plan": Target(seeds.plans("experiment_plan")),
        "requests": Target(seeds.services()),
        "xpress": Target(seeds.xpress()),
        "harness-plan": Target(seeds.plans("harness_plan")),
        "diagnostics": Target(seeds.diagnostics()),
        "websocket": Target(seeds.websocket()),
        "providers": Target([b'Mine:0xFF:5:a=1;b="x,y",Microsoft-Windows-DotNETRuntime:0x10:Verbose,Mine']),
        "workload-output": Target([b"clrlens ready 5\nclrlens result a b\nother\nclrlens iteration 120.5 3\nclrlens done\n",
                                   b"clrlens unavailable no interpreter\r\n"]),
        "page-request": Target([b"GET %s HTTP/1.1\r\nAccept: */*\r\nHost: 127.0.0.1:80" % path
                                for path in (b"/", b"/lib/a%20b.wasm?v=1", b"/clrlens.js", b"/lib/%2e%2e/../secret", b"/.env")],
                               beside={"site/index.html": b"public", "site/lib/a b.wasm": b"public", "site/.env": b"secret",
                                       "secret": b"secret", "site2/index.html": b"secret"}),
        "console-log": Target([b'[7:7:1231/085500.1:INFO:CONSOLE:12] "clrlens result "a"\r\nb", source: http://127.0.0.1/ (12)\n'
                               b'[7:9:1231/085500.1:ERROR:bus.cc:408] no bus\n[1231/085500.1:INFO:CONSOLE(3)] "Uncaught x", source:  (3)']),
        "tool-output": Target(seeds.tool_output()),
        "options": Target(list(seeds.command_lines()), words=tuple(workspace), beside=workspace),
    }
    for (name, wide), narrow in zip(seeds.measure_traces().items(), seeds.measure_traces(pointer_size=4).values()):
        targets[name] = Target([wide, narrow], words=("input", "--base", "base"), beside={"base": wide})
    for folder in sorted(FINDINGS.glob("*")):
        targets[folder.name].seeds += [path.read_bytes() for path in sorted(folder.iterdir())]
    return targets


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, target, folder, *options):
    """`folder` keeps the corpus and the findings from one run to the next."""
    files = {**{f"stage/{path}": data for path, data in target.beside.items()}, f"stage/{target.file}": b"",
             **{f"corpus/{hashlib.sha1(data).hexdigest()}": data for data in target.seeds}}
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    longest = min(2 * max(map(len, target.seeds)) + 1000, LARGEST_SEED)
    command = [FUZZER, f"--target={name}", f"--file={target.file}", *(f"--with={word}" for word in target.words),
               *LIMITS, *SPEED, f"-max_len={longest}", "-print_final_stats=1", f"-artifact_prefix={folder}/", *options]
    before = cpu_of_children()
    done = subprocess.run(command, cwd=folder / "stage", stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace", env={**ENVIRONMENT, **SANITIZER_OPTIONS, "TMPDIR": str(folder)})
    report = "\n".join(line for line in done.stderr.splitlines() if not re.match(r"#\d|INFO|stat::|\tNEW_FUNC", line))
    def last(pattern):
        return int(["0", *re.findall(pattern, done.stderr)][-1])
    return Outcome(f"exit {done.returncode}\n{report}" if done.returncode else "", cpu_of_children() - before,
                   last(r"executed_units: (\d+)"), last(r"cov: (\d+)"))
