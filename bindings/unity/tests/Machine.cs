using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine;

namespace Forerun.Tests;

/// One process of a networked game: the server, whose id is 0, or a client. The netcodes' stand-ins share it.
public sealed class Machine
{
    private const int LatencyFrames = 3;
    /// As if its first copy were lost, so that unreliable messages overtake it.
    private const int ReliableFrames = 9;

    private readonly List<MonoBehaviour> scene = [];
    private readonly List<(int Frame, Action Arrive)> inbox = [];
    private int frame, unreliable;

    public Machine(ulong id, Dictionary<ulong, Machine> network)
    {
        (Id, Network, network[id]) = (id, network, this);
        Enter();
    }

    public static Machine Current { get; private set; }
    public ulong Id { get; }
    /// Those that are connected.
    public Dictionary<ulong, Machine> Network { get; }
    public GameObject Manager { get; } = new();
    /// Of the present connection, as its netcode defines them.
    public Dictionary<object, Delegate> Handlers { get; set; } = [];

    public void Enter() => (Current, GameObject.Scene) = (this, scene);

    public T OnManager<T>() where T : MonoBehaviour => Manager.Find<T>() ?? Manager.AddComponent<T>();

    /// One in seven unreliable messages is lost.
    public void Post(bool isReliable, Action arrive)
    {
        if (!isReliable && ++unreliable % 7 == 0) return;
        inbox.Add((frame + (isReliable ? ReliableFrames : LatencyFrames), arrive));
    }

    public void Restart()
    {
        Handlers = [];
        inbox.Clear();
    }

    /// Messages, forerun's `Update`, the game's, and then `LateUpdate`.
    public void Frame(Action game)
    {
        Enter();
        frame++;
        foreach (var message in inbox.Where(message => message.Frame == frame).ToList()) message.Arrive();
        inbox.RemoveAll(message => message.Frame <= frame);
        Call("Update");
        game?.Invoke();
        Call("LateUpdate");
    }

    private void Call(string message)
    {
        static int Order(MonoBehaviour part) =>
            part.GetType().GetCustomAttribute<DefaultExecutionOrderAttribute>()?.order ?? 0;
        foreach (MonoBehaviour part in scene.OrderBy(Order).ToList())
        {
            if (scene.Contains(part)) part.Message(message)?.Invoke();
        }
    }
}

/// One machine's copy of a networked object.
public abstract class Spawned : MonoBehaviour
{
    public uint Number { get; set; }
    public ulong? OwnedBy { get; set; }
    public ulong? HiddenFrom { get; set; }

    public abstract void Spawn();

    public abstract void Despawn();
}
