using System;
using UnityEngine;

namespace Forerun
{
    /// <summary>
    /// Carries the scale in the world in three channels. Each holds the scale less 1, because channels start at zero.
    /// </summary>
    internal static class ScaleChannels
    {
        // Fine enough for a model that was made in centimetres, and so has a scale of 0.01.
        private const float Tolerance = 0.001f;

        private static readonly EntityChannel[] Channels = Array.ConvertAll(
            new[] { "scale_x", "scale_y", "scale_z" }, name => EntityChannel.Smooth(name, Tolerance));

        public static ChannelId[] Ids { get; } = Array.ConvertAll(Channels, channel => ChannelId.Named(channel.Name));

        public static bool Has(ChannelId channel) => channel == Ids[0] || channel == Ids[1] || channel == Ids[2];

        public static void AddTo(Replication kind) => Array.ForEach(Channels, kind.Channels.Add);

        public static void RemoveFrom(Replication kind) =>
            Array.ForEach(Channels, channel => kind.Channels.Remove(channel));

        public static double ValueOf(Vector3 scale, int axis) =>
            (axis == 0 ? scale.x : axis == 1 ? scale.y : scale.z) - 1.0;

        public static Vector3 Read(ReplicatedTransform entity) => new Vector3(
            (float)(1 + entity.GetChannel(Ids[0])),
            (float)(1 + entity.GetChannel(Ids[1])),
            (float)(1 + entity.GetChannel(Ids[2])));

        /// <summary>A scale that is already within the tolerance is left, so that a prefab's stays exact.</summary>
        public static void Apply(Vector3 scale, Transform to)
        {
            Vector3 now = to.lossyScale;
            if (IsNear(scale.x, now.x) && IsNear(scale.y, now.y) && IsNear(scale.z, now.z)) return;
            Vector3 above = to.parent != null ? to.parent.lossyScale : new Vector3(1, 1, 1);
            if (above.x == 0 || above.y == 0 || above.z == 0) return;
            to.localScale = new Vector3(scale.x / above.x, scale.y / above.y, scale.z / above.z);
        }

        private static bool IsNear(float a, float b) => Math.Abs(a - b) <= Tolerance;
    }
}
