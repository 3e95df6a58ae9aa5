// A method for each reason to have no R2R code.
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

namespace System.Runtime
{
    sealed class BypassReadyToRunAttribute : Attribute;
}

namespace Precompiled
{
    struct Point
    {
        public int X;
    }

    static class Box<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Size() => Unsafe.SizeOf<T>();
    }

    static unsafe partial class Reasons
    {
        const MethodImplOptions Apart = MethodImplOptions.NoInlining;

        [MethodImpl(Apart)]
        static int Plain(int n) => n * 3;

        [MethodImpl(Apart | MethodImplOptions.AggressiveOptimization)]
        static int Aggressive(int n) => n * 5;

        [MethodImpl(Apart), System.Runtime.BypassReadyToRun]
        static int Bypassed(int n) => n * 7;

        [MethodImpl(Apart)]
        static int Wide(int[] values) => Vector.Sum(new Vector<int>(values));

        [MethodImpl(Apart)]
        static int WideInCallee(int n) => n / Lanes();

        static int Lanes() => Vector<int>.Count;

        [MethodImpl(Apart)]
        static int AsksForAvx2(int n) => Avx2.IsSupported ? Avx2.Add(Vector256.Create(n), Vector256.Create(n))[3] : n;

        [MethodImpl(Apart)]
        static int AsksForPopcnt(uint n) => Popcnt.IsSupported ? (int)Popcnt.PopCount(n) : 0;

        [MethodImpl(Apart)]
        static void Throws() => throw new InvalidOperationException();

        [MethodImpl(Apart)]
        static int SizeOf<T>() => Unsafe.SizeOf<T>();

        [DllImport("libc", EntryPoint = "strlen")]
        static extern nint Length(string text);

        [LibraryImport("libc", EntryPoint = "strlen", StringMarshalling = StringMarshalling.Utf8)]
        private static partial nint GeneratedLength(string text);

        [MethodImpl(Apart)]
        static int DependsOnLayout() => Parts.Pair.Of(1).Second;

        [MethodImpl(Apart | MethodImplOptions.Synchronized)]
        static int Synchronized(int n) => n + 2;

        [MethodImpl(Apart)]
        static int OnStack(int n)
        {
            Span<int> span = stackalloc int[n];
            for (int i = 0; i < n; i++) span[i] = i;
            return span[n - 1];
        }

        [MethodImpl(Apart)]
        static int TakesInt128(Int128 n) => (int)n;

        [MethodImpl(Apart)]
        static int TakesVector128(Vector128<int> n) => n[0];

        [MethodImpl(Apart)]
        static int TakesVector256(Vector256<int> n) => n[0];

        [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "X")]
        static extern ref int Field(ref Point point);

        static int Emitted()
        {
            var method = new DynamicMethod("Made", typeof(int), []);
            ILGenerator il = method.GetILGenerator();
            il.Emit(OpCodes.Ldc_I4_1);
            il.Emit(OpCodes.Ret);
            return method.CreateDelegate<Func<int>>()();
        }

        // Each group is apart, since a caller that crossgen2 gives up on takes its instantiations along.
        [MethodImpl(Apart)]
        static int Vectors() =>
            Wide(new int[64]) + WideInCallee(64) + AsksForAvx2(1) + AsksForPopcnt(3);

        [MethodImpl(Apart)]
        static int PassesVectors() => TakesInt128(1) + TakesVector128(default) + TakesVector256(default);

        [MethodImpl(Apart)]
        static int Generics()
        {
            int sum = Box<int>.Size() + Box<string>.Size() + Box<Point>.Size() + Box<Guid>.Size();
            sum += Box<DayOfWeek>.Size() + Box<(int, long)>.Size() + Box<KeyValuePair<Point, string>>.Size();
            sum += SizeOf<Point>() + SizeOf<Guid>() + SizeOf<int>() + SizeOf<object>();
            sum += (int)typeof(Box<>).MakeGenericType(typeof(short)).GetMethod("Size")!.Invoke(null, null)!;
            var points = new List<Point> { new() { X = 1 } };
            var point = points[0];
            return sum + Field(ref point) + new Dictionary<short, float> { [1] = 2 }.Count;
        }

        public static int Run()
        {
            int sum = Plain(1) + Aggressive(1) + Bypassed(1) + Synchronized(1) + OnStack(4) + Emitted();
            sum += (int)Length("text") + (int)GeneratedLength("text") + DependsOnLayout();
            sum += Vectors() + PassesVectors() + Generics();
            try { Throws(); } catch (InvalidOperationException) { sum++; }
            return sum;
        }
    }
}
