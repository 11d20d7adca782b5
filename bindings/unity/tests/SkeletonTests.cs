using System;
using System.IO;
using System.IO.Compression;
using UnityEngine;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// A humanoid with only its hips, its spine and its left hand.
internal sealed class SkeletonTests
{
    private const int Hips = 0, Spine = 7, LeftHand = 17;

    private readonly ReplicationSettings settings = new() { humanoidKind = "avatar" };
    private readonly ReplicatedSkeleton real = Avatar(), replica = Avatar();

    public void AnAnimatorsBonesReachAReplicaWithNoGarbageAndAHandCanBeLost()
    {
        var server = new ReplicationServer { settings = settings };
        var client = new ReplicationClient { settings = settings };
        (Time.unscaledTimeAsDouble, Time.deltaTime) = (0, 1f / 60);
        server.PacketReady += (_, packet) => Equal(Status.Ok, client.Receive(packet));
        client.PacketReady += ack => Equal(Status.Ok, server.Receive(1, ack));
        real.transform.SetPositionAndRotation(new Vector3(5, 0, 2), new Quaternion(0, 0.6f, 0, 0.8f));
        server.AddViewer(1);
        server.Add(7, real.GetComponent<ReplicatedTransform>());
        client.Add(7, replica.GetComponent<ReplicatedTransform>());
        Action[] messages = [client.Message("Update"), replica.Message("LateUpdate"), server.Message("LateUpdate")];
        void Frame()
        {
            Time.unscaledTimeAsDouble += Time.deltaTime;
            float height = 1 + 0.1f * MathF.Sin((float)Math.Min(Time.unscaledTimeAsDouble, 4));
            real.joints[Hips].position = new Vector3(5, height, 2);
            real.joints[Spine].position = new Vector3(5, height + 0.2f, 2);
            real.joints[LeftHand].SetPositionAndRotation(new(4.5f, height, 2.2f), new(0.6f, 0, 0, 0.8f));
            foreach (Action message in messages) message();
        }
        MakesNoGarbage(Frame);
        foreach (int joint in new[] { Hips, Spine, LeftHand })
        {
            (Transform truth, Transform drawn) = (real.joints[joint], replica.joints[joint]);
            Near(0, (truth.position.ToNumerics() - drawn.position.ToNumerics()).Length(), 0.02);
            Near(truth.rotation.x, Math.Abs(drawn.rotation.x), 0.05);
        }
        That(replica.GetJoint(1) == null && replica.GetJoint(LeftHand) is { IsStale: false });

        real.joints[LeftHand].gameObject.activeInHierarchy = false;
        for (int frame = 0; frame < 60; frame++) Frame();
        That(replica.GetJoint(LeftHand) is { IsStale: true } && replica.GetJoint(Hips) is { IsStale: false });
    }

    public void TheRecorderWritesEachBoneAsAPointAndASkeletonNeedsBones()
    {
        var recorder = new TraceRecorder { settings = settings, recordSkeletons = true };
        Time.deltaTime = 1f / 60;
        recorder.Message("OnEnable")();
        recorder.Add(7, real.GetComponent<ReplicatedTransform>());
        real.joints[LeftHand].position = new Vector3(1, 2, 3);
        recorder.Message("LateUpdate")();
        recorder.Message("OnDisable")();
        using var text = new StreamReader(new GZipStream(File.OpenRead(recorder.FilePath), CompressionMode.Decompress));
        That(text.ReadToEnd().Contains(",7,avatar,17,1,2,-3,"));

        var bare = new ReplicatedSkeleton();
        That(Throws<InvalidOperationException>(() => bare.GetStates()).Message.Contains("Animator"));
    }

    private static ReplicatedSkeleton Avatar()
    {
        var (entity, animator) = (new ReplicatedTransform { kind = "avatar" }, new Animator());
        var skeleton = new ReplicatedSkeleton { transform = entity.transform, Siblings = { entity, animator } };
        entity.Siblings.Add(skeleton);
        foreach (int bone in new[] { Hips, Spine, LeftHand }) animator.Bones[bone] = new Transform();
        return skeleton;
    }
}
