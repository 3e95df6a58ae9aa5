// Benchmarks for `clrlens experiment`. The hot method of the first has exactly two CSE candidates.
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromAssembly(typeof(Orbits.Steps).Assembly).Run(args);

namespace Orbits
{
    public class Steps
    {
        [Params(2000)]
        public int Count { get; set; }

        [Benchmark]
        public double Advance() => Pair(2, 4000, Count);

        [GlobalCleanup]
        public void PrintResult() => Console.WriteLine($"clrlens result {Advance():R}");

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static double Pair(double x, double y, int steps)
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
    }

    public class Maps
    {
        private readonly int[] cells = [.. Enumerable.Range(0, 2000).Select(n => 500_009 + n * 6151)];

        [Benchmark]
        public long Tiles() => Weigh(cells, 1920, 16);

        [GlobalCleanup]
        public void PrintResult() => Console.WriteLine($"clrlens result {Tiles()}");

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static long Weigh(int[] cells, int width, int size)
        {
            long weight = 0;
            for (int i = 0; i < cells.Length; i++)
            {
                weight += cells[i] / size * (i / width) + i % width;
                if (cells[i] / size > width * size)
                    weight -= i / width + width * size;
            }
            return weight;
        }
    }
}
