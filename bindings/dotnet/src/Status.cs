using System;

namespace Forerun
{
    /// <summary>What a call did. Every error is negative, and later releases may add more.</summary>
    public enum Status
    {
        /// <summary>It did what was asked.</summary>
        Ok = 0,
        /// <summary>There is no such value now.</summary>
        None = 1,
        /// <summary>A pointer was null.</summary>
        Null = -1,
        /// <summary>A buffer was too short.</summary>
        ShortBuffer = -2,
        /// <summary>A number is out of range, or a name is unknown.</summary>
        Argument = -3,
        /// <summary>The bytes are not a profile, or it lacks a model that was asked for.</summary>
        Profile = -4,
        /// <summary>A state or a channel's value is out of range, or a state is older than the last one.</summary>
        State = -5,
        /// <summary>The entity has not been spawned.</summary>
        UnknownEntity = -6,
        /// <summary>The entity is already alive.</summary>
        AlreadySpawned = -7,
        /// <summary>The viewer has not been added.</summary>
        UnknownViewer = -8,
        /// <summary>The configured limit on entities is reached.</summary>
        TooManyEntities = -9,
        /// <summary>The packet is damaged, oversized or too late. It changed nothing: carry on.</summary>
        Packet = -10,
        /// <summary>
        /// The two ends cannot agree, and <c>LastError</c> says on what. If it names a kind, the sender leaves that
        /// kind out. Otherwise no packet will be understood.
        /// </summary>
        Mismatch = -11,
        /// <summary>The token is older than the rewind window.</summary>
        TokenTooOld = -12,
        /// <summary>The token names something that the viewer cannot have drawn.</summary>
        Token = -13,
        /// <summary>A recording or a replay could not be made, written or read.</summary>
        IO = -14,
        /// <summary>A bug in forerun. The object can only be disposed of.</summary>
        Internal = -15,
        /// <summary>The bytes are not a replay that this release reads, or are cut short or damaged.</summary>
        Replay = -16,
    }

    /// <summary>A call was refused. It changed nothing, except that a batch of states uses its good ones.</summary>
    public sealed class ForerunException : Exception
    {
        internal ForerunException(Status status, string message) : base(message) => Status = status;

        /// <summary>What kind of error it is.</summary>
        public Status Status { get; }
    }
}
