using System;
using Unity.Collections;
using Unity.Netcode;
using UnityEngine;

namespace Forerun
{
    /// <summary>Carries forerun's packets in the named messages of Netcode for GameObjects.</summary>
    [DefaultExecutionOrder(-1001)]
    internal sealed class NetcodeBridge : Bridge
    {
        /// <summary>One for each lane.</summary>
        private static readonly string[] Names = { "forerun/world", "forerun/owned", "forerun/teleport" };

        private NetworkManager manager;
        private CustomMessagingManager listening;
        private byte[] received = new byte[ushort.MaxValue];

        /// <summary>The manager makes a new one each time that it starts.</summary>
        public override object Connection => manager.CustomMessagingManager;

        public void Listen(NetworkManager to)
        {
            if (listening == to.CustomMessagingManager) return;
            (manager, listening) = (to, to.CustomMessagingManager);
            foreach (Lane lane in new[] { Lane.World, Lane.Owned, Lane.Teleport })
            {
                listening.RegisterNamedMessageHandler(Names[(int)lane], (from, reader) => Receive(from, lane, reader));
            }
        }

        public override bool IsConnected(ulong client) =>
            manager.IsServer && manager.ConnectedClients.ContainsKey(client);

        public override void SendToClient(ulong client, Lane lane, ArraySegment<byte> bytes)
        {
            if (IsConnected(client)) Send(client, lane, bytes);
        }

        public override void SendToServer(Lane lane, ArraySegment<byte> bytes) =>
            Send(NetworkManager.ServerClientId, lane, bytes);

        private void Send(ulong to, Lane lane, ArraySegment<byte> bytes)
        {
            using var writer = new FastBufferWriter(bytes.Count, Allocator.Temp);
            if (bytes.Count > 0) writer.WriteBytesSafe(bytes.Array, bytes.Count, bytes.Offset);
            var delivery = lane == Lane.Teleport ? NetworkDelivery.ReliableSequenced : NetworkDelivery.Unreliable;
            manager.CustomMessagingManager?.SendNamedMessage(Names[(int)lane], to, writer, delivery);
        }

        private void Receive(ulong from, Lane lane, FastBufferReader reader)
        {
            // The reader starts after the message's name.
            int size = Math.Min(reader.Length - reader.Position, received.Length);
            reader.ReadBytesSafe(ref received, size);
            if (manager.IsServer) Server.Receive(from, lane, received.AsSpan(0, size));
            else Client.Receive(lane, received.AsSpan(0, size));
        }
    }
}
