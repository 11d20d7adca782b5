using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>The joints of one kind of entity, for <see cref="Replication.Rig"/>.</summary>
    /// <remarks>It says only how they are connected. Bones are measured from each entity's poses.</remarks>
    public sealed unsafe class Rig : IDisposable
    {
        /// <summary>The most joints in a rig.</summary>
        public const int MaxJoints = 128;
        /// <summary>In place of a parent's index.</summary>
        public const int NoParent = -1;

        private const uint IsBone = 1, IsDetail = 2;

        /// <summary>One with no joints yet. It is checked as a whole when it is used.</summary>
        public Rig()
        {
            _ = Native.forerun_rig_new(out IntPtr made);
            Handle = new Handle(made, Native.forerun_rig_free);
        }

        internal Handle Handle { get; }

        /// <summary>"controllers", "openxr-hands", "webxr-hands", or "humanoid", which is Unity's.</summary>
        public static Rig Preset(string name)
        {
            var rig = new Rig();
            rig.Handle.Check(Native.forerun_rig_set_preset(rig.Handle, Handle.Utf8(name)));
            return rig;
        }

        /// <summary>Adds a joint that moves freely, as a head does. Far viewers do without a detail.</summary>
        public Rig AddFree(string name, int parent = NoParent, bool isDetail = false) =>
            Add(name, parent, isDetail ? IsDetail : 0);

        /// <summary>Adds a joint at the end of a bone from its parent. Only its rotation is sent.</summary>
        public Rig AddBone(string name, int parent, bool isDetail = false) =>
            Add(name, parent, IsBone | (isDetail ? IsDetail : 0));

        /// <summary>The index of the joint of this name, or -1.</summary>
        public int IndexOf(string name) =>
            Handle.Check(Native.forerun_rig_index(Handle, Handle.Utf8(name), out uint index)) ? (int)index : -1;

        /// <summary>Each joint's parent, or <see cref="NoParent"/>.</summary>
        public int[] GetParents()
        {
            _ = Native.forerun_rig_parents(Handle, null, 0, out nuint count);
            var parents = new int[count];
            fixed (int* room = parents) Handle.Check(Native.forerun_rig_parents(Handle, room, count, out count));
            return parents;
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();

        private Rig Add(string name, int parent, uint flags)
        {
            Handle.Check(Native.forerun_rig_add_joint(Handle, Handle.Utf8(name), parent, flags));
            return this;
        }
    }

    /// <summary>Where to draw a joint, in its entity's own space.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct JointPose
    {
        /// <summary>Its index in the rig.</summary>
        public readonly int Joint;
        /// <summary>From the entity's origin, along its axes.</summary>
        public readonly Vector3 Position;
        /// <summary>No rotation, unless it <see cref="HasOrientation"/>.</summary>
        public readonly Quaternion Orientation;
        private readonly Parts flags;
        private fixed uint reserved[3];

        /// <summary>Whether the sender was given one.</summary>
        public readonly bool HasOrientation => (flags & Parts.HasOrientation) != 0;

        /// <summary>Its tracker has lost it, so it is held where it was on its parent.</summary>
        public readonly bool IsStale => (flags & Parts.Stale) != 0;
    }
}
