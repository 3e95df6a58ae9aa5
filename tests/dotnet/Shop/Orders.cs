using System.Diagnostics.Tracing;
using System.Security.Cryptography;
using System.Text.RegularExpressions;

namespace Shop;

record CartLine(int Product, int Quantity, string Coupon);

record Cart(string Email, CartLine[] Lines);

record Receipt(long Number, Guid Customer, decimal Total, bool InStock, CartLine[] Lines);

record Stock(int Product, int Count);

class Orders(Catalog catalog, Warehouse warehouse, Audit audit)
{
    long placed;

    public async Task<Receipt> Place(Guid customer, Cart cart)
    {
        Validator.CheckEmail(cart.Email);
        long number = Interlocked.Increment(ref placed);
        ShopEvents.Log.CheckoutStart(cart.Lines.Length);
        decimal total = 0;
        foreach (CartLine line in cart.Lines)
            total += catalog.Products[line.Product].Price * line.Quantity * (1 - Pricing.Discount(line.Coupon));
        bool inStock = await Reserve(cart.Lines[0]);
        if (Faults.Has(Fault.Chatty))
            inStock &= await Recount(cart.Lines[1..6]);
        total += Shipping.Quote(warehouse, cart.Lines[0].Product);
        await Payments.Authorize(customer);
        ShopEvents.Log.CheckoutStop();
        var receipt = new Receipt(number, customer, total, inStock, cart.Lines);
        audit.Record(receipt);
        return receipt;
    }

    async Task<bool> Recount(CartLine[] lines)
    {
        bool inStock = true;
        foreach (CartLine line in lines)
            inStock &= (await warehouse.Ask(line.Product)).Count >= line.Quantity;
        return inStock;
    }

    async Task<bool> Reserve(CartLine line)
    {
        Stock stock = Faults.Has(Fault.SyncOverAsync) ? warehouse.Ask(line.Product).Result
                                                      : await warehouse.Ask(line.Product);
        return stock.Count >= line.Quantity;
    }
}

static class Shipping
{
    public static decimal Quote(Warehouse warehouse, int product)
    {
        if (!Faults.Has(Fault.SyncCall))
            return 5;
        using var request = new HttpRequestMessage(HttpMethod.Get, $"/stock/{product}");
        using HttpResponseMessage response = warehouse.Client.Send(request);
        return response.IsSuccessStatusCode ? 5 : 9;
    }
}

static class Payments
{
    static byte[] Fingerprint(Guid customer) =>
        Rfc2898DeriveBytes.Pbkdf2(customer.ToByteArray(), new byte[16], 3000, HashAlgorithmName.SHA256, 32);

    public static async Task<int> Authorize(Guid customer)
    {
        if (Faults.Has(Fault.SlowAwait))
            await Task.Delay(30);
        return Faults.Has(Fault.Hashing) ? Fingerprint(customer)[0] : 0;
    }
}

static class Validator
{
    const string Pattern = @"^[\w.+-]+@[\w-]+(\.[\w-]+)+$";
    static readonly Regex Email = new(Pattern, RegexOptions.Compiled);

    public static void CheckEmail(string address)
    {
        Regex pattern = Faults.Has(Fault.Regex) ? new(Pattern, RegexOptions.Compiled) : Email;
        if (!pattern.IsMatch(address))
            throw new ArgumentException("not an address", nameof(address));
    }
}

static class Pricing
{
    // A coupon is a percentage, or a word that gives nothing off.
    public static decimal Discount(string coupon)
    {
        if (!Faults.Has(Fault.Exceptions))
            return int.TryParse(coupon, out int percent) ? percent / 100m : 0;
        try
        {
            return int.Parse(coupon) / 100m;
        }
        catch (FormatException)
        {
            return 0;
        }
    }
}

// Both ends of the child call: the service asks itself over HTTP.
class Warehouse
{
    readonly HttpClient client = new(new SocketsHttpHandler { UseProxy = false });

    public HttpClient Client => client;

    public Uri Address { set => client.BaseAddress = value; }

    public async Task<Stock> Ask(int product) => (await client.GetFromJsonAsync<Stock>($"/stock/{product}"))!;

    public static async Task<Stock> Count(int product)
    {
        await Task.Delay(Faults.Has(Fault.SlowChild) ? 40 : 2);
        return new(product, product % 17);
    }
}

class Audit
{
    readonly Lock gate = new();
    readonly Queue<string> recent = new();

    public void Record(Receipt receipt)
    {
        string entry = $"{receipt.Number} {receipt.Customer} {receipt.Total}";
        lock (gate)
        {
            recent.Enqueue(entry);
            if (recent.Count > 1000)
                recent.Dequeue();
            if (Faults.Has(Fault.Lock))
                Flush();
        }
    }

    // Stands for a write to a slow disk.
    static void Flush() => Thread.Sleep(10);
}

[EventSource(Name = "Shop")]
sealed class ShopEvents : EventSource
{
    public static readonly ShopEvents Log = new();

    [Event(1)]
    public void CheckoutStart(int lines) => WriteEvent(1, lines);

    [Event(2)]
    public void CheckoutStop() => WriteEvent(2);
}
