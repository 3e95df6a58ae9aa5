// Calls whose receiver the first argument chooses, in methods with many kinds of signature.
using System.Runtime.CompilerServices;

namespace Precompiled;

interface IShape
{
    int Area(int scale);
}

sealed class Circle : IShape
{
    public int Area(int scale) => scale ^ 0x1111;
}

static class Angular
{
    public sealed class Square<T> : IShape
    {
        public int Area(int scale) => scale ^ 0x2222;
    }
}

static unsafe class Shapes
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    static int Round(int n) => n ^ 0x3333;

    static int Sharp(int n) => n ^ 0x4444;

    [MethodImpl(Apart)]
    static int Total(IShape[] shapes)
    {
        int sum = 0;
        foreach (IShape shape in shapes) sum += shape.Area(sum);
        return sum;
    }

    [MethodImpl(Apart)]
    static int Apply(Func<int, int> function, int n) => function(n) + 1;

    [MethodImpl(Apart)]
    static int Measure<T>(IShape shape, T tag) => tag is Point ? shape.Area(1) : shape.Area(2);

    [MethodImpl(Apart)]
    static ref readonly int Pick(in Point point, int[,] grid, Dictionary<string, Point>.Enumerator unused,
                                 byte* pointer, delegate*<int, int> function, Parts.Pair pair) =>
        ref point.X > pair.First ? ref point.X : ref grid[0, 0];

    [MethodImpl(Apart)]
    static int Overload(long n) => n > 5 ? 1 : Environment.ProcessorCount;

    [MethodImpl(Apart)]
    static int Overload(TimeSpan n) => n.Ticks > 5 ? 1 : Environment.ProcessorCount;

    [MethodImpl(Apart)]
    static int Count(System.Collections.IEnumerable items) => items is System.Collections.ICollection all ? all.Count : 0;

    public static int Run(string favourite)
    {
        bool circles = favourite == "circle";
        IShape shape = circles ? new Circle() : new Angular.Square<Point>();
        IShape[] shapes = [.. Enumerable.Repeat(shape, 10)];
        Func<int, int> function = circles ? n => Round(n) : n => Sharp(n);
        int sum = 0;
        for (int i = 0; i < 300; i++)
        {
            sum += Total(shapes) + Apply(function, i) + Measure(shape, new Point()) + Measure(shape, "text");
            sum += Pick(new Point { X = i }, new int[1, 1], default, null, null, default);
            sum += Overload(i) + Overload(new TimeSpan(i)) + Count(i % 2 == 0 ? shapes : new Point[1, 2]);
        }
        return sum;
    }
}
