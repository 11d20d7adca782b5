using System;

namespace Forerun
{
    /// <summary>Writes what a sender or a receiver saw as a replay, which still opens after a crash.</summary>
    public sealed unsafe class ReplayWriter : IDisposable
    {
        private readonly Handle handle;
        private byte[] bytes = Array.Empty<byte>();

        private ReplayWriter(IntPtr made) => handle = new Handle(made, Native.forerun_replay_writer_free);

        /// <summary>Writes to a new file, every two seconds. It refuses to replace one.</summary>
        /// <param name="config">Any config.</param>
        /// <param name="path">Where.</param>
        /// <param name="inputs">Names the states' inputs for <c>forerun convert</c>, as in "steer,throttle".</param>
        public static ReplayWriter ToFile(Config config, string path, string inputs = "")
        {
            config.Handle.Check(Native.forerun_replay_writer_new(
                config.Handle, Handle.Utf8(path), Handle.Utf8(inputs), out IntPtr made));
            return new ReplayWriter(made);
        }

        /// <summary>Writes to memory, where the replay grows until <see cref="Take"/> removes it.</summary>
        public static ReplayWriter ToMemory(Config config, string inputs = "")
        {
            config.Handle.Check(Native.forerun_replay_writer_new_in_memory(
                config.Handle, Handle.Utf8(inputs), out IntPtr made));
            return new ReplayWriter(made);
        }

        /// <summary>Records every living entity as it was last given. Call it after each tick.</summary>
        public void Record(double now, Sender sender) =>
            handle.Check(Native.forerun_replay_writer_record_sender(handle, now, sender.Handle));

        /// <summary>Records every entity in view as it is drawn. Call it after each advance.</summary>
        public void Record(double now, Receiver receiver) =>
            handle.Check(Native.forerun_replay_writer_record_receiver(handle, now, receiver.Handle));

        /// <summary>Ends the replay. <see cref="Dispose"/> does too, but hides any error.</summary>
        public void Finish() => handle.Check(Native.forerun_replay_writer_finish(handle));

        /// <summary>Removes the bytes written to memory since the last call. They last until the next.</summary>
        public ReadOnlySpan<byte> Take()
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = bytes)
                {
                    status = Native.forerun_replay_writer_take(handle, room, (nuint)bytes.Length, out count);
                }
            }
            while (handle.Grew(status, ref bytes, count));
            return bytes.AsSpan(0, (int)count);
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
