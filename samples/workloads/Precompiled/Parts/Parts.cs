// A library that stays IL only. Its edition WIDER has another layout than Precompiled was compiled against.
using System.Runtime.CompilerServices;

namespace Parts;

public struct Pair
{
#if WIDER
    public long Extra;
#endif
    public int First, Second;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Pair Of(int n) => new() { First = n, Second = n };
}
