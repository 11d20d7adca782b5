using System;

namespace Forerun
{
    /// <summary>Plays a replay, with the calls of a receiver.</summary>
    /// <remarks>
    /// It starts at the beginning, at normal speed, and waits at either end. Its config gives only the axes and units.
    /// </remarks>
    public sealed unsafe class ReplayPlayer : IDisposable
    {
        private readonly Handle handle;
        private readonly ChannelValue[] channels = new ChannelValue[EntityChannel.MaxChannels];
        private ReceiverEvent[] events = new ReceiverEvent[16];
        private EntityPose[] poses = new EntityPose[16];

        private ReplayPlayer(IntPtr made) => handle = new Handle(made, Native.forerun_player_free);

        /// <summary>Why it ends early, if it is cut short or damaged. All before that point still plays.</summary>
        public string? Damage => handle.Judge(Native.forerun_player_check(handle)) == Status.Ok ? null : handle.Message;

        /// <summary>The times of the first frame and of the last, on the clock that they were recorded by.</summary>
        public (double Start, double End) Span
        {
            get
            {
                handle.Check(Native.forerun_player_span(handle, out double start, out double end));
                return (start, end);
            }
        }

        /// <summary>Where playback is, within the <see cref="Span"/>.</summary>
        public double Time
        {
            get
            {
                handle.Check(Native.forerun_player_time(handle, out double seconds));
                return seconds;
            }
        }

        /// <summary>Opens a file. It throws only if there is nothing to play.</summary>
        public static ReplayPlayer Open(Config config, string path)
        {
            config.Handle.Check(Native.forerun_player_open(config.Handle, Handle.Utf8(path), out IntPtr made));
            return new ReplayPlayer(made);
        }

        /// <summary>The same for a copy of these bytes.</summary>
        public static ReplayPlayer FromBytes(Config config, ReadOnlySpan<byte> replay)
        {
            fixed (byte* first = replay)
            {
                var size = (nuint)replay.Length;
                config.Handle.Check(Native.forerun_player_new(config.Handle, first, size, out IntPtr made));
                return new ReplayPlayer(made);
            }
        }

        /// <summary>Makes the next frame draw this time, or the nearest. That frame fires no pulses.</summary>
        public void Seek(double seconds) => handle.Check(Native.forerun_player_seek(handle, seconds));

        /// <summary>1 is as recorded, 0 pauses, and less than that plays backwards, with no pulses.</summary>
        public void SetSpeed(double speed) => handle.Check(Native.forerun_player_set_speed(handle, speed));

        /// <summary>Moves on by the time since the last call, and returns what happened on the way.</summary>
        public ReadOnlySpan<ReceiverEvent> Advance(double now)
        {
            handle.Check(Native.forerun_player_advance(handle, now));
            nuint count;
            Status status;
            do
            {
                fixed (ReceiverEvent* room = events)
                {
                    status = Native.forerun_player_events(handle, room, (nuint)events.Length, out count);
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
                    status = Native.forerun_player_poses(handle, room, (nuint)poses.Length, out count);
                }
            }
            while (handle.Grew(status, ref poses, count));
            return poses.AsSpan(0, (int)count);
        }

        /// <summary>One entity's pose in this frame, if it has one.</summary>
        public bool TryGetPose(ulong entity, out EntityPose pose) =>
            handle.Check(Native.forerun_player_pose(handle, entity, out pose));

        /// <summary>One of an entity's channels in this frame, if it is in view and has that channel.</summary>
        public bool TryGetChannel(ulong entity, ChannelId channel, out double value) =>
            handle.Check(Native.forerun_player_channel(handle, entity, channel.Bits, out value));

        /// <summary>All of an entity's channels in this frame, in the sender's order.</summary>
        public ReadOnlySpan<ChannelValue> GetChannels(ulong entity)
        {
            fixed (ChannelValue* room = channels)
            {
                var capacity = (nuint)channels.Length;
                handle.Check(Native.forerun_player_channels(handle, entity, room, capacity, out nuint count));
                return channels.AsSpan(0, (int)count);
            }
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
