// Spends three quarters of its steady phase in Heavy and one in Light, and before that calls
// methods whose signatures hold every kind of type. It needs no thread, so a browser can run it.
using System.Diagnostics.Tracing;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace WasmShares;

[EventSource(Name = "WasmShares")]
internal sealed class Phases : EventSource
{
    public static readonly Phases Log = new();

    [Event(1)] public void SteadyStart() => WriteEvent(1);
    [Event(2)] public void SteadyStop(int rounds) => WriteEvent(2, rounds);
}

internal sealed class Box<T>
{
    [MethodImpl(NoInlining)] public Box() { }
    [MethodImpl(NoInlining)] public int Put(T item, List<T> others) => 1;

    internal sealed class Lid<U>
    {
        [MethodImpl(NoInlining)] public int Close(T item, U label) => 1;
    }
}

internal static unsafe class Names
{
    internal struct Point
    {
        [MethodImpl(NoInlining)] public readonly int Near(Point other) => 1;

        internal static class Deep
        {
            [MethodImpl(NoInlining)] public static int Down() => 1;
        }
    }

    [MethodImpl(NoInlining)] private static int Signed(sbyte a, short b, int c, long d, nint e) => 1;
    [MethodImpl(NoInlining)] private static int Unsigned(byte a, ushort b, uint c, ulong d, nuint e) => 1;
    [MethodImpl(NoInlining)] private static int Others(bool a, char b, float c, double d, decimal e, string f, object g) => 1;
    [MethodImpl(NoInlining)] private static int Arrays(int[]? a, string[][]? b, double[,]? c) => 1;
    [MethodImpl(NoInlining)] private static int Pointers(ref int a, byte* b, void* c, delegate*<int, void> d) => 1;
    [MethodImpl(NoInlining)] private static int Generics(Dictionary<string, List<int>>? a, ReadOnlySpan<char> b, int? c, List<int>.Enumerator d) => 1;
    [MethodImpl(NoInlining)] private static int Pick<T>(T item) => 1;
    [MethodImpl(NoInlining)] private static int Apply(Func<int, int> function) => function(1);

    [MethodImpl(NoInlining)]
    public static int CallAll()
    {
        int number = 0;
        return Signed(0, 0, 0, 0, 0) + Unsigned(0, 0, 0, 0, 0) + Others(true, 'a', 0, 0, 0, "", "")
            + Arrays(null, null, null) + Pointers(ref number, null, null, null)
            + Generics(null, "", null, default) + Pick(1L) + Apply(n => n)
            + new Point().Near(default) + Point.Deep.Down()
            + new Box<int>().Put(0, []) + new Box<string>().Put("", [])
            + new Box<int>.Lid<double>().Close(0, 0);
    }
}

internal static class Work
{
    [MethodImpl(NoInlining)]
    private static uint Mix(uint state)
    {
        for (int i = 0; i < 100; i++)
            state = state * 1664525 + 1013904223;
        return state;
    }

    [MethodImpl(NoInlining)]
    public static uint Heavy(uint state)
    {
        for (int i = 0; i < 300; i++)
            state = Mix(state);
        return state;
    }

    [MethodImpl(NoInlining)]
    public static uint Light(uint state)
    {
        for (int i = 0; i < 100; i++)
            state = Mix(state);
        return state;
    }
}

internal static class Program
{
    // Code that no AOT compiler can have seen.
    private static Func<uint, uint> Emit()
    {
        DynamicMethod method = new("Emitted", typeof(uint), [typeof(uint)], typeof(Work).Module);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Call, ((Delegate)Work.Light).Method);
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Add);
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<uint, uint>>();
    }

    private static void Main()
    {
        int calls = Names.CallAll();
        Func<uint, uint> light = Emit();
        Thread.Sleep(100);
        Phases.Log.SteadyStart();
        uint state = 1;
        int rounds = 0;
        for (long end = Environment.TickCount64 + 4000; Environment.TickCount64 < end; rounds++)
            state = light(Work.Heavy(state));
        Phases.Log.SteadyStop(rounds);
        Console.WriteLine(calls + " calls, " + rounds + " rounds, state " + state);
    }
}
