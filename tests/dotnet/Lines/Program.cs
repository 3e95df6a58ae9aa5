// Plants cost on lines that a comment names, and lists a PDB as System.Reflection.Metadata reads it.
using System.Diagnostics;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Runtime.CompilerServices;

namespace Lines;

static class Program
{
    static readonly long[] ticks = new long[3];
    static readonly object gate = new();
    static object? sink;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Shuffle(ulong x) => (x ^ (x >> 29)) * 0x9E3779B97F4A7C15;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Lap(int line, ref long since)
    {
        long now = Stopwatch.GetTimestamp();
        ticks[line] += now - since;
        since = now;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Work(ulong x, int n)
    {
        long since = Stopwatch.GetTimestamp();
        for (int i = 0; i < n; i++) x = x * 6364136223846793005 + 1442695040888963407; // multiplies
        Lap(0, ref since);
        for (int i = 0; i < n; i++) x = Shuffle(x); // shuffles
        Lap(1, ref since);
        for (int i = 0; i < n; i++) x = (x | 1UL << 60) / (ulong)(i + 3); // divides
        Lap(2, ref since);
        return x;
    }

    // The instruction that faults is the first of its line.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Length(StrongBox<int> box, string text)
    {
        box.Value = 1;
        return text.Length; // dereferences
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Faults(int round)
    {
        await Task.Yield();
        sink = new byte[200_000]; // allocates
        lock (gate) // locks
            Thread.Sleep(2);
        try
        {
            if (round % 2 == 0)
                throw new FormatException(); // throws
            Length(new StrongBox<int>(), null!);
        }
        catch (Exception) { }
    }

    static void ListPoints(string path)
    {
        MetadataReader pdb = MetadataReaderProvider.FromPortablePdbStream(File.OpenRead(path)).GetMetadataReader();
        using var output = new StreamWriter(Console.OpenStandardOutput());
        output.WriteLine(new BlobContentId(pdb.DebugMetadataHeader!.Id).Guid);
        foreach (MethodDebugInformationHandle method in pdb.MethodDebugInformation)
            foreach (SequencePoint point in pdb.GetMethodDebugInformation(method).GetSequencePoints())
                output.WriteLine($"{MetadataTokens.GetRowNumber(method)} {point.Offset} "
                    + (point.IsHidden ? "0 0 " : $"{point.StartLine} {point.EndLine} ")
                    + pdb.GetString(pdb.GetDocument(point.Document).Name));
    }

    static void Main(string[] args)
    {
        if (args[0] == "points")
        {
            ListPoints(args[1]);
            return;
        }
        if (args[0] == "faults")
            Task.WaitAll(Enumerable.Range(0, 20).Select(Faults));
        ulong x = 1;
        for (var watch = Stopwatch.StartNew(); args[0] == "precompiled" && watch.Elapsed.TotalSeconds < 1;)
            sink = Guid.NewGuid().ToString().ToUpperInvariant().Split('-').Order().ToList();
        for (var watch = Stopwatch.StartNew(); watch.Elapsed.TotalSeconds < double.Parse(args[1]);)
            x = Work(x, 20_000);
        Console.WriteLine($"{ticks[0]} {ticks[1]} {ticks[2]} {x % 2}");
    }
}
