using Unity.Netcode;
using UnityEngine;

namespace Forerun
{
    /// <summary>Takes the place of the network transform and network rigidbody of Netcode for GameObjects.</summary>
    [AddComponentMenu("forerun/Netcode Transform")]
    [DisallowMultipleComponent]
    [RequireComponent(typeof(ReplicatedTransform))]
    public sealed class NetcodeTransform : NetworkBehaviour, INetworked
    {
        [Tooltip("Its owner moves it, as with the Owner authority mode. Otherwise the server does.")]
        public bool clientAuthority;

        private NetcodeBridge bridge;
        private ReplicatedTransform entity;
        private bool isOnServer;

        /// <summary>Its id in senders, receivers and events, while it is spawned.</summary>
        public ulong Id { get; private set; }

        ulong? INetworked.Owner =>
            clientAuthority && OwnerClientId != NetworkManager.ServerClientId ? OwnerClientId : null;

        bool INetworked.HasAuthority => clientAuthority && IsOwner;

        bool INetworked.IsVisibleTo(ulong client) => NetworkObject.IsNetworkVisibleTo(client);

        /// <summary>A host draws the server's own objects.</summary>
        public override void OnNetworkSpawn()
        {
            // An object's children may have transforms of their own.
            Id = NetworkObjectId << 16 | NetworkBehaviourId;
            bridge = Bridge.GetOrAdd<NetcodeBridge>(NetworkManager);
            (entity, isOnServer) = (GetComponent<ReplicatedTransform>(), IsServer);
            bridge.Listen(NetworkManager);
            if (isOnServer) bridge.Server.Add(Id, entity, this);
            else bridge.Client.Add(Id, entity, this);
        }

        public override void OnNetworkDespawn()
        {
            if (bridge == null) return;
            if (isOnServer) bridge.Server.Remove(Id, entity);
            else bridge.Client.Remove(Id, entity);
        }
    }
}
