// Serializes, deserializes and parses a batch of orders with System.Text.Json.
// Usage: JsonOrders [SECONDS]
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Globalization;
using System.Text.Json;

namespace JsonOrders;

public sealed class Line
{
    public string Sku { get; set; } = "";
    public int Quantity { get; set; }
    public double Price { get; set; }
}

public sealed class Order
{
    public int Id { get; set; }
    public string Customer { get; set; } = "";
    public bool Paid { get; set; }
    public List<Line> Lines { get; set; } = [];
}

[EventSource(Name = "JsonOrders")]
internal sealed class Phases : EventSource
{
    public static readonly Phases Log = new();

    [Event(1)] public void WarmupStart() => WriteEvent(1);
    [Event(2)] public void WarmupStop(int rounds) => WriteEvent(2, rounds);
    [Event(3)] public void SteadyStart() => WriteEvent(3);
    [Event(4)] public void SteadyStop(int rounds) => WriteEvent(4, rounds);
}

internal static class Orders
{
    public static List<Order> Make(int count)
    {
        List<Order> orders = [];
        for (int id = 0; id < count; id++)
        {
            Order order = new() { Id = id, Customer = "customer " + id, Paid = id % 3 != 0 };
            for (int n = 0; n < 5; n++)
                order.Lines.Add(new Line { Sku = "sku-" + (id * 7 + n), Quantity = n + 1, Price = 2.25 * (n + id) });
            orders.Add(order);
        }
        return orders;
    }

    public static double Total(List<Order> orders)
    {
        double total = 0;
        foreach (Order order in orders)
            foreach (Line line in order.Lines)
                total += line.Quantity * line.Price;
        return total;
    }

    public static double ParsedTotal(byte[] json)
    {
        using JsonDocument document = JsonDocument.Parse(json);
        double total = 0;
        foreach (JsonElement order in document.RootElement.EnumerateArray())
            foreach (JsonElement line in order.GetProperty("Lines").EnumerateArray())
                total += line.GetProperty("Quantity").GetInt32() * line.GetProperty("Price").GetDouble();
        return total;
    }

    public static void RoundTrip(List<Order> orders)
    {
        byte[] json = JsonSerializer.SerializeToUtf8Bytes(orders);
        List<Order> copy = JsonSerializer.Deserialize<List<Order>>(json)!;
        if (Total(copy) != ParsedTotal(json))
            throw new InvalidDataException("the round trip changed the total");
    }
}

internal static class Program
{
    private static int RunFor(double seconds, List<Order> orders)
    {
        Stopwatch clock = Stopwatch.StartNew();
        int rounds = 0;
        for (; clock.Elapsed.TotalSeconds < seconds; rounds++)
            Orders.RoundTrip(orders);
        return rounds;
    }

    // Real programs have idle threads, and the sampler records them too.
    private static void Idle() => Thread.Sleep(Timeout.Infinite);

    private static void Main(string[] args)
    {
        double seconds = args.Length > 0 ? double.Parse(args[0], CultureInfo.InvariantCulture) : 3;
        new Thread(Idle) { IsBackground = true }.Start();
        List<Order> orders = Orders.Make(20);

        Phases.Log.WarmupStart();
        Phases.Log.WarmupStop(RunFor(seconds / 2, orders));
        Phases.Log.SteadyStart();
        int rounds = RunFor(seconds / 2, orders);
        Phases.Log.SteadyStop(rounds);
        Console.WriteLine("total " + Orders.Total(orders) + ", steady rounds " + rounds);
    }
}
