using System;
using System.Collections.Generic;
using UnityEngine;

namespace Forerun
{
    /// <summary>
    /// A transform that a <see cref="ReplicationServer"/> reads, and a <see cref="ReplicationClient"/> moves.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class ReplicatedTransform : MonoBehaviour
    {
        [Tooltip("Things that move alike share a kind. Use the same name in recording and in play.")]
        public string kind = "";

        private Body body;
        private EntityState state;
        private bool isScaled;
        private readonly List<ChannelValue> drawn = new List<ChannelValue>();

        /// <summary>On a client, what was last drawn. Its velocity suits animation and sound.</summary>
        public EntityPose Pose { get; private set; }

        internal ReplicatedSkeleton Skeleton { get; private set; }

        internal Body Body => body ??= new Body(this);

        /// <summary>The id under which it was last added to a server or a client.</summary>
        internal ulong Id { get; set; }

        internal int Teleports { get; set; }

        internal Action Teleported { get; set; }

        /// <summary>On a client, whether it moves here and is sent to the server.</summary>
        internal bool IsOwned { get; set; }

        /// <summary>On a server, whether it is drawn from its owner's packets and sent on to the others.</summary>
        internal bool IsRelayed { get; set; }

        /// <summary>In the order of their first use. A pulse has the count of all that have fired.</summary>
        internal List<(ChannelId Channel, double Value, bool IsPulse)> Given { get; } =
            new List<(ChannelId, double, bool)>();

        /// <summary>The player's controls, such as steering and throttle, which help a learned predictor.</summary>
        public void SetInputs(ReadOnlySpan<float> inputs) => state.SetInputs(inputs);

        /// <summary>The extra numbers that its kind declares. They come out in <see cref="Pose"/>.</summary>
        public void SetExtras(ReadOnlySpan<float> extras) => state.SetExtras(extras);

        /// <summary>Sets a channel that its kind declares, for the server and any recorder. A flag is 1 or 0.</summary>
        public void SetChannel(ChannelId channel, double value) => Give(channel, value, isPulse: false);

        /// <summary>Fires a pulse that its kind declares. Clients get it from their <c>EventOccurred</c>.</summary>
        public void Pulse(ChannelId channel) => Give(channel, 1, isPulse: true);

        /// <summary>On a client, a channel as it was last drawn, or zero.</summary>
        public double GetChannel(ChannelId channel)
        {
            foreach (ChannelValue listed in drawn)
            {
                if (listed.Channel == channel) return listed.Value;
            }
            return 0;
        }

        /// <summary>Draws a replay's entity with its channels and scale, if it is in this frame.</summary>
        /// <remarks>Use it on a copy that no client moves, after <see cref="ReplayPlayer.Advance"/>.</remarks>
        public bool DrawFrom(ReplayPlayer player, ulong id)
        {
            if (!player.TryGetPose(id, out EntityPose pose)) return false;
            StartDrawing();
            Draw(pose);
            Draw(player.GetChannels(id), hasScale: true);
            return true;
        }

        /// <summary>Its motion in this frame, under this id.</summary>
        public EntityState GetState(ulong id)
        {
            state.Id = id;
            Body.Read(ref state);
            return state;
        }

        /// <summary>Moves it at once. Those who watch it see a cut, and no travel.</summary>
        /// <remarks>Call it on the server, or on a client that has authority over it.</remarks>
        public void Teleport(Vector3 position, Quaternion rotation)
        {
            transform.SetPositionAndRotation(position, rotation);
            Body.Sync();
            Teleports++;
            Teleported?.Invoke();
        }

        internal void StartReading() => FindSkeleton();

        internal void StartDrawing()
        {
            FindSkeleton();
            Body.Hold();
        }

        internal void StopDrawing()
        {
            Body.Release(Pose);
            if (Skeleton != null) Skeleton.Draw(default);
        }

        /// <summary>The nearest replicated transform above it, if any.</summary>
        internal ReplicatedTransform FindParent() =>
            transform.parent != null ? transform.parent.GetComponentInParent<ReplicatedTransform>() : null;

        internal void Draw(in EntityPose pose)
        {
            Pose = pose;
            if (IsRelayed)
            {
                SetExtras(stackalloc float[] { pose.GetExtra(0), pose.GetExtra(1), pose.GetExtra(2), pose.GetExtra(3) });
            }
            Quaternion rotation = pose.HasOrientation ? pose.Orientation.ToUnity() : transform.rotation;
            transform.SetPositionAndRotation(pose.Position.ToUnity(), rotation);
        }

        internal void Draw(ReadOnlySpan<ChannelValue> channels, bool hasScale)
        {
            if (channels.IsEmpty) return;
            if (IsRelayed) Relay(channels);
            drawn.Clear();
            foreach (ChannelValue channel in channels) drawn.Add(channel);
            if (!hasScale) return;
            Vector3 scale = ScaleChannels.Read(this);
            // Until the server scales it, the game may.
            isScaled |= scale.x != 1 || scale.y != 1 || scale.z != 1;
            if (isScaled) ScaleChannels.Apply(scale, transform);
        }

        /// <summary>Only changes are passed on, which leaves the server the channels that the owner never sets.</summary>
        private void Relay(ReadOnlySpan<ChannelValue> channels)
        {
            foreach (ChannelValue given in channels)
            {
                if (given.Value == GetChannel(given.Channel) || ScaleChannels.Has(given.Channel)) continue;
                int index = IndexOf(given.Channel);
                // Pulses are passed on as they fire.
                if (index == Given.Count || !Given[index].IsPulse) SetChannel(given.Channel, given.Value);
            }
        }

        private int IndexOf(ChannelId channel)
        {
            int index = 0;
            while (index < Given.Count && Given[index].Channel != channel) index++;
            return index;
        }

        private void FindSkeleton()
        {
            if (TryGetComponent(out ReplicatedSkeleton skeleton)) skeleton.Prepare();
            Skeleton = skeleton;
        }

        private void Give(ChannelId channel, double value, bool isPulse)
        {
            int index = IndexOf(channel);
            if (index == Given.Count) Given.Add((channel, 0, isPulse));
            Given[index] = (channel, isPulse ? Given[index].Value + value : value, isPulse);
        }
    }
}
