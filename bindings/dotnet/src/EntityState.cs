using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>The true motion of an entity or a tracked point. Only the id and the position are required.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct EntityState
    {
        /// <summary>The most inputs in a state.</summary>
        public const int MaxInputs = 8;
        /// <summary>The most extra numbers in a state.</summary>
        public const int MaxExtras = 4;

        /// <summary>The entity, or the tracked point's index.</summary>
        public ulong Id;
        /// <summary>In the world's frame.</summary>
        public Position Position;
        private Quaternion orientation;
        private Vector3 velocity;
        private Vector3 angularVelocity;
        private fixed float inputs[MaxInputs];
        private fixed float extras[MaxExtras];
        private Parts flags;
        private ushort inputCount;
        private ushort extraCount;
        private fixed uint reserved[4];

        /// <summary>A state with a position and nothing else.</summary>
        public EntityState(ulong id, Position position) : this() => (Id, Position) = (id, position);

        /// <summary>From the body to the world.</summary>
        public Quaternion? Orientation
        {
            readonly get => Has(Parts.HasOrientation) ? orientation : null;
            set => orientation = Mark(Parts.HasOrientation, value);
        }

        /// <summary>Units a second. If it is null it is estimated, a step late.</summary>
        public Vector3? Velocity
        {
            readonly get => Has(Parts.HasVelocity) ? velocity : null;
            set => velocity = Mark(Parts.HasVelocity, value);
        }

        /// <summary>Radians a second about the world's axes. If it is null it is estimated, a step late.</summary>
        public Vector3? AngularVelocity
        {
            readonly get => Has(Parts.HasAngularVelocity) ? angularVelocity : null;
            set => angularVelocity = Mark(Parts.HasAngularVelocity, value);
        }

        /// <summary>How many inputs it has.</summary>
        public readonly int InputCount => inputCount;

        /// <summary>How many extra numbers it has.</summary>
        public readonly int ExtraCount => extraCount;

        /// <summary>One of the player's controls.</summary>
        public readonly float GetInput(int index) => inputs[Below(inputCount, index)];

        /// <summary>One of the extra numbers.</summary>
        public readonly float GetExtra(int index) => extras[Below(extraCount, index)];

        /// <summary>Sets the player's controls, in the order in which they were recorded.</summary>
        public void SetInputs(ReadOnlySpan<float> values)
        {
            fixed (float* room = inputs) values.CopyTo(new Span<float>(room, MaxInputs));
            inputCount = (ushort)values.Length;
        }

        /// <summary>Sets the extra numbers that the kind declares.</summary>
        public void SetExtras(ReadOnlySpan<float> values)
        {
            fixed (float* room = extras) values.CopyTo(new Span<float>(room, MaxExtras));
            extraCount = (ushort)values.Length;
        }

        internal static int Below(int count, int index) =>
            (uint)index < (uint)count ? index : throw new ArgumentOutOfRangeException(nameof(index));

        private readonly bool Has(Parts part) => (flags & part) != 0;

        private T Mark<T>(Parts part, T? value) where T : struct
        {
            flags = value.HasValue ? flags | part : flags & ~part;
            return value.GetValueOrDefault();
        }
    }
}
