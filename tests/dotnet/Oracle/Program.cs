// Reads a trace with Microsoft's TraceEvent, as an independent check and as a peer for speed.
// Usage: Oracle count TRACE     one bare pass over the events
//        Oracle report TRACE    counts, methods and stacks as JSON
//        Oracle gc TRACE        collections, their pauses and the code that triggered them, as JSON
//        Oracle pauses TRACE    the same without that code
//        Oracle alloc TRACE     sampled allocations by method, as JSON
//        Oracle types TRACE     the same by type, which needs no stacks
//        Oracle mibc FILE       what System.Reflection.Metadata finds in a .mibc, as JSON
using System.Text;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Analysis;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.Parsers;
using TraceLog = Microsoft.Diagnostics.Tracing.Etlx.TraceLog;

namespace Oracle;

internal static class Program
{
    private static void Count(string path)
    {
        using EventPipeEventSource source = new(path);
        long events = 0;
        source.AllEvents += _ => events++;
        source.Process();
        Console.WriteLine(events);
    }

    private static void Add(Dictionary<string, int> counts, string key) => counts[key] = counts.GetValueOrDefault(key) + 1;

    private static void Report(string path)
    {
        using EventPipeEventSource source = new(path);
        Dictionary<string, int> events = [];
        HashSet<long> r2r = [], jitted = [], helpers = [], slots = [];
        source.Dynamic.All += _ => { }; // names the providers that describe themselves
        source.AllEvents += e => Add(events, $"{e.ProviderName}/{(int)e.ID}");
        source.Clr.MethodR2RGetEntryPoint += e => _ = e.EntryPoint != 0 && r2r.Add(e.MethodID);
        source.Clr.MethodLoadVerbose += e => _ = e.IsJitted && jitted.Add(e.MethodID);
        var rundown = new Microsoft.Diagnostics.Tracing.Parsers.Clr.ClrRundownTraceEventParser(source);
        rundown.MethodDCStopVerbose += e => (e.IsJitted ? jitted : r2r).Add(e.MethodID);
        // Mono's wrappers, and its AOT code for wasm, which has a slot in place of a size.
        void Note(long id, int flags, int size) => _ = (flags & 0x11) == 0x10 ? helpers.Add(id) : size == 1 && slots.Add(id);
        source.Clr.MethodLoad += e => Note(e.MethodID, (int)e.MethodFlags, e.MethodSize);
        source.Clr.MethodLoadVerbose += e => Note(e.MethodID, (int)e.MethodFlags, e.MethodSize);
        rundown.MethodDCStopVerbose += e => Note(e.MethodID, (int)e.MethodFlags, e.MethodSize);
        source.Process();

        Dictionary<string, int> self = [], total = [];
        using TraceLog log = new(TraceLog.CreateFromEventPipeDataFile(path));
        foreach (TraceEvent e in log.Events.Where(e => e.ProviderName == "Microsoft-DotNETCore-SampleProfiler" || e.EventName == "cpu"))
        {
            List<string> names = [];
            for (TraceCallStack? frame = e.CallStack(); frame != null; frame = frame.Caller)
                names.Add(frame.CodeAddress.FullMethodName);
            if (names.Count > 0)
                Add(self, names[0]);
            foreach (string name in names.Distinct())
                Add(total, name);
        }
        Console.WriteLine(JsonSerializer.Serialize(new
        {
            events, lost = source.EventsLost, r2r = r2r.Count, jitted = jitted.Count, helpers = helpers.Count,
            slots = slots.Count, self, total,
        }));
    }

    // GCStats needs one pass. Only a TraceLog names frames, so the triggers need that to be built.
    private static void Collections(string path, bool withTriggers)
    {
        using TraceLog? log = withTriggers ? new(TraceLog.CreateFromEventPipeDataFile(path)) : null;
        using TraceEventDispatcher source = log is null ? new EventPipeEventSource(path) : log.Events.GetSource();
        Dictionary<string, int> triggers = [];
        source.NeedLoadedDotNetRuntimes();
        if (withTriggers)
            source.Clr.GCTriggered += e => Add(triggers, e.CallStack()?.CodeAddress.FullMethodName ?? "");
        source.Process();
        var all = source.Processes().SelectMany(process => process.LoadedDotNetRuntime()?.GC.GCs ?? []).ToList();
        Console.WriteLine(JsonSerializer.Serialize(new
        {
            collections = all.Count, pause_ms = all.Sum(gc => gc.PauseDurationMSec), triggers,
        }));
    }

    private static void Allocations(string path, bool byMethod)
    {
        const int Sampled = 303, TypeNameOffset = 14;
        using TraceLog? log = byMethod ? new(TraceLog.CreateFromEventPipeDataFile(path)) : null;
        using TraceEventDispatcher source = log is null ? new EventPipeEventSource(path) : log.Events.GetSource();
        Dictionary<string, double> self = [], total = [];
        HashSet<string> seen = [];
        source.AllEvents += e =>
        {
            if ((int)e.ID != Sampled || e.ProviderGuid != ClrTraceEventParser.ProviderGuid)
                return;
            byte[] data = e.EventData();
            double size = BitConverter.ToUInt64(data, data.Length - 16);
            double bytes = size / (1 - Math.Pow(1 - 1.0 / 102400, size));
            string name = byMethod ? e.CallStack()?.CodeAddress.FullMethodName ?? ""
                                   : Encoding.Unicode.GetString(data, TypeNameOffset, data.Length - TypeNameOffset - 26);
            self[name] = self.GetValueOrDefault(name) + bytes;
            seen.Clear();
            for (TraceCallStack? frame = byMethod ? e.CallStack() : null; frame != null; frame = frame.Caller)
                if (seen.Add(name = frame.CodeAddress.FullMethodName))
                    total[name] = total.GetValueOrDefault(name) + bytes;
        };
        source.Process();
        Console.WriteLine(JsonSerializer.Serialize(new { self, total }));
    }

    private static void Main(string[] args)
    {
        if (args[0] == "count")
            Count(args[1]);
        else if (args[0] is "gc" or "pauses")
            Collections(args[1], args[0] == "gc");
        else if (args[0] is "alloc" or "types")
            Allocations(args[1], args[0] == "alloc");
        else if (args[0] == "mibc")
            Mibc.Report(args[1]);
        else
            Report(args[1]);
    }
}
