// Parses, totals and signs invoices. The edition NEXT marks Ledger.Total for aggressive
// optimisation. That takes it out of tiering, so it is compiled before its settings are constants
// and before its receivers are known.
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;

namespace Invoices;

public interface ITax
{
    long On(long cents);
}

public sealed class FlatTax : ITax
{
    public long On(long cents) => cents >> 3;
}

public static class Ledger
{
    static readonly long Coin = long.Parse(Environment.GetEnvironmentVariable("COIN") ?? "4");

#if NEXT
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
#endif
    public static long Total(long[] amounts, ITax[] taxes)
    {
        long total = 0;
        foreach (ITax tax in taxes)
        {
            foreach (long amount in amounts)
                total += (amount + tax.On(amount)) / Coin * Coin;
        }
        return total;
    }
}

public static class Program
{
    static void Parse(byte[] text, long[] amounts)
    {
        int count = 0;
        long value = 0;
        foreach (byte letter in text)
        {
            if (letter == ',')
                (amounts[count++], value) = (value, 0);
            else
                value = value * 10 + letter - '0';
        }
    }

    static uint Sign(byte[] text)
    {
        uint hash = 2166136261;
        foreach (byte letter in text)
            hash = (hash ^ letter) * 16777619;
        return hash;
    }

    static void Main()
    {
        long[] amounts = new long[2000];
        byte[] text = Encoding.ASCII.GetBytes(string.Concat(
            amounts.Select((_, i) => (100_000 + 37 * i).ToString(CultureInfo.InvariantCulture) + ",")));
        ITax[] taxes = [new FlatTax(), new FlatTax(), new FlatTax(), new FlatTax()];
        long sum = 0;
        for (int i = 0; i < 40_000; i++)
        {
            Parse(text, amounts);
            sum += Ledger.Total(amounts, taxes) + Sign(text);
        }
        Console.WriteLine(sum);
    }
}
