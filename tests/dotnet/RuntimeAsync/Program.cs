// Each shape of runtime-async method, called so that every count is known.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Shop;

public interface IPrice { int Cents(); }
public static class Rules { public class Capped : IPrice { public int Cents() => 4; } }
public static class Legacy { public class Capped : IPrice { public int Cents() => 3; } }

public interface IStock { Task<int> Count(int n); }

public class Stock : IStock
{
    // Not async, but awaited, so the runtime compiles it under what awaiting it gives.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public Task<int> Count(int n) => n % 2 == 0 ? Task.FromResult(1) : Task.FromResult(2);
}

public static class Orders
{
    const int Calls = 1000;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<long> Total(IPrice price, int n)
    {
        if (n % 10 == 0)
            await Task.Yield();
        long sum = 0;
        for (int i = 0; i < 5; i++)
            sum += price.Cents();
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Save(int n)
    {
        if (n % 4 == 0)
            await Task.Yield();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask Save(string name)
    {
        if (name.Length > 2)
            await Task.Yield();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask<T[]> Wrap<T>(T item, int n)
    {
        if (n % 5 == 0)
            await Task.Yield();
        return [item];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<Task<int>> Reserve(IStock stock, int n)
    {
        if (await stock.Count(n) == 1)
            await Save(n);
        return Task.FromResult(n);
    }

    public static void Main(string[] arguments)
    {
        IPrice price = arguments[0] == "legacy" ? new Legacy.Capped() : new Rules.Capped();
        for (int n = 0; n < Calls; n++)
        {
            Total(price, n).Wait();
            Save(n).Wait();
            Save(n.ToString()).AsTask().Wait();
            Wrap(n, n).AsTask().Wait();
            Wrap((long)n, n).AsTask().Wait();
            Wrap("", n).AsTask().Wait();
            Reserve(new Stock(), n).Wait();
        }
    }
}
