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
        /// <summary>One of the entity's pulses has fired.</summary>
        Pulsed = 9,
        /// <summary>This viewer now controls the entity, so the game predicts and draws it.</summary>
        Controlled = 10,
        /// <summary>It has a new exact state, in <see cref="Receiver.TryGetConfirmed"/>.</summary>
        Confirmed = 11,
        /// <summary>It is no longer controlled. Give the last state to <see cref="Receiver.ContinueFrom"/>.</summary>
        Released = 12,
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
        /// <summary>For <see cref="ReceiverEventType.Pulsed"/>.</summary>
        public readonly ChannelId Channel;
        private fixed uint reserved[2];
    }

    /// <summary>What the sender made of a controller's inputs.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct ConfirmedState
    {
        /// <summary>As the sender was given it: bit for bit, if both ends have the same unit and origin.</summary>
        public readonly EntityState State;
        /// <summary>When, on the game clock.</summary>
        public readonly double Time;
        /// <summary>The number of the last input that the sender had applied.</summary>
        public readonly uint Input;
        private readonly uint teleported;
        private fixed uint reserved[4];

        /// <summary>It has teleported since the one before. Then reset the smoother, and do not correct it.</summary>
        public readonly bool IsTeleport => teleported != 0;
    }

    /// <summary>The likeliest reason that an entity was drawn in the wrong place. There may be more later.</summary>
    public enum CorrectionCause
    {
        /// <summary>It moved as no one could foresee. A longer delay would hide that.</summary>
        Unforeseen = 0,
        /// <summary>A packet was held up on the way.</summary>
        LatePacket = 1,
        /// <summary>A packet was lost, or none came for a while.</summary>
        LostPacket = 2,
        /// <summary>The sender had no room for its updates, or sent them coarsely to fit.</summary>
        Budget = 3,
        /// <summary>Playback had to move to a new estimate of the sender's clock, or the game itself froze.</summary>
        Clock = 4,
    }

    /// <summary>A jump that a receiver had to blend, or could not.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Correction
    {
        /// <summary>Which entity.</summary>
        public readonly ulong Entity;
        /// <summary>How far it had been drawn from where it should have been.</summary>
        public readonly double Distance;
        /// <summary>Its kind.</summary>
        public readonly Kind Kind;
        /// <summary>The likeliest reason.</summary>
        public readonly CorrectionCause Cause;
        private fixed uint reserved[2];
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
        private readonly ulong lacksProfile;
        private fixed ulong reserved[4];

        /// <summary>The receiver is being served without the sender's profile, which costs more bytes.</summary>
        public readonly bool LacksProfile => lacksProfile != 0;
    }
}
