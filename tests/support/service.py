"""Writes traces of a service, so that a test knows each request's time by construction."""
import struct

from tests.support.nettrace import MS, RUNDOWN, RUNTIME, Program, sized16, utf16, varint

HOSTING = "Microsoft.AspNetCore.Hosting"
HTTP = "System.Net.Http"
TASKS = "System.Threading.Tasks.TplEventSource"
STARVATION, COOPERATIVE = 6, 8

POOL = ("System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart;"
        "System.Threading.ThreadPoolWorkQueue.Dispatch")
RESUME = "System.Threading.ExecutionContext.RunInternal"
LOOP = "Microsoft.AspNetCore.Server.Kestrel.HttpProtocol+<ProcessRequests>d__1.MoveNext"
SERVER = f"{POOL};{RESUME};{LOOP}"
ENDPOINT = "Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke"
SERIALIZE = "System.Text.Json.JsonSerializer.Serialize"
STUB = "dynamicClass.IL_STUB_PInvoke"
TASK_WAIT = "System.Threading.Tasks.Task.InternalWait;System.Threading.Tasks.Task.SpinThenBlockingWait"


def activity(*path, pid=42):
    """The id of /1/PATH, as EventSource packs it."""
    nibbles = []
    for number in (1, *path):
        if number <= 10:
            nibbles.append(number)
            continue
        size = (number.bit_length() + 7) // 8
        nibbles += [11 + size] + [0] * (len(nibbles) % 2 == 0)
        for byte in number.to_bytes(size, "little"):
            nibbles += [byte >> 4, byte & 15]
    packed = bytes.fromhex("".join(f"{nibble:x}" for nibble in nibbles).ljust(24, "0"))
    checksum = (sum(struct.unpack("<3I", packed)) + 0x599D99AD) % 2**32 ^ pid
    return int.from_bytes(packed + struct.pack("<I", checksum), "little")


class RequestTrace(Program):
    """Times are in ms. `of` is an activity's path, or () for none. Stacks are as for `run`."""

    def __init__(self, **options):
        super().__init__(**options)
        self.has_sampler = False
        self.module(2, "System.Private.CoreLib")

    def address(self, name):
        if name.startswith(("System.", "Microsoft.")) and name not in self.addresses:
            self.addresses[name] = 0x10000 + 0x100 * len(self.addresses)
            self.load(0, self.addresses[name], name, self.addresses[name], module=2)
        return super().address(name)

    def library(self, module, *names):
        number = 3 + len(self.addresses)
        self.module(number, module)
        for name in names:
            self.addresses[name] = 0x10000 + 0x100 * len(self.addresses)
            self.load(0, self.addresses[name], name, self.addresses[name], module=number)
        return self

    def native(self, name):
        self.addresses[name] = 0x900000 + 0x100 * len(self.addresses)
        return self.symbol(name, self.addresses[name])

    def log(self, provider, event_id, time, payload=b"", of=(), stack="", **more):
        frames = [self.address(name) for name in reversed(stack.split(";")) if name]
        return self.event(provider, event_id, time, payload, stack=frames,
                          activity=activity(*of) if of else 0, **more)

    def request(self, path, start, end, of=(), thread=1, ends_on=None, stop_stack=""):
        """Either time may be None."""
        if start is not None:
            self.log(HOSTING, 3, start, utf16("GET") + utf16(path), of, name="RequestStart", thread=thread)
        if end is not None:
            self.log(HOSTING, 4, end, b"", of, stop_stack, name="RequestStop", thread=ends_on or thread)
        return self

    def requests(self, lengths, path="/work", first=1):
        """One starts every ms. A length of None leaves it open."""
        for number, length in enumerate(lengths, first):
            self.request(path, number, None if length is None else number + length, (number,))
        return self

    def call(self, path, start, end, of, stack=""):
        address = utf16("http") + utf16("db") + struct.pack("<i", 80) + utf16(path) + bytes(6)
        self.log(HTTP, 1, start, address, of, stack, name="RequestStart")
        return self.log(HTTP, 2, end, struct.pack("<i", 200), of, name="RequestStop", thread=2)

    def connect(self, time):
        return self.log(HTTP, 4, time, name="ConnectionEstablished", thread=2)

    def pause(self, start, end, number=1):
        self.log(RUNTIME, 9, start, struct.pack("<IIH", 1, number, 0), thread=9)
        self.log(RUNTIME, 1, start, struct.pack("<4IHQ", number, 0, 0, 0, 0, 0), thread=9)
        self.log(RUNTIME, 2, end, struct.pack("<IIH", number, 0, 0), thread=9)
        return self.log(RUNTIME, 3, end, bytes(2), thread=9)

    def lock(self, start, end, of, stack, thread=1):
        self.log(RUNTIME, 81, start, struct.pack("<BHQQQ", 0, 0, 7, 7, 5), of, stack, thread=thread)
        self.wait(start, end, of, stack, thread)
        return self.log(RUNTIME, 91, end, struct.pack("<BHd", 0, 0, (end - start) * 1e6), of, thread=thread)

    def wait(self, start, end, of, stack, thread=1):
        self.log(RUNTIME, 301, start, struct.pack("<BQH", 1, 7, 0), of, stack, thread=thread)
        return self if end is None else self.log(RUNTIME, 302, end, bytes(2), of, thread=thread)

    def awaits(self, start, end, of, stack, task, own_task):
        self.log(TASKS, 10, start, struct.pack("<5i", 1, 0, task, 2, own_task), of, stack, name="TaskWaitBegin")
        return self.log(TASKS, 11, end, struct.pack("<3i", 1, 0, task), name="TaskWaitEnd", thread=2)

    def sampled(self, time, stack, blocked_ms=0, **more):
        """A CPU sample of 1 ms, or the end of a wait, as the sampler of `collect` writes them."""
        if not self.has_sampler:
            self.log("Clrlens.Sampler", 1, 0, sized16(b"kernel") + varint(MS) + b"\1\1", name="Sampler")
        self.has_sampler = True
        return self.log("Universal.Events", 2 if blocked_ms else 1, time, varint(blocked_ms * MS or 1), stack=stack,
                        name="cswitch" if blocked_ms else "cpu", **more)

    def pool_goal(self, time, goal, reason, new_thread=True):
        self.log(RUNTIME, 55, time, struct.pack("<dIIH", 0, goal, reason, 0), thread=8)
        return self.log(RUNTIME, 50, time + 1, struct.pack("<IIH", goal, 0, 0), thread=8) if new_thread else self

    def stop(self, time=900):
        """Rundown begins then, and lasts until 1000 ms or later."""
        return self.event(RUNDOWN, 148, time, bytes(2)).done()


def whole_run(end):
    """It has the runtime's start, and its end at that time."""
    return RequestTrace().event(RUNTIME, 187, 0, bytes(64)).event(RUNTIME, 157, end, bytes(16))


def awaiting_run(pause, sleeps=False):
    """Nine rounds of 32 ms of work in an async method. Between them it awaits a timer, or else sleeps."""
    trace = whole_run(9 * 32 + 8 * pause)
    resumed = f"{POOL};System.Threading.TimerQueue.FireNextTimers;{RESUME};App.Work+<Send>d__1.MoveNext"
    for start in range(0, 9 * (32 + pause), 32 + pause):
        if start and sleeps:
            trace.sampled(start, f"{resumed};Flush;System.Threading.Thread.Sleep", blocked_ms=pause)
        for ms in range(32):
            trace.sampled(start + ms + 0.5, f"{resumed};Step{ms % 8}")
    return trace


def parallel_run(body_ms, other_loop=False):
    """Two threads run a loop of Tally, whose body is inlined. Another loop's body is not."""
    start, replica, worker = (f"System.Threading.Tasks.{name}" for name in ("Parallel.For", "TaskReplicator+Replica.Execute", "Parallel.ForWorker"))
    trace = whole_run(200 + body_ms).library("System.Threading.Tasks.Parallel", start, replica, worker)
    for ms in range(200):
        trace.sampled(ms + 0.5, f"Main;Sum;{start};{replica};{worker};Step{ms % 8}" if other_loop else f"Main;Step{ms % 8}")
    for ms in range(200, 200 + body_ms):
        trace.sampled(ms + 0.5, f"Main;Tally;{start};{replica};{worker}").sampled(ms + 0.5, f"{POOL};{replica};{worker}", thread=2)
    return trace.stop(200 + body_ms)


def busy_service(**options):
    """Every kind of event that bears on a request."""
    trace = RequestTrace(**options).request("/orders/17", 10, 110, (1,)).request("/orders/18", 20, None, (2,), thread=3)
    trace.request("", None, 5).log(HOSTING, 5, 109, of=(1,), name="UnhandledException")
    trace.call("/stock/4?x=1", 20, 60, (1, 1), "Order").pause(30, 35).lock(60, 70, (1,), f"{SERVER};Audit")
    trace.awaits(80, 90, (1,), "Order", 5, 6).awaits(81, 91, (1,), LOOP, 6, 7)
    trace.wait(21, None, (2,), f"{SERVER};Block;{TASK_WAIT}", thread=3)
    trace.log("Shop", 1, 11, of=(1, 2), name="CheckoutStart").log("Shop", 2, 19, of=(1, 2), name="CheckoutStop")
    return trace.pool_goal(600, 5, STARVATION).pool_goal(700, 6, COOPERATIVE).pool_goal(800, 7, COOPERATIVE)
