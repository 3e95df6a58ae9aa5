// Textbook algorithms, written as people write them and with no thought for the JIT's heuristic.
using System.Runtime.CompilerServices;

namespace CseKernels;

internal sealed class Body
{
    public double X, Y, Z, Mass;
}

internal static class Everyday
{
    private const MethodImplOptions Alone = MethodImplOptions.NoInlining;

    private static int[] Numbers(int count, int limit)
    {
        Random random = new(count);
        return [.. Enumerable.Range(0, count).Select(_ => random.Next(limit))];
    }

    private static double[] Reals(int count) => [.. Numbers(count, 1000).Select(n => 1 + n / 100.0)];

    private static double[,] Square(int side)
    {
        double[,] square = new double[side, side];
        Buffer.BlockCopy(Reals(side * side), 0, square, 0, side * side * sizeof(double));
        return square;
    }

    private static Func<double> With<T>(T input, Func<T, double> kernel) => () => kernel(input);

    public static Func<double>? Named(string name) => name switch
    {
        "multiply" => With((Square(20), new double[20, 20]), m => Multiply(m.Item1, m.Item1, m.Item2)),
        "relax" => With((Square(64), new double[64, 64]), m => Relax(m.Item1, m.Item2)),
        "blur" => With((Numbers(4096, 256), new int[4096]), p => Blur(p.Item1, p.Item2, 64, 64)),
        "distance" => With((string.Concat(Numbers(70, 10)), string.Concat(Numbers(71, 10)), new int[71, 72]),
            s => Distance(s.Item1, s.Item2, s.Item3)),
        "energy" => With(Reals(320).Chunk(4).Select(c => new Body { X = c[0], Y = c[1], Z = c[2], Mass = c[3] }).ToArray(), Energy),
        "escape" => () => Escape(24, 40),
        "options" => With(Reals(300), prices => Options(prices, 6, 0.03, 0.25, 1.5)),
        "dates" => With(Numbers(1500, 40_000), Dates),
        "heap" => With((Numbers(400, 100_000), new int[400]), h => Heap(h.Item1, h.Item2)),
        "schedule" => With(new uint[2048], Schedule),
        "knapsack" => With((Numbers(30, 40), Numbers(31, 500), new int[301]), k => Knapsack(k.Item1, k.Item2, k.Item3)),
        "paths" => With((Numbers(400, 90), Numbers(400, 90).Chunk(20).ToArray()), p => Paths(p.Item1, p.Item2)),
        _ => null,
    };

    [MethodImpl(Alone)]
    public static double Multiply(double[,] a, double[,] b, double[,] product)
    {
        for (int row = 0; row < a.GetLength(0); row++)
            for (int column = 0; column < b.GetLength(1); column++)
            {
                product[row, column] = 0;
                for (int k = 0; k < a.GetLength(1); k++)
                    product[row, column] += a[row, k] * b[k, column];
            }
        return product[1, 1];
    }

    [MethodImpl(Alone)]
    public static double Relax(double[,] heat, double[,] next)
    {
        for (int y = 1; y < heat.GetLength(0) - 1; y++)
            for (int x = 1; x < heat.GetLength(1) - 1; x++)
                next[y, x] = (heat[y - 1, x] + heat[y + 1, x] + heat[y, x - 1] + heat[y, x + 1]) / 4;
        return next[1, 1];
    }

    [MethodImpl(Alone)]
    public static int Blur(int[] pixels, int[] blurred, int width, int height)
    {
        for (int y = 1; y < height - 1; y++)
            for (int x = 1; x < width - 1; x++)
            {
                int above = pixels[(y - 1) * width + x - 1] + pixels[(y - 1) * width + x] + pixels[(y - 1) * width + x + 1];
                int level = pixels[y * width + x - 1] + pixels[y * width + x] + pixels[y * width + x + 1];
                int below = pixels[(y + 1) * width + x - 1] + pixels[(y + 1) * width + x] + pixels[(y + 1) * width + x + 1];
                blurred[y * width + x] = (above + level + below) / 9;
            }
        return blurred[width + 1];
    }

    [MethodImpl(Alone)]
    public static int Distance(string a, string b, int[,] edits)
    {
        for (int i = 0; i <= a.Length; i++)
            for (int j = 0; j <= b.Length; j++)
            {
                if (i == 0 || j == 0)
                {
                    edits[i, j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1, j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
                edits[i, j] = Math.Min(replaced, Math.Min(edits[i - 1, j], edits[i, j - 1]) + 1);
            }
        return edits[a.Length, b.Length];
    }

    [MethodImpl(Alone)]
    public static double Energy(Body[] bodies)
    {
        double energy = 0;
        for (int i = 0; i < bodies.Length; i++)
            for (int j = i + 1; j < bodies.Length; j++)
            {
                double squared = (bodies[i].X - bodies[j].X) * (bodies[i].X - bodies[j].X);
                squared += (bodies[i].Y - bodies[j].Y) * (bodies[i].Y - bodies[j].Y);
                squared += (bodies[i].Z - bodies[j].Z) * (bodies[i].Z - bodies[j].Z);
                energy -= bodies[i].Mass * bodies[j].Mass / Math.Sqrt(squared);
            }
        return energy;
    }

    [MethodImpl(Alone)]
    public static int Escape(int side, int limit)
    {
        int steps = 0;
        for (int row = 0; row < side; row++)
            for (int column = 0; column < side; column++)
            {
                double x = 0, y = 0;
                for (int i = 0; i < limit && x * x + y * y < 4; i++, steps++)
                    (x, y) = (x * x - y * y + 3.0 * column / side - 2, 2 * x * y + 3.0 * row / side - 1.5);
            }
        return steps;
    }

    [MethodImpl(Alone)]
    public static double Options(double[] prices, double strike, double rate, double volatility, double years)
    {
        double total = 0;
        foreach (double price in prices)
        {
            double d1 = (Math.Log(price / strike) + (rate + volatility * volatility / 2) * years) / (volatility * Math.Sqrt(years));
            double d2 = d1 - volatility * Math.Sqrt(years);
            total += price / (1 + Math.Exp(-1.702 * d1));
            total -= strike * Math.Exp(-rate * years) / (1 + Math.Exp(-1.702 * d2));
        }
        return total;
    }

    [MethodImpl(Alone)]
    public static double Dates(int[] days)
    {
        long sum = 0;
        foreach (int since1970 in days)
        {
            int ofEra = (since1970 + 719_468) % 146_097;
            int year = (ofEra - ofEra / 1460 + ofEra / 36_524 - ofEra / 146_096) / 365;
            int ofYear = ofEra - (365 * year + year / 4 - year / 100);
            int day = ofYear - (153 * ((5 * ofYear + 2) / 153) + 2) / 5 + 1;
            int month = ((5 * ofYear + 2) / 153 + 2) % 12 + 1;
            sum += (year + (since1970 + 719_468) / 146_097 * 400) * 10_000 + month * 100 + day;
        }
        return sum;
    }

    [MethodImpl(Alone)]
    public static int Heap(int[] source, int[] heap)
    {
        source.CopyTo(heap, 0);
        for (int start = heap.Length / 2, end = heap.Length; end > 1;)
        {
            if (start > 0)
                start--;
            else
                (heap[0], heap[end - 1], end) = (heap[end - 1], heap[0], end - 1);
            for (int at = start, child; 2 * at + 1 < end; at = child)
            {
                child = 2 * at + 2 < end && heap[2 * at + 2] > heap[2 * at + 1] ? 2 * at + 2 : 2 * at + 1;
                if (heap[at] >= heap[child])
                    break;
                (heap[at], heap[child]) = (heap[child], heap[at]);
            }
        }
        return heap[heap.Length / 2];
    }

    // SHA-256's message schedule.
    [MethodImpl(Alone)]
    public static double Schedule(uint[] w)
    {
        w[0] = 0x80000000;
        for (int i = 16; i < w.Length; i++)
        {
            uint s0 = uint.RotateRight(w[i - 15], 7) ^ uint.RotateRight(w[i - 15], 18) ^ w[i - 15] >> 3;
            uint s1 = uint.RotateRight(w[i - 2], 17) ^ uint.RotateRight(w[i - 2], 19) ^ w[i - 2] >> 10;
            w[i] = w[i - 16] + s0 + w[i - 7] + s1;
        }
        return w[^1];
    }

    [MethodImpl(Alone)]
    public static int Knapsack(int[] weights, int[] values, int[] best)
    {
        Array.Clear(best);
        for (int item = 0; item < weights.Length; item++)
            for (int room = best.Length - 1; room >= weights[item]; room--)
                if (best[room - weights[item]] + values[item] > best[room])
                    best[room] = best[room - weights[item]] + values[item];
        return best[^1];
    }

    [MethodImpl(Alone)]
    public static int Paths(int[] edges, int[][] length)
    {
        for (int from = 0; from < length.Length; from++)
            Array.Copy(edges, from * length.Length, length[from], 0, length.Length);
        for (int via = 0; via < length.Length; via++)
            for (int from = 0; from < length.Length; from++)
                for (int to = 0; to < length.Length; to++)
                    if (length[from][via] + length[via][to] < length[from][to])
                        length[from][to] = length[from][via] + length[via][to];
        return length[0][^1];
    }
}
