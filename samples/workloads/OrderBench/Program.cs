// Benchmarks of a small order system. ORDERS_REVISION=after selects its second revision, in which
// Total is slower and allocates, Find is faster, and the rest is unchanged.
// ORDERS_JOBS=pgo runs two jobs, with dynamic PGO on and off.
using System.Text;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Running;

ManualConfig config = ManualConfig.Create(DefaultConfig.Instance);
if (Environment.GetEnvironmentVariable("ORDERS_JOBS") == "pgo")
{
    config.AddJob(Job.Default.WithId("PGO").WithEnvironmentVariable("DOTNET_TieredPGO", "1"));
    config.AddJob(Job.Default.WithId("NoPGO").WithEnvironmentVariables(
        new EnvironmentVariable("DOTNET_TieredPGO", "0"),
        new EnvironmentVariable("DOTNET_TieredCompilation", "1")));
}
BenchmarkSwitcher.FromAssembly(typeof(Shop.Orders).Assembly).Run(args, config);

namespace Shop
{
    public record Order(int Id, string Customer, long Cents);

    [MemoryDiagnoser]
    public class Orders
    {
        static readonly bool After = Environment.GetEnvironmentVariable("ORDERS_REVISION") == "after";

        Order[] orders = [];
        int[] ids = [];

        [Params(100, 1000)]
        public int Count { get; set; }

        [GlobalSetup]
        public void Setup()
        {
            orders = [.. Enumerable.Range(0, Count).Select(i => new Order(3 * i, $"c{i % 17}", 7L * i))];
            ids = [.. orders.Select(order => order.Id)];
        }

        [Benchmark]
        public long Total()
        {
            if (After)
                return orders.Select(order => order.Cents).ToList().Sum();
            long total = 0;
            foreach (Order order in orders)
                total += order.Cents;
            return total;
        }

        [Benchmark]
        public int Find()
        {
            int wanted = ids[^2];
            return After ? Array.BinarySearch(ids, wanted) : Array.FindIndex(orders, o => o.Id == wanted);
        }

        [Benchmark]
        public string Export()
        {
            var text = new StringBuilder();
            foreach (Order order in orders)
                text.Append(order.Id).Append(',').Append(order.Customer).Append('\n');
            return text.ToString();
        }
    }
}
