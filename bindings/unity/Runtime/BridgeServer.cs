using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using UnityEngine;

namespace Forerun
{
    /// <summary>A server's teleport, as its owner is told of it.</summary>
    internal struct TeleportOrder
    {
        public ulong Id;
        public uint Epoch;
        public Vector3 Position;
        public Quaternion Rotation;
    }

    /// <summary>Follows a netcode's clients, observers and owners, and draws what each owner sends.</summary>
    internal sealed class BridgeServer
    {
        private const double VisibilityInterval = 0.1;

        private readonly Bridge bridge;
        private readonly ReplicationServer server;
        private readonly Dictionary<ulong, Entry> entries = new Dictionary<ulong, Entry>();
        private readonly Dictionary<ulong, ReplicationClient> relays = new Dictionary<ulong, ReplicationClient>();
        private readonly List<ulong> viewers = new List<ulong>();
        private double nextVisibility;

        public BridgeServer(Bridge bridge, ReplicationServer server)
        {
            (this.bridge, this.server, server.settings) = (bridge, server, bridge.FindSettings());
            server.PacketReady += (viewer, bytes) => bridge.SendToClient(viewer, Lane.World, bytes);
        }

        public void Add(ulong id, ReplicatedTransform entity, INetworked networked)
        {
            // A server that is restarted may give an id again before the old object is destroyed.
            if (entries.TryGetValue(id, out Entry old)) Remove(id, old.Entity);
            var entry = entries[id] = new Entry { Id = id, Entity = entity, Networked = networked };
            server.Add(id, entity);
            entity.Teleported = () => Overrule(entry);
            nextVisibility = 0;
        }

        public void Remove(ulong id, ReplicatedTransform entity)
        {
            if (!entries.TryGetValue(id, out Entry entry) || !ReferenceEquals(entry.Entity, entity)) return;
            SetOwner(entry, null);
            entity.Teleported = null;
            entries.Remove(id);
            server.Remove(id);
        }

        /// <summary>A client is sent nothing until it has spoken, since only then is it listening.</summary>
        public void Receive(ulong client, Lane lane, ReadOnlySpan<byte> bytes)
        {
            if (!viewers.Contains(client))
            {
                viewers.Add(client);
                server.AddViewer(client);
                server.Sender.SetInterest(client, Sender.Chosen);
                nextVisibility = 0;
            }
            if (lane == Lane.World && !bytes.IsEmpty) server.Receive(client, bytes);
            if (lane == Lane.Owned && relays.TryGetValue(client, out ReplicationClient relay)) relay.Receive(bytes);
        }

        public void Update()
        {
            for (int index = viewers.Count - 1; index >= 0; index--)
            {
                if (!bridge.IsConnected(viewers[index])) Forget(viewers[index]);
            }
            foreach (Entry entry in entries.Values)
            {
                ulong? owner = entry.Networked.Owner;
                SetOwner(entry, owner is ulong client && viewers.Contains(client) ? owner : null);
                if (entry.Order is TeleportOrder order && entry.Owner is ulong to)
                {
                    bridge.SendToClient(to, Lane.Teleport, MemoryMarshal.AsBytes<TeleportOrder>(new[] { order }).ToArray());
                    entry.Order = null;
                }
                if (owner == null) entry.Order = null;
            }
            if (Time.unscaledTimeAsDouble < nextVisibility) return;
            nextVisibility = Time.unscaledTimeAsDouble + VisibilityInterval;
            foreach (Entry entry in entries.Values)
            {
                foreach (ulong viewer in viewers)
                {
                    bool isShown = viewer != entry.Owner && entry.Networked.IsVisibleTo(viewer);
                    if (isShown && entry.ShownTo.Add(viewer)) server.Sender.Show(viewer, entry.Id);
                    if (!isShown && entry.ShownTo.Remove(viewer)) server.Sender.Hide(viewer, entry.Id);
                }
            }
        }

        private void SetOwner(Entry entry, ulong? owner)
        {
            if (owner == entry.Owner) return;
            if (entry.Owner is ulong former) relays[former].Remove(entry.Id);
            (entry.Owner, entry.Entity.IsRelayed, nextVisibility) = (owner, owner != null, 0);
            if (owner is not ulong client) return;
            if (!relays.TryGetValue(client, out ReplicationClient relay))
            {
                relay = relays[client] = bridge.AddBelow<ReplicationClient>($"forerun: from client {client}");
                relay.settings = server.settings;
                relay.PacketReady += bytes => bridge.SendToClient(client, Lane.Owned, bytes);
            }
            relay.Add(entry.Id, entry.Entity);
            relay.Receiver.RequireEpoch(entry.Id, entry.Order?.Epoch ?? 0);
        }

        /// <summary>The owner's states are ignored until they come from after this teleport.</summary>
        private void Overrule(Entry entry)
        {
            Transform at = entry.Entity.transform;
            entry.Order = new TeleportOrder
            {
                Id = entry.Id,
                Epoch = ++entry.Epoch,
                Position = at.position,
                Rotation = at.rotation,
            };
            if (entry.Owner is ulong owner) relays[owner].Receiver.RequireEpoch(entry.Id, entry.Epoch);
        }

        private void Forget(ulong viewer)
        {
            foreach (Entry entry in entries.Values)
            {
                entry.ShownTo.Remove(viewer);
                if (entry.Owner == viewer) SetOwner(entry, null);
            }
            if (relays.Remove(viewer, out ReplicationClient relay)) UnityEngine.Object.Destroy(relay.gameObject);
            viewers.Remove(viewer);
            server.RemoveViewer(viewer);
        }

        private sealed class Entry
        {
            public readonly HashSet<ulong> ShownTo = new HashSet<ulong>();
            public ulong Id;
            public ReplicatedTransform Entity;
            public INetworked Networked;
            public ulong? Owner;
            public uint Epoch;
            /// <summary>A teleport that its owner has yet to be sent.</summary>
            public TeleportOrder? Order;
        }
    }
}
