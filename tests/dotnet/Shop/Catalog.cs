using System.Text;
using Microsoft.Extensions.Caching.Memory;

namespace Shop;

record Product(int Id, string Name, string Description, decimal Price, string[] Tags);

record Review(int Stars, string Text);

record ProductPage(Product Product, Review[] Reviews, Product[] Related);

class Catalog(IMemoryCache cache)
{
    public const int Size = 2000;
    public static readonly string[] Words =
        ["oak", "steel", "linen", "copper", "lamp", "chair", "kettle", "shelf", "blue", "small", "folding"];

    public Product[] Products { get; } = [.. Enumerable.Range(0, Size).Select(Make)];

    static string Phrase(Random random, int words) => string.Join(' ', random.GetItems(Words, words));

    static Product Make(int id)
    {
        var random = new Random(id);
        return new(id, Phrase(random, 3), Phrase(random, 12), random.Next(100, 20000) / 100m,
                   random.GetItems(Words, 3));
    }

    public ProductPage? Find(int id) => id is < 0 or >= Size ? null : cache.GetOrCreate(id, entry =>
    {
        entry.AbsoluteExpirationRelativeToNow = TimeSpan.FromSeconds(30);
        return BuildPage(Products[id]);
    });

    ProductPage BuildPage(Product product)
    {
        var random = new Random(product.Id);
        Review[] reviews = [.. Enumerable.Range(0, 8).Select(_ => new Review(random.Next(1, 6), Phrase(random, 20)))];
        return new(product, reviews, [.. Products.Where(other => other.Tags[0] == product.Tags[0]).Take(6)]);
    }

    // The cheapest products that match, each name once.
    public Product[] Search(string text)
    {
        ICollection<string> names = Faults.Has(Fault.Quadratic) ? new List<string>() : new HashSet<string>();
        var found = new List<Product>();
        foreach (Product product in Products)
        {
            if (names.Contains(product.Name))
                continue;
            names.Add(product.Name);
            if (product.Name.Contains(text, StringComparison.OrdinalIgnoreCase))
                found.Add(product);
        }
        return [.. found.OrderBy(product => product.Price).Take(25)];
    }
}

class Report(Catalog catalog)
{
    public string Render(DateOnly day)
    {
        var lines = catalog.Products.Take(600).Select(product => $"{day:O},{product.Id},{product.Name},{product.Price}\n");
        if (Faults.Has(Fault.Allocation))
        {
            string joined = "";
            foreach (string line in lines)
                joined += line;
            return joined;
        }
        var text = new StringBuilder();
        foreach (string line in lines)
            text.Append(line);
        Release();
        return text.ToString();
    }

    static void Release()
    {
        if (Faults.Has(Fault.Collect))
            GC.Collect();
    }
}
