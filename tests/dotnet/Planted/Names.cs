// No regression: overloads, generics and nested types, for a test of their names in every form.
using System.Runtime.CompilerServices;

namespace Planted;

sealed class Names : Workload
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;

    public enum Unit { Piece, Dozen }

    public struct Key { public int Value; }

    public sealed class Box<T>
    {
        public sealed class Lid
        {
            [MethodImpl(Kept)] public int Open(T item, List<T> others) => others.Count > 1 ? 1 : 2;
        }
    }

    [MethodImpl(Kept)] static int Add(int a) => a > 1 ? 1 : 2;
    [MethodImpl(Kept)] static int Add(uint a) => a > 1 ? 1 : 2;
    [MethodImpl(Kept)] static int Add(Unit a) => a > 0 ? 1 : 2;
    [MethodImpl(Kept)] static int Add(string a, char b) => a.Length > b ? 1 : 2;
    [MethodImpl(Kept)] static int Add(Key a, byte[] b, bool c) => a.Value > b.Length && c ? 1 : 2;
    [MethodImpl(Kept)] static int Add(Dictionary<string, Key> a, nint b, int[,] c) => a.Count > b ? 1 : 2;
    [MethodImpl(Kept)] static int Swap(ref int a) => a > 1 ? 1 : 2;
    [MethodImpl(Kept)] static int Swap(ref Key a) => a.Value > 1 ? 1 : 2;
    [MethodImpl(Kept)] static int First<T>(T[] items) => items.Length > 1 ? 1 : 2;

    public override long Round()
    {
        int number = 1;
        Key key = default;
        return Add(1) + Add(1u) + Add(Unit.Dozen) + Add("a", 'b') + Add(key, [], true) + Add([], 1, new int[1, 1])
            + Swap(ref number) + Swap(ref key) + First([1]) + First(["a"])
            + new Box<int>.Lid().Open(1, []) + new Box<string>.Lid().Open("a", []);
    }
}
