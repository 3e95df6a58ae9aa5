// A harness workload with a real bug: its result is the name of a caller, which inlining changes.
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace InlineWitness;

internal static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static string Caller() => new StackFrame(1).GetMethod()!.Name;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static string Inlinee() => Caller() + "()";

    private static void Main()
    {
        Stopwatch clock = Stopwatch.StartNew();
        Console.WriteLine("clrlens result " + Inlinee());
        Console.WriteLine("clrlens iteration " + clock.Elapsed.Ticks * TimeSpan.NanosecondsPerTick);
    }
}
