using System;
using System.Diagnostics;
using System.IO;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Forerun.Tests;

/// Times the batch calls against the same work in Rust, in turns. See bindings/c/bench/baseline.rs.
internal static unsafe class Benchmark
{
    private const int Cars = 1000, WarmRounds = 30, Rounds = 600, FramesInRound = 2;

    public static void Run(string path)
    {
        byte[] profile = File.ReadAllBytes(path);
        IntPtr rust = baseline_new(profile, (nuint)profile.Length);
        using var config = new Config(new ConfigOptions(Axes.Unity) { Profile = profile });
        using var sender = new Sender(config);
        using var receiver = new Receiver(config);
        sender.AddViewer(1);
        var states = new EntityState[Cars];
        double now = 0;

        (string Name, Action Rust, Action Wrapped, double[,] Seconds)[] calls =
        [
            ("update", () => baseline_update(rust, now), () => sender.Update(now, states), new double[Rounds, 2]),
            ("frame", () => { baseline_advance(rust, now); baseline_poses(rust); },
                () => { receiver.Advance(now); receiver.GetPoses(); }, new double[Rounds, 2]),
            ("poses alone", () => baseline_poses(rust), () => receiver.GetPoses(), new double[Rounds, 2]),
        ];
        for (int frame = 0; frame < (WarmRounds + Rounds) * FramesInRound; frame++)
        {
            now = frame / 60.0;
            Mirror(baseline_drive(rust, now), states);
            if (frame == 0) Array.ForEach(states, state => sender.Spawn(now, default, state));
            int round = frame / FramesInRound - WarmRounds;
            foreach (var call in calls)
            {
                for (int turn = 0; turn < 2; turn++)
                {
                    int side = (frame + turn) % 2;
                    long start = Stopwatch.GetTimestamp();
                    (side == 0 ? call.Rust : call.Wrapped)();
                    double seconds = (double)(Stopwatch.GetTimestamp() - start) / Stopwatch.Frequency;
                    if (round >= 0) call.Seconds[round, side] += seconds;
                }
                if (call.Name != "update") continue;
                baseline_carry(rust, now);
                sender.Tick(now);
                while (sender.TryGetPacket(1, out var packet)) receiver.Receive(now, packet);
                if (receiver.TryGetPacket(now, out var ack)) sender.Receive(now, 1, ack);
            }
        }
        Checks.That(receiver.GetPoses().Length == Cars && baseline_poses(rust) == Cars);
        foreach (var call in calls) Report(call.Name, call.Seconds);
        baseline_free(rust);
    }

    private static void Mirror(double* car, EntityState[] states)
    {
        for (int i = 0; i < Cars; i++, car += 7)
        {
            states[i] = new EntityState((ulong)i, new Position(car[0], 0.5, -car[1]))
            {
                Orientation = new Quaternion(0, (float)-car[2], 0, (float)car[3]),
                Velocity = new Vector3((float)car[4], 0, (float)-car[5]),
                AngularVelocity = new Vector3(0, (float)-car[6], 0),
            };
            states[i].SetInputs([(float)car[6], 0]);
        }
    }

    private static void Report(string name, double[,] seconds)
    {
        double[] rust = new double[Rounds], ratios = new double[Rounds];
        for (int round = 0; round < Rounds; round++)
        {
            (rust[round], ratios[round]) = (seconds[round, 0], seconds[round, 1] / seconds[round, 0]);
        }
        Array.Sort(rust);
        Array.Sort(ratios);
        double micros = rust[Rounds / 2] / FramesInRound * 1e6;
        Console.WriteLine($"C# {name,-12} {ratios[Rounds / 2]:F2} times Rust's {micros:F0} us"
            + $" (quartiles {ratios[Rounds / 4]:F2} to {ratios[3 * Rounds / 4]:F2})");
    }

    [DllImport("baseline")]
    private static extern IntPtr baseline_new(byte[] profile, nuint size);

    [DllImport("baseline")]
    private static extern double* baseline_drive(IntPtr game, double now);

    [DllImport("baseline")]
    private static extern void baseline_update(IntPtr game, double now);

    [DllImport("baseline")]
    private static extern void baseline_carry(IntPtr game, double now);

    [DllImport("baseline")]
    private static extern void baseline_advance(IntPtr game, double now);

    [DllImport("baseline")]
    private static extern nuint baseline_poses(IntPtr game);

    [DllImport("baseline")]
    private static extern void baseline_free(IntPtr game);
}
