using System;
using System.Collections.Generic;

namespace Forerun
{
    /// <summary>Records states for <c>forerun fit</c>, in metres and Y up.</summary>
    public sealed unsafe class Recorder : IDisposable
    {
        private const uint Points = 1;

        private readonly Handle handle;
        private readonly Dictionary<string, byte[]> names = new Dictionary<string, byte[]>();
        private byte[] text = Array.Empty<byte>();

        private Recorder(IntPtr made) => handle = new Handle(made, Native.forerun_recorder_free);

        /// <summary>Records to a new file. It refuses to replace one.</summary>
        /// <param name="config">Gives the game's axes, units and channels.</param>
        /// <param name="path">It is compressed if this ends in ".gz".</param>
        /// <param name="inputs">Names the states' inputs, as in "steer,throttle".</param>
        /// <param name="hasPoints">Whether it will record tracked points.</param>
        public static Recorder ToFile(Config config, string path, string inputs = "", bool hasPoints = false)
        {
            config.Handle.Check(Native.forerun_recorder_new(
                config.Handle, Handle.Utf8(path), Handle.Utf8(inputs), hasPoints ? Points : 0, out IntPtr made));
            return new Recorder(made);
        }

        /// <summary>Records to memory, where the text grows until <see cref="Take"/> removes it.</summary>
        public static Recorder ToMemory(Config config, string inputs = "", bool hasPoints = false)
        {
            config.Handle.Check(Native.forerun_recorder_new_in_memory(
                config.Handle, Handle.Utf8(inputs), hasPoints ? Points : 0, out IntPtr made));
            return new Recorder(made);
        }

        /// <summary>
        /// Records states of the kind of this name. If one is refused it throws, after using the rest.
        /// </summary>
        public void Record(double now, string kind, ReadOnlySpan<EntityState> states)
        {
            fixed (EntityState* first = states)
            {
                handle.Check(Native.forerun_recorder_record(handle, now, Utf8(kind), first, (nuint)states.Length));
            }
        }

        /// <summary>
        /// Records one state with some of its channels. The rest keep their values. That of a pulse is how many fired
        /// since the entity's last row.
        /// </summary>
        public void RecordWithChannels(
            double now, string kind, in EntityState state, ReadOnlySpan<ChannelValue> channels)
        {
            fixed (ChannelValue* first = channels)
            {
                handle.Check(Native.forerun_recorder_record_with_channels(
                    handle, now, Utf8(kind), state, first, (nuint)channels.Length));
            }
        }

        /// <summary>Records the tracked point of this name, such as "head", for the entity of each state.</summary>
        public void RecordPoint(double now, string kind, string point, ReadOnlySpan<EntityState> states)
        {
            fixed (EntityState* first = states)
            {
                handle.Check(Native.forerun_recorder_record_point(
                    handle, now, Utf8(kind), Utf8(point), first, (nuint)states.Length));
            }
        }

        /// <summary>Writes out every row so far. <see cref="Dispose"/> does too, but hides any error.</summary>
        public void Flush() => handle.Check(Native.forerun_recorder_flush(handle));

        /// <summary>Removes the text recorded in memory since the last call. It lasts until the next.</summary>
        public ReadOnlySpan<byte> Take()
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = text)
                {
                    status = Native.forerun_recorder_take(handle, room, (nuint)text.Length, out count);
                }
            }
            while (handle.Grew(status, ref text, count));
            return text.AsSpan(0, (int)count);
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();

        private byte[] Utf8(string name) =>
            names.TryGetValue(name, out var bytes) ? bytes : names[name] = Handle.Utf8(name);
    }
}
