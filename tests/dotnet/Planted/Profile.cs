// Regressions in which a method's branches or receivers change, or its profile goes stale.
using System.Runtime.CompilerServices;

namespace Planted;

interface IShape
{
    int Area();
}

sealed class Square(int side) : IShape
{
    public int Area() => side * side;
}

sealed class Strip(int side) : IShape
{
    public int Area() => side * 2;
}

sealed class Wedge(int side) : IShape
{
    public int Area() => side * side / 2;
}

sealed class Frame(int side) : IShape
{
    public int Area() => side * 4 - 4;
}

// One receiver becomes four, so the JIT's guess no longer pays.
sealed class Shapes : Workload
{
    readonly IShape[] shapes = Array.ConvertAll(Numbers(4000, 400), IShape (n) =>
        !After ? new Square(n) : (n % 5) switch { 0 => new Square(n), 1 => new Strip(n), 2 => new Wedge(n), _ => new Frame(n) });

    public override long Round()
    {
        long sum = 0;
        foreach (IShape shape in shapes)
            sum += shape.Area();
        return sum;
    }
}

// The costly arm was rare, and is now common.
sealed class Taxes : Workload
{
    readonly int[] prices = Array.ConvertAll(Numbers(4000, 1000), n => n < (After ? 800 : 20) ? -n - 1 : n);

    public override long Round()
    {
        long sum = 0;
        foreach (int price in prices)
        {
            if (price < 0)
                sum += (sum & 0xFFFF) / price;
            else
                sum += price;
        }
        return sum;
    }
}

// Compiled from a saved profile. An edit that does no more work makes the JIT drop it.
sealed class Tiles : Workload
{
    readonly IReadOnlyList<IShape> tiles = new List<IShape>(Array.ConvertAll(Numbers(3000, 400), IShape (n) => new Square(n)));

    public override long Round()
    {
        long sum = 0;
#if AFTER
        if (tiles.Count == 0)
            return -1;
#endif
        for (int i = 0; i < tiles.Count; i++)
            sum += tiles[i].Area();
        return sum;
    }
}

// Unchanged, but run with dynamic PGO off.
sealed class Filters : Workload
{
    readonly IEnumerable<int> numbers = new List<int>(Numbers(3000, 1000));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Count(IEnumerable<int> numbers, Func<int, bool> test)
    {
        long count = 0;
        foreach (int number in numbers)
            count += test(number) ? 1 : 0;
        return count;
    }

    public override long Round() => Count(numbers, n => n > 500);
}
