// Loops with repeated subexpressions, for `clrlens experiment`. The argument names one of them.
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime;
using System.Runtime.CompilerServices;

namespace CseKernels;

[EventSource(Name = "CseKernels")]
internal sealed class Phases : EventSource
{
    public static readonly Phases Log = new();

    [Event(1)] public void SteadyStart() => WriteEvent(1);
    [Event(2)] public void SteadyStop() => WriteEvent(2);
}

internal static class Kernels
{
    // Exactly two candidates, and neither holds the other.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Pair(double x, double y, int steps)
    {
        double sum = 0;
        do
        {
            sum += x / y;
            sum -= Math.Sqrt(x);
            x += x / y + Math.Sqrt(x);
        } while (--steps > 0);
        return sum;
    }

    // Candidates of unequal cost, some inside others.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Tiles(int[] cells, int width, int size)
    {
        long hash = 0;
        foreach (int cell in cells)
        {
            hash += cell / width / size;
            hash = hash * 31 + cell % width;
            hash ^= cell / width / size + (cell >> 3);
            hash = hash * 17 + (cell % width ^ cell >> 3);
        }
        return hash;
    }

    // The time is in a call to the runtime's native code, so there is nothing to search.
    public static long Clear(byte[] bytes)
    {
        Array.Clear(bytes);
        return bytes.Length;
    }
}

internal static class Program
{
    private const int Iterations = 15, IterationMs = 10, QuietMs = 250, LongestWarmupMs = 10_000;

    private static double result;

    private static (long Nanoseconds, int Rounds) Iterate(Func<double> kernel)
    {
        Stopwatch clock = Stopwatch.StartNew();
        int rounds = 0;
        for (; clock.ElapsedMilliseconds < IterationMs; rounds += 20)
            for (int i = 0; i < 20; i++)
                result = kernel();
        return (clock.Elapsed.Ticks * TimeSpan.NanosecondsPerTick, rounds);
    }

    // The steady state begins when the JIT has been idle for longer than its tiering delay.
    private static void WarmUp(Func<double> kernel)
    {
        int quietMs = Environment.GetEnvironmentVariable("DOTNET_TieredCompilation") == "0" ? IterationMs : QuietMs;
        for (int quiet = 0, spent = 0; quiet < quietMs && spent < LongestWarmupMs; spent += IterationMs)
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            Iterate(kernel);
            quiet = JitInfo.GetCompiledMethodCount() == compiled ? quiet + IterationMs : 0;
        }
    }

    private static void Main(string[] arguments)
    {
        Phases phases = Phases.Log;
        int[] cells = [.. Enumerable.Range(0, 2000).Select(n => 500_009 + n * 6151)];
        byte[] bytes = new byte[1 << 20];
        Func<double> kernel = arguments[0] switch
        {
            "pair" => () => Kernels.Pair(2, 4000, 2000),
            "tiles" => () => Kernels.Tiles(cells, 1920, 16) % 1_000_000_007,
            "clear" => () => Kernels.Clear(bytes),
            _ => Everyday.Named(arguments[0]) ?? throw new ArgumentException("name a kernel, such as pair or tiles"),
        };

        WarmUp(kernel);
        var timings = new (long Nanoseconds, int Rounds)[Iterations];
        phases.SteadyStart();
        for (int i = 0; i < Iterations; i++)
            timings[i] = Iterate(kernel);
        phases.SteadyStop();

        Console.WriteLine($"clrlens result {result:R}");
        foreach ((long nanoseconds, int rounds) in timings)
            Console.WriteLine($"clrlens iteration {nanoseconds} {rounds}");
    }
}
