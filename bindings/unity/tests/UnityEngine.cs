// Stands in for the little of UnityEngine that the components use, so that they compile and run without the editor.
#pragma warning disable CA1018, CA1716, CA1720, CA1822, CS9113
using System;
using System.Collections.Generic;
using System.Reflection;

namespace UnityEngine;

public record struct Vector2(float x, float y);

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
    public static double fixedTimeAsDouble { get; set; }
    public static float fixedDeltaTime { get; set; }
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
    public readonly GameObject gameObject;
    private readonly List<Transform> children = [];
    private Transform above;

    public Transform(GameObject of = null) => gameObject = of ?? new GameObject { transform = this };

    public Transform parent
    {
        get => above;
        set
        {
            above?.children.Remove(this);
            (above = value)?.children.Add(this);
        }
    }

    public Vector3 lossyScale => parent?.lossyScale is Vector3 by
        ? new(localScale.x * by.x, localScale.y * by.y, localScale.z * by.z)
        : localScale;

    /// Children move along, though here they do not turn.
    public void SetPositionAndRotation(Vector3 at, Quaternion turned)
    {
        foreach (Transform child in children)
        {
            var (x, y, z) = child.position;
            child.SetPositionAndRotation(
                new(x + at.x - position.x, y + at.y - position.y, z + at.z - position.z), child.rotation);
        }
        (position, rotation) = (at, turned);
    }

    public Matrix4x4 localToWorldMatrix => new(1);

    public Vector3 TransformPoint(Vector3 v) => new(v.x + position.x, v.y + position.y, v.z + position.z);

    public T GetComponentInParent<T>() where T : class => gameObject.Find<T>() ?? parent?.GetComponentInParent<T>();
}

public sealed class GameObject
{
    /// What `AddComponent` adds to, and whose messages a frame calls.
    public static List<MonoBehaviour> Scene { get; set; } = [];

    public bool activeInHierarchy = true;
    public Transform transform;

    public GameObject(string name = "") => transform = new Transform(this);

    public List<object> Components { get; } = [];

    public T AddComponent<T>() where T : MonoBehaviour
    {
        var added = (T)Activator.CreateInstance(typeof(T));
        added.transform = transform;
        Scene.Add(added);
        return added;
    }

    public T Find<T>() where T : class
    {
        foreach (object component in Components)
        {
            if (component is T found) return found;
        }
        return null;
    }
}

public static class Object
{
    public static void Destroy(GameObject gone) => GameObject.Scene.RemoveAll(part => part.gameObject == gone);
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

public enum CollisionDetectionMode { Discrete, Continuous, ContinuousSpeculative }

public sealed class Rigidbody
{
    public RigidbodyInterpolation interpolation;
    public CollisionDetectionMode collisionDetectionMode;
    public Vector3 velocity, angularVelocity;
    private bool kinematic;

    public bool isKinematic
    {
        get => kinematic;
        set => kinematic = value && collisionDetectionMode == CollisionDetectionMode.Continuous
            ? throw new InvalidOperationException("a kinematic body may not have continuous collisions")
            : value;
    }
}

public enum RigidbodyType2D { Dynamic, Kinematic, Static }

public enum RigidbodyInterpolation2D { None, Interpolate }

public sealed class Rigidbody2D
{
    public bool simulated = true;
    public RigidbodyType2D bodyType;
    public RigidbodyInterpolation2D interpolation;
    public Vector2 velocity;
    /// In degrees a second.
    public float angularVelocity;
}

/// It keeps a position of its own, and takes the transform's only when physics syncs.
public sealed class CharacterController(Transform transform)
{
    public bool enabled = true;
    public Vector3 velocity;
    private (Vector3 Position, int Syncs) known = (transform.position, Physics.Syncs);

    public void Move(Vector3 by)
    {
        var (x, y, z) = known.Syncs == Physics.Syncs ? known.Position : transform.position;
        known = (new Vector3(x + by.x, y + by.y, z + by.z), Physics.Syncs);
        transform.SetPositionAndRotation(known.Position, transform.rotation);
        velocity = new Vector3(by.x / Time.deltaTime, by.y / Time.deltaTime, by.z / Time.deltaTime);
    }
}

public static class Physics
{
    public static int Syncs { get; private set; }

    public static void SyncTransforms() => Syncs++;
}

public static class Physics2D
{
    public static void SyncTransforms() { }
}

public class MonoBehaviour
{
    private Transform place;

    public MonoBehaviour() => transform = new Transform();

    public Transform transform
    {
        get => place;
        set => (place = value).gameObject.Components.Add(this);
    }

    public GameObject gameObject => transform.gameObject;
    public List<object> Siblings => gameObject.Components;

    public T GetComponent<T>() where T : class => gameObject.Find<T>();

    public bool TryGetComponent<T>(out T component) where T : class => (component = GetComponent<T>()) != null;

    /// One of the hidden methods that the engine calls by name, if it has it.
    public Action Message(string name) => (Action)GetType()
        .GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic)?.CreateDelegate(typeof(Action), this);
}

public class ScriptableObject
{
    public static T CreateInstance<T>() where T : ScriptableObject, new() => new();
}

public sealed class TextAsset
{
    public byte[] bytes;
}

public sealed class TooltipAttribute(string text) : Attribute;

public sealed class DefaultExecutionOrderAttribute(int order) : Attribute
{
    public int order { get; } = order;
}

public sealed class AddComponentMenuAttribute(string menuName) : Attribute;

public sealed class RequireComponentAttribute(Type requiredComponent) : Attribute;

public sealed class DisallowMultipleComponentAttribute : Attribute;

public sealed class CreateAssetMenuAttribute : Attribute
{
    public string menuName { get; set; }
}
