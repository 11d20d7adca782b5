// Stands in for the little of Mirror and Netcode for GameObjects that the drop-ins use, and behaves as their source does.
#pragma warning disable CA1711, CA1715, CA1822, CS9113
using System;
using System.Collections.Generic;
using System.Linq;
using Forerun.Tests;
using UnityEngine;

namespace Mirror
{
    public interface NetworkMessage;

    public static class Channels
    {
        public const int Reliable = 0, Unreliable = 1;
    }

    public class NetworkConnectionToClient(ulong machine)
    {
        /// Negative, as KCP's may be.
        public int connectionId => -(int)machine;

        public void Send<T>(T message, int channelId) where T : struct, NetworkMessage =>
            NetworkClient.Post(Machine.Current.Network[machine], message, channelId,
                (handler, copy) => ((Action<T>)handler)(copy));
    }

    public sealed class LocalConnectionToClient() : NetworkConnectionToClient(0);

    public static class NetworkServer
    {
        public static Dictionary<int, NetworkConnectionToClient> connections => Machine.Current.Network.Keys
            .Select(id => id == 0 ? new LocalConnectionToClient() : new NetworkConnectionToClient(id))
            .ToDictionary(connection => connection.connectionId);

        public static void ReplaceHandler<T>(Action<NetworkConnectionToClient, T> handler)
            where T : struct, NetworkMessage => Machine.Current.Handlers[typeof(T)] = handler;
    }

    public static class NetworkClient
    {
        public static bool isConnected => Machine.Current.Network.ContainsKey(Machine.Current.Id);

        public static object connection => Machine.Current.Handlers;

        public static void ReplaceHandler<T>(Action<T> handler) where T : struct, NetworkMessage =>
            Machine.Current.Handlers[typeof(T)] = handler;

        public static void Send<T>(T message, int channelId) where T : struct, NetworkMessage
        {
            if (!isConnected) throw new InvalidOperationException("a client must be connected to send");
            var from = new NetworkConnectionToClient(Machine.Current.Id);
            Post(Machine.Current.Network[0], message, channelId,
                (handler, copy) => ((Action<NetworkConnectionToClient, T>)handler)(from, copy));
        }

        internal static void Post<T>(Machine to, T message, int channelId, Action<Delegate, T> handle)
        {
            var packet = (Forerun.MirrorPacket)(object)message;
            packet.bytes = packet.bytes.ToArray();
            to.Post(channelId == Channels.Reliable, () =>
            {
                // This throws where Mirror would disconnect the sender of a message that has no handler.
                handle(to.Handlers[typeof(T)], (T)(object)packet);
            });
        }
    }

    public class NetworkManager : MonoBehaviour
    {
        public static NetworkManager singleton => Machine.Current.OnManager<NetworkManager>();
    }

    public sealed class NetworkIdentity(Spawned spawned)
    {
        public Dictionary<int, NetworkConnectionToClient> observers => NetworkServer.connections
            .Where(pair => (ulong)-pair.Key != spawned.HiddenFrom).ToDictionary(pair => pair.Key, pair => pair.Value);
    }

    public class NetworkBehaviour : Spawned
    {
        public uint netId => Number;
        public byte ComponentIndex => 1;
        public bool isServer => Machine.Current.Id == 0;
        public bool isOwned => OwnedBy == Machine.Current.Id;
        public NetworkIdentity netIdentity => new(this);

        public NetworkConnectionToClient connectionToClient =>
            OwnedBy is ulong owner && NetworkServer.connections.TryGetValue(-(int)owner, out var found) ? found : null;

        public virtual void OnStartServer() { }

        public virtual void OnStopServer() { }

        public virtual void OnStartClient() { }

        public virtual void OnStopClient() { }

        /// The server is a host, so it is a client too.
        public override void Spawn()
        {
            if (isServer) OnStartServer();
            OnStartClient();
        }

        public override void Despawn()
        {
            OnStopClient();
            if (isServer) OnStopServer();
        }
    }
}

namespace Unity.Collections
{
    public enum Allocator { Temp }
}

namespace Unity.Netcode
{
    public enum NetworkDelivery { Unreliable, ReliableSequenced }

    public readonly struct FastBufferWriter(int size, Collections.Allocator allocator) : IDisposable
    {
        public byte[] Bytes { get; } = new byte[size];

        public void WriteBytesSafe(byte[] value, int size, int offset) => Array.Copy(value, offset, Bytes, 0, size);

        public void Dispose() { }
    }

    /// A named message's reader has already read the name's hash.
    public readonly struct FastBufferReader(byte[] bytes)
    {
        public int Length => Position + bytes.Length;
        public int Position => sizeof(ulong);

        public void ReadBytesSafe(ref byte[] value, int size) => Array.Copy(bytes, value, size);
    }

    public sealed class CustomMessagingManager
    {
        public delegate void HandleNamedMessageDelegate(ulong senderClientId, FastBufferReader messagePayload);

        public Dictionary<object, Delegate> Handlers { get; } = Machine.Current.Handlers;

        public void RegisterNamedMessageHandler(string name, HandleNamedMessageDelegate callback) =>
            Handlers[name] = callback;

        public void SendNamedMessage(
            string messageName, ulong clientId, FastBufferWriter messageStream, NetworkDelivery networkDelivery)
        {
            var (from, to) = (Machine.Current.Id, Machine.Current.Network[clientId]);
            to.Post(networkDelivery != NetworkDelivery.Unreliable, () =>
            {
                var handler = (HandleNamedMessageDelegate)to.Handlers.GetValueOrDefault(messageName);
                handler?.Invoke(from, new FastBufferReader(messageStream.Bytes));
            });
        }
    }

    public sealed class NetworkManager : MonoBehaviour
    {
        public const ulong ServerClientId = 0;

        private CustomMessagingManager messaging;

        public bool IsServer => Machine.Current.Id == ServerClientId;
        public IReadOnlyDictionary<ulong, Machine> ConnectedClients => Machine.Current.Network;

        /// Null while it is stopped, and new for each start.
        public CustomMessagingManager CustomMessagingManager => !ConnectedClients.ContainsKey(Machine.Current.Id) ? null
            : messaging = messaging?.Handlers == Machine.Current.Handlers ? messaging : new();
    }

    public sealed class NetworkObject(Spawned spawned)
    {
        public bool IsNetworkVisibleTo(ulong clientId) => clientId != spawned.HiddenFrom;
    }

    public class NetworkBehaviour : Spawned
    {
        public bool IsServer => NetworkManager.IsServer;
        public bool IsOwner => OwnerClientId == Machine.Current.Id;
        public ulong OwnerClientId => OwnedBy is ulong owner && Machine.Current.Network.ContainsKey(owner) ? owner : 0;
        public ulong NetworkObjectId => Number;
        public ushort NetworkBehaviourId => 1;
        public NetworkObject NetworkObject => new(this);
        public NetworkManager NetworkManager => Machine.Current.OnManager<NetworkManager>();

        public virtual void OnNetworkSpawn() { }

        public virtual void OnNetworkDespawn() { }

        public override void Spawn() => OnNetworkSpawn();

        public override void Despawn() => OnNetworkDespawn();
    }
}
