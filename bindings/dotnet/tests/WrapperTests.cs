using System;
using System.Collections.Generic;
using System.IO;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

internal sealed class WrapperTests : IDisposable
{
    private const ulong Viewer = 1;
    private static readonly Kind Car = Kind.Named("car");

    private readonly Config config;
    private readonly Sender sender;
    private readonly Receiver receiver;
    private readonly EntityState[] cars = new EntityState[300];
    private double now;

    public WrapperTests()
    {
        config = new Config(new ConfigOptions(Axes.Unity)
        {
            Profile = File.ReadAllBytes(Program.Profile),
            Kinds = { ["car"] = new Replication { Tolerance = 0.02, Extras = { Extra.Smooth(0.01), Extra.Stepped } } },
            PacketSize = 9000,
        });
        (sender, receiver) = (new Sender(config), new Receiver(config));
        sender.AddViewer(Viewer);
        Drive();
        foreach (EntityState car in cars) sender.Spawn(now, Car, car);
    }

    public void TheQuickStartRuns()
    {
        var (console, printed) = (Console.Out, new StringWriter());
        Console.SetOut(printed);
        Type.GetType("QuickStart", throwOnError: true).GetMethod("Main").Invoke(null, null);
        Console.SetOut(console);
        That(printed.ToString().EndsWith("draw 7 at z = 20\n", StringComparison.Ordinal), printed.ToString());
    }

    public void BuffersGrowWithoutLosingAnything()
    {
        sender.Tick(now);
        That(sender.TryGetPacket(Viewer, out var packet) && packet.Count > 1200);
        Equal(Status.Ok, receiver.Receive(now, packet));
        Carry();
        ReadOnlySpan<ReceiverEvent> events = receiver.Advance(now);
        Equal((cars.Length, ReceiverEventType.Spawned, Car), (events.Length, events[^1].Type, events[^1].Kind));
        Equal(cars.Length, receiver.GetPoses().Length);
        That(receiver.TryGetPose(5, out EntityPose pose) && pose.GetExtra(1) == 3 && pose.HasOrientation);
        Near(cars[5].Position.X, pose.Position.X, 0.02);
    }

    public void ThreadsChangeNoByteEvenIfTheyAreLateOrFail()
    {
        using var shared = new Sender(config);
        shared.AddViewer(Viewer);
        foreach (EntityState car in cars) shared.Spawn(now, Car, car);
        Action[] ticks =
        [
            () => shared.TickParallel(now, work => Parallel.Invoke(work, work, work)),
            () => shared.TickParallel(now, work => ThreadPool.QueueUserWorkItem(_ => work())),
            () => Throws<TimeoutException>(() => shared.TickParallel(now, _ => throw new TimeoutException())),
        ];
        foreach (Action tick in ticks)
        {
            sender.Tick(now);
            tick();
            That(sender.TryGetPacket(Viewer, out var expected) & shared.TryGetPacket(Viewer, out var packet));
            That(packet.AsSpan().SequenceEqual(expected));
            now += 0.5;
            Drive();
            sender.Update(now, cars);
            shared.Update(now, cars);
        }
    }

    public void AFrameMakesNoGarbage()
    {
        using Recorder recorder = Recorder.ToFile(config, "garbage.csv", "steer,throttle");
        using var forecaster = new Forecaster(config, 2);
        using var hands = new InputSender(config, 2);
        using var server = new InputReceiver(forecaster);
        MakesNoGarbage(() =>
        {
            Frame();
            Equal(cars.Length, receiver.GetPoses().Length);
            Equal(Status.Packet, receiver.Receive(now, "damaged"u8));
            That(receiver.TryGetToken(5, out Token token));
            Equal(Status.Ok, sender.Rewind(now, Viewer, token, out _, out _));
            That(receiver.Stats.Bytes == sender.GetStats(Viewer).Bytes && !receiver.TryGetPose(999, out _));
            recorder.Record(now, "car", cars.AsSpan(0, 2));
            forecaster.Observe(now, cars.AsSpan(0, 2));
            hands.Observe(now, cars.AsSpan(0, 2));
            Equal(Status.Ok, server.Receive(now, hands.MakePacket(now)));
            hands.ReceiveEcho(now, server.GetEcho(now));
            That(forecaster.Forecast(now, 0.05).Length == 2 && server.Forecast(now).Length == 2);
        });
        Near(cars[1].Position.Z + 0.05 * cars[1].Velocity.Value.Z, forecaster.Forecast(now, 0.05)[1].Position.Z, 0.05);
    }

    public void ATokenTravelsAsBytes()
    {
        for (int frame = 0; frame < 30; frame++) Frame();
        That(receiver.TryGetToken(5, out Token token) & receiver.TryGetPose(5, out EntityPose drawn));
        var bytes = new byte[Token.Size];
        token.Write(bytes);
        Equal(Status.Ok, sender.Rewind(now + 0.05, Viewer, Token.Read(bytes), out EntityPose seen, out _));
        Near(drawn.Position.Z, seen.Position.Z, 0.001);
        Equal(Status.TokenTooOld, sender.Rewind(now + 9, Viewer, token, out _, out _));
    }

    public void ATokenIsHeldToTheBoundThatTheGameSets()
    {
        foreach ((double centimetres, bool isAccepted) in new[] { (400.0, true), (200.0, false) })
        {
            var options = new ConfigOptions(Axes.Unity, 0.01) { Replication = { RewindBound = (centimetres, 1) } };
            using var bounded = new Config(options);
            using var server = new Sender(bounded);
            using var client = new Receiver(bounded);
            server.AddViewer(Viewer);
            server.Spawn(0, Kind.Named("car"), new EntityState(5, default));
            server.Tick(0);
            while (server.TryGetPacket(Viewer, out var packet)) client.Receive(0, packet);
            client.Advance(0.1);
            That(client.TryGetToken(5, out Token token));
            var bytes = new byte[Token.Size];
            token.Write(bytes);
            BitConverter.GetBytes((short)(3 * 2000)).CopyTo(bytes, 9); // 3 m up
            Equal(isAccepted, server.Rewind(0.1, Viewer, Token.Read(bytes), out _, out _) == Status.Ok);
            Equal(Status.Ok, server.RewindToTruth(0.1, Viewer, Token.Read(bytes), out EntityPose truth, out _));
            Near(0, truth.Position.Y, 0.001);
            server.Conceal(Viewer, truth.Entity);
            server.Tick(0.2);
            while (server.TryGetPacket(Viewer, out var hiding)) Equal(Status.Ok, client.Receive(0.2, hiding));
            client.Advance(0.2);
            That(!client.TryGetPose(truth.Entity, out _) && server.GetStats(Viewer).Divergences == 0);
        }
    }

    public void AnOwnerIsGrantedTheState()
    {
        Frame();
        uint epoch = sender.SetOwner(5, Viewer);
        ReceiverEvent granted = default;
        for (int frame = 0; frame < 10; frame++)
        {
            if (Frame() is [ReceiverEvent only]) granted = only;
        }
        Equal((ReceiverEventType.Granted, 5ul, epoch), (granted.Type, granted.Entity, granted.Epoch));
        That(receiver.TryGetState(5, out EntityState state) && state.GetExtra(1) == 3 && state.Velocity.HasValue);
        That(receiver.TryGetOwner(5, out ulong owner) && owner == Viewer && !receiver.TryGetPose(5, out _));
    }

    public void TheChecksumIsLeftOutIfBothEndsAgree()
    {
        using var with = new Config(new ConfigOptions(Axes.Unity));
        using var without = new Config(new ConfigOptions(Axes.Unity) { WithoutChecksum = true });
        That(BytesOfASecond(without, without, Status.Ok) < BytesOfASecond(with, with, Status.Ok));
        That(BytesOfASecond(without, with, Status.Mismatch) > 0);

        static int BytesOfASecond(Config sending, Config receiving, Status expected)
        {
            using var from = new Sender(sending);
            using var to = new Receiver(receiving);
            from.AddViewer(Viewer);
            var heard = new List<Status>();
            int bytes = 0;
            for (double time = 0; time < 1; time += 0.1)
            {
                from.Tick(time);
                while (from.TryGetPacket(Viewer, out var packet))
                {
                    bytes += packet.Count;
                    Equal(expected, to.Receive(time, packet));
                }
                if (to.TryGetPacket(time, out var ack)) heard.Add(from.Receive(time, Viewer, ack));
            }
            That(heard[0] == expected && heard.TrueForAll(status => status == expected || status == Status.Ok));
            That(expected == Status.Ok || from.LastError.Contains("checksum") && to.LastError.Contains("checksum"));
            return bytes;
        }
    }

    public void MistakesThrowWithTheirCause()
    {
        var options = new ConfigOptions(Axes.Unity) { Replication = { Blender = "blénder" } };
        That(Throws<ForerunException>(() => _ = new Config(options)).Message.Contains("blender named `blénder`"));
        Equal(Status.UnknownEntity, Throws<ForerunException>(() => sender.Despawn(now, 999)).Status);
        Equal(Status.Argument, Throws<ForerunException>(() => receiver.Receive(double.NaN, [1])).Status);
        Throws<ArgumentException>(() => cars[0].SetInputs(new float[9]));
        Throws<ArgumentOutOfRangeException>(() => cars[0].GetInput(2));
        Dispose();
        Dispose();
        Throws<ObjectDisposedException>(() => sender.Tick(now));
    }

    public void ARecorderWritesToMemoryAndIsClosedWhenForgotten()
    {
        using Recorder memory = Recorder.ToMemory(config, hasPoints: true);
        memory.RecordPoint(0.5, "", "head", [new EntityState(7, new Position(1, 2, 3))]);
        That(Encoding.UTF8.GetString(memory.Take()).Contains("\n0.5,7,,head,1,2,-3,") && memory.Take().IsEmpty);

        RecordAndForget("forgotten.csv");
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Equal(2, File.ReadAllLines("forgotten.csv").Length);
    }

    public void Dispose()
    {
        sender.Dispose();
        receiver.Dispose();
        config.Dispose();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void RecordAndForget(string path) => Recorder.ToFile(config, path).Record(0, "", [default]);

    private ReadOnlySpan<ReceiverEvent> Frame()
    {
        now += 1.0 / 30;
        Drive();
        sender.Update(now, cars);
        sender.Tick(now);
        Carry();
        return receiver.Advance(now);
    }

    private void Carry()
    {
        while (sender.TryGetPacket(Viewer, out var packet)) Equal(Status.Ok, receiver.Receive(now, packet));
        if (receiver.TryGetPacket(now, out var ack)) Equal(Status.Ok, sender.Receive(now, Viewer, ack));
    }

    private void Drive()
    {
        for (int i = 0; i < cars.Length; i++)
        {
            (double sine, double cosine) = (Math.Sin(now + i), Math.Cos(now + i));
            cars[i] = new EntityState((ulong)i, new Position(10 * i + 3 * cosine, 0, 3 * sine))
            {
                Orientation = Quaternion.CreateFromAxisAngle(Vector3.UnitY, (float)-(now + i)),
                Velocity = new Vector3((float)(-3 * sine), 0, (float)(3 * cosine)),
            };
            cars[i].SetInputs([0.5f, 1]);
            cars[i].SetExtras([0.25f, 3]);
        }
    }
}
