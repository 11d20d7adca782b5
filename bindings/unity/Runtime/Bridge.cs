using System;
using System.Runtime.CompilerServices;
using UnityEngine;

[assembly: InternalsVisibleTo("Forerun.Mirror"), InternalsVisibleTo("Forerun.Netcode")]

namespace Forerun
{
    /// <summary>The sorts of message between a server and a client. Each goes both ways, but for the last.</summary>
    internal enum Lane
    {
        /// <summary>The server's packets, and their acknowledgements. An empty one is a client's greeting.</summary>
        World,
        /// <summary>An owner's packets, and their acknowledgements.</summary>
        Owned,
        /// <summary>The server's teleport of an owned object. Only this is reliable.</summary>
        Teleport,
    }

    /// <summary>What a netcode knows of one object.</summary>
    internal interface INetworked
    {
        /// <summary>On the server, the remote client that has authority over it.</summary>
        ulong? Owner { get; }

        /// <summary>On a client, whether that client has.</summary>
        bool HasAuthority { get; }

        bool IsVisibleTo(ulong client);
    }

    /// <summary>Joins the components to a netcode. The first object that spawns adds it to the network manager.</summary>
    internal abstract class Bridge : MonoBehaviour
    {
        private BridgeServer server;
        private BridgeClient client;

        public BridgeServer Server => server ??= new BridgeServer(this, GetOrAdd<ReplicationServer>(this));

        public BridgeClient Client => client ??= new BridgeClient(this, GetOrAdd<ReplicationClient>(this));

        /// <summary>Those of either component, or else the defaults.</summary>
        public ReplicationSettings FindSettings()
        {
            if (TryGetComponent(out ReplicationServer sending) && sending.settings != null) return sending.settings;
            if (TryGetComponent(out ReplicationClient drawing) && drawing.settings != null) return drawing.settings;
            return ScriptableObject.CreateInstance<ReplicationSettings>();
        }

        /// <summary>On a client, a value that is new for each connection, or null between them.</summary>
        public abstract object Connection { get; }

        public abstract bool IsConnected(ulong client);

        public abstract void SendToClient(ulong client, Lane lane, ArraySegment<byte> bytes);

        public abstract void SendToServer(Lane lane, ArraySegment<byte> bytes);

        public static T GetOrAdd<T>(MonoBehaviour beside) where T : MonoBehaviour =>
            beside.TryGetComponent(out T found) ? found : beside.gameObject.AddComponent<T>();

        /// <summary>On an object of its own, so that the game finds only its own components on the manager.</summary>
        public T AddBelow<T>(string name) where T : MonoBehaviour
        {
            var below = new GameObject(name);
            below.transform.parent = transform;
            return below.AddComponent<T>();
        }

        protected void Update() => client?.Update();

        protected void LateUpdate() => server?.Update();
    }
}
