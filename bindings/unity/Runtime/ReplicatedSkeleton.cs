using System;
using System.Linq;
using UnityEngine;
using Numerics = System.Numerics;

namespace Forerun
{
    /// <summary>Sends and draws the bones of the <see cref="ReplicatedTransform"/> beside it.</summary>
    /// <remarks>
    /// Its kind must have a rig. A client poses them after its own animation, which still moves any that it is not
    /// sent, such as far fingers.
    /// </remarks>
    [DefaultExecutionOrder(-1000)]
    [DisallowMultipleComponent]
    public sealed class ReplicatedSkeleton : MonoBehaviour
    {
        [Tooltip("A humanoid, for the `humanoid` rig. The default is the one on this object.")]
        public Animator animator;

        [Tooltip("For any other rig: a transform for each joint, in the rig's order. Some may be empty.")]
        public Transform[] joints = Array.Empty<Transform>();

        private int[] parentsFirst;
        private EntityState[] states;
        private JointPose?[] drawn;

        /// <summary>On a client, a joint as it was last drawn. It says whether its tracker has lost it.</summary>
        public JointPose? GetJoint(int joint) => drawn?[joint];

        /// <summary>The joints that are active, in this object's space but not its scale.</summary>
        /// <remarks>They last until the next call. Deactivate a hand that has lost tracking.</remarks>
        public ReadOnlySpan<EntityState> GetStates()
        {
            Prepare();
            var toOwn = Numerics.Quaternion.Conjugate(transform.rotation.ToNumerics());
            Numerics.Vector3 origin = transform.position.ToNumerics();
            int count = 0;
            for (int joint = 0; joint < joints.Length; joint++)
            {
                Transform bone = joints[joint];
                if (bone == null || !bone.gameObject.activeInHierarchy) continue;
                var arm = Numerics.Vector3.Transform(bone.position.ToNumerics() - origin, toOwn);
                states[count++] = new EntityState((ulong)joint, new Position(arm.X, arm.Y, arm.Z))
                {
                    Orientation = toOwn * bone.rotation.ToNumerics(),
                };
            }
            return states.AsSpan(0, count);
        }

        internal void Prepare()
        {
            if (drawn != null) return;
            if (joints.Length == 0)
            {
                if ((animator == null && !TryGetComponent(out animator)) || !animator.isHuman)
                {
                    throw new InvalidOperationException("A ReplicatedSkeleton needs a humanoid Animator or joints.");
                }
                joints = new Transform[(int)HumanBodyBones.LastBone];
                for (int bone = 0; bone < joints.Length; bone++)
                {
                    joints[bone] = animator.GetBoneTransform((HumanBodyBones)bone);
                }
            }
            if (joints.Length > Rig.MaxJoints) throw new InvalidOperationException("A rig has at most 128 joints.");
            // Moving a transform moves its children.
            parentsFirst = Enumerable.Range(0, joints.Length).OrderBy(joint => Depth(joints[joint])).ToArray();
            (states, drawn) = (new EntityState[joints.Length], new JointPose?[Rig.MaxJoints]);
        }

        internal void Draw(ReadOnlySpan<JointPose> poses)
        {
            Array.Clear(drawn, 0, drawn.Length);
            foreach (JointPose pose in poses) drawn[pose.Joint] = pose;
        }

        private static int Depth(Transform bone) => bone == null ? 0 : 1 + Depth(bone.parent);

        private void LateUpdate()
        {
            if (drawn == null) return;
            Numerics.Quaternion toWorld = transform.rotation.ToNumerics();
            foreach (int joint in parentsFirst)
            {
                if (drawn[joint] is not JointPose pose || joints[joint] == null) continue;
                joints[joint].SetPositionAndRotation(
                    (transform.position.ToNumerics() + Numerics.Vector3.Transform(pose.Position, toWorld)).ToUnity(),
                    pose.HasOrientation ? (toWorld * pose.Orientation).ToUnity() : joints[joint].rotation);
            }
        }
    }
}
