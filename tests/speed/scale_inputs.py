"""Inputs of a chosen size, for every loader. Each function gives a file's content.

The number of methods, threads and stacks grows with the size, as that is what finds a square law."""
import json
import random
from typing import Iterator

from tests.support import bdn, nettrace, profiles
from tests.support.exports import fixture
from tests.support.runtime_state import StateTrace

DEPTH = 8


def stacks(count: int, seed: int = 0) -> Iterator[list[int]]:
    """Distinct stacks of method numbers, outermost first. Method 1 is hot, and hotter with a seed."""
    draw = random.Random(seed)
    methods = count // 10
    for number in range(count):
        leaf = 1 if draw.random() < 0.2 + seed % 2 / 5 else number % methods
        yield [0, *(2 + number // 10 ** place % 10 + 10 * place for place in range(DEPTH - 2, 0, -1)), leaf]


def name(method: int) -> str:
    return f"Shop.Area{method % 97}.Type{method // 8}.Step{method}"


def trace(count: int, seed: int = 0) -> bytes:
    program = nettrace.Program()
    for number, stack in enumerate(stacks(count, seed)):
        program.run(";".join(name(method) + "()" for method in stack), time=10 + number / 100,
                    thread=1 + number % (count // 1000 + 1))
    return program.done()


def heap(count: int) -> bytes:
    objects = {0x1000 + 32 * n: (f"Shop.Type{n % (count // 100)}", 32,
                                 [0x1000 + 32 * (target % count) for target in (n + 1, 7 * n)]) for n in range(count)}
    return StateTrace().started().dump(objects, roots=[(0x1000, 0, 0)], per_event=500).end()


def counters(count: int) -> bytes:
    recording = StateTrace().started()
    series = count // 200
    for number in range(count):
        recording.metric("Gauge", 1000 * (number // series), "queue", f"shard={number % series}", lastValue=str(number))
    return recording.end()


def marks(count: int) -> bytes:
    program = nettrace.Program()
    for number in range(count):
        program.event("Game", 1, 2 * number, name="FrameStart").run(f"Main;Step{number % 50}", time=2 * number + 0.5)
        program.event("Game", 2, 2 * number + 1, name="FrameStop")
    return program.done()


def folded(count: int, seed: int = 0) -> str:
    return "".join(";".join(map(name, stack)) + " 3\n" for stack in stacks(count, seed))


def perf_script(count: int) -> str:
    events = "cycles", "instructions"
    return "".join(f"shop 40/{number % (count // 1000)} [000] {1 + number / 1000:.6f}: 1000000 {events[number % 2]}:\n"
                   + "".join(f"\t{0x1000 + 16 * method:x} {name(method)}+0x4 (/opt/shop)\n" for method in stack[::-1]) + "\n"
                   for number, stack in enumerate(stacks(count)))


def perfview_xml(count: int) -> str:
    nodes: dict[tuple[int, int], int] = {}
    samples = []
    for number, stack in enumerate(stacks(count)):
        at = -1
        for method in stack:
            at = nodes.setdefault((at, method), len(nodes))
        samples.append(f'<Sample ID="{number}" Time="{number}" StackID="{at}"/>\n')
    frames = max(method for _, method in nodes) + 1
    return (f'<StackWindow><StackSource><Frames Count="{frames}">\n'
            + "".join(f'<Frame ID="{method}">shop!{name(method)}()</Frame>\n' for method in range(frames))
            + f'</Frames><Stacks Count="{len(nodes)}">\n'
            + "".join(f'<Stack ID="{node}" CallerID="{caller}" FrameID="{method}"/>\n' for (caller, method), node in nodes.items())
            + f'</Stacks><Samples Count="{count}">\n' + "".join(samples) + "</Samples></StackSource></StackWindow>")


def perfview_json(count: int) -> str:
    return json.dumps({"StackSource": {"Samples": [
        {"Time": number, "Stack": [f"shop!{name(method)}()" for method in stack[::-1]]}
        for number, stack in enumerate(stacks(count))]}})


def perfview_csv(count: int) -> str:
    return "Name,Exc %,Exc,Exc Ct\n" + "".join(f"shop!{name(n)}(),{100 / count:.6f},5,5\n" for n in range(count))


def xperf_dumper(count: int) -> str:
    rows = [fixture("xperf-dumper.txt").partition("EndHeader")[0] + "EndHeader\n"]
    for number, stack in enumerate(stacks(count)):
        time, thread = 1000 * number, 1 + number % (count // 1000)
        rows.append(f"SampledProfile, {time}, game.exe (40), {thread}, {16 * stack[-1]:#x}, 0, game.exe!main, "
                    f"game.exe!{name(stack[-1])}, 1, Unbatched\n")
        rows += (f"Stack, {time}, {thread}, {depth}, {16 * method:#x}, game.exe!{name(method)}\n"
                 for depth, method in enumerate(stack[::-1], 1))
    return "".join(rows)


def xperf_profile(count: int) -> str:
    return ("Process Name ( PID), Weight, Usage %, Module Name!Function Name\n"
            + "".join(f"game.exe (40), 1000, 0.01, game.exe!{name(n)}\n" for n in range(count)))


def wpa(count: int) -> str:
    return "Process,Thread ID,Stack,Count\n" + "".join(
        "game.exe (40),7,[Root]/" + "/".join(f"game.exe!{name(method)}" for method in stack) + ",3\n"
        for stack in stacks(count))


def instructions_retired(count: int) -> str:
    return (f"Mining ETL from t.etl for process shop\nSamples for shop: {count} events for Process\nJit-generated code: 100.00% {count}E+04 samples\n\n"
            + "".join(f"00.01%   1E+04      Tier-1    [Shop]{name(n)}()\n" for n in range(count)))


def linker_map(count: int) -> str:
    return (" Game\n\n Timestamp is 5f000000 (Thu Jul  4 00:00:00 2020)\n\n Preferred load address is 0000000180000000\n\n"
            f" Start         Length     Name                   Class\n 0001:00000000 {32 * count:08x}H .text$mn                CODE\n\n"
            "  Address         Publics by Value              Rva+Base               Lib:Object\n\n"
            + "".join(f" 0001:{32 * n:08x}       Step{n} {0x180001000 + 32 * n:016x} f   game.obj\n" for n in range(count))
            + "\n entry point at        0001:00000000\n")


def report(count: int, seed: int = 0) -> str:
    return bdn.text(*(bdn.case(f"Case{n}", bdn.launches(3, 100 + n, seed, iterations=10)) for n in range(count)),
                    title=f"Lab.Suite-{2000 + seed // 12}{1 + seed % 12:02}02-030405")


def profile(count: int, seed: int = 0) -> str:
    draw = random.Random(seed)
    return profiles.dump({f"Step{n}": profiles.branch(draw.randrange(9000), 500) + profiles.site(size=4, Square=3, Strip=1)
                          for n in range(count)})


def search(count: int) -> str:
    return "Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio\n" + "".join(
        f"Kernel{n // 200},{n % 200},{n % 200 - 1 & 0xFFFFFFFF:08x},4,{100 + n % 31},9,1,{10 + n % 17 / 10},1\n"
        for n in range(count))


def timings(count: int) -> str:
    return "workload,condition,time_ms\n" + "".join(f"w{n // 40},dose-{n % 4},{100 + n % 7}\n" for n in range(count))
