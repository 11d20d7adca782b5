using System;

namespace Forerun
{
    /// <summary>Takes one sender's packets, and says where to draw its entities.</summary>
    /// <remarks>
    /// In each frame: <see cref="Advance"/>, <see cref="GetPoses"/>, then <see cref="TryGetPacket"/>. What each returns
    /// lasts until it is called again. Every <c>now</c> is seconds on one monotonic real-time clock.
    /// </remarks>
    public sealed unsafe class Receiver : IDisposable
    {
        private readonly Handle handle;
        private readonly QueryBridge bridge = new QueryBridge();
        private readonly ChannelValue[] channels = new ChannelValue[EntityChannel.MaxChannels];
        private readonly JointPose[] joints = new JointPose[Rig.MaxJoints];
        private byte[] bytes = new byte[1200];
        private ReceiverEvent[] events = new ReceiverEvent[16];
        private EntityPose[] poses = new EntityPose[16];
        private Correction[] corrections = new Correction[16];

        /// <summary>A receiver that has heard nothing.</summary>
        public Receiver(Config config)
        {
            config.Handle.Check(Native.forerun_receiver_new(config.Handle, out IntPtr made));
            handle = new Handle(made, Native.forerun_receiver_free);
        }

        /// <summary>Why the last call that failed did so.</summary>
        public string LastError => handle.Message;

        /// <summary>The figures for this connection.</summary>
        public ConnectionStats Stats
        {
            get
            {
                handle.Check(Native.forerun_receiver_stats(handle, out ConnectionStats stats));
                return stats;
            }
        }

        /// <summary>What the lack of an update means, as of this frame.</summary>
        public Silence Silence
        {
            get
            {
                handle.Check(Native.forerun_receiver_silence(handle, out Silence silence));
                return silence;
            }
        }

        internal Handle Handle => handle;

        /// <summary>Takes a packet from the sender, as soon as it arrives.</summary>
        /// <returns>Ok, or why it was refused. Only <see cref="Status.Mismatch"/> needs attention.</returns>
        public Status Receive(double now, ReadOnlySpan<byte> packet)
        {
            fixed (byte* first = packet)
            {
                return handle.Judge(Native.forerun_receiver_receive(handle, now, first, (nuint)packet.Length));
            }
        }

        /// <summary>Works out every pose for this frame, and returns what happened since the last.</summary>
        public ReadOnlySpan<ReceiverEvent> Advance(double now)
        {
            bridge.Advance(handle, now);
            nuint count;
            Status status;
            do
            {
                fixed (ReceiverEvent* room = events)
                {
                    status = Native.forerun_receiver_events(handle, room, (nuint)events.Length, out count);
                }
            }
            while (handle.Grew(status, ref events, count));
            return events.AsSpan(0, (int)count);
        }

        /// <summary>Every pose to draw in this frame, in no promised order.</summary>
        public ReadOnlySpan<EntityPose> GetPoses()
        {
            nuint count;
            Status status;
            do
            {
                fixed (EntityPose* room = poses)
                {
                    status = Native.forerun_receiver_poses(handle, room, (nuint)poses.Length, out count);
                }
            }
            while (handle.Grew(status, ref poses, count));
            return poses.AsSpan(0, (int)count);
        }

        /// <summary>There is no pose for an entity that is unknown, hidden, owned or controlled.</summary>
        public bool TryGetPose(ulong entity, out EntityPose pose) =>
            handle.Check(Native.forerun_receiver_pose(handle, entity, out pose));

        /// <summary>One of an entity's channels in this frame, if it is in view and has that channel.</summary>
        public bool TryGetChannel(ulong entity, ChannelId channel, out double value) =>
            handle.Check(Native.forerun_receiver_channel(handle, entity, channel.Bits, out value));

        /// <summary>All of an entity's channels in this frame, in the sender's order.</summary>
        public ReadOnlySpan<ChannelValue> GetChannels(ulong entity)
        {
            fixed (ChannelValue* room = channels)
            {
                var capacity = (nuint)channels.Length;
                handle.Check(Native.forerun_receiver_channels(handle, entity, room, capacity, out nuint count));
                return channels.AsSpan(0, (int)count);
            }
        }

        /// <summary>Those of an entity's joints that this frame has, in order of index.</summary>
        public ReadOnlySpan<JointPose> GetJoints(ulong entity)
        {
            fixed (JointPose* room = joints)
            {
                handle.Check(Native.forerun_receiver_joints(handle, entity, room, Rig.MaxJoints, out nuint count));
                return joints.AsSpan(0, (int)count);
            }
        }

        /// <summary>
        /// The newest exact state of an entity that this viewer controls. Start from it, apply the later inputs again,
        /// and hide the difference with a <see cref="Smoother"/>.
        /// </summary>
        public bool TryGetConfirmed(ulong entity, out ConfirmedState confirmed) =>
            handle.Check(Native.forerun_receiver_confirmed(handle, entity, out confirmed));

        /// <summary>The acknowledgement to send unreliably, if one is due. Ask once a frame.</summary>
        public bool TryGetPacket(double now, out ArraySegment<byte> packet)
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = bytes)
                {
                    status = Native.forerun_receiver_packet(handle, now, room, (nuint)bytes.Length, out count);
                }
            }
            while (handle.Grew(status, ref bytes, count));
            packet = new ArraySegment<byte>(bytes, 0, (int)count);
            return status == Status.Ok;
        }

        /// <summary>Names what this frame drew for an entity, for <see cref="Sender.Rewind"/>.</summary>
        public bool TryGetToken(ulong entity, out Token token) =>
            handle.Check(Native.forerun_receiver_token(handle, entity, out token));

        /// <summary>
        /// The state at the sender's present, unblended: what a server passes on or a new owner starts from.
        /// </summary>
        public bool TryGetState(ulong entity, out EntityState state) =>
            handle.Check(Native.forerun_receiver_state(handle, entity, out state));

        /// <summary>The viewer that owns an entity, if any does.</summary>
        public bool TryGetOwner(ulong entity, out ulong viewer) =>
            handle.Check(Native.forerun_receiver_owner(handle, entity, out viewer));

        /// <summary>The figures for one entity, if it is held.</summary>
        public bool TryGetEntityStats(ulong entity, out EntityStats stats) =>
            handle.Check(Native.forerun_receiver_entity_stats(handle, entity, out stats));

        /// <summary>The time on the sender's game clock at which a kind was drawn in this frame.</summary>
        public bool TryGetDrawnTime(Kind kind, out double drawnTime) =>
            handle.Check(Native.forerun_receiver_drawn_time(handle, kind.Bits, out drawnTime));

        /// <summary>
        /// Gives no pose or state for an entity from updates of an earlier epoch. Zero lifts the rule.
        /// </summary>
        public void RequireEpoch(ulong entity, uint epoch) =>
            handle.Check(Native.forerun_receiver_require_epoch(handle, entity, epoch));

        /// <summary>Blends an entity's next poses from where the game last drew it by other means.</summary>
        public void ContinueFrom(in EntityState state) =>
            handle.Check(Native.forerun_receiver_continue_from(handle, state));

        /// <summary>
        /// Moves every kind's delay gradually to this, or to <see cref="Replication.AutomaticDelay"/>.
        /// </summary>
        public void SetDelay(double seconds) => handle.Check(Native.forerun_receiver_set_delay(handle, seconds));

        /// <summary>Likewise for one kind.</summary>
        public void SetDelay(Kind kind, double seconds) =>
            handle.Check(Native.forerun_receiver_set_kind_delay(handle, kind.Bits, seconds));

        /// <summary>The delay at which a kind was drawn in this frame.</summary>
        public double GetDelay(Kind kind)
        {
            handle.Check(Native.forerun_receiver_delay(handle, kind.Bits, out double seconds));
            return seconds;
        }

        /// <summary>
        /// Takes the sender's profile in play, for when it <see cref="ConnectionStats.LacksProfile"/>. The switch gives
        /// no event and no jump.
        /// </summary>
        public void SetProfile(ReadOnlySpan<byte> profile)
        {
            fixed (byte* first = profile)
            {
                handle.Check(Native.forerun_receiver_set_profile(handle, first, (nuint)profile.Length));
            }
        }

        /// <summary>Lists each correction of at least this distance. Zero, the default, stops that.</summary>
        public void ReportCorrections(double distance) =>
            handle.Check(Native.forerun_receiver_report_corrections(handle, distance));

        /// <summary>This frame's corrections, after <see cref="ReportCorrections"/>.</summary>
        public ReadOnlySpan<Correction> GetCorrections()
        {
            nuint count;
            Status status;
            do
            {
                fixed (Correction* room = corrections)
                {
                    status = Native.forerun_receiver_corrections(handle, room, (nuint)corrections.Length, out count);
                }
            }
            while (handle.Grew(status, ref corrections, count));
            return corrections.AsSpan(0, (int)count);
        }

        /// <summary>Says where the camera is, for predictors that spend more on what is near.</summary>
        public void SetViewpoint(Position camera) =>
            handle.Check(Native.forerun_receiver_set_viewpoint(handle, camera.X, camera.Y, camera.Z));

        /// <summary>Says that the game has moved its origin, so that poses should be this much smaller.</summary>
        public void ShiftOrigin(Position offset) =>
            handle.Check(Native.forerun_receiver_shift_origin(handle, offset.X, offset.Y, offset.Z));

        /// <summary>
        /// Keeps each kind's <see cref="Replication.Shape"/> out of the level as it is now, which may then be disposed
        /// of. Null takes it away. It stays in its place in the world when the origin shifts.
        /// </summary>
        public void SetLevel(Level? level)
        {
            handle.Check(Native.forerun_receiver_set_level(handle, level?.Handle ?? Handle.Null));
            bridge.Query = null;
        }

        /// <summary>
        /// The same with the game's own query, which <see cref="Advance"/> calls. It must not use this receiver.
        /// </summary>
        public void SetLevelQuery(LevelQuery? query)
        {
            QueryBridge.Callback? callback = query == null ? null : QueryBridge.OnQuery;
            handle.Check(Native.forerun_receiver_set_level_query(handle, callback, IntPtr.Zero));
            bridge.Query = query;
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
