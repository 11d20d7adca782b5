using System;
using System.Collections.Generic;
using UnityEngine;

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
        /// Starts to move a transform as the server's entity of this id moves. Its body becomes kinematic.
        /// </summary>
        public void Add(ulong id, ReplicatedTransform entity)
        {
            entity.StartDrawing();
            entities[id] = entity;
        }

        public void Remove(ulong id) => entities.Remove(id);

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

        private void Update()
        {
            double now = Time.unscaledTimeAsDouble;
            if (receiver == null) return;
            foreach (ReceiverEvent happened in receiver.Advance(now)) EventOccurred?.Invoke(happened);
            // One that this client controls has channels, and no pose.
            foreach ((ulong id, ReplicatedTransform entity) in entities)
            {
                if (entity == null) continue;
                entity.Draw(receiver.GetChannels(id), settings.replicateScale);
                if (entity.Skeleton != null) entity.Skeleton.Draw(receiver.GetJoints(id));
            }
            foreach (ref readonly EntityPose pose in receiver.GetPoses())
            {
                if (entities.TryGetValue(pose.Entity, out ReplicatedTransform entity) && entity != null)
                {
                    entity.Draw(pose);
                }
            }
            if (now > lastFlush + InputWait) Acknowledge(now);
        }

        private void OnDestroy() => receiver?.Dispose();
    }
}
