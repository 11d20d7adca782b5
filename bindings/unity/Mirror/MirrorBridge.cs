using System;
using System.ComponentModel;
using Mirror;
using UnityEngine;

namespace Forerun
{
    /// <summary>Not for games. It is public so that Mirror's weaver can write it.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public struct MirrorPacket : NetworkMessage
    {
        public byte lane;
        public ArraySegment<byte> bytes;
    }

    /// <summary>Carries forerun's packets in Mirror's messages.</summary>
    [DefaultExecutionOrder(-1001)]
    internal sealed class MirrorBridge : Bridge
    {
        public override object Connection => NetworkClient.isConnected ? NetworkClient.connection : null;

        /// <summary>Some transports give negative ids.</summary>
        public static ulong ViewerOf(NetworkConnectionToClient client) => (uint)client.connectionId;

        // Mirror drops its handlers when it stops, and disconnects a peer whose message has none.
        public void ListenToClients() => NetworkServer.ReplaceHandler<MirrorPacket>(
            (NetworkConnectionToClient from, MirrorPacket message) =>
                Server.Receive(ViewerOf(from), (Lane)message.lane, message.bytes));

        public void ListenToServer() => NetworkClient.ReplaceHandler<MirrorPacket>(
            (MirrorPacket message) => Client.Receive((Lane)message.lane, message.bytes));

        public override bool IsConnected(ulong client) => NetworkServer.connections.ContainsKey((int)client);

        public override void SendToClient(ulong client, Lane lane, ArraySegment<byte> bytes)
        {
            if (!NetworkServer.connections.TryGetValue((int)client, out NetworkConnectionToClient to)) return;
            int channel = lane == Lane.Teleport ? Channels.Reliable : Channels.Unreliable;
            to.Send(new MirrorPacket { lane = (byte)lane, bytes = bytes }, channel);
        }

        public override void SendToServer(Lane lane, ArraySegment<byte> bytes) =>
            NetworkClient.Send(new MirrorPacket { lane = (byte)lane, bytes = bytes }, Channels.Unreliable);
    }
}
