// usage: Planted NAME [ROUNDS]
// Runs one of the small programs of this folder. Each has a second edition, AFTER, with one planted
// regression, or is slowed by a setting. A run does fixed work: it warms up until the JIT is
// quiet, and then runs its rounds, each beside two tasks that never change.
using System.Runtime;
using System.Runtime.CompilerServices;

namespace Planted;

abstract class Workload
{
#if AFTER
    public const bool After = true;
#else
    public const bool After = false;
#endif

    public abstract long Round();

    protected static int[] Numbers(int count, int below)
    {
        var random = new Random(7);
        var numbers = new int[count];
        for (int i = 0; i < count; i++)
            numbers[i] = random.Next(below);
        return numbers;
    }
}

static class Program
{
    static readonly byte[] Block = new byte[4096];
    static long sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Checksum(byte[] bytes)
    {
        uint hash = 2166136261;
        foreach (byte b in bytes)
            hash = (hash ^ b) * 16777619;
        return hash;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Scramble(byte[] bytes, uint state)
    {
        for (int i = 0; i < bytes.Length / 2; i++)
        {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            bytes[i] = (byte)state;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Step(Workload workload)
    {
        sink += workload.Round();
        Scramble(Block, Checksum(Block));
    }

    static void Main(string[] args)
    {
        var workload = (Workload)Activator.CreateInstance(Type.GetType("Planted." + args[0], true)!)!;
        // Tiering runs on timers and in the background, so a busy machine needs more turns.
        for (int quiet = 0; quiet < 4;)
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            for (int i = 0; i < 60; i++)
                Step(workload);
            Thread.Sleep(25);
            quiet = JitInfo.GetCompiledMethodCount() == compiled ? quiet + 1 : 0;
        }
        for (int i = args.Length > 1 ? int.Parse(args[1]) : 30_000; i > 0; i--)
            Step(workload);
        Console.WriteLine(sink);
    }
}
