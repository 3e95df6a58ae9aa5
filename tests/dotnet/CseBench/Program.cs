// A benchmark whose hot method has exactly two CSE candidates.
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
}
