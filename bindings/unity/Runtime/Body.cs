using UnityEngine;
using Numerics = System.Numerics;

namespace Forerun
{
    /// <summary>An object's physics: a Rigidbody, a Rigidbody2D, a CharacterController or none.</summary>
    internal sealed class Body
    {
        private readonly Transform transform;
        private readonly Rigidbody solid;
        private readonly Rigidbody2D flat;
        private readonly CharacterController controller;
        private (bool IsKinematic, RigidbodyInterpolation Interpolation, CollisionDetectionMode Collisions) solidWas;
        private (RigidbodyType2D Type, RigidbodyInterpolation2D Interpolation) flatWas;

        public Body(MonoBehaviour of)
        {
            transform = of.transform;
            of.TryGetComponent(out solid);
            of.TryGetComponent(out flat);
            of.TryGetComponent(out controller);
        }

        /// <summary>Whether physics has been stopped, so that forerun can move the transform.</summary>
        public bool IsHeld { get; private set; }

        private bool IsSolidSimulated => solid != null && !solid.isKinematic;

        private bool IsFlatSimulated => flat != null && flat.simulated && flat.bodyType == RigidbodyType2D.Dynamic;

#if UNITY_6000_0_OR_NEWER
        private Vector3 SolidVelocity { get => solid.linearVelocity; set => solid.linearVelocity = value; }

        private Vector2 FlatVelocity { get => flat.linearVelocity; set => flat.linearVelocity = value; }
#else
        private Vector3 SolidVelocity { get => solid.velocity; set => solid.velocity = value; }

        private Vector2 FlatVelocity { get => flat.velocity; set => flat.velocity = value; }
#endif

        /// <summary>Fills in the pose, and the velocities that physics knows.</summary>
        public void Read(ref EntityState state)
        {
            (Numerics.Vector3? velocity, Numerics.Vector3? spin, bool isStepped) = (null, null, false);
            if (IsSolidSimulated)
            {
                (velocity, spin) = (SolidVelocity.ToNumerics(), solid.angularVelocity.ToNumerics());
                isStepped = solid.interpolation == RigidbodyInterpolation.None;
            }
            else if (IsFlatSimulated)
            {
                velocity = new Numerics.Vector3(FlatVelocity.x, FlatVelocity.y, 0);
                spin = new Numerics.Vector3(0, 0, flat.angularVelocity * Mathf.Deg2Rad);
                isStepped = flat.interpolation == RigidbodyInterpolation2D.None;
            }
            else if (controller != null && controller.enabled && !IsHeld)
            {
                velocity = controller.velocity.ToNumerics();
            }

            var (position, rotation) = (transform.position.ToNumerics(), transform.rotation.ToNumerics());
            if (isStepped)
            {
                // Steps of physics would look like jitter in frames, so this interpolates as Unity would. Turning on
                // Unity's own interpolation would make it ignore scripts that move the transform.
                float back = (float)(Time.timeAsDouble - Time.fixedTimeAsDouble) - Time.fixedDeltaTime;
                back = System.Math.Clamp(back, -Time.fixedDeltaTime, 0);
                position += back * velocity.Value;
                var turn = new Numerics.Quaternion(back / 2 * spin.Value, 1);
                rotation = Numerics.Quaternion.Normalize(turn) * rotation;
            }
            state.Position = position.ToUnity().ToPosition();
            (state.Orientation, state.Velocity, state.AngularVelocity) = (rotation, velocity, spin);
        }

        public void Hold()
        {
            if (IsHeld) return;
            IsHeld = true;
            if (solid != null)
            {
                solidWas = (solid.isKinematic, solid.interpolation, solid.collisionDetectionMode);
                // A kinematic body may not have the other continuous modes.
                if (solidWas.Collisions != CollisionDetectionMode.Discrete)
                {
                    solid.collisionDetectionMode = CollisionDetectionMode.ContinuousSpeculative;
                }
                (solid.isKinematic, solid.interpolation) = (true, RigidbodyInterpolation.None);
            }
            if (flat != null && (flatWas = (flat.bodyType, flat.interpolation)).Type != RigidbodyType2D.Static)
            {
                // In 2D, a kinematic body would go on at its velocity.
                (flat.bodyType, flat.interpolation) = (RigidbodyType2D.Kinematic, RigidbodyInterpolation2D.None);
                (FlatVelocity, flat.angularVelocity) = (default, 0);
            }
        }

        /// <summary>Undoes <see cref="Hold"/>. Physics goes on with the velocities that were last drawn.</summary>
        public void Release(in EntityPose drawn)
        {
            if (!IsHeld) return;
            IsHeld = false;
            if (solid != null) (solid.isKinematic, solid.interpolation, solid.collisionDetectionMode) = solidWas;
            if (flat != null) (flat.bodyType, flat.interpolation) = flatWas;
            if (IsSolidSimulated)
            {
                (SolidVelocity, solid.angularVelocity) = (drawn.Velocity.ToUnity(), drawn.AngularVelocity.ToUnity());
            }
            if (IsFlatSimulated)
            {
                FlatVelocity = new Vector2(drawn.Velocity.X, drawn.Velocity.Y);
                flat.angularVelocity = drawn.AngularVelocity.Z / Mathf.Deg2Rad;
            }
            Sync();
        }

        /// <summary>Tells physics that the transform was moved, or it would move it back.</summary>
        public void Sync()
        {
            if (solid != null || controller != null) Physics.SyncTransforms();
            if (flat != null) Physics2D.SyncTransforms();
        }
    }
}
