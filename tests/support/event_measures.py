"""Writes the runtime's events for allocations, locks, waits, throws and compilations."""
import struct

from tests.support.nettrace import RUNTIME, TIER0, TIER1, Program, method_names, utf16


def allocation(type_name, size, pointer_size=8):
    return bytes(4 + 2 + pointer_size) + utf16(type_name) + bytes(pointer_size) + struct.pack("<QQ", size, 0)


def tick(type_name, amount, pointer_size=8, large=False):
    return (struct.pack("<IIHQ", amount % 2**32, large, 0, amount) + bytes(pointer_size) + utf16(type_name)
            + bytes(4 + pointer_size) + struct.pack("<Q", 24))


def contention(lock, owner, pointer_size=8):
    return bytes(3) + lock.to_bytes(pointer_size, "little") + bytes(pointer_size) + struct.pack("<Q", owner)


class Service(Program):
    """Stacks are written as in Program. A method's assembly is named by its first word."""

    def __init__(self, **options):
        super().__init__(**options)
        self.modules = {"App": 1}

    def address(self, name):
        if name != "?" and name not in self.addresses:
            full = name if "." in name else f"App.Work.{name}"
            assembly = full.split(".")[0]
            if assembly not in self.modules:
                self.module(self.modules.setdefault(assembly, len(self.modules) + 1), assembly)
            self.addresses[name] = start = 0x10000 + 0x100 * len(self.addresses)
            self.load(0, start, full, start, TIER1, module=self.modules[assembly])
        return super().address(name)

    def at(self, event_id, time, stack, payload, **more):
        frames = [self.address(name) for name in reversed(stack.split(";")) if name]
        return self.event(RUNTIME, event_id, time, payload, stack=frames, **more)

    def allocate(self, time, stack, type_name, size, **more):
        return self.at(303, time, stack, allocation(type_name, size, self.pointer_size), **more)

    def tick(self, time, stack, type_name, amount, large=False, **more):
        return self.at(10, time, stack, tick(type_name, amount, self.pointer_size, large), **more)

    def start_wait(self, time, stack, **more):
        return self.at(301, time, stack, bytes(3 + self.pointer_size), **more)

    def stop_wait(self, time, **more):
        return self.at(302, time, "", bytes(2), **more)

    def wait(self, time, ms, stack, **more):
        return self.start_wait(time, stack, **more).stop_wait(time + ms, **more)

    def contend(self, time, ms, stack, lock=8, owner=0, **more):
        """With the wait that it blocks in. Without `ms` it never ends."""
        self.at(81, time, stack, contention(lock, owner, self.pointer_size), **more).start_wait(time, stack, **more)
        if ms is not None:
            self.stop_wait(time + ms, **more).at(91, time + ms, "", struct.pack("<BHd", 0, 0, ms * 1e6), **more)
        return self

    def throw(self, time, stack, type_name, message="failed", **more):
        payload = utf16(type_name) + utf16(message) + bytes(self.pointer_size + 8)
        return self.at(80, time, stack + ";System.Runtime.EH.DispatchEx", payload, **more)

    def start_jit(self, time, method_id, stack, **more):
        return self.at(145, time, stack, struct.pack("<QQII", method_id, 1, 0, 9) + method_names(""), **more)

    def stop_jit(self, time, method_id, name, flags=TIER0, version=0, **more):
        start = 0x900000 + 0x1000 * method_id + 0x100 * version
        payload = struct.pack("<QQQIII", method_id, 1, start, 0x100, 0, flags) + method_names(name) + struct.pack("<HQ", 0, version)
        return self.at(143, time, "", payload, **more)
