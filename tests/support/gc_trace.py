"""Writes the runtime's GC events, from the published layouts. Times are in ms."""
import struct

from tests.support.nettrace import RUNDOWN, RUNTIME, Program

OTHER, FOR_GC, PREPARATION = 0, 1, 6
BLOCKING, BACKGROUND, FOREGROUND = 0, 1, 2
SMALL, INDUCED, LARGE = 0, 1, 4


class GcTrace(Program):
    def suspend(self, time, reason=FOR_GC, thread=1, after=0):
        """The threads have stopped 0.1 ms later."""
        self.event(RUNTIME, 9, time, struct.pack("<IIH", reason, after, 0), thread=thread)
        return self.event(RUNTIME, 8, time + 0.1, bytes(2), thread=thread)

    def restart(self, time, thread=1):
        return self.event(RUNTIME, 3, time, bytes(2), thread=thread)

    def trigger(self, time, stack, thread=1):
        return self.event(RUNTIME, 35, time, bytes(6), thread=thread,
                          stack=[self.address(name) for name in reversed(stack.split(";"))])

    def begin(self, time, number, generation=0, reason=SMALL, kind=BLOCKING, thread=1):
        return self.event(RUNTIME, 1, time, struct.pack("<IIIIHQ", number, generation, reason, kind, 0, 0), thread=thread)

    def history(self, time, before=1000, after=100, heaps=1, concurrent=False, thread=1):
        """Each heap has these sizes, all in generation 0."""
        self.event(RUNTIME, 205, time, struct.pack("<QiIIIIH", 0, heaps, 0, 0, 0, concurrent, 0), thread=thread)
        sizes = b"".join(size.to_bytes(self.pointer_size, "little") for size in (before, 0, 0, after, *[0] * 36))
        for _ in range(heaps):
            self.event(RUNTIME, 204, time, bytes(26 + 7 * self.pointer_size) + struct.pack("<I", 4) + sizes, thread=thread)
        return self

    def finish(self, time, number, after=100, thread=1):
        self.event(RUNTIME, 2, time, struct.pack("<IIH", number, 0, 0), thread=thread)
        return self.event(RUNTIME, 4, time, struct.pack("<Q", after) + bytes(86), thread=thread)

    def collect(self, number, time, pause, stack="Main", generation=0, reason=SMALL, before=1000, after=100):
        """A blocking collection that fills all but 0.4 ms of its pause."""
        self.suspend(time, after=number - 1).trigger(time + 0.1, stack).begin(time + 0.2, number, generation, reason)
        self.history(time + pause - 0.2, before, after).finish(time + pause - 0.2, number, after)
        return self.restart(time + pause)

    def stopped(self, time):
        """The whole file. Rundown starts then, and ends at 1 s."""
        return self.event(RUNDOWN, 148, time, bytes(2)).done()
