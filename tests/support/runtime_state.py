"""Writes heap dumps and counter events into a NetTrace 4 file, from the published layouts."""
import struct

from tests.support.nettrace import RUNTIME, Trace, utf16

STACK, FINALIZER, HANDLE = 0, 1, 2
PINNING, WEAK = 1, 2


def chunks(items, size):
    return [items[at:at + size] for at in range(0, len(items), size)]


class StateTrace(Trace):
    def dump(self, objects, roots=(), statics=None, dependents=(), time=10, per_event=50, drop=(), ends=True, unnamed=()):
        """`objects` maps an address to (type, size, targets); a root is (address, kind, flags).
        `drop` holds the (event id, index) pairs that are lost. "T#2" is another type named T."""
        def pointer(value):
            return value.to_bytes(self.pointer_size, "little")

        def bulk(event_id, items):
            for index, part in enumerate(chunks(items, per_event)):
                if (event_id, index) in drop:
                    self.lose(1)
                else:
                    self.event(RUNTIME, event_id, time, struct.pack("<IIH", index, len(part), 0) + b"".join(part))

        ids = {name: 0x7000 + n for n, name in enumerate(dict.fromkeys(entry[0] for entry in objects.values()))}
        bulk(16, [pointer(address) + struct.pack("<BI", kind, flags) + pointer(0) for address, kind, flags in roots])
        bulk(17, [pointer(key) + pointer(value) + pointer(0) for key, value in dependents])
        bulk(19, [pointer(target) + bytes(4) for _, _, targets in objects.values() for target in targets])
        bulk(18, [pointer(address) + struct.pack("<QQQ", size, ids[name], len(targets))
                  for address, (name, size, targets) in objects.items()])
        for field, address in (statics or {}).items():
            self.event(RUNTIME, 38, time, struct.pack("<IQHQQQI", 1, 0, 0, 0, address, 0, 0) + utf16(field))
        for name in ids.keys() - set(unnamed):
            self.event(RUNTIME, 15, time, struct.pack("<IHQQIIB", 1, 0, ids[name], 0, 0, 0, 0)
                       + utf16(name.partition("#")[0]) + struct.pack("<IQ", 1, 0))
        if ends:
            self.event(RUNTIME, 2, time + 1, struct.pack("<IIH", 1, 2, 0))
        return self

    def described(self, provider, name, time, **values):
        """An event whose metadata lists its fields, by the types of the values."""
        codes = {str: 18, int: 9, float: 14}
        fields = struct.pack("<I", len(values)) + b"".join(
            struct.pack("<I", codes[type(value)]) + utf16(key) for key, value in values.items())
        payload = b"".join(utf16(value) if isinstance(value, str) else struct.pack("<i" if isinstance(value, int) else "<d", value)
                           for value in values.values())
        shapes = self.__dict__.setdefault("shapes", {})
        return self.event(provider, shapes.setdefault((name, fields), 100 + len(shapes)), time, payload, name=name, fields=fields)

    def metric(self, kind, time, name, tags="", unit="", **values):
        return self.described("System.Diagnostics.Metrics", f"{kind}ValuePublished", time, sessionId="s", meterName="App",
                              meterVersion="", instrumentName=name, unit=unit, tags=tags, **values)
