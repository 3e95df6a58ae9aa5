// Programs whose stacks are known by construction.
// Usage: Sampled SCENE SECONDS [ask]
// It prints "ready PID". With "ask", it answers each line of input with its count of rounds.
using System.Diagnostics;
using System.IO.Compression;
using System.IO.Pipes;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text.Json;

namespace Sampled;

internal static class Program
{
    private const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    private const MethodImplOptions Optimized = Apart | MethodImplOptions.AggressiveOptimization;
    private static readonly object[] From = new object[8], To = new object[8];
    private static readonly byte[] Data = new byte[1 << 18];
    private static ulong state = 1;
    private static long rounds;

    // The same loop for 500, 300 and 200 turns, then a copy that ends in a GC poll.
    [MethodImpl(Optimized)] private static ulong Half(ulong x) { for (int i = 0; i < 500; i++) x = x * 6364136223846793005 + (x >> 7); return x; }
    [MethodImpl(Optimized)] private static ulong Third(ulong x) { for (int i = 0; i < 300; i++) x = x * 6364136223846793005 + (x >> 7); return x; }
    [MethodImpl(Optimized)] private static ulong Fifth(ulong x) { for (int i = 0; i < 200; i++) x = x * 6364136223846793005 + (x >> 7); return x; }
    [MethodImpl(Optimized)] private static void Copy() => Array.Copy(From, To, 8);

    [MethodImpl(Optimized)]
    private static void Mixed()
    {
        for (int i = 0; i < 100; i++)
        {
            state = Fifth(Third(Half(state)));
            Copy();
        }
    }

    // No frame of its own, so frame pointers skip its caller.
    [MethodImpl(Optimized)] private static ulong Leaf(ulong x) => x / (x >> 40 | 3) * 0x9E3779B97F4A7C15 + x % (x >> 50 | 5);
    [MethodImpl(Optimized)] private static void CallsLeaf() { for (int i = 0; i < 10_000; i++) state = Leaf(state); }

    // Each is called once, so its loop is replaced on the stack. The second has no way out.
    [MethodImpl(Apart)]
    private static void LongLoop(Stopwatch clock, double seconds)
    {
        for (long i = 0; i % 100_000 != 0 || clock.Elapsed.TotalSeconds < seconds; i++)
            state = state * 6364136223846793005 + (state >> 7);
    }

    [MethodImpl(Apart)] private static void EndlessLoop() { for (ulong x = 1; ; x++) Data[x & 0xFFFF] ^= (byte)(x / (x >> 9 | 3)); }
    [MethodImpl(Apart)] private static void CallsEndlessLoop() => EndlessLoop();

    [MethodImpl(Apart)] private static void Hash() { for (int i = 0; i < 8; i++) state += (ulong)SHA256.HashData(Data)[0] + SHA512.HashData(Data)[0] + SHA1.HashData(Data)[0]; }
    [MethodImpl(Apart)] private static void Encrypt() { using Aes aes = Aes.Create(); for (int i = 0; i < 8; i++) state += aes.EncryptCbc(Data, aes.IV)[0]; }
    [MethodImpl(Apart)] private static void Compress() { using GZipStream zip = new(Stream.Null, CompressionLevel.Optimal); zip.Write(Data); }
    [MethodImpl(Apart)] private static void Nap() { Thread.Sleep(10); state++; }
    [MethodImpl(Apart)] private static void Native() { Hash(); Encrypt(); Compress(); Nap(); state++; }

    [MethodImpl(Apart)] private static void ShortSleep() { Thread.Sleep(20); state++; }
    [MethodImpl(Apart)] private static void LongSleep() { Thread.Sleep(60); state++; }
    [MethodImpl(Apart)] private static void ReadPipe(Stream pipe) => state += (ulong)pipe.ReadByte();
    [MethodImpl(Apart)] private static void ReadInput() => state += (ulong)Console.OpenStandardInput().ReadByte();

    [MethodImpl(Optimized)] private static int Descend(int depth) { if (depth == 0) { Mixed(); return 0; } return Descend(depth - 1) + 1; }

    // The runtime handles both with signals.
    [MethodImpl(Apart)]
    private static void Signals(object? nothing)
    {
        try { state += (ulong)nothing!.GetHashCode(); } catch (NullReferenceException) { GC.Collect(0); }
    }

    // Nearly all in the kernel.
    [MethodImpl(Apart)] private static void ReadZeros() { using FileStream zeros = File.OpenRead("/dev/zero"); for (int i = 0; i < 100; i++) zeros.ReadExactly(Data); }

    // Unlike most calls, epoll_wait fails with EINTR after a ptrace stop.
    [DllImport("libc")] private static extern int epoll_create1(int flags);
    [DllImport("libc")] private static extern int epoll_wait(int poll, byte[] events, int count, int ms);
    private static readonly int Poll = epoll_create1(0);

    private static void WorkAndPoll()
    {
        Mixed();
        if (epoll_wait(Poll, Data, 1, 1) != 0)
            throw new IOException("epoll_wait was interrupted");
    }

    // Two threads hand the work to each other many thousand times a second.
    [DllImport("libc")] private static extern int eventfd(int count, int flags);
    [DllImport("libc")] private static extern int eventfd_read(int counter, out ulong count);
    [DllImport("libc")] private static extern int eventfd_write(int counter, ulong count);
    private static readonly int MainsTurn = eventfd(1, 0), PartnersTurn = eventfd(0, 0);

    [MethodImpl(Optimized)]
    private static void TakeTurn(int own, int other, int work)
    {
        eventfd_read(own, out _);
        for (int i = 0; i < work; i++)
            state = Half(state);
        eventfd_write(other, 1);
    }

    // Nothing runs for most of the time, and only the thread that works says why.
    [MethodImpl(Apart)] private static void Prepare() { for (int i = 0; i < 50; i++) Mixed(); }
    [MethodImpl(Apart)] private static void WaitForTask() { Task.Delay(40).Wait(); state++; }
    private static async Task AwaitTimers() { for (int i = 0; i < 25; i++) { await Task.Delay(40); Prepare(); } }

    private static readonly object Left = new(), Right = new();
    private static readonly Barrier BothHold = new(3);
    [MethodImpl(Apart)] private static void LeftFirst() { lock (Left) { BothHold.SignalAndWait(); lock (Right) state++; } }
    [MethodImpl(Apart)] private static void RightFirst() { lock (Right) { BothHold.SignalAndWait(); lock (Left) state++; } }

    private static void Deadlock()
    {
        Start("Left", LeftFirst);
        Start("Right", RightFirst);
        BothHold.SignalAndWait();
        while (Monitor.LockContentionCount < 2)
            Thread.Sleep(10);
    }

    private static readonly Dictionary<string, int[]> Table = Enumerable.Range(0, 50).ToDictionary(n => $"key {n}", n => new[] { n, n * n });
    private static void Json() => state += (ulong)JsonSerializer.Deserialize<Dictionary<string, int[]>>(JsonSerializer.Serialize(Table))!.Count;

    private static void Answer() { while (Console.ReadLine() != null) Console.WriteLine(Volatile.Read(ref rounds)); }

    private static void Start(string name, Action work) => new Thread(() => work(), 256 << 10) { IsBackground = true, Name = name }.Start();

    private static void Main(string[] args)
    {
        string scene = args[0];
        double seconds = double.Parse(args[1]);
        new Random(1).NextBytes(Data);
        if (scene == "waits")
        {
            Start("Reader", () => ReadPipe(new AnonymousPipeServerStream(PipeDirection.In)));
            Start("Input", ReadInput);
        }
        for (int i = 0; scene == "threads" && i < 2000; i++)
            Start("Idle", () => Thread.Sleep(Timeout.Infinite));
        if (scene is "osr" or "signals")
            Start("Endless", CallsEndlessLoop);
        if (scene == "turns")
            Start("Partner", () => { for (; ; ) TakeTurn(PartnersTurn, MainsTurn, 10); });
        if (scene == "deadlock")
            Deadlock();
        if (args.Length > 2)
            Start("Answer", Answer);
        Console.WriteLine($"ready {Environment.ProcessId}");
        Stopwatch clock = Stopwatch.StartNew();
        for (; clock.Elapsed.TotalSeconds < seconds; rounds++)
        {
            switch (scene)
            {
                case "mixed" or "threads": Mixed(); break;
                case "leaf": CallsLeaf(); break;
                case "osr": LongLoop(clock, seconds); break;
                case "native": Native(); break;
                case "waits": ShortSleep(); LongSleep(); break;
                case "task": for (int i = 0; i < 25; i++) { Prepare(); WaitForTask(); } break;
                case "await": AwaitTimers().Wait(); break;
                case "deadlock": LongSleep(); break;
                case "deep": Descend(300); break;
                case "zeros": ReadZeros(); break;
                case "turns": TakeTurn(MainsTurn, PartnersTurn, 30); break;
                case "poll": WorkAndPoll(); break;
                case "json": Json(); break;
                case "signals": Signals(null); break;
            }
        }
    }
}
