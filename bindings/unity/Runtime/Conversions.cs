using UnityEngine;

namespace Forerun
{
    /// <summary>Copies between Unity's types and forerun's. The native library converts the axes.</summary>
    public static class Conversions
    {
        public static Position ToPosition(this Vector3 v) => new Position(v.x, v.y, v.z);

        public static Vector3 ToUnity(this Position p) => new Vector3((float)p.X, (float)p.Y, (float)p.Z);

        public static System.Numerics.Vector3 ToNumerics(this Vector3 v) => new System.Numerics.Vector3(v.x, v.y, v.z);

        public static Vector3 ToUnity(this System.Numerics.Vector3 v) => new Vector3(v.X, v.Y, v.Z);

        public static System.Numerics.Quaternion ToNumerics(this Quaternion q) =>
            new System.Numerics.Quaternion(q.x, q.y, q.z, q.w);

        public static Quaternion ToUnity(this System.Numerics.Quaternion q) => new Quaternion(q.X, q.Y, q.Z, q.W);
    }
}
