// The page of best sellers, which is all CPU time. It is what the JIT's settings change most.
using System.Runtime;
using System.Runtime.CompilerServices;

namespace Shop;

record TopPage(long Score, long Cheap, long ETag, long Signature);

static class Ranking
{
    static readonly int[] Sales = [.. Enumerable.Range(0, 30_000).Select(id => id * 7919 % 100_003)];
    static readonly IEnumerable<int> Prices = Enumerable.Range(0, 60_000).Select(id => id * 31 % 1000).ToList();

    // Optimised code folds the scales into shifts; other code divides.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Score(uint sold)
    {
        uint week = 8, month = 32, year = 256;
        return (sold / year / week + sold / month % year * 2 + sold % week) * year / month / week % year;
    }

    // With a profile, the JIT inlines the enumerator and the test.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Count(IEnumerable<int> prices, Func<int, bool> test)
    {
        long count = 0;
        foreach (int price in prices)
            count += test(price) ? 1 : 0;
        return count;
    }

    // Tiering runs on timers and in the background, so a busy machine needs more turns.
    public static void WarmUp()
    {
        for (int quiet = 0; quiet < 4;)
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            for (int i = 0; i < 35; i++)
                Top();
            Thread.Sleep(30);
            quiet = JitInfo.GetCompiledMethodCount() == compiled ? quiet + 1 : 0;
        }
    }

    public static TopPage Top()
    {
        long score = 0;
        foreach (int sold in Sales)
            score += Score((uint)sold);
        return new(score, Count(Prices, price => price < 500), Stamps.ETag(Sales), Stamps.Signature(Sales));
    }
}

static class Stamps
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Digest(int[] page, long digest)
    {
        foreach (int word in page)
            digest = (digest * 6364136223846793005 ^ word) * 1442695040888963407 + (digest >> 33);
        return digest;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long ETag(int[] page) => Digest(page, 1) >> 8;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Signature(int[] page)
    {
        long digest = 2;
        for (int round = Faults.Has(Fault.Resigning) ? 8 : 1; round > 0; round--)
            digest = Digest(page, digest);
        return digest;
    }
}
