// Regressions in which the same code does more.
using System.Runtime.CompilerServices;

namespace Planted;

// A longer loop.
sealed class Passwords : Workload
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Stretch(long key, int rounds)
    {
        for (int i = 0; i < rounds; i++)
            key = key * 6364136223846793005 + (key >> 33);
        return key;
    }

    public override long Round() => Stretch(42, After ? 10_000 : 2500);
}

// More calls of one method.
sealed class Spelling : Workload
{
    readonly int[] row = new int[33];

    [MethodImpl(MethodImplOptions.NoInlining)]
    int Distance(string a, string b)
    {
        for (int j = 0; j <= b.Length; j++)
            row[j] = j;
        for (int i = 1; i <= a.Length; i++)
        {
            int diagonal = row[0]++;
            for (int j = 1; j <= b.Length; j++)
                (diagonal, row[j]) = (row[j], Math.Min(Math.Min(row[j], row[j - 1]) + 1, diagonal + (a[i - 1] == b[j - 1] ? 0 : 1)));
        }
        return row[b.Length];
    }

    public override long Round()
    {
        long sum = 0;
        for (int i = 0; i < (After ? 16 : 4); i++)
            sum += Distance("internationalization", "interpretationalism");
        return sum;
    }
}

// A larger table, whose cost lies in the framework.
sealed class Stock : Workload
{
    readonly List<string> codes = [.. Enumerable.Range(0, After ? 600 : 120).Select(n => $"item-{n:D5}")];

    [MethodImpl(MethodImplOptions.NoInlining)]
    int Find(string code) => codes.IndexOf(code);

    public override long Round()
    {
        long sum = 0;
        for (int i = 0; i < 8; i++)
            sum += Find("item-99999");
        return sum;
    }
}
