// Stands in for the little of UnityEngine that the components use, so that they compile and run without the editor.
#pragma warning disable CA1018, CA1822, CS9113
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine;

public record struct Vector3(float x, float y, float z);

public record struct Quaternion(float x, float y, float z, float w);

public static class Mathf
{
    public const float Deg2Rad = MathF.PI / 180;
}

public static class Time
{
    public static double unscaledTimeAsDouble { get; set; }
    public static double timeAsDouble { get; set; }
    public static float deltaTime { get; set; }
    public static float timeScale { get; set; } = 1;
}

public static class Application
{
    public static string persistentDataPath => ".";
}

public static class Debug
{
    public static List<Exception> Logged { get; } = [];

    public static void LogException(Exception error, object context) => Logged.Add(error);

    public static List<string> Errors { get; } = [];

    public static void LogError(string message, object context) => Errors.Add(message);
}

public sealed class Transform
{
    public Vector3 position;
    public Quaternion rotation = new(0, 0, 0, 1);
    public Vector3 localScale = new(1, 1, 1);
    public Transform parent;
    public readonly GameObject gameObject = new();

    public Vector3 lossyScale => parent?.lossyScale is Vector3 by
        ? new(localScale.x * by.x, localScale.y * by.y, localScale.z * by.z)
        : localScale;

    public void SetPositionAndRotation(Vector3 at, Quaternion turned) => (position, rotation) = (at, turned);

    public Matrix4x4 localToWorldMatrix => new(1);

    public Vector3 TransformPoint(Vector3 v) => new(v.x + position.x, v.y + position.y, v.z + position.z);
}

public sealed class GameObject
{
    public bool activeInHierarchy = true;
}

public enum HumanBodyBones { Hips, LastBone = 55 }

public sealed class Animator
{
    public bool isHuman = true;

    public Transform[] Bones { get; } = new Transform[(int)HumanBodyBones.LastBone];

    public Transform GetBoneTransform(HumanBodyBones bone) => Bones[(int)bone];
}

public record struct Matrix4x4(float determinant);

public sealed record Mesh(Vector3[] vertices, int[] triangles, bool isReadable = true, string name = "");

public sealed record MeshFilter(Mesh sharedMesh, Transform transform);

/// Level, at a share of its full height.
public sealed record TerrainData(Vector3 size, float share, int heightmapResolution = 2)
{
    public float[,] GetHeights(int x, int y, int width, int height) => new[,] { { share, share }, { share, share } };
}

public sealed record Terrain(TerrainData terrainData, Vector3 corner)
{
    public Vector3 GetPosition() => corner;
}

public enum RigidbodyInterpolation { None, Interpolate }

public sealed class Rigidbody
{
    public bool isKinematic;
    public RigidbodyInterpolation interpolation;
    public Vector3 velocity, angularVelocity;
}

public class MonoBehaviour
{
    public Transform transform { get; init; } = new();
    public List<object> Siblings { get; } = [];

    public T GetComponent<T>() => Siblings.OfType<T>().FirstOrDefault();

    public bool TryGetComponent<T>(out T component) => (component = GetComponent<T>()) != null;

    /// One of the private methods that the engine calls by name.
    public Action Message(string name) =>
        GetType().GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic).CreateDelegate<Action>(this);
}

public class ScriptableObject;

public sealed class TextAsset
{
    public byte[] bytes;
}

public sealed class TooltipAttribute(string text) : Attribute;

public sealed class DefaultExecutionOrderAttribute(int order) : Attribute;

public sealed class DisallowMultipleComponentAttribute : Attribute;

public sealed class CreateAssetMenuAttribute : Attribute
{
    public string menuName { get; set; }
}
