// A shop that never forgets a session, with counters and a heap that are known by construction.
// Usage: Sessions ROUNDS SESSIONS-PER-ROUND [wait]. A round takes 100 ms. The heap is dumped
// halfway and at the end; with "wait" it is not, and the program stays until its input ends.
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;

namespace Shop;

sealed class Cart // 40 bytes
{
    public long Items = 1, Cents = 499, Coupon = 0;
}

sealed class Session // 32 bytes
{
    public Session? Earlier;
    public Cart? Cart;
}

[EventSource(Name = "Shop-Counters")]
sealed class ShopCounters : EventSource
{
    readonly DiagnosticCounter[] counters;

    public ShopCounters() => counters =
    [
        new PollingCounter("tax-rate", this, () => 19.5) { DisplayName = "Tax rate", DisplayUnits = "%" },
        new IncrementingPollingCounter("logins", this, () => Program.Logins) { DisplayName = "Logins" },
    ];
}

// Asking for this keyword makes the runtime dump its heap to every session that listens.
sealed class HeapDumper : EventListener
{
    public static void Dump()
    {
        using var dumper = new HeapDumper();
        var runtime = EventSource.GetSources().First(source => source.Name == "Microsoft-Windows-DotNETRuntime");
        dumper.EnableEvents(runtime, EventLevel.Informational, (EventKeywords)0x800000);
    }
}

static class Program
{
    public static long Logins;
    static Session? NewestSession;

    static void Main(string[] arguments)
    {
        int rounds = int.Parse(arguments[0]), perRound = int.Parse(arguments[1]);
        bool waits = arguments.Length > 2;
        using var source = new ShopCounters();
        using var meter = new Meter("Shop");
        var orders = meter.CreateCounter<long>("shop.orders", "{order}", "Orders taken");
        var stock = meter.CreateUpDownCounter<long>("shop.stock", "{item}", "Change in stock");
        var latency = meter.CreateHistogram<double>("shop.latency", "ms", "Time to answer");
        meter.CreateObservableGauge("shop.temperature", () => -18.5, "Cel", "In the cold store");

        for (int round = 1; round <= rounds; round++)
        {
            LogIn(perRound);
            orders.Add(3, new KeyValuePair<string, object?>("region", "eu"));
            orders.Add(round, new KeyValuePair<string, object?>("region", "us"));
            stock.Add(round % 2 == 0 ? 1 : -4);
            latency.Record(round);
            Thread.Sleep(100);
            if (!waits && (round == rounds / 2 || round == rounds))
                HeapDumper.Dump();
        }
        Console.WriteLine("ready");
        if (waits)
            Console.In.ReadToEnd();
        else
            Thread.Sleep(2200); // the last interval must be published
    }

    // Every second session has a cart.
    static void LogIn(int count)
    {
        for (int i = 0; i < count; i++, Logins++)
            NewestSession = new Session { Earlier = NewestSession, Cart = i % 2 == 0 ? new Cart() : null };
    }
}
