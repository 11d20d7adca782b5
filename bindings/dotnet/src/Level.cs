using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>Finds the surface nearest to a point. It may return false if none is within <c>reach</c>.</summary>
    public delegate bool LevelQuery(Position point, double reach, out Surface surface);

    /// <summary>Where the nearest surface is, seen from a point.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Surface
    {
        /// <summary>Negative inside the level.</summary>
        public double Distance;

        /// <summary>The direction that leads out of the level, or away from it.</summary>
        public Position Normal;
    }

    /// <summary>
    /// Floors and walls for <see cref="Receiver.SetLevel(Level)"/>, which checks them, in the config's axes and units.
    /// </summary>
    public sealed unsafe class Level : IDisposable
    {
        /// <summary>An empty level.</summary>
        public Level(Config config)
        {
            config.Handle.Check(Native.forerun_level_new(config.Handle, out IntPtr made));
            Handle = new Handle(made, Native.forerun_level_free);
        }

        internal Handle Handle { get; }

        /// <summary>
        /// Adds triangles, three indices each, that wind as Unity's do: (b - a) x (c - a) points out. Whatever lies
        /// behind the nearest one is solid, so a wall that is seen from both sides needs a thickness.
        /// </summary>
        public void AddMesh(ReadOnlySpan<Vector3> vertices, ReadOnlySpan<int> indices)
        {
            if (indices.Length % 3 != 0) throw new ArgumentException("A triangle has three indices.", nameof(indices));
            fixed (Vector3* vertex = vertices)
            fixed (int* index = indices)
            {
                Handle.Check(Native.forerun_level_add_mesh(
                    Handle, (float*)vertex, (nuint)vertices.Length, (uint*)index, (nuint)(indices.Length / 3)));
            }
        }

        /// <summary>
        /// Adds ground, below which everything is solid. The heights are above the corner, by row and then column.
        /// Columns go along X, and rows along the other level axis.
        /// </summary>
        public void AddHeightField(float[,] heights, Position corner, double columnStep, double rowStep)
        {
            var (rows, columns) = ((nuint)heights.GetLength(0), (nuint)heights.GetLength(1));
            fixed (float* first = heights)
            {
                Handle.Check(Native.forerun_level_add_height_field(
                    Handle, first, columns, rows, corner.X, corner.Y, corner.Z, columnStep, rowStep));
            }
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>What a receiver keeps out of its level. The centre is in the entity's own axes.</summary>
    public sealed class Shape
    {
        private readonly Func<Handle, Status> apply;

        private Shape(Func<Handle, Status> apply) => this.apply = apply;

        /// <summary>A ball.</summary>
        public static Shape Sphere(Vector3 centre, double radius) => Capsule(centre, radius, 2 * radius);

        /// <summary>A capsule that stays upright. The height includes its round ends.</summary>
        public static Shape Capsule(Vector3 centre, double radius, double height) => new Shape(
            kind => Native.forerun_replication_set_capsule(kind, centre.X, centre.Y, centre.Z, radius, height));

        /// <summary>A box that turns with the entity.</summary>
        public static Shape Box(Vector3 centre, Vector3 halfSize) => new Shape(kind =>
            Native.forerun_replication_set_box(kind, centre.X, centre.Y, centre.Z, halfSize.X, halfSize.Y, halfSize.Z));

        internal void ApplyTo(Handle kind) => kind.Check(apply(kind));
    }
}
