// Declares the little of Mirror and Netcode for GameObjects that the manual's code uses, so that it is compiled.
#pragma warning disable CA1711, CA1715, CA1822, CS9113
using System;
using UnityEngine;

namespace Mirror
{
    public interface NetworkMessage;

    public static class Channels
    {
        public const int Unreliable = 1;
    }

    public class NetworkConnectionToClient
    {
        public int connectionId;

        public void Send<T>(T message, int channelId) where T : struct, NetworkMessage { }
    }

    public sealed class LocalConnectionToClient : NetworkConnectionToClient;

    public static class NetworkServer
    {
        public static readonly System.Collections.Generic.Dictionary<int, NetworkConnectionToClient> connections = [];

        public static void RegisterHandler<T>(Action<NetworkConnectionToClient, T> handler)
            where T : struct, NetworkMessage { }
    }

    public static class NetworkClient
    {
        public static void RegisterHandler<T>(Action<T> handler) where T : struct, NetworkMessage { }

        public static void Send<T>(T message, int channelId) where T : struct, NetworkMessage { }
    }

    public class NetworkManager : MonoBehaviour
    {
        public static NetworkManager singleton { get; set; }

        public virtual void Start() { }

        public virtual void OnStartServer() { }

        public virtual void OnStartClient() { }

        public virtual void OnServerReady(NetworkConnectionToClient conn) { }

        public virtual void OnServerDisconnect(NetworkConnectionToClient conn) { }
    }

    public class NetworkBehaviour : MonoBehaviour
    {
        public uint netId;
        public bool isServer;

        public virtual void OnStartServer() { }

        public virtual void OnStopServer() { }

        public virtual void OnStartClient() { }

        public virtual void OnStopClient() { }
    }
}

namespace Unity.Collections
{
    public enum Allocator { Temp }
}

namespace Unity.Netcode
{
    public enum NetworkDelivery { Unreliable }

    public struct FastBufferWriter(int size, Collections.Allocator allocator) : IDisposable
    {
        public void WriteBytesSafe(byte[] value, int size, int offset) { }

        public void Dispose() { }
    }

    public struct FastBufferReader
    {
        public int Length { get; }
        public int Position { get; }

        public void ReadBytesSafe(ref byte[] value, int size) { }
    }

    public sealed class CustomMessagingManager
    {
        public delegate void HandleNamedMessageDelegate(ulong senderClientId, FastBufferReader messagePayload);

        public void RegisterNamedMessageHandler(string name, HandleNamedMessageDelegate callback) { }

        public void SendNamedMessage(
            string messageName, ulong clientId, FastBufferWriter messageStream, NetworkDelivery networkDelivery) { }
    }

    public sealed class NetworkManager : MonoBehaviour
    {
        public const ulong ServerClientId = 0;

        public event Action OnServerStarted { add { } remove { } }
        public event Action OnClientStarted { add { } remove { } }
        public event Action<ulong> OnClientConnectedCallback { add { } remove { } }
        public event Action<ulong> OnClientDisconnectCallback { add { } remove { } }

        public bool IsServer { get; }
        public CustomMessagingManager CustomMessagingManager { get; }
    }

    public class NetworkBehaviour : MonoBehaviour
    {
        public bool IsServer { get; }
        public ulong NetworkObjectId { get; }
        public NetworkManager NetworkManager { get; }

        public virtual void OnNetworkSpawn() { }

        public virtual void OnNetworkDespawn() { }
    }
}
