// A program to capture from, whose heap, events and counters are known.
// Usage: CaptureTarget SECONDS [EXIT-CODE]    works until the time is up, or until it reads "exit"
using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

namespace CaptureTarget;

internal sealed class Widget;

[EventSource(Name = "Capture-Target")]
internal sealed class Source : EventSource
{
    public static readonly Source Log = new();

    [Event(1)]
    public void Began(int number) => WriteEvent(1, number);

    [Event(2)]
    public void Flood(string text) => WriteEvent(2, text);
}

internal static class Program
{
    private static readonly Widget[] Keep = [.. Enumerable.Range(0, 54321).Select(_ => new Widget())];
    private static volatile bool _exiting;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Spin(int steps)
    {
        long sum = 0;
        for (int i = 0; i < steps; i++)
            sum += i % 3 == 0 ? i : -1;
        return sum;
    }

    private static void ReadOrders()
    {
        while (Console.ReadLine() is { } order)
        {
            _exiting = order == "exit";
            for (int i = 0; order == "flood" && i < 20000; i++)
                Source.Log.Flood(new string('x', 500));
            Console.WriteLine("done");
        }
    }

    private static int Main(string[] args)
    {
        for (int i = 0; i < 100; i++)
            Source.Log.Began(i);
        using PollingCounter answer = new("answer", Source.Log, () => 42.5);
        using Meter meter = new("Capture.Meter");
        meter.CreateObservableGauge("temperature", () => 21.5);
        Console.WriteLine($"ready {Keep.Length}");
        new Thread(ReadOrders) { IsBackground = true }.Start();
        for (var clock = Stopwatch.StartNew(); !_exiting && clock.Elapsed.TotalSeconds < double.Parse(args[0]);)
        {
            Spin(200000);
            Thread.Sleep(5);
        }
        return args.Length > 1 ? int.Parse(args[1]) : 0;
    }
}
