using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using UnityEngine;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// The components, driven by a stand-in for the engine.
internal sealed class ComponentTests
{
    private readonly ReplicationServer server = new();
    private readonly ReplicationClient client = new();
    private readonly ReplicatedTransform car = new() { kind = "car" }, replica = new();
    private readonly Action serverFrame, clientFrame;

    public ComponentTests() : this(new ReplicationSettings())
    {
    }

    private ComponentTests(ReplicationSettings settings)
    {
        server.settings = client.settings = settings;
        (Time.unscaledTimeAsDouble, Time.timeAsDouble, Time.deltaTime) = (0, 0, 1f / 60);
        (serverFrame, clientFrame) = (server.Message("LateUpdate"), client.Message("Update"));
        server.PacketReady += (_, packet) => Equal(Status.Ok, client.Receive(packet));
        client.PacketReady += ack => Equal(Status.Ok, server.Receive(1, ack));
        car.Siblings.Add(new Rigidbody { velocity = new Vector3(0, 0, 10) });
        car.transform.rotation = new Quaternion(0, 0.6f, 0, 0.8f);
        replica.Siblings.Add(new Rigidbody());
        server.AddViewer(1);
        server.Add(7, car);
        client.Add(7, replica);
    }

    public void AReplicaFollowsItsCarWithNoGarbage()
    {
        var events = new List<ReceiverEventType>();
        client.EventOccurred += happened => events.Add(happened.Type);
        MakesNoGarbage(Frame);
        Near(car.transform.position.z, replica.transform.position.z, 0.1);
        Near(0.6, Math.Abs(replica.transform.rotation.y), 0.05);
        That(replica.GetComponent<Rigidbody>().isKinematic);

        server.Remove(7);
        for (int frame = 0; frame < 10; frame++) Frame();
        That(events is [ReceiverEventType.Spawned, ReceiverEventType.Despawned]);
    }

    public void AcknowledgementsWaitForTheInputsWhileThereAreAny()
    {
        int acknowledgements = 0;
        client.PacketReady += _ => acknowledgements++;
        for (int frame = 0; frame < 60; frame++)
        {
            if (frame % 3 == 0) client.Flush();
            int flushed = acknowledgements;
            Frame();
            Equal(flushed, acknowledgements);
        }
        int last = acknowledgements;
        for (int frame = 0; frame < 60; frame++) Frame();
        That(last > 0 && acknowledgements > last);
    }

    public void AnyTimeScaleIsTaken()
    {
        foreach (float scale in new[] { 100, 0, 1 })
        {
            Time.timeScale = scale;
            for (int frame = 0; frame < 90; frame++) Frame();
        }
        Near(car.transform.position.z, replica.transform.position.z, 0.3);
    }

    public void ABodyThatMovesInStepsIsReadSmoothlyAndLeftAsItWas()
    {
        Time.fixedDeltaTime = 0.02f;
        for (Time.timeAsDouble = 1; Time.timeAsDouble < 1.2; Time.timeAsDouble += 0.007)
        {
            Time.fixedTimeAsDouble = 0.02 * Math.Floor(Time.timeAsDouble / 0.02);
            car.transform.position.z = (float)(10 * Time.fixedTimeAsDouble);
            Near(10 * (Time.timeAsDouble - 0.02), car.GetState(7).Position.Z, 1e-3);
        }
        Time.fixedDeltaTime = 0;
        Equal(RigidbodyInterpolation.None, car.GetComponent<Rigidbody>().interpolation);
    }

    public void AControlledBodyIsPhysicsOwnUntilItIsReleased()
    {
        foreach (ulong? controller in new ulong?[] { 1, null })
        {
            server.Sender.SetController(7, controller);
            for (int frame = 0; frame < 30; frame++) Frame();
            Equal(controller == null, replica.GetComponent<Rigidbody>().isKinematic);
        }
        client.Remove(7);
        Near(10, replica.GetComponent<Rigidbody>().velocity.z, 1);
    }

    public void BodiesIn2DAndCharacterControllersAreReadAndHeld()
    {
        ReplicatedTransform ball = new(), walker = new();
        var flat = new Rigidbody2D { velocity = new Vector2(1, 2), angularVelocity = 180 };
        flat.interpolation = RigidbodyInterpolation2D.Interpolate;
        ball.Siblings.Add(flat);
        walker.Siblings.Add(new CharacterController(walker.transform) { velocity = new Vector3(3, 0, 0) });
        Equal((2f, 3f), (ball.GetState(8).Velocity.Value.Y, walker.GetState(9).Velocity.Value.X));
        Near(Math.PI, ball.GetState(8).AngularVelocity.Value.Z, 1e-5);
        client.Add(8, ball);
        That(flat is { bodyType: RigidbodyType2D.Kinematic, interpolation: RigidbodyInterpolation2D.None, velocity.y: 0 });
        client.Remove(8);
        That(flat is { bodyType: RigidbodyType2D.Dynamic, interpolation: RigidbodyInterpolation2D.Interpolate });
    }

    public void OneBadTransformDoesNotStopTheRest()
    {
        var flung = new ReplicatedTransform();
        server.Add(8, flung);
        flung.transform.position.x = float.NaN;
        for (int frame = 0; frame < 60; frame++) Frame();
        Near(car.transform.position.z, replica.transform.position.z, 0.1);
        That(Debug.Logged[^1].Message.Contains("entity 8"));
    }

    public void TheScenesLevelHoldsUpWhatIsNoLongerHeardOf()
    {
        var floor = new Mesh([new(0, 0, 0), new(0, 0, 9), new(9, 0, 0)], [0, 1, 2]);
        client.levelMeshes = [new MeshFilter(floor, new Transform { position = new Vector3(-1, 1, -1) })];
        client.levelTerrains = [new Terrain(new TerrainData(new Vector3(9, 10, 9), 0.2f), new Vector3(20, 0, -1))];
        ReplicatedTransform rock = new(), drawnRock = new();
        rock.Siblings.Add(new Rigidbody { velocity = car.GetComponent<Rigidbody>().velocity = new Vector3(0, -5, 0) });
        (car.transform.position, rock.transform.position) = (new Vector3(0, 3, 0), new Vector3(25, 3, 0));
        server.Add(8, rock);
        client.Add(8, drawnRock);
        serverFrame();
        for (; Time.unscaledTimeAsDouble < 0.9; Time.unscaledTimeAsDouble += Time.deltaTime) clientFrame();
        Near(1, replica.transform.position.y, 0.01);
        Near(2, drawnRock.transform.position.y, 0.01);
    }

    public void TheRecorderWritesForerunsAxes()
    {
        var recorder = new TraceRecorder { inputs = "steer" };
        recorder.Message("OnEnable")();
        recorder.Add(7, car);
        car.SetInputs([0.5f]);
        car.transform.position = new Vector3(1, 2, 3);
        car.transform.localScale = new Vector3(2, 1, 0.5f);
        recorder.Message("LateUpdate")();
        recorder.Message("OnDisable")();

        using var text = new StreamReader(new GZipStream(File.OpenRead(recorder.FilePath), CompressionMode.Decompress));
        Equal("0,7,car,1,2,-3,0,-0.6,0,0.8,0,0,-10,0,0,0,0.5,,,,,1,0,-0.5", text.ReadToEnd().Split('\n')[1]);
    }

    public void ScaleInTheWorldFollowsWithNoCodeAndNoGarbage()
    {
        replica.transform.parent = new Transform { localScale = new Vector3(4, 4, 4) };
        for (int frame = 0; frame < 30; frame++) Frame();
        Equal(new Vector3(1, 1, 1), replica.transform.localScale);

        MakesNoGarbage(() =>
        {
            car.transform.localScale = new Vector3(car.transform.localScale.x + 0.01f, 0.01f, -1);
            Frame();
        });
        foreach (Vector3 scale in new[] { car.transform.localScale, new Vector3(1, 1, 1) })
        {
            car.transform.localScale = scale;
            for (int frame = 0; frame < 60; frame++) Frame();
            Vector3 drawn = replica.transform.lossyScale;
            Near(0, Math.Abs(drawn.x - scale.x) + Math.Abs(drawn.y - scale.y) + Math.Abs(drawn.z - scale.z), 0.004);
        }
    }

    public void AGamesOwnKindsKeepTheLeastPacketAndBudgetAndPayLittleForAScaleOfOne()
    {
        var bytes = new List<ulong>();
        foreach (bool hasScale in new[] { false, true })
        {
            var game = new ComponentTests(new OwnSettings { replicateScale = hasScale });
            game.server.Sender.SetBudget(1, 300);
            for (int frame = 0; frame < 300; frame++) game.Frame();
            bytes.Add(game.server.Sender.GetStats(1).Bytes);
            game.car.transform.localScale.y = 3;
            for (int frame = 0; frame < 60; frame++) game.Frame();
            Near(hasScale ? 3 : 1, game.replica.transform.localScale.y, 0.002);
        }
        // The names and sorts of the channels are sent once.
        That(bytes[1] <= bytes[0] + 40, $"{bytes[1]} bytes against {bytes[0]}");
        Equal(2, OwnSettings.Shared.Channels.Count);
    }

    public void ChannelsReachTheClientTheRecorderAndAKillCam()
    {
        var settings = new OwnSettings();
        var (game, recorder) = (new ComponentTests(settings), new TraceRecorder { settings = settings });
        ChannelId gear = ChannelId.Named("gear"), horn = ChannelId.Named("horn");
        using Config config = settings.CreateConfig();
        using var recent = new RecentPlay(config, 5);
        int honks = 0;
        game.client.EventOccurred += happened => honks += happened.Channel == horn ? 1 : 0;
        for (int frame = 0; frame < 10; frame++) game.Frame();
        recorder.Message("OnEnable")();
        recorder.Add(7, game.car);
        game.car.SetChannel(gear, 3);
        game.car.Pulse(horn);
        game.car.Pulse(horn);
        game.car.transform.localScale.x = 2;
        recorder.Message("LateUpdate")();
        recorder.Message("OnDisable")();
        for (int frame = 0; frame < 60; frame++) game.Frame();
        Equal((3.0, 2), (game.replica.GetChannel(gear), honks));
        using var text = new StreamReader(new GZipStream(File.OpenRead(recorder.FilePath), CompressionMode.Decompress));
        That(text.ReadToEnd().EndsWith(",3,2,1,0,0\n", StringComparison.Ordinal));

        recent.Record(Time.unscaledTimeAsDouble, game.client.Receiver);
        using ReplayPlayer player = ReplayPlayer.FromBytes(config, recent.GetBytes());
        var ghost = new ReplicatedTransform();
        player.Advance(0);
        That(!ghost.DrawFrom(player, 8) && ghost.DrawFrom(player, 7) && ghost.GetChannel(gear) == 3);
        Near(2, ghost.transform.localScale.x, 0.002);
        Near(game.replica.transform.position.z, ghost.transform.position.z, 0.002);

        game.car.Pulse(horn);
        game.server.Remove(7);
        for (int frame = 0; frame < 60; frame++) game.Frame();
        Equal(3, honks);
    }

    public void BothEndsLogAMismatchOnce()
    {
        var refusing = new ReplicationClient { settings = new OwnSettings { predictor = "linear" } };
        var sending = new ReplicationServer { settings = new OwnSettings() };
        sending.PacketReady += (_, packet) => refusing.Receive(packet);
        refusing.PacketReady += ack => sending.Receive(1, ack);
        sending.AddViewer(1);
        sending.Add(7, car);
        for (; Time.unscaledTimeAsDouble < 2; Time.unscaledTimeAsDouble += Time.deltaTime)
        {
            sending.Message("LateUpdate")();
            refusing.Message("Update")();
        }
        That(Debug.Errors.Count == 2 && Debug.Errors.TrueForAll(line => line.Contains("predictor of the kind `car`")));
    }

    private void Frame()
    {
        Time.unscaledTimeAsDouble += Time.deltaTime;
        car.transform.position.z = (float)(10 * Time.unscaledTimeAsDouble);
        clientFrame();
        serverFrame();
    }

    private sealed class OwnSettings : ReplicationSettings
    {
        public static readonly Replication Shared =
            new() { Channels = { EntityChannel.Integer("gear"), EntityChannel.Pulse("horn") } };

        public string predictor;

        public override ConfigOptions CreateOptions() => new(Axes.Unity)
        {
            PacketSize = 300,
            Replication = Shared,
            Kinds = { ["car"] = predictor == null ? Shared : new Replication { Predictor = predictor } },
        };
    }
}
