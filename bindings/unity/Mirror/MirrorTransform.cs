using Mirror;
using UnityEngine;

namespace Forerun
{
    /// <summary>Takes the place of Mirror's network transform and network rigidbody.</summary>
    [AddComponentMenu("forerun/Mirror Transform")]
    [DisallowMultipleComponent]
    [RequireComponent(typeof(ReplicatedTransform))]
    public sealed class MirrorTransform : NetworkBehaviour, INetworked
    {
        [Tooltip("Its owner moves it, as with Mirror's Client To Server. Otherwise the server does.")]
        public bool clientAuthority = true;

        private MirrorBridge bridge;
        private ReplicatedTransform entity;

        /// <summary>Its id in senders, receivers and events, while it is spawned.</summary>
        public ulong Id { get; private set; }

        ulong? INetworked.Owner => clientAuthority && connectionToClient is not (null or LocalConnectionToClient)
            ? MirrorBridge.ViewerOf(connectionToClient)
            : null;

        bool INetworked.HasAuthority => clientAuthority && isOwned;

        bool INetworked.IsVisibleTo(ulong client) => netIdentity.observers.ContainsKey((int)client);

        public override void OnStartServer()
        {
            Prepare();
            bridge.ListenToClients();
            bridge.Server.Add(Id, entity, this);
        }

        public override void OnStopServer()
        {
            if (bridge != null) bridge.Server.Remove(Id, entity);
        }

        /// <summary>A host draws the server's own objects.</summary>
        public override void OnStartClient()
        {
            if (isServer) return;
            Prepare();
            bridge.ListenToServer();
            bridge.Client.Add(Id, entity, this);
        }

        public override void OnStopClient()
        {
            if (bridge != null && !isServer) bridge.Client.Remove(Id, entity);
        }

        private void Prepare()
        {
            // An identity has at most 64 behaviours, and its children may have transforms of their own.
            Id = 64ul * netId + ComponentIndex;
            bridge = Bridge.GetOrAdd<MirrorBridge>(NetworkManager.singleton);
            entity = GetComponent<ReplicatedTransform>();
        }
    }
}
