using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using UnityEngine;

namespace Forerun
{
    /// <summary>Draws a netcode's objects on a client, and sends those that the client has authority over.</summary>
    internal sealed class BridgeClient
    {
        private const ulong Server = 0;
        private const double GreetingInterval = 0.1;

        private readonly Bridge bridge;
        private readonly ReplicationClient client;
        private readonly Dictionary<ulong, (ReplicatedTransform Entity, INetworked Networked)> entries =
            new Dictionary<ulong, (ReplicatedTransform, INetworked)>();
        /// <summary>Teleports wait here if they come before the authority does.</summary>
        private readonly Dictionary<ulong, TeleportOrder> orders = new Dictionary<ulong, TeleportOrder>();
        private ReplicationServer owned;
        /// <summary>The one on which an object has come. Only that shows that the server is listening.</summary>
        private object connection;
        private double nextGreeting;

        public BridgeClient(Bridge bridge, ReplicationClient client)
        {
            (this.bridge, this.client, client.settings) = (bridge, client, bridge.FindSettings());
            client.PacketReady += bytes => Send(Lane.World, bytes);
        }

        public void Add(ulong id, ReplicatedTransform entity, INetworked networked)
        {
            if (connection != bridge.Connection)
            {
                (connection, nextGreeting) = (bridge.Connection, 0);
                orders.Clear();
                if (owned != null) owned.AddViewer(Server);
            }
            if (entries.TryGetValue(id, out var old)) Remove(id, old.Entity);
            entries[id] = (entity, networked);
            Start(id, entity, networked.HasAuthority);
        }

        public void Remove(ulong id, ReplicatedTransform entity)
        {
            if (!entries.TryGetValue(id, out var entry) || !ReferenceEquals(entry.Entity, entity)) return;
            Stop(id, entity);
            entries.Remove(id);
            orders.Remove(id);
        }

        public void Receive(Lane lane, ReadOnlySpan<byte> bytes)
        {
            nextGreeting = double.PositiveInfinity;
            if (lane == Lane.World) client.Receive(bytes);
            if (lane == Lane.Owned && owned != null) owned.Receive(Server, bytes);
            if (lane == Lane.Teleport && MemoryMarshal.TryRead(bytes, out TeleportOrder order)) orders[order.Id] = order;
        }

        public void Update()
        {
            if (Time.unscaledTimeAsDouble >= nextGreeting)
            {
                nextGreeting = Time.unscaledTimeAsDouble + GreetingInterval;
                Send(Lane.World, Array.Empty<byte>());
            }
            foreach ((ulong id, (ReplicatedTransform entity, INetworked networked)) in entries)
            {
                if (networked.HasAuthority != entity.IsOwned)
                {
                    Stop(id, entity);
                    Start(id, entity, networked.HasAuthority);
                }
                if (entity.IsOwned && orders.Remove(id, out TeleportOrder order))
                {
                    entity.Teleport(order.Position, order.Rotation);
                    owned.Sender.SetEpoch(id, order.Epoch);
                }
            }
        }

        private void Start(ulong id, ReplicatedTransform entity, bool hasAuthority)
        {
            entity.IsOwned = hasAuthority;
            if (!hasAuthority)
            {
                client.Add(id, entity);
                return;
            }
            if (owned == null)
            {
                owned = bridge.AddBelow<ReplicationServer>("forerun: to the server");
                owned.settings = client.settings;
                owned.PacketReady += (_, bytes) => Send(Lane.Owned, bytes);
                owned.AddViewer(Server);
            }
            owned.Add(id, entity);
        }

        private void Stop(ulong id, ReplicatedTransform entity)
        {
            if (entity.IsOwned) owned.Remove(id);
            else client.Remove(id);
            entity.IsOwned = false;
        }

        private void Send(Lane lane, ArraySegment<byte> bytes)
        {
            if (connection != null && connection == bridge.Connection) bridge.SendToServer(lane, bytes);
        }
    }
}
