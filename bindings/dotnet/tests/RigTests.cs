using System;
using System.Numerics;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

internal sealed class RigTests
{
    public void AnArmGoesUpAsInputAndComesDownAsARigWithNoGarbage()
    {
        using Rig arm = new Rig().AddFree("elbow").AddBone("wrist", 0).AddBone("thumb", 1, isDetail: true);
        using var config = new Config(new ConfigOptions(Axes.Unity) { Replication = { Tolerance = 0.002, Rig = arm } });
        using var forecaster = new Forecaster(config, 3);
        using var up = new InputSender(config, arm, 0.001, 0.01);
        using var input = new InputReceiver(forecaster);
        using var sender = new Sender(config);
        using var receiver = new Receiver(config);
        EntityState[] tracked = [new(0, new Position(0, 1, 0)), new(1, new Position(0, 1, 0.3))];
        EntityState[] relayed = [.. tracked];
        double now = 0;
        sender.AddViewer(1);
        sender.Spawn(now, default, new EntityState(7, default));
        MakesNoGarbage(() =>
        {
            now += 1.0 / 30;
            up.Observe(now, tracked);
            Equal(Status.Ok, input.Receive(now, up.MakePacket(now)));
            foreach (Forecast seen in input.Delayed(now, 0.04)) relayed[seen.Point] = new(seen.Point, seen.Position);
            sender.SetJoints(now, 7, relayed);
            sender.Tick(now);
            while (sender.TryGetPacket(1, out ArraySegment<byte> packet)) receiver.Receive(now, packet);
            receiver.Advance(now);
            if (receiver.TryGetPacket(now, out ArraySegment<byte> ack)) sender.Receive(now, 1, ack);
            receiver.GetJoints(7);
        });
        That(receiver.GetJoints(7) is [{ Joint: 0 }, { Joint: 1, HasOrientation: false, IsStale: false }]);
        Near(0, Vector3.Distance(receiver.GetJoints(7)[1].Position, new Vector3(0, 1, 0.3f)), 0.003);
    }

    public void RigsAreDescribedAndBadOnesRefused()
    {
        using Rig body = Rig.Preset("humanoid"), looped = new Rig().AddBone("a", 1).AddBone("b", 0);
        Equal((10, -1), (body.IndexOf("head"), body.IndexOf("tail")));
        Equal((55, 9), (body.GetParents().Length, body.GetParents()[10]));
        var options = new ConfigOptions(Axes.Unity) { Replication = { Rig = looped } };
        That(Throws<ForerunException>(() => _ = new Config(options)).Message.Contains("loop"));
    }
}
