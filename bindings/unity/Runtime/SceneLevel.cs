using System;
using UnityEngine;

namespace Forerun
{
    /// <summary>Copies a scene's static geometry into a <see cref="Level"/>, where it is now.</summary>
    public static class SceneLevel
    {
        /// <summary>The mesh must have Read/Write turned on.</summary>
        public static void AddMesh(this Level level, Mesh mesh, Transform place)
        {
            if (!mesh.isReadable) throw new ArgumentException($"Turn on Read/Write for the mesh {mesh.name}.");
            int[] indices = mesh.triangles;
            // A negative scale turns the faces inside out.
            if (place.localToWorldMatrix.determinant < 0) Array.Reverse(indices);
            level.AddMesh(Array.ConvertAll(mesh.vertices, point => place.TransformPoint(point).ToNumerics()), indices);
        }

        /// <summary>Its holes and trees are left out.</summary>
        public static void AddTerrain(this Level level, Terrain terrain)
        {
            TerrainData data = terrain.terrainData;
            int size = data.heightmapResolution;
            float[,] heights = data.GetHeights(0, 0, size, size);
            for (int index = 0; index < heights.Length; index++) heights[index / size, index % size] *= data.size.y;
            var corner = terrain.GetPosition().ToPosition();
            level.AddHeightField(heights, corner, data.size.x / (size - 1), data.size.z / (size - 1));
        }
    }
}
