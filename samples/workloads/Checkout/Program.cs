// Prices orders in an ordinary week or during a sale. Every share below holds by construction.
// Arguments: week|sale ORDERS SEED. The edition NEXT is the same shop one release later.
using System.Runtime.CompilerServices;

namespace Checkout;

public interface IPayment
{
    int Fee(int cents);
}

public sealed class Card : IPayment
{
    public int Fee(int cents) => cents / 50;
}

public sealed class Wallet : IPayment
{
    public int Fee(int cents) => cents / 80;
}

public sealed class Invoice : IPayment
{
    public int Fee(int cents) => 150;
}

public static class Payments
{
    // Week: Card 85%, Wallet 10%. Sale: Card 10%, Wallet 85%.
    public static int Charge(IPayment payment, int cents) => cents + payment.Fee(cents);

    // Always Card 50%, Wallet 45%: the JIT's guess is a matter of luck.
    public static int Refund(IPayment payment, int cents) => payment.Fee(cents) - cents;

    // Week: ByPost 90%. Sale: ByMail 90%.
    public static int Notify(Func<int, int> send, int order) => send(order);
}

public sealed class Messages
{
    public int ByPost(int order) => order & 3;

    public int ByMail(int order) => order & 1;
}

public static class Pricing
{
    private static int coupons, plain;

    // Week: a coupon in 10%. Sale: in 90%. The arms rejoin, so the JIT counts only one.
    public static int Discount(int cents, bool hasCoupon)
    {
        if (hasCoupon)
            coupons++;
        else
            plain++;
        return cents - (coupons + plain) % 7;
    }

    // Always 20 lines. Week: 2 of them on offer. Sale: 16. Most of the time is spent here.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Total(int offers)
    {
        int sum = 0;
        for (int line = 0; line < 20; line++)
            sum += line < offers ? 700 : 1000;
        return sum;
    }

    // NEXT changes a constant: other IL, with every offset where it was.
    public static int Tax(int cents, int region)
    {
#if NEXT
        if (region < 75)
#else
        if (region < 25)
#endif
            return cents / 5;
        return cents / 10;
    }

    // Always 20%, 20% and 60%.
    public static int Round(int cents, int style)
    {
        switch (style % 5)
        {
            case 0: return cents / 10 * 10;
            case 1: return cents / 100 * 100;
            case 9: return 0;
            default: return cents;
        }
    }

    // Two instantiations: int takes the first in 30%, string in 70%.
    public static T Choose<T>(bool first, T one, T other) => first ? one : other;
}

public static class Shipping
{
    // NEXT adds a test, which moves the blocks.
    public static int Cost(int kilos)
    {
#if NEXT
        if (kilos < 0)
            return -1;
#endif
        if (kilos < 80)
            return 490;
        return 990 + kilos;
    }

#if !NEXT
    public static int Fax(int order) => order % 20 == 0 ? 35 : 0;
#endif

    // Only in a sale.
    public static int GiftWrap(int order) => order % 4 == 0 ? 250 : 0;
}

public static class Program
{
    private static readonly IPayment Card = new Card(), Wallet = new Wallet(), Invoice = new Invoice();
    private static readonly Func<int, int> Post = new Messages().ByPost, Mail = new Messages().ByMail;

    // `draw` takes each value from 0 to 99 equally often.
    private static int Serve(int draw, bool sale)
    {
        int cents = Pricing.Discount(Pricing.Total(sale ? 16 : 2), draw < (sale ? 90 : 10));
        cents = Pricing.Round(cents + Pricing.Tax(cents, draw), draw) + Shipping.Cost(draw);
        cents += Pricing.Choose(draw < 30, 1, 2) + Pricing.Choose(draw < 70, "a", "bc").Length;
#if !NEXT
        cents += Shipping.Fax(draw);
#endif
        if (sale)
            cents += Shipping.GiftWrap(draw);
        cents = Payments.Charge(draw < (sale ? 10 : 85) ? Card : draw < 95 ? Wallet : Invoice, cents);
        cents += Payments.Refund(draw < 50 ? Card : draw < 95 ? Wallet : Invoice, 100);
        return cents + Payments.Notify(draw < (sale ? 10 : 90) ? Post : Mail, draw);
    }

    private static int ServeHundred(Random random, bool sale)
    {
        int[] draws = Enumerable.Range(0, 100).ToArray();
        random.Shuffle(draws);
        int sum = 0;
        foreach (int draw in draws)
            sum ^= Serve(draw, sale);
        return sum;
    }

    public static void Main(string[] args)
    {
        var random = new Random(int.Parse(args[2]));
        int sum = 0;
        for (int left = int.Parse(args[1]); left > 0; left -= 100)
            sum ^= ServeHundred(random, args[0] == "sale");
        Console.WriteLine(sum);
    }
}
