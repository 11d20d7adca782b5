using System;

namespace Forerun
{
    /// <summary>Watches entities' true states, and makes packets for each viewer when its prediction fails.</summary>
    /// <remarks>
    /// In each network tick: <see cref="Update"/>, <see cref="Tick"/>, then <see cref="TryGetPacket"/> for each viewer.
    /// Every <c>now</c> is seconds on one monotonic real-time clock.
    /// </remarks>
    public sealed unsafe class Sender : IDisposable
    {
        /// <summary>In place of a radius of interest: every entity. The default.</summary>
        public const double Everything = -1;
        /// <summary>In place of a radius of interest: only what is shown, owned or always visible.</summary>
        public const double Chosen = -2;

        private readonly Handle handle;
        private readonly ThreadLender lender = new ThreadLender();
        private byte[] bytes = new byte[1200];

        /// <summary>A sender with no entities and no viewers.</summary>
        public Sender(Config config)
        {
            config.Handle.Check(Native.forerun_sender_new(config.Handle, out IntPtr made));
            handle = new Handle(made, Native.forerun_sender_free);
        }

        /// <summary>Why the last call that failed did so.</summary>
        public string LastError => handle.Message;

        internal Handle Handle => handle;

        /// <summary>Starts an entity's life. An id may be used again as soon as it is despawned.</summary>
        public void Spawn(double now, Kind kind, in EntityState state) =>
            handle.Check(Native.forerun_sender_spawn(handle, now, kind.Bits, state));

        /// <summary>Gives entities' true states. If one is refused it throws, after using the rest.</summary>
        public void Update(double now, ReadOnlySpan<EntityState> states)
        {
            fixed (EntityState* first = states)
            {
                handle.Check(Native.forerun_sender_update(handle, now, first, (nuint)states.Length));
            }
        }

        /// <summary>Gives a state that the entity did not travel to. Viewers cut to it.</summary>
        public void Teleport(double now, in EntityState state) =>
            handle.Check(Native.forerun_sender_teleport(handle, now, state));

        /// <summary>Sets a channel, which then keeps that value. For a pulse it is how many, up to 255.</summary>
        public void SetChannel(double now, ulong entity, ChannelId channel, double value) =>
            handle.Check(Native.forerun_sender_set_channel(handle, now, entity, channel.Bits, value));

        /// <summary>Sets all of an entity's channels, in the order in which its kind declares them.</summary>
        public void SetChannels(double now, ulong entity, ReadOnlySpan<double> values)
        {
            fixed (double* first = values)
            {
                handle.Check(Native.forerun_sender_set_channels(handle, now, entity, first, (nuint)values.Length));
            }
        }

        /// <summary>Gives one frame of an entity's joints, in its own space. A state's id is its index.</summary>
        /// <remarks>One left out is held, and then lost. If one is refused it throws, after using the rest.</remarks>
        public void SetJoints(double now, ulong entity, ReadOnlySpan<EntityState> joints)
        {
            fixed (EntityState* first = joints)
            {
                handle.Check(Native.forerun_sender_set_joints(handle, now, entity, first, (nuint)joints.Length));
            }
        }

        /// <summary>Fires one of an entity's pulses. It is the same as setting that channel to 1.</summary>
        public void Pulse(double now, ulong entity, ChannelId channel) =>
            handle.Check(Native.forerun_sender_pulse(handle, now, entity, channel.Bits));

        /// <summary>Ends an entity's life.</summary>
        public void Despawn(double now, ulong entity) =>
            handle.Check(Native.forerun_sender_despawn(handle, now, entity));

        /// <summary>Decides who sees what, and which entities need an update.</summary>
        public void Tick(double now) => handle.Check(Native.forerun_sender_tick(handle, now));

        /// <summary>As <see cref="Tick"/>, on the game's threads. It also makes the packets.</summary>
        /// <param name="now">The time.</param>
        /// <param name="threads">
        /// Called for each stage, to run its argument once on each thread that it can spare, as in
        /// <c>work => Parallel.Invoke(work, work)</c>. It must not use the sender. If it throws, the tick is finished
        /// first.
        /// </param>
        public void TickParallel(double now, Action<Action> threads) =>
            lender.Tick(handle, now, threads ?? throw new ArgumentNullException(nameof(threads)));

        /// <summary>A viewer's next packet of this tick, to send unreliably. It lasts until the next call.</summary>
        public bool TryGetPacket(ulong viewer, out ArraySegment<byte> packet)
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = bytes)
                {
                    status = Native.forerun_sender_packet(handle, viewer, room, (nuint)bytes.Length, out count);
                }
            }
            while (handle.Grew(status, ref bytes, count));
            packet = new ArraySegment<byte>(bytes, 0, (int)count);
            return status == Status.Ok;
        }

        /// <summary>Takes a packet that the viewer's receiver made.</summary>
        /// <returns>Ok, or why it was refused. Only <see cref="Status.Mismatch"/> needs attention.</returns>
        public Status Receive(double now, ulong viewer, ReadOnlySpan<byte> packet)
        {
            fixed (byte* first = packet)
            {
                return handle.Judge(Native.forerun_sender_receive(handle, now, viewer, first, (nuint)packet.Length));
            }
        }

        /// <summary>Opens a connection. For one that is open, it starts afresh: a reconnect.</summary>
        public void AddViewer(ulong viewer) => handle.Check(Native.forerun_sender_add_viewer(handle, viewer));

        /// <summary>Closes a connection.</summary>
        public void RemoveViewer(ulong viewer) => handle.Check(Native.forerun_sender_remove_viewer(handle, viewer));

        /// <summary>Says where a viewer is, for its interest and its tiers.</summary>
        public void SetFocus(ulong viewer, Position focus) =>
            handle.Check(Native.forerun_sender_set_focus(handle, viewer, focus.X, focus.Y, focus.Z));

        /// <summary>
        /// Has a viewer see within a radius, or <see cref="Everything"/>, or the <see cref="Chosen"/>.
        /// </summary>
        public void SetInterest(ulong viewer, double radius) =>
            handle.Check(Native.forerun_sender_set_interest(handle, viewer, radius));

        /// <summary>Shows an entity to a viewer whatever its interest.</summary>
        public void Show(ulong viewer, ulong entity) =>
            handle.Check(Native.forerun_sender_show(handle, viewer, entity));

        /// <summary>Undoes <see cref="Show"/>, and leaves the entity out of an interest in everything.</summary>
        public void Hide(ulong viewer, ulong entity) =>
            handle.Check(Native.forerun_sender_hide(handle, viewer, entity));

        /// <summary>Keeps an entity and all that rides on it from a viewer, whatever else would show it.</summary>
        public void Conceal(ulong viewer, ulong entity) =>
            handle.Check(Native.forerun_sender_conceal(handle, viewer, entity));

        /// <summary>Undoes <see cref="Conceal"/>.</summary>
        public void Reveal(ulong viewer, ulong entity) =>
            handle.Check(Native.forerun_sender_reveal(handle, viewer, entity));

        /// <summary>Limits the bytes sent to a viewer in any second, to 300 or more. Zero lifts the limit.</summary>
        public void SetBudget(ulong viewer, int bytesPerSecond) =>
            handle.Check(Native.forerun_sender_set_budget(handle, viewer, checked((uint)bytesPerSecond)));

        /// <summary>Replicates an entity relative to another, so that a rider does not slip.</summary>
        public void SetParent(ulong entity, ulong? parent)
        {
            handle.Check(parent is ulong carrier
                ? Native.forerun_sender_set_parent(handle, entity, carrier)
                : Native.forerun_sender_clear_parent(handle, entity));
        }

        /// <summary>Hands an entity to a viewer, or with null takes it back, and returns the new epoch.</summary>
        public uint SetOwner(ulong entity, ulong? owner)
        {
            handle.Check(owner is ulong viewer
                ? Native.forerun_sender_set_owner(handle, entity, viewer)
                : Native.forerun_sender_clear_owner(handle, entity));
            return GetEpoch(entity);
        }

        /// <summary>
        /// Lets a viewer predict an entity while this sender stays the authority, or with null ends that. It takes the
        /// place of any owner. The viewer gets the entity's channels, and no poses of it.
        /// </summary>
        public void SetController(ulong entity, ulong? controller)
        {
            handle.Check(controller is ulong viewer
                ? Native.forerun_sender_set_controller(handle, entity, viewer)
                : Native.forerun_sender_clear_controller(handle, entity));
        }

        /// <summary>Sends an entity's controller this exact state, and the number of its last input.</summary>
        /// <remarks>
        /// Ten a second is usual. Its inputs and extra numbers can carry whatever else the simulation needs, but unless
        /// the unit is the metre it may have only 7 inputs.
        /// </remarks>
        public void Confirm(double now, uint input, in EntityState state) =>
            handle.Check(Native.forerun_sender_confirm(handle, now, input, state));

        /// <summary>How many times authority over an entity has changed.</summary>
        public uint GetEpoch(ulong entity)
        {
            handle.Check(Native.forerun_sender_epoch(handle, entity, out uint epoch));
            return epoch;
        }

        /// <summary>On an owner's own sender: marks the entity's states with the epoch that it was granted.</summary>
        public void SetEpoch(ulong entity, uint epoch) =>
            handle.Check(Native.forerun_sender_set_epoch(handle, entity, epoch));

        /// <summary>Says that the game has moved its origin, so that positions are now this much smaller.</summary>
        public void ShiftOrigin(Position offset) =>
            handle.Check(Native.forerun_sender_shift_origin(handle, offset.X, offset.Y, offset.Z));

        /// <summary>Runs the game clock at this many times real time, from 0 (paused) to 64.</summary>
        public void SetSpeed(double now, double speed) =>
            handle.Check(Native.forerun_sender_set_speed(handle, now, speed));

        /// <summary>The game clock, which receivers draw by.</summary>
        public double GetGameTime(double now)
        {
            handle.Check(Native.forerun_sender_game_time(handle, now, out double time));
            return time;
        }

        /// <summary>Lag compensation: rebuilds what a viewer drew when it made the token.</summary>
        /// <returns>Ok, or why the token was refused.</returns>
        public Status Rewind(double now, ulong viewer, in Token token, out EntityPose pose, out double drawnTime) =>
            handle.Judge(Native.forerun_sender_rewind(handle, now, viewer, token, out pose, out drawnTime));

        /// <summary>Where a token's target really was at the drawn time, whatever pose the token claims.</summary>
        /// <remarks>Try it when <see cref="Rewind"/> gives <see cref="Status.Token"/>, as an honest token can.</remarks>
        /// <returns>Ok, or why the token was refused.</returns>
        public Status RewindToTruth(
            double now, ulong viewer, in Token token, out EntityPose pose, out double drawnTime) =>
            handle.Judge(Native.forerun_sender_rewind_to_truth(handle, now, viewer, token, out pose, out drawnTime));

        /// <summary>The figures for one connection.</summary>
        public ConnectionStats GetStats(ulong viewer)
        {
            handle.Check(Native.forerun_sender_stats(handle, viewer, out ConnectionStats stats));
            return stats;
        }

        /// <summary>The figures for one entity on one connection.</summary>
        public EntityStats GetEntityStats(ulong viewer, ulong entity)
        {
            handle.Check(Native.forerun_sender_entity_stats(handle, viewer, entity, out EntityStats stats));
            return stats;
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
