using System.Numerics;
using System.Runtime.InteropServices;

// Only native code writes these structs, and it keeps their last bytes for later releases.
namespace Forerun
{
    /// <summary>Where to draw an entity.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct EntityPose
    {
        /// <summary>Which entity.</summary>
        public readonly ulong Entity;
        /// <summary>In the world's frame.</summary>
        public readonly Position Position;
        /// <summary>No rotation, unless it <see cref="HasOrientation"/>.</summary>
        public readonly Quaternion Orientation;
        /// <summary>Units a second of game time.</summary>
        public readonly Vector3 Velocity;
        /// <summary>Radians a second of game time.</summary>
        public readonly Vector3 AngularVelocity;
        private fixed float extras[EntityState.MaxExtras];
        private readonly Parts flags;
        private fixed uint reserved[5];

        /// <summary>If not, leave the entity's rotation as it is.</summary>
        public readonly bool HasOrientation => (flags & Parts.HasOrientation) != 0;

        /// <summary>Nothing has come for too long, so it is held still.</summary>
        public readonly bool IsStale => (flags & Parts.Stale) != 0;

        /// <summary>One of the extra numbers that its kind declares, or zero.</summary>
        public readonly float GetExtra(int index) => extras[EntityState.Below(EntityState.MaxExtras, index)];
    }

    /// <summary>Where a tracked point is expected to be.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Forecast
    {
        /// <summary>The point's index.</summary>
        public readonly ulong Point;
        /// <summary>In the tracker's frame.</summary>
        public readonly Position Position;
        /// <summary>No rotation, unless it <see cref="HasOrientation"/>.</summary>
        public readonly Quaternion Orientation;
        /// <summary>Units a second.</summary>
        public readonly Vector3 Velocity;
        /// <summary>Radians a second.</summary>
        public readonly Vector3 AngularVelocity;
        /// <summary>Nine times in ten, the tracker will report the point within this distance.</summary>
        public readonly float Radius;
        private readonly Parts flags;
        private fixed uint reserved[4];

        /// <summary>Whether the samples have one.</summary>
        public readonly bool HasOrientation => (flags & Parts.HasOrientation) != 0;

        /// <summary>Its samples have stopped, so it is held still.</summary>
        public readonly bool IsStale => (flags & Parts.Stale) != 0;
    }

    /// <summary>What happened. Ignore a type that you do not know.</summary>
    public enum ReceiverEventType
    {
        /// <summary>The entity has begun, or has come into view for the first time.</summary>
        Spawned = 1,
        /// <summary>The entity has ended, or has been out of view for so long that it is forgotten.</summary>
        Despawned = 2,
        /// <summary>The entity has left this viewer's interest, and has no pose until it is shown.</summary>
        Hidden = 3,
        /// <summary>A hidden entity is back.</summary>
        Shown = 4,
        /// <summary>The entity was cut to a new place.</summary>
        Teleported = 5,
        /// <summary>This viewer now owns the entity. Start from <see cref="Receiver.TryGetState"/>.</summary>
        Granted = 6,
        /// <summary>It no longer does. Give the last state to <see cref="Receiver.ContinueFrom"/>.</summary>
        Revoked = 7,
        /// <summary>Playback jumped to the present after a freeze or an outage. It names no entity.</summary>
        Resynced = 8,
    }

    /// <summary>Something that the game should act on, reported in the frame that draws it.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct ReceiverEvent
    {
        /// <summary>Which entity.</summary>
        public readonly ulong Entity;
        /// <summary>What happened.</summary>
        public readonly ReceiverEventType Type;
        /// <summary>For <see cref="ReceiverEventType.Spawned"/>.</summary>
        public readonly Kind Kind;
        /// <summary>For <see cref="ReceiverEventType.Granted"/>: give it to <see cref="Sender.SetEpoch"/>.</summary>
        public readonly uint Epoch;
        private fixed uint reserved[3];
    }

    /// <summary>What it means that no update has come.</summary>
    public enum Silence
    {
        /// <summary>Entities are still on their curves, as of the last packet.</summary>
        OnCurve = 0,
        /// <summary>A packet was lost, and what it held may not have been sent again yet.</summary>
        Lost = 1,
        /// <summary>The sender has updates that it had no room for.</summary>
        OutOfBudget = 2,
        /// <summary>No packet has come for too long, or none has come yet.</summary>
        Stale = 3,
    }

    /// <summary>One entity on one connection.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct EntityStats
    {
        /// <summary>Its share of the packets, without their headers.</summary>
        public readonly ulong Bytes;
        /// <summary>With repeats.</summary>
        public readonly ulong Updates;
        /// <summary>On a sender, how far a curve was off when replaced. On a receiver, the distance blended.</summary>
        public readonly double MeanCorrection;
        /// <summary>The largest of those.</summary>
        public readonly double LargestCorrection;
        /// <summary>Seconds that updates waited for budget, or that it was drawn with updates missing.</summary>
        public readonly double Starved;
        private fixed ulong reserved[3];
    }

    /// <summary>One connection, as one of its ends sees it. Counts run from when it was opened.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct ConnectionStats
    {
        /// <summary>From the sender to the receiver, without the transport's headers.</summary>
        public readonly ulong Bytes;
        /// <summary>From the sender to the receiver.</summary>
        public readonly ulong Packets;
        /// <summary>From the receiver to the sender.</summary>
        public readonly ulong AckBytes;
        /// <summary>Seconds, of late.</summary>
        public readonly double RoundTrip;
        /// <summary>Seconds by which the trip varies, of late.</summary>
        public readonly double Jitter;
        /// <summary>The share of the sender's packets that were lost of late, from 0 to 1.</summary>
        public readonly double Loss;
        /// <summary>The sum over every entity that it has carried.</summary>
        public readonly EntityStats Entities;
        /// <summary>How often the two ends were found to hold different histories, which was then mended.</summary>
        public readonly ulong Divergences;
        private fixed ulong reserved[5];
    }
}
