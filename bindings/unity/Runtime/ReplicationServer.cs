using System;
using System.Collections.Generic;
using UnityEngine;

namespace Forerun
{
    /// <summary>Reads transforms after each frame, and makes packets for its viewers.</summary>
    [DefaultExecutionOrder(1000)]
    public sealed class ReplicationServer : MonoBehaviour
    {
        public ReplicationSettings settings;

        [Tooltip("The most ticks a second. A tick usually makes at most one packet for each viewer.")]
        public float tickRate = 30;

        private const int MostMismatches = 100;
        private const float MostSpeed = 64;

        private readonly Dictionary<ulong, ChannelReader> entities = new Dictionary<ulong, ChannelReader>();
        private readonly ChannelValue[] changes = new ChannelValue[EntityChannel.MaxChannels];
        private readonly HashSet<string> mismatches = new HashSet<string>();
        private readonly List<ulong> viewers = new List<ulong>();
        private EntityState[] states = Array.Empty<EntityState>();
        private Sender sender;
        private double nextTick;
        private float speed = 1;

        /// <summary>Send these bytes to this viewer, unreliably. They last until the handler returns.</summary>
        public event Action<ulong, ArraySegment<byte>> PacketReady;

        /// <summary>Set this to share each tick among threads, as in <c>Sender.TickParallel</c>.</summary>
        public Action<Action> Threads { get; set; }

        /// <summary>For interest, budgets, rewinding and statistics.</summary>
        /// <remarks>Its clock is <c>Time.unscaledTimeAsDouble</c>.</remarks>
        public Sender Sender
        {
            get
            {
                if (sender == null)
                {
                    using var config = settings.CreateConfig();
                    sender = new Sender(config);
                }
                return sender;
            }
        }

        /// <summary>Starts to replicate a transform, under an id that clients also know it by.</summary>
        public void Add(ulong id, ReplicatedTransform entity)
        {
            entity.Id = id;
            entity.StartReading();
            Sender.Spawn(Time.unscaledTimeAsDouble, Kind.Named(entity.kind), entity.GetState(id));
            entities.Add(id, new ChannelReader(entity, settings.replicateScale));
        }

        public void Remove(ulong id)
        {
            if (!entities.Remove(id, out ChannelReader reader)) return;
            // A rocket's last pulse comes in the frame of its end.
            if (reader.Entity != null) SetChannels(Time.unscaledTimeAsDouble, id, reader);
            Sender.Despawn(Time.unscaledTimeAsDouble, id);
        }

        public void AddViewer(ulong viewer)
        {
            Sender.AddViewer(viewer);
            if (!viewers.Contains(viewer)) viewers.Add(viewer);
        }

        public void RemoveViewer(ulong viewer)
        {
            if (viewers.Remove(viewer)) Sender.RemoveViewer(viewer);
        }

        /// <summary>Takes bytes that came from a viewer's <see cref="ReplicationClient"/>.</summary>
        /// <remarks>If the two cannot agree, it logs the kind and the setting once.</remarks>
        public Status Receive(ulong viewer, ReadOnlySpan<byte> packet)
        {
            Status status = Sender.Receive(Time.unscaledTimeAsDouble, viewer, packet);
            // A viewer chooses the kind that is named, so it could otherwise fill the log.
            if (status == Status.Mismatch && mismatches.Count < MostMismatches && mismatches.Add(sender.LastError))
            {
                Debug.LogError($"forerun: viewer {viewer}: {sender.LastError}", this);
            }
            return status;
        }

        private void SetChannels(double now, ulong id, ChannelReader reader)
        {
            foreach (ChannelValue change in reader.TakeChanges(changes))
            {
                try
                {
                    sender.SetChannel(now, id, change.Channel, change.Value);
                }
                catch (ForerunException error) when (error.Status is Status.State or Status.Argument)
                {
                    Debug.LogException(error, reader.Entity);
                }
            }
        }

        private void FollowParentAndTeleports(double now, in EntityState state, ChannelReader reader)
        {
            ReplicatedTransform above = reader.Entity.FindParent();
            bool isSent = above != null && entities.TryGetValue(above.Id, out var known) && known.Entity == above;
            ulong? parent = isSent ? above.Id : null;
            try
            {
                if (parent != reader.Parent) sender.SetParent(state.Id, reader.Parent = parent);
                if (reader.Teleports == reader.Entity.Teleports) return;
                reader.Teleports = reader.Entity.Teleports;
                sender.Teleport(now, state);
            }
            catch (ForerunException error) when (error.Status is Status.State or Status.Argument)
            {
                Debug.LogException(error, reader.Entity);
            }
        }

        private void SetJoints(double now, ulong id, ReplicatedSkeleton skeleton)
        {
            try
            {
                sender.SetJoints(now, id, skeleton.GetStates());
            }
            catch (ForerunException error) when (error.Status is Status.State or Status.Argument)
            {
                Debug.LogException(error, skeleton);
            }
        }

        private void LateUpdate()
        {
            double now = Time.unscaledTimeAsDouble;
            if (sender == null) return;
            if (Time.timeScale != speed) sender.SetSpeed(now, Math.Min(speed = Time.timeScale, MostSpeed));

            if (states.Length < entities.Count) states = new EntityState[2 * entities.Count];
            int count = 0;
            foreach ((ulong id, ChannelReader reader) in entities)
            {
                if (reader.Entity == null) continue;
                states[count] = reader.Entity.GetState(id);
                FollowParentAndTeleports(now, states[count++], reader);
                SetChannels(now, id, reader);
                if (reader.Entity.Skeleton != null) SetJoints(now, id, reader.Entity.Skeleton);
            }
            try
            {
                sender.Update(now, states.AsSpan(0, count));
            }
            catch (ForerunException error) when (error.Status == Status.State)
            {
                // One body that physics has flung to infinity must not stop the rest.
                Debug.LogException(error, this);
            }

            if (now < nextTick) return;
            nextTick = Math.Max(nextTick + 1.0 / tickRate, now);
            if (Threads == null) sender.Tick(now);
            else sender.TickParallel(now, Threads);
            // A handler may remove viewers, as a transport does when a send fails.
            for (int i = viewers.Count - 1; i >= 0; i--)
            {
                while (i < viewers.Count && sender.TryGetPacket(viewers[i], out ArraySegment<byte> packet))
                {
                    PacketReady?.Invoke(viewers[i], packet);
                }
            }
        }

        private void OnDestroy()
        {
            entities.Clear();
            viewers.Clear();
            sender?.Dispose();
        }
    }
}
