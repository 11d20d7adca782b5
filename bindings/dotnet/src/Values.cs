using System;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>A position in doubles, which keep millimetres far from the origin.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Position
    {
        /// <summary>In the config's axes and units.</summary>
        public double X, Y, Z;

        /// <summary>The position with these coordinates.</summary>
        public Position(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>A class of entities that move alike and share settings. The default is the unnamed kind.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Kind : IEquatable<Kind>
    {
        internal readonly uint Bits;

        private Kind(uint bits) => Bits = bits;

        /// <summary>
        /// The kind of this name, which is a recording's <c>kind</c> column. It allocates, so keep it.
        /// </summary>
        public static Kind Named(string name) => new Kind(Native.forerun_kind_named(Handle.Utf8(name)));

        /// <summary>Whether they have the same name.</summary>
        public static bool operator ==(Kind left, Kind right) => left.Equals(right);

        /// <summary>Whether they have different names.</summary>
        public static bool operator !=(Kind left, Kind right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Kind other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Kind other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => (int)Bits;
    }

    /// <summary>Names where a viewer drew an entity in one frame. Send it with a shot.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Token
    {
        /// <summary>Its length in bytes.</summary>
        public const int Size = 32;

        private fixed byte bytes[Size];

        /// <summary>The token in the first <see cref="Size"/> bytes. Any will do: the sender judges them.</summary>
        public static Token Read(ReadOnlySpan<byte> source) => MemoryMarshal.Read<Token>(source);

        /// <summary>Writes its <see cref="Size"/> bytes.</summary>
        public void Write(Span<byte> destination) => MemoryMarshal.Write(destination, ref this);
    }

    [Flags]
    internal enum Parts : uint
    {
        HasOrientation = 1,
        HasVelocity = 2,
        HasAngularVelocity = 4,
        Stale = 8,
    }
}
