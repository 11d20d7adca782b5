using System;
using System.Numerics;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// A crate falls towards a floor at a height of 1 m, and nothing more is heard of it.
internal sealed class LevelTests : IDisposable
{
    private readonly Config config = new(new ConfigOptions(Axes.Unity)
    {
        Replication = { Preset = "prop", Delay = 0, Shape = Shape.Box(Vector3.Zero, new Vector3(0.3f, 0.5f, 0.3f)) },
    });

    private readonly Receiver receiver;
    private double now;

    public LevelTests()
    {
        receiver = new Receiver(config);
        using var sender = new Sender(config);
        sender.AddViewer(1);
        sender.Spawn(0, default, new EntityState(7, new Position(5, 4, 1)) { Velocity = new Vector3(0, -5, 0) });
        sender.Tick(0);
        That(sender.TryGetPacket(1, out var packet));
        Equal(Status.Ok, receiver.Receive(0, packet));
    }

    public void AMeshHoldsItUp()
    {
        using var level = new Level(config);
        level.AddMesh([new(0, 1, 0), new(0, 1, 9), new(9, 1, 0)], [0, 1, 2]);
        receiver.SetLevel(level);
        Near(1.5, Height(), 0.01);
    }

    public void AHeightFieldHoldsItUp()
    {
        using var level = new Level(config);
        level.AddHeightField(new float[,] { { 0, 0, 0 }, { 0, 0, 0 } }, new Position(0, 1, 0), 4, 2);
        receiver.SetLevel(level);
        Near(1.5, Height(), 0.01);
    }

    public void AQueryHoldsItUpWithNoGarbage()
    {
        receiver.SetLevelQuery((Position point, double reach, out Surface surface) =>
        {
            surface = new Surface { Distance = point.Y - 1, Normal = new Position(0, 1, 0) };
            return true;
        });
        Near(1.5, Height(), 0.01);
        MakesNoGarbage(() => receiver.Advance(now += 1e-4));
    }

    public void AQueryThatThrowsBreaksNothing()
    {
        receiver.SetLevelQuery((Position point, double reach, out Surface surface) => throw new TimeoutException());
        Throws<TimeoutException>(() => Height());
        receiver.SetLevel(null);
        That(Height() < 1);
    }

    public void Dispose()
    {
        receiver.Dispose();
        config.Dispose();
    }

    private double Height()
    {
        for (int frame = 0; frame < 48; frame++) receiver.Advance(now += 1.0 / 60);
        That(receiver.TryGetPose(7, out EntityPose pose));
        return pose.Position.Y;
    }
}
