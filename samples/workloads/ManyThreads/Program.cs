// Makes a large trace: 100 threads sleep at the ends of many distinct stacks, while the main
// thread does JSON round trips and throws. It stops once the given file has the given size.
// Usage: ManyThreads TRACE MEGABYTES
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace ManyThreads;

public sealed record Reading(int Id, string Sensor, double[] Values);

internal static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static int Left(Random random, int depth)
    {
        if (depth == 0)
            return Rest();
        return 1 + (random.Next(2) == 0 ? Left(random, depth - 1) : Right(random, depth - 1));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static int Right(Random random, int depth)
    {
        if (depth == 0)
            return Rest();
        return 2 + (random.Next(2) == 0 ? Left(random, depth - 1) : Right(random, depth - 1));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static int Rest()
    {
        Thread.Sleep(40);
        return 0;
    }

    private static void Wander(int seed)
    {
        Random random = new(seed);
        while (true)
            Left(random, random.Next(4, 14));
    }

    private static void RoundTrip(Reading[] readings)
    {
        Reading[] copy = JsonSerializer.Deserialize<Reading[]>(JsonSerializer.SerializeToUtf8Bytes(readings))!;
        try
        {
            throw new InvalidDataException(copy[0].Sensor);
        }
        catch (InvalidDataException)
        {
        }
    }

    private static void Main(string[] args)
    {
        long wanted = long.Parse(args[1], CultureInfo.InvariantCulture) * 1_000_000;
        for (int n = 0; n < 100; n++)
        {
            int seed = n;
            new Thread(() => Wander(seed)) { IsBackground = true }.Start();
        }
        Reading[] readings = [new(1, "north", [1.5, 2.5, 4]), new(2, "south", [0.25, 8])];
        while (new FileInfo(args[0]).Length < wanted)
            for (int n = 0; n < 1000; n++)
                RoundTrip(readings);
    }
}
