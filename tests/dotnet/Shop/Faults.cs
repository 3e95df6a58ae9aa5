namespace Shop;

// To add a fault, name it here and test Faults.Has where the mistake would be made.
enum Fault
{
    Lock,          // Audit.Record flushes while it holds its lock
    SyncOverAsync, // Orders.Reserve blocks on the call to the warehouse
    SlowChild,     // Warehouse.Count takes 40 ms, not 2
    Allocation,    // Report.Render joins strings in a loop
    Exceptions,    // Pricing.Discount finds out by an exception that a coupon is no number
    Regex,         // Validator.CheckEmail compiles its pattern for each order
    Quadratic,     // Catalog.Search looks for each name among all those before it
}

static class Faults
{
    static long switchedOn;

    // "sync-over-async" names SyncOverAsync.
    public static void SwitchOn(IEnumerable<string> names)
    {
        foreach (string name in names)
            switchedOn |= 1L << (int)Enum.Parse<Fault>(name.Replace("-", ""), ignoreCase: true);
    }

    public static bool Has(Fault fault) => (switchedOn >> (int)fault & 1) != 0;
}
