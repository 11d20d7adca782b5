using System;
using System.Collections.Generic;
using System.IO;
using System.Numerics;
using System.Text;
using System.Runtime.InteropServices;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// Channels, controllers, patches, corrections and replays, in centimetres. Only the sender has the profile.
internal sealed class GameTests : IDisposable
{
    private const ulong Viewer = 1, Soldier = 7;
    private static readonly ChannelId Weapon = ChannelId.Named("weapon"), Fire = ChannelId.Named("fire");

    private readonly Config config = MakeConfig(File.ReadAllBytes(Program.Profile));
    private readonly Sender sender;
    private readonly Receiver receiver;
    private readonly List<ReceiverEvent> events = [];
    private EntityState soldier = new(Soldier, default) { Velocity = new Vector3(100, 0, 0) };
    private double now;

    public GameTests()
    {
        using Config plain = MakeConfig(null);
        (sender, receiver) = (new Sender(config), new Receiver(plain));
        sender.AddViewer(Viewer);
        sender.Spawn(now, Kind.Named("soldier"), soldier);
        sender.SetChannels(now, Soldier, [150, 4, 2, 1, 0]);
        Run(20);
        events.Clear();
    }

    public void ChannelsArriveAndEachPulseOnceWithNoGarbage()
    {
        sender.Pulse(now, Soldier, Fire);
        sender.SetChannel(now, Soldier, Fire, 2);
        Run(10);
        That(events.Count == 3 && events.TrueForAll(e => e.Type == ReceiverEventType.Pulsed && e.Channel == Fire));
        ReadOnlySpan<ChannelValue> all = receiver.GetChannels(Soldier);
        That(all.Length == 5 && all[2].Channel == Weapon && all[3].Value == 1);
        Near(150, all[0].Value, 0.01);
        Near(4 - 2 * Math.PI, all[1].Value, 0.01);
        Equal(Status.State, Throws<ForerunException>(() => sender.SetChannel(now, Soldier, Weapon, 0.5)).Status);

        int weapon = 0;
        MakesNoGarbage(() =>
        {
            sender.SetChannel(now, Soldier, Weapon, ++weapon);
            Run(3);
            That(receiver.TryGetChannel(Soldier, Weapon, out double drawn) && drawn == weapon);
            That(receiver.GetChannels(8).IsEmpty && receiver.GetCorrections().IsEmpty);
        });
    }

    public void ARecordingHasTheChannelsOfItsConfig()
    {
        using Recorder recorder = Recorder.ToMemory(config);
        recorder.RecordWithChannels(1, "soldier", soldier, [new(Fire, 2), new(Weapon, 3)]);
        That(Encoding.UTF8.GetString(recorder.Take()).EndsWith(",,,3,,2\n", StringComparison.Ordinal));
    }

    public void AControllerGetsExactStatesAndSmoothsThem()
    {
        sender.SetController(Soldier, Viewer);
        var exact = new EntityState(Soldier, new Position(28.1, 57.3, -0.7)) { Velocity = new Vector3(1.7f, 58, 0) };
        sender.Confirm(now, 41, exact);
        Run(10);
        That(receiver.TryGetConfirmed(Soldier, out ConfirmedState confirmed) && !receiver.TryGetPose(Soldier, out _));
        Equal((41u, false, 0), (confirmed.Input, confirmed.IsTeleport, confirmed.State.InputCount));
        Equal((exact.Position, exact.Velocity), (confirmed.State.Position, confirmed.State.Velocity));
        sender.SetController(Soldier, null);
        Run(10);
        That(events.ConvertAll(happened => happened.Type) is
            [ReceiverEventType.Controlled, ReceiverEventType.Confirmed, ReceiverEventType.Released]);

        using var smoother = new Smoother(config);
        smoother.Correct(new EntityState(Soldier, default), exact);
        Near(0, smoother.GetPose(now, exact).Position.X, 0.001);
        smoother.Reset();
        Near(28.1, smoother.GetPose(now, exact).Position.X, 0.001);
    }

    public void AProfileIsHandedOverInPlay()
    {
        That(receiver.Stats.LacksProfile && sender.GetStats(Viewer).LacksProfile);
        receiver.SetProfile(File.ReadAllBytes(Program.Profile));
        Run(20);
        That(!receiver.Stats.LacksProfile && !sender.GetStats(Viewer).LacksProfile && events.Count == 0);
    }

    public void ACorrectionHasItsSizeAndCause()
    {
        receiver.ReportCorrections(50);
        soldier.Position.Y = 100;
        var corrections = new List<Correction>();
        for (int frame = 0; frame < 10; frame++)
        {
            Run(1);
            corrections.AddRange(receiver.GetCorrections().ToArray());
        }
        Correction first = corrections[0];
        Equal((Soldier, Kind.Named("soldier"), CorrectionCause.Unforeseen), (first.Entity, first.Kind, first.Cause));
        Near(100, first.Distance, 30);
    }

    public void AReplayAndAKillCamAreSoughtAndPlayed()
    {
        using ReplayWriter file = ReplayWriter.ToFile(config, "game.replay"), memory = ReplayWriter.ToMemory(config);
        using var recent = new RecentPlay(config, 3);
        while (now < 10)
        {
            Run(1);
            file.Record(now, sender);
            memory.Record(now, receiver);
            recent.Record(now, sender);
        }
        file.Finish();
        using ReplayPlayer whole = ReplayPlayer.Open(config, "game.replay"),
            unfinished = ReplayPlayer.FromBytes(config, memory.Take()),
            killCam = ReplayPlayer.FromBytes(config, recent.GetBytes());
        That(whole.Damage == null && unfinished.Damage.Contains("cut short"));
        Near(7, killCam.Span.Start, 0.1);
        foreach (ReplayPlayer player in new[] { whole, unfinished, killCam })
        {
            player.Seek(7.5);
            player.SetSpeed(0.5);
            That(player.Advance(0) is [{ Type: ReceiverEventType.Spawned }] && player.Advance(1).IsEmpty);
            Near(8, player.Time, 1e-6);
            Near(800, player.GetPoses()[0].Position.X, 10);
            That(player.TryGetChannel(Soldier, Weapon, out double weapon) && weapon == 2);
            That(player.GetChannels(Soldier).Length == 5 && !player.TryGetPose(8, out _));
        }
        Equal(Status.Replay, Throws<ForerunException>(() => ReplayPlayer.FromBytes(config, "no replay"u8)).Status);
    }

    public void Dispose()
    {
        sender.Dispose();
        receiver.Dispose();
        config.Dispose();
    }

    private static Config MakeConfig(byte[] profile)
    {
        var kind = new Replication
        {
            Channels =
            {
                EntityChannel.Smooth("reach", 0.01),
                EntityChannel.Angle("pitch", 0.01),
                EntityChannel.Integer("weapon"),
                EntityChannel.Flag("crouch"),
                EntityChannel.Pulse("fire"),
            },
        };
        return new Config(new ConfigOptions(Axes.Unreal, 0.01) { Profile = profile, Kinds = { ["soldier"] = kind } });
    }

    private void Run(int frames)
    {
        for (int frame = 0; frame < frames; frame++)
        {
            now += 1.0 / 30;
            soldier.Position.X = 100 * now;
            sender.Update(now, MemoryMarshal.CreateReadOnlySpan(ref soldier, 1));
            sender.Tick(now);
            while (sender.TryGetPacket(Viewer, out var packet)) Equal(Status.Ok, receiver.Receive(now, packet));
            if (receiver.TryGetPacket(now, out var ack)) Equal(Status.Ok, sender.Receive(now, Viewer, ack));
            foreach (ReceiverEvent happened in receiver.Advance(now)) events.Add(happened);
        }
    }
}
