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
    private readonly ReplicationServer server = new() { settings = new ReplicationSettings() };
    private readonly ReplicationClient client = new() { settings = new ReplicationSettings() };
    private readonly ReplicatedTransform car = new() { kind = "car" }, replica = new();
    private readonly Action serverFrame, clientFrame;

    public ComponentTests()
    {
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

    public void OneBadTransformDoesNotStopTheRest()
    {
        var flung = new ReplicatedTransform();
        server.Add(8, flung);
        flung.transform.position.x = float.NaN;
        for (int frame = 0; frame < 60; frame++) Frame();
        Near(car.transform.position.z, replica.transform.position.z, 0.1);
        That(Debug.Logged[0].Message.Contains("entity 8"));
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
        recorder.Message("LateUpdate")();
        recorder.Message("OnDisable")();

        using var text = new StreamReader(new GZipStream(File.OpenRead(recorder.FilePath), CompressionMode.Decompress));
        Equal("0,7,car,1,2,-3,0,-0.6,0,0.8,0,0,-10,0,0,0,0.5", text.ReadToEnd().Split('\n')[1]);
    }

    private void Frame()
    {
        Time.unscaledTimeAsDouble += Time.deltaTime;
        car.transform.position.z = (float)(10 * Time.unscaledTimeAsDouble);
        clientFrame();
        serverFrame();
    }
}
