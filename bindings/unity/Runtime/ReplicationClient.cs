using System;
using System.Collections.Generic;
using UnityEngine;
using Numerics = System.Numerics;

namespace Forerun
{
    /// <summary>Takes a server's packets, and moves transforms before each frame's other scripts run.</summary>
    [DefaultExecutionOrder(-1000)]
    public sealed class ReplicationClient : MonoBehaviour
    {
        public ReplicationSettings settings;

        [Tooltip("Floors and walls that nothing is drawn inside. They are read once, and need Read/Write turned on.")]
        public MeshFilter[] levelMeshes = Array.Empty<MeshFilter>();

        [Tooltip("Likewise for terrains.")]
        public Terrain[] levelTerrains = Array.Empty<Terrain>();

        // Acknowledgements wait for the next input, unless the game has sent none for this many seconds.
        private const double InputWait = 0.1;

        private readonly Dictionary<ulong, ReplicatedTransform> entities = new Dictionary<ulong, ReplicatedTransform>();
        private readonly HashSet<string> mismatches = new HashSet<string>();
        private readonly List<(EntityPose Pose, int Depth)> children = new List<(EntityPose, int)>();
        private Receiver receiver;
        private double lastFlush = double.NegativeInfinity;

        /// <summary>Send these bytes to the server, unreliably. They last until the handler returns.</summary>
        public event Action<ArraySegment<byte>> PacketReady;

        /// <summary>An entity was spawned, hidden, teleported and so on. It comes before that frame's poses.</summary>
        public event Action<ReceiverEvent> EventOccurred;

        /// <summary>For the delay, tokens and statistics. Its clock is <c>Time.unscaledTimeAsDouble</c>.</summary>
        public Receiver Receiver
        {
            get
            {
                if (receiver == null)
                {
                    using var config = settings.CreateConfig();
                    receiver = new Receiver(config);
                    if (levelMeshes.Length + levelTerrains.Length > 0) GiveLevel(config);
                }
                return receiver;
            }
        }

        /// <summary>
        /// Starts to move a transform as the server's entity of this id moves. Its body is kinematic until it is removed,
        /// except while this client owns or controls it.
        /// </summary>
        public void Add(ulong id, ReplicatedTransform entity)
        {
            entity.Id = id;
            entity.StartDrawing();
            entities[id] = entity;
        }

        public void Remove(ulong id)
        {
            if (entities.Remove(id, out ReplicatedTransform entity) && entity != null) entity.StopDrawing();
        }

        /// <summary>Takes bytes that came from the <see cref="ReplicationServer"/>.</summary>
        /// <remarks>If the two cannot agree, it logs the kind and the setting once.</remarks>
        public Status Receive(ReadOnlySpan<byte> packet)
        {
            Status status = Receiver.Receive(Time.unscaledTimeAsDouble, packet);
            if (status == Status.Mismatch && mismatches.Add(receiver.LastError))
            {
                Debug.LogError($"forerun: {receiver.LastError}", this);
            }
            return status;
        }

        /// <summary>
        /// Raises <see cref="PacketReady"/> now, if an acknowledgement is due. Call it whenever the game sends its
        /// inputs, so that the transport puts both in one datagram. Acknowledgements then wait for the next call, and
        /// go by themselves again if the calls stop.
        /// </summary>
        public void Flush()
        {
            lastFlush = Time.unscaledTimeAsDouble;
            Acknowledge(lastFlush);
        }

        private void GiveLevel(Config config)
        {
            using var level = new Level(config);
            foreach (MeshFilter filter in levelMeshes) level.AddMesh(filter.sharedMesh, filter.transform);
            foreach (Terrain terrain in levelTerrains) level.AddTerrain(terrain);
            receiver.SetLevel(level);
        }

        private void Acknowledge(double now)
        {
            if (receiver != null && receiver.TryGetPacket(now, out ArraySegment<byte> ack)) PacketReady?.Invoke(ack);
        }

        private void Handle(ReceiverEvent happened)
        {
            if (entities.TryGetValue(happened.Entity, out ReplicatedTransform entity) && entity != null)
            {
                if (happened.Type is ReceiverEventType.Granted or ReceiverEventType.Controlled) entity.StopDrawing();
                if (happened.Type is ReceiverEventType.Revoked or ReceiverEventType.Released) entity.StartDrawing();
                if (entity.IsRelayed && happened.Type == ReceiverEventType.Teleported) entity.Teleports++;
                if (entity.IsRelayed && happened.Type == ReceiverEventType.Pulsed) entity.Pulse(happened.Channel);
            }
            EventOccurred?.Invoke(happened);
        }

        /// <summary>Parents are drawn first, since moving one moves its children.</summary>
        private void DrawPoses()
        {
            children.Clear();
            int deepest = 0;
            foreach (ref readonly EntityPose pose in receiver.GetPoses())
            {
                if (!entities.TryGetValue(pose.Entity, out ReplicatedTransform entity) || entity == null) continue;
                int depth = 0;
                for (var above = entity.FindParent(); above != null; above = above.FindParent()) depth++;
                if (depth == 0) entity.Draw(pose);
                else children.Add((pose, depth));
                deepest = Math.Max(deepest, depth);
            }
            for (int depth = 1; depth <= deepest; depth++)
            {
                foreach ((EntityPose pose, int own) in children)
                {
                    if (own == depth) DrawChild(entities[pose.Entity], pose);
                }
            }
        }

        /// <summary>A parent that this client moves itself is ahead of the server's, and takes its child along.</summary>
        private void DrawChild(ReplicatedTransform child, in EntityPose pose)
        {
            child.Draw(pose);
            ReplicatedTransform parent = child.FindParent();
            if (!parent.IsOwned || !receiver.TryGetPose(parent.Id, out EntityPose behind)) return;
            var turn = Numerics.Quaternion.Identity;
            if (behind.HasOrientation)
            {
                turn = parent.transform.rotation.ToNumerics() * Numerics.Quaternion.Conjugate(behind.Orientation);
            }
            Numerics.Vector3 arm = pose.Position.ToUnity().ToNumerics() - behind.Position.ToUnity().ToNumerics();
            child.transform.SetPositionAndRotation(
                (parent.transform.position.ToNumerics() + Numerics.Vector3.Transform(arm, turn)).ToUnity(),
                pose.HasOrientation ? (turn * pose.Orientation).ToUnity() : child.transform.rotation);
        }

        private void Update()
        {
            double now = Time.unscaledTimeAsDouble;
            if (receiver == null) return;
            foreach (ReceiverEvent happened in receiver.Advance(now)) Handle(happened);
            // One that this client controls has channels, and no pose.
            foreach ((ulong id, ReplicatedTransform entity) in entities)
            {
                if (entity == null) continue;
                entity.Draw(receiver.GetChannels(id), settings.replicateScale);
                if (entity.Skeleton != null) entity.Skeleton.Draw(receiver.GetJoints(id));
            }
            DrawPoses();
            if (now > lastFlush + InputWait) Acknowledge(now);
        }

        private void OnDestroy() => receiver?.Dispose();
    }
}
