using System;
using UnityEngine;

namespace Forerun
{
    /// <summary>
    /// A transform that a <see cref="ReplicationServer"/> reads, and a <see cref="ReplicationClient"/> moves.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class ReplicatedTransform : MonoBehaviour
    {
        [Tooltip("Things that move alike share a kind. Use the same name in recording and in play.")]
        public string kind = "";

        private Rigidbody body;
        private EntityState state;

        /// <summary>On a client, what was last drawn. Its velocity suits animation and sound.</summary>
        public EntityPose Pose { get; private set; }

        /// <summary>The player's controls, such as steering and throttle, which help a learned predictor.</summary>
        public void SetInputs(ReadOnlySpan<float> inputs) => state.SetInputs(inputs);

        /// <summary>The extra numbers that its kind declares. They come out in <see cref="Pose"/>.</summary>
        public void SetExtras(ReadOnlySpan<float> extras) => state.SetExtras(extras);

        /// <summary>Its motion in this frame, under this id.</summary>
        public EntityState GetState(ulong id)
        {
            bool isSimulated = body != null && !body.isKinematic;
            state.Id = id;
            state.Position = transform.position.ToPosition();
            state.Orientation = transform.rotation.ToNumerics();
#if UNITY_6000_0_OR_NEWER
            state.Velocity = isSimulated ? body.linearVelocity.ToNumerics() : null;
#else
            state.Velocity = isSimulated ? body.velocity.ToNumerics() : null;
#endif
            state.AngularVelocity = isSimulated ? body.angularVelocity.ToNumerics() : null;
            return state;
        }

        /// <summary>
        /// A body moves in steps of its own, which would look like jitter to whatever reads it each frame.
        /// </summary>
        internal void StartReading()
        {
            if (TryGetComponent(out body) && body.interpolation == RigidbodyInterpolation.None)
            {
                body.interpolation = RigidbodyInterpolation.Interpolate;
            }
        }

        internal void StartDrawing()
        {
            if (TryGetComponent(out body))
            {
                body.isKinematic = true;
                body.interpolation = RigidbodyInterpolation.None;
            }
        }

        internal void Draw(in EntityPose pose)
        {
            Pose = pose;
            Quaternion rotation = pose.HasOrientation ? pose.Orientation.ToUnity() : transform.rotation;
            transform.SetPositionAndRotation(pose.Position.ToUnity(), rotation);
        }
    }
}
