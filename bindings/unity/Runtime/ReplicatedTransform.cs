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

        private Rigidbody body;
        private EntityState state;
        private bool isScaled;
        private readonly List<ChannelValue> drawn = new List<ChannelValue>();

        /// <summary>On a client, what was last drawn. Its velocity suits animation and sound.</summary>
        public EntityPose Pose { get; private set; }

        internal ReplicatedSkeleton Skeleton { get; private set; }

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
            bool isSimulated = body != null && !body.isKinematic;
            state.Id = id;
            state.Position = transform.position.ToPosition();
            state.Orientation = transform.rotation.ToNumerics();
#if UNITY_6000_0_OR_NEWER
            state.Velocity = isSimulated ? body.linearVelocity.ToNumerics() : null;
#else
            state.Velocity = isSimulated ? body.velocity.ToNumerics() : null;
#endif
            state.AngularVelocity = isSimulated ? body.angularVelocity.ToNumerics() : null;
            return state;
        }

        /// <summary>
        /// A body moves in steps of its own, which would look like jitter to whatever reads it each frame.
        /// </summary>
        internal void StartReading()
        {
            FindSkeleton();
            if (TryGetComponent(out body) && body.interpolation == RigidbodyInterpolation.None)
            {
                body.interpolation = RigidbodyInterpolation.Interpolate;
            }
        }

        internal void StartDrawing()
        {
            FindSkeleton();
            if (TryGetComponent(out body))
            {
                body.isKinematic = true;
                body.interpolation = RigidbodyInterpolation.None;
            }
        }

        internal void Draw(in EntityPose pose)
        {
            Pose = pose;
            Quaternion rotation = pose.HasOrientation ? pose.Orientation.ToUnity() : transform.rotation;
            transform.SetPositionAndRotation(pose.Position.ToUnity(), rotation);
        }

        internal void Draw(ReadOnlySpan<ChannelValue> channels, bool hasScale)
        {
            if (channels.IsEmpty) return;
            drawn.Clear();
            foreach (ChannelValue channel in channels) drawn.Add(channel);
            if (!hasScale) return;
            Vector3 scale = ScaleChannels.Read(this);
            // Until the server scales it, the game may.
            isScaled |= scale.x != 1 || scale.y != 1 || scale.z != 1;
            if (isScaled) ScaleChannels.Apply(scale, transform);
        }

        private void FindSkeleton()
        {
            if (TryGetComponent(out ReplicatedSkeleton skeleton)) skeleton.Prepare();
            Skeleton = skeleton;
        }

        private void Give(ChannelId channel, double value, bool isPulse)
        {
            int index = 0;
            while (index < Given.Count && Given[index].Channel != channel) index++;
            if (index == Given.Count) Given.Add((channel, 0, isPulse));
            Given[index] = (channel, isPulse ? Given[index].Value + value : value, isPulse);
        }
    }
}
