// Writes and parses a batch of orders as JSON, and prints the lines that `clrlens harness` reads.
using System.Buffers;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace JsonRounds;

internal sealed record Line(string Sku, int Quantity, long Cents);

internal sealed record Order(int Id, string Customer, bool Paid, Line[] Lines);

[EventSource(Name = "JsonRounds")]
internal sealed class Phases : EventSource
{
    public static readonly Phases Log = new();

    [Event(1)] public void SteadyStart() => WriteEvent(1);
    [Event(2)] public void SteadyStop() => WriteEvent(2);
}

// The hot path. An inlined method would leave no evidence in a trace.
internal static class Codec
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ReadOnlyMemory<byte> Serialize(Order[] orders, ArrayBufferWriter<byte> buffer)
    {
        buffer.ResetWrittenCount();
        using Utf8JsonWriter writer = new(buffer);
        writer.WriteStartArray();
        foreach (Order order in orders)
        {
            writer.WriteStartObject();
            writer.WriteNumber("id", order.Id);
            writer.WriteString("customer", order.Customer);
            writer.WriteBoolean("paid", order.Paid);
            writer.WriteStartArray("lines");
            foreach (Line line in order.Lines)
            {
                writer.WriteStartObject();
                writer.WriteString("sku", line.Sku);
                writer.WriteNumber("quantity", line.Quantity);
                writer.WriteNumber("cents", line.Cents);
                writer.WriteEndObject();
            }
            writer.WriteEndArray();
            writer.WriteEndObject();
        }
        writer.WriteEndArray();
        writer.Flush();
        return buffer.WrittenMemory;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long ParseTotal(ReadOnlyMemory<byte> json)
    {
        using JsonDocument document = JsonDocument.Parse(json);
        long total = 0;
        foreach (JsonElement order in document.RootElement.EnumerateArray())
            foreach (JsonElement line in order.GetProperty("lines").EnumerateArray())
                total += line.GetProperty("quantity").GetInt32() * line.GetProperty("cents").GetInt64();
        return total;
    }
}

internal static class Program
{
    private const int Iterations = 15, IterationMs = 20, LongestWarmupMs = 10_000;

    // A browser optimizes the runtime itself meanwhile, and nothing tells us when it is done.
    private static readonly int QuietMs = OperatingSystem.IsBrowser() ? 3000 : 300;

    private static readonly ArrayBufferWriter<byte> Buffer = new();
    private static readonly Order[] Orders = [.. Enumerable.Range(0, 20).Select(MakeOrder)];
    private static ReadOnlyMemory<byte> json;
    private static long total;

    private static Order MakeOrder(int id) => new(id, "customer " + id, id % 3 != 0,
        [.. Enumerable.Range(0, 5).Select(n => new Line("sku-" + (id * 7 + n), n + 1, 225 * (n + id)))]);

    private static void RoundTrip() => total = Codec.ParseTotal(json = Codec.Serialize(Orders, Buffer));

    private static (long Nanoseconds, int Rounds) Iterate()
    {
        Stopwatch clock = Stopwatch.StartNew();
        int rounds = 0;
        for (; clock.ElapsedMilliseconds < IterationMs; rounds++)
            RoundTrip();
        return (clock.Elapsed.Ticks * TimeSpan.NanosecondsPerTick, rounds);
    }

    // The steady state begins when the JIT has been idle for longer than its tiering delay.
    private static void WarmUp()
    {
        for (int quiet = 0, spent = 0; quiet < QuietMs && spent < LongestWarmupMs; spent += IterationMs)
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            Iterate();
            quiet = JitInfo.GetCompiledMethodCount() == compiled ? quiet + IterationMs : 0;
        }
    }

    private static void PrintResult()
    {
        uint hash = 2166136261;
        foreach (byte next in json.Span)
            hash = (hash ^ next) * 16777619;
        Console.WriteLine($"clrlens result total {total}, {json.Length} bytes, FNV-1a {hash:x8}");
    }

    private static void Main()
    {
        Phases phases = Phases.Log;
        RoundTrip();
        Console.WriteLine("clrlens ready");
        PrintResult();

        WarmUp();
        var timings = new (long Nanoseconds, int Rounds)[Iterations];
        phases.SteadyStart();
        for (int i = 0; i < Iterations; i++)
            timings[i] = Iterate();
        phases.SteadyStop();

        // Again, since the code that ran last is not the code that ran first.
        PrintResult();
        foreach ((long nanoseconds, int rounds) in timings)
            Console.WriteLine($"clrlens iteration {nanoseconds} {rounds}");
    }
}
