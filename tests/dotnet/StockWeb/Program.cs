// An ASP.NET Core service with the usual settings, on a free port. It prints "ready URL".
WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Logging.SetMinimumLevel(LogLevel.Warning);
WebApplication app = builder.Build();
app.Urls.Add("http://127.0.0.1:0");
app.MapGet("/prices/{count:int}", (int count) =>
    Enumerable.Range(1, count).Select(n => new Price($"item {n}", DateTime.UnixEpoch.AddDays(n), n * 1.25m)).ToArray());
await app.StartAsync();
Console.WriteLine($"ready {app.Urls.First()}");
await app.WaitForShutdownAsync();

internal record Price(string Item, DateTime Day, decimal Amount);
