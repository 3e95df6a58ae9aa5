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
    Collect,       // Report.Release asks for a full collection after each report
    SyncCall,      // Shipping.Quote asks the warehouse with a call that blocks
    Chatty,        // Orders.Recount asks the warehouse about five more lines, one after the other
    SlowAwait,     // Payments.Authorize awaits something that is no HTTP call
    Hashing,       // Payments.Fingerprint is new, and derives a key for each order
    Resigning,     // Stamps.Signature digests a page eight times; Stamps.ETag still does so once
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
