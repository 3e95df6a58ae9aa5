// Regressions in which a method is new, or is no longer inlined.
using System.Globalization;
using System.Runtime.CompilerServices;

namespace Planted;

// A new check.
sealed class Accounts : Workload
{
    readonly int[] numbers = Numbers(400, int.MaxValue);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Validate(int number)
    {
        int sum = 0;
        for (int place = 0; number > 0; place++, number /= 10)
            sum += number % 10 * (1 + place % 2) % 9;
        return sum % 10 == 0;
    }

    public override long Round()
    {
        long sum = 0;
        foreach (int number in numbers)
            sum += After && Validate(number) ? 0 : number;
        return sum;
    }
}

// New logging, whose cost lies in the framework.
sealed class Payments : Workload
{
    readonly int[] amounts = Numbers(60, 100_000);
    readonly char[] line = new char[64];

    [MethodImpl(MethodImplOptions.NoInlining)]
    int Log(int cents)
    {
        (cents / 100.0).TryFormat(line, out int length, "F2", CultureInfo.InvariantCulture);
        return length;
    }

    public override long Round()
    {
        long sum = 0;
        foreach (int amount in amounts)
            sum += After ? Log(amount) : amount;
        return sum;
    }
}

// A helper with a loop is no longer inlined, so its constants no longer fold.
sealed class Digits : Workload
{
    readonly int[] numbers = Numbers(700, int.MaxValue);

    [MethodImpl(After ? MethodImplOptions.NoInlining : MethodImplOptions.AggressiveInlining)]
    static int DigitSum(long number, long radix)
    {
        long sum = 0;
        for (ulong rest = (ulong)number; rest > 0; rest /= (ulong)radix)
            sum += (long)(rest % (ulong)radix);
        return (int)sum;
    }

    public override long Round()
    {
        long sum = 0;
        foreach (int number in numbers)
            sum += DigitSum(number, 16);
        return sum;
    }
}

// The same for a leaf with no loop, in which the sampler can never stop a thread.
sealed class Buckets : Workload
{
    readonly int[] keys = Numbers(6000, int.MaxValue);

    [MethodImpl(After ? MethodImplOptions.NoInlining : MethodImplOptions.AggressiveInlining)]
    static uint Slot(uint key, uint size) => key % size;

    public override long Round()
    {
        long sum = 0;
        foreach (int key in keys)
            sum += Slot((uint)key, 1024);
        return sum;
    }
}
