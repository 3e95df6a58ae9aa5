"""Writes traces of one program in two builds, whose differences are known by construction."""
import random
import struct

from tests.support import nettrace as nt

MINOPT, INSTRUMENTED = (nt.JITTED | tier << 7 for tier in (1, 6))
ENGINE = "BenchmarkDotNet.EngineEventSource"


def full(name):
    return name if "." in name else f"App.Work.{name}"


class Build(nt.Program):
    """Methods are in Tier-1 unless `compiled` says otherwise first. Unless `exits` is false, the trace
    holds a whole run."""

    def __init__(self, command="dotnet app.dll", exits=True, **options):
        super().__init__(**options)
        self.command, self.exits, self.now = command, exits, 1

    def compiled(self, name, flags=nt.TIER1, size=0x80, il=0, caller=None, time=0):
        """New code of the method, which later samples land in."""
        address = self.addresses[name] = 0x800000 + 0x100 * (len(self.rows) + self.events)
        number = hash(name) % 2**40
        if il or caller:
            self.event(nt.RUNTIME, 145, 0, struct.pack("<QQII", number, 1, 0, il) + nt.method_names(full(name)) + bytes(2),
                       stack=[self.address(caller)] if caller else ())
        return self.load(time, number, full(name), address, flags, size=size)

    def inlining(self, caller, callee, refusal=None):
        names = 2 * nt.method_names(full(caller)) + nt.method_names(full(callee))
        return self.event(nt.RUNTIME, 192 if refusal else 185, 0,
                          names + (bytes(4) + nt.utf16(refusal) if refusal else b"") + bytes(2))

    def work(self, counts, shuffled=True, pace=1, **more):
        """A sample each `pace` ms, from {stack: count}: mixed, or one stack after the other."""
        stacks = [stack for stack, count in counts.items() for _ in range(count)]
        if shuffled:
            random.Random(len(stacks)).shuffle(stacks)
        for stack in stacks:
            self.run(stack, time=self.now, **more)
            self.now += pace
        return self

    def engine(self, number, name, payload):
        return self.event(ENGINE, number, self.now, payload, name=name)

    def benchmark(self, name):
        return self.engine(1, "BenchmarkStart", nt.utf16(name))

    def iteration(self, counts, operations=1000):
        self.engine(15, "WorkloadActualStart", struct.pack("<q", operations))
        self.now += 0.5
        self.work(counts)
        self.now -= 0.5
        self.engine(16, "WorkloadActualStop", struct.pack("<q", operations))
        self.now += 1
        return self

    def done(self):
        if self.exits:
            self.event(nt.RUNTIME, 157, self.now, bytes(16))
        self.event("Microsoft-DotNETCore-EventPipe", 1, self.now,
                   nt.utf16(self.command) + nt.utf16("Linux") + nt.utf16("x64"), name="ProcessInfo")
        return self.event(nt.RUNDOWN, 146, self.now, bytes(2)).end()


def short(document, *keys):
    return [(row["name"].removeprefix("App.Work.").partition("(")[0], *(row[key] for key in keys))
            for row in document["rows"]]
