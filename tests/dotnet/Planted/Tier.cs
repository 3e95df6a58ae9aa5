// Regressions in which a method runs as other code.
using System.Runtime.CompilerServices;
using System.Text;

namespace Planted;

// The reader is left unoptimised, as after a debugging session.
sealed class Tokens : Workload
{
    readonly byte[] text = Encoding.ASCII.GetBytes(string.Join(',', Numbers(700, 100_000)));
    int at;

    [MethodImpl(After ? MethodImplOptions.NoOptimization : MethodImplOptions.NoInlining)]
    int Next()
    {
        int value = 0;
        while (at < text.Length && text[at] != ',')
            value = value * 10 + text[at++] - '0';
        at++;
        return value;
    }

    public override long Round()
    {
        long sum = 0;
        for (at = 0; at < text.Length;)
            sum += Next();
        return sum;
    }
}

// The same for a leaf with no loop, in which the sampler can never stop a thread.
sealed class Pixels : Workload
{
    readonly int[] pixels = Numbers(700, 1 << 24);

    [MethodImpl(After ? MethodImplOptions.NoOptimization : MethodImplOptions.NoInlining)]
    static int Gray(int pixel)
    {
        // Optimised code folds the scales into shifts; other code divides.
        uint levels = 256, steps = 16, color = (uint)pixel;
        uint gray = (color / levels / levels + color / levels % levels * 2 + color % levels) / (steps / 4);
        return (int)(gray * levels / steps / steps % levels);
    }

    public override long Round()
    {
        long sum = 0;
        foreach (int pixel in pixels)
            sum += Gray(pixel ^ (int)(sum & 1));
        return sum;
    }
}

// Unchanged, but run with call counting off, so that nothing leaves Tier-0.
sealed class Matrix : Workload
{
    const int Size = 16;
    readonly double[,] cells = new double[Size, Size];

    double Dot(int row, int column)
    {
        double sum = 0;
        for (int i = 0; i < Size; i++)
            sum += cells[row, i] * cells[i, column];
        return sum;
    }

    public override long Round()
    {
        double sum = 0;
        for (int i = 0; i < Size * Size; i++)
            sum += Dot(i / Size, i % Size);
        return (long)sum;
    }
}

// Unchanged, but run without R2R code where nothing tiers up, so the framework stays in Tier-0.
sealed class Sorting : Workload
{
    readonly int[] numbers = Numbers(300, 1000), copy = new int[300];

    public override long Round()
    {
        numbers.CopyTo(copy, 0);
        Array.Sort(copy);
        return copy[0];
    }
}
