using System;
using System.Collections.Generic;
using UnityEngine;

namespace Forerun
{
    /// <summary>Finds what has changed in a transform's channels since one server or recorder last looked.</summary>
    internal sealed class ChannelReader
    {
        private const double MostPulses = 255;

        private readonly bool hasScale, hasOthers;
        private readonly List<double> seen = new List<double>();
        private Vector3? seenScale;

        public ChannelReader(ReplicatedTransform entity, bool hasScale, bool hasOthers = true)
        {
            (Entity, this.hasScale, this.hasOthers) = (entity, hasScale, hasOthers);
            Teleports = entity.Teleports;
            Restart();
        }

        public ReplicatedTransform Entity { get; }

        /// <summary>Its count of teleports and its parent, as a sender was last told them.</summary>
        public int Teleports { get; set; }

        public ulong? Parent { get; set; }

        /// <summary>Makes every value count as changed, and drops the pulses so far.</summary>
        public void Restart()
        {
            seen.Clear();
            seenScale = null;
            foreach ((_, double value, bool isPulse) in Entity.Given) seen.Add(isPulse ? value : double.MinValue);
        }

        /// <summary>Any that do not fit wait for the next call.</summary>
        public ReadOnlySpan<ChannelValue> TakeChanges(ChannelValue[] room)
        {
            int count = 0;
            Vector3? scale = hasScale ? Entity.transform.lossyScale : null;
            // Unity's == ignores small differences, and finds that NaN has always changed.
            if (scale is Vector3 now && !(seenScale is Vector3 before && before.Equals(now)))
            {
                for (; count < 3; count++)
                {
                    room[count] = new ChannelValue(ScaleChannels.Ids[count], ScaleChannels.ValueOf(now, count));
                }
            }
            seenScale = scale;
            for (int index = 0; hasOthers && index < Entity.Given.Count && count < room.Length; index++)
            {
                (ChannelId channel, double value, bool isPulse) = Entity.Given[index];
                if (index == seen.Count) seen.Add(isPulse ? 0 : double.MinValue);
                if (value.Equals(seen[index])) continue;
                double given = isPulse ? Math.Min(value - seen[index], MostPulses) : value;
                seen[index] = isPulse ? seen[index] + given : value;
                room[count++] = new ChannelValue(channel, given);
            }
            return room.AsSpan(0, count);
        }
    }
}
