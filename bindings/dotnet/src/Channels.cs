using System;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>
    /// Declares a named value that travels beside a pose. It starts at zero, and its axes and units are not converted.
    /// </summary>
    public sealed class EntityChannel
    {
        /// <summary>The most channels that a kind declares.</summary>
        public const int MaxChannels = 64;

        private readonly ChannelType type;
        private readonly double tolerance;

        private EntityChannel(string name, ChannelType type, double tolerance = 0) =>
            (Name, this.type, this.tolerance) = (name, type, tolerance);

        /// <summary>Give it to <see cref="ChannelId.Named"/>.</summary>
        public string Name { get; }

        /// <summary>A number within 100,000 of zero that changes gradually, and is kept to this tolerance.</summary>
        public static EntityChannel Smooth(string name, double tolerance) =>
            new EntityChannel(name, ChannelType.Smooth, tolerance);

        /// <summary>Radians, blended the short way round, drawn from -pi to pi, and kept to this many.</summary>
        public static EntityChannel Angle(string name, double radians) =>
            new EntityChannel(name, ChannelType.Angle, radians);

        /// <summary>An <see cref="int"/>, such as a weapon. No value between two that were sent is shown.</summary>
        [SuppressMessage("Naming", "CA1720", Justification = "It has this name in every language.")]
        public static EntityChannel Integer(string name) => new EntityChannel(name, ChannelType.Integer);

        /// <summary>1 or 0.</summary>
        public static EntityChannel Flag(string name) => new EntityChannel(name, ChannelType.Flag);

        /// <summary>
        /// Something that happens. Each is a <see cref="ReceiverEventType.Pulsed"/>, and none is lost. Its value is how
        /// many, in a call or a frame.
        /// </summary>
        public static EntityChannel Pulse(string name) => new EntityChannel(name, ChannelType.Pulse);

        internal void ApplyTo(Handle kind) =>
            kind.Check(Native.forerun_replication_add_channel(kind, Handle.Utf8(Name), type, tolerance));
    }

    /// <summary>Names a channel.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ChannelId : IEquatable<ChannelId>
    {
        internal readonly uint Bits;

        private ChannelId(uint bits) => Bits = bits;

        /// <summary>The channel of this name. It allocates, so keep it.</summary>
        public static ChannelId Named(string name) => new ChannelId(Native.forerun_channel_named(Handle.Utf8(name)));

        /// <summary>Whether they have the same name.</summary>
        public static bool operator ==(ChannelId left, ChannelId right) => left.Equals(right);

        /// <summary>Whether they have different names.</summary>
        public static bool operator !=(ChannelId left, ChannelId right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(ChannelId other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is ChannelId other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => (int)Bits;
    }

    /// <summary>One channel of an entity.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ChannelValue
    {
        /// <summary>For a pulse, how many.</summary>
        public readonly double Value;
        /// <summary>Which channel.</summary>
        public readonly ChannelId Channel;
        private readonly uint reserved;

        /// <summary>This channel with this value.</summary>
        public ChannelValue(ChannelId channel, double value) => (Channel, Value, reserved) = (channel, value, 0);
    }

    internal enum ChannelType : uint
    {
        Smooth = 0,
        Angle = 1,
        Integer = 2,
        Flag = 3,
        Pulse = 4,
    }
}
