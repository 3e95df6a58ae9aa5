// A JSON service on loopback, and its load generator:
//   Shop serve [FAULT...]    prints its address, and runs until its standard input ends;
//                            with --warm, /top has its final code by then
//   Shop load URL [...]      see Load.cs
namespace Shop;

static class Program
{
    static async Task<int> Main(string[] args)
    {
        switch (args)
        {
            case ["serve", .. var words]:
                Faults.SwitchOn(words.Except(["--warm"]));
                if (words.Contains("--warm"))
                    Ranking.WarmUp();
                await Serve();
                return 0;
            case ["load", var address, .. var settings]:
                await Load.Run(new Uri(address), settings);
                return 0;
            default:
                Console.Error.WriteLine("usage: Shop serve [FAULT...] | Shop load URL [NAME=VALUE...]");
                return 2;
        }
    }

    static async Task Serve()
    {
        var builder = WebApplication.CreateBuilder(
            new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddMemoryCache().AddSingleton<Catalog>().AddSingleton<Audit>()
            .AddSingleton<Warehouse>().AddSingleton<Orders>().AddSingleton<Report>();

        var app = builder.Build();
        app.MapGet("/health", () => "ok");
        app.MapGet("/products/{id:int}", (int id, Catalog catalog) =>
            catalog.Find(id) is { } product ? Results.Ok(product) : Results.NotFound());
        app.MapGet("/search", (string q, Catalog catalog) => catalog.Search(q));
        app.MapGet("/top", Ranking.Top);
        app.MapGet("/stock/{id:int}", (int id) => Warehouse.Count(id));
        app.MapPost("/customers/{customer:guid}/orders", (Guid customer, Cart cart, Orders orders) =>
            orders.Place(customer, cart));
        app.MapGet("/reports/{day}", (DateOnly day, Report report) =>
            Results.Text(report.Render(day), "text/csv"));

        await app.StartAsync();
        app.Services.GetRequiredService<Warehouse>().Address = new Uri(app.Urls.First());
        Console.WriteLine(app.Urls.First());
        // A thread of its own, so that the pool keeps all of its threads.
        await Task.Factory.StartNew(Console.In.ReadToEnd, TaskCreationOptions.LongRunning);
        await app.StopAsync();
    }
}
