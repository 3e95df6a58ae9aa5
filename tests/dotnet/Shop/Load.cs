// The load generator. Its settings are NAME=VALUE:
//   seconds=5 requests=N   it stops at whichever comes first
//   clients=8              requests in flight at most
//   rate=N                 requests a second in all; without it, each client sends at once again
//   routes=product,order   these routes; usually all but top
// It prints JSON: the latencies that the clients saw, in all and by route.
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text.Json;

namespace Shop;

static class Load
{
    record Route(string Name, int Weight, Func<Random, HttpRequestMessage> Make);

    record Answer(string Route, double Ms, bool Failed);

    static readonly Route[] Mix =
    [
        new("product", 10, random => Get($"/products/{random.Next(Catalog.Size)}")),
        new("search", 4, random => Get($"/search?q={Catalog.Words[random.Next(Catalog.Words.Length)]}")),
        new("order", 5, Order),
        new("report", 1, random => Get($"/reports/2024-03-{random.Next(1, 29):D2}")),
        new("top", 5, random => Get("/top")),
    ];

    static HttpRequestMessage Get(string path) => new(HttpMethod.Get, path);

    static HttpRequestMessage Order(Random random)
    {
        byte[] customer = new byte[16];
        random.NextBytes(customer);
        CartLine[] lines = [.. Enumerable.Range(0, 20).Select(
            i => new CartLine(random.Next(Catalog.Size), random.Next(1, 4), i % 5 == 0 ? "10" : "none"))];
        return new(HttpMethod.Post, $"/customers/{new Guid(customer)}/orders")
        {
            Content = JsonContent.Create(new Cart($"buyer{random.Next(1000)}@example.com", lines)),
        };
    }

    public static async Task Run(Uri address, string[] arguments)
    {
        var settings = arguments.Select(argument => argument.Split('=', 2)).ToDictionary(pair => pair[0], pair => pair[1]);
        double Number(string name, double otherwise) => settings.Remove(name, out string? text) ? double.Parse(text) : otherwise;
        double requests = Number("requests", double.PositiveInfinity), rate = Number("rate", double.PositiveInfinity);
        double seconds = Number("seconds", double.IsFinite(requests) ? double.PositiveInfinity : 5);
        int clients = (int)Number("clients", 8);
        Route[] routes = settings.Remove("routes", out string? names)
            ? [.. names.Split(',').Select(name => Mix.Single(route => route.Name == name))] : Mix[..^1];
        if (settings.Count > 0)
            throw new ArgumentException($"unknown setting {settings.Keys.First()}");
        Route[] turns = [.. routes.SelectMany(route => Enumerable.Repeat(route, route.Weight))];
        new Random(1).Shuffle(turns);

        using var http = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = address };
        var answers = new ConcurrentQueue<Answer>();
        var clock = Stopwatch.StartNew();
        int sent = -1;

        async Task Client()
        {
            for (int turn; (turn = Interlocked.Increment(ref sent)) < requests;)
            {
                double now = clock.Elapsed.TotalSeconds, due = Math.Max(turn / rate, now);
                if (due >= seconds)
                    return;
                await Task.Delay(TimeSpan.FromSeconds(due - now));
                Route route = turns[turn % turns.Length];
                using HttpRequestMessage request = route.Make(new Random(turn));
                long start = Stopwatch.GetTimestamp();
                using HttpResponseMessage response = await http.SendAsync(request);
                answers.Enqueue(new(route.Name, Stopwatch.GetElapsedTime(start).TotalMilliseconds, !response.IsSuccessStatusCode));
            }
        }

        await Task.WhenAll(Enumerable.Range(0, clients).Select(_ => Client()));
        Console.WriteLine(JsonSerializer.Serialize(new
        {
            seconds = clock.Elapsed.TotalSeconds,
            all = Summarise(answers),
            routes = answers.GroupBy(answer => answer.Route).ToDictionary(group => group.Key, Summarise),
        }));
    }

    static object Summarise(IEnumerable<Answer> answers)
    {
        double[] times = [.. answers.Select(answer => answer.Ms).Order()];
        double Percentile(int percent) => times[(times.Length * percent + 99) / 100 - 1];
        return new
        {
            requests = times.Length,
            failed = answers.Count(answer => answer.Failed),
            mean_ms = times.Average(),
            p50_ms = Percentile(50),
            p99_ms = Percentile(99),
            max_ms = times[^1],
        };
    }
}
