using System;

namespace Forerun
{
    /// <summary>Keeps the last few seconds of what a sender or a receiver saw, for a kill-cam.</summary>
    public sealed unsafe class RecentPlay : IDisposable
    {
        private readonly Handle handle;
        private byte[] bytes = Array.Empty<byte>();

        /// <summary>Keeps this many seconds.</summary>
        public RecentPlay(Config config, double seconds)
        {
            config.Handle.Check(Native.forerun_replay_writer_new_recent(config.Handle, seconds, out IntPtr made));
            handle = new Handle(made, Native.forerun_replay_writer_free);
        }

        /// <summary>Records every living entity as it was last given. Call it after each tick.</summary>
        public void Record(double now, Sender sender) =>
            handle.Check(Native.forerun_replay_writer_record_sender(handle, now, sender.Handle));

        /// <summary>Records every entity in view as it is drawn. Call it after each advance.</summary>
        public void Record(double now, Receiver receiver) =>
            handle.Check(Native.forerun_replay_writer_record_receiver(handle, now, receiver.Handle));

        /// <summary>A whole replay that ends with the last frame. It lasts until the next call.</summary>
        public ReadOnlySpan<byte> GetBytes()
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = bytes)
                {
                    status = Native.forerun_replay_writer_recent(handle, room, (nuint)bytes.Length, out count);
                }
            }
            while (handle.Grew(status, ref bytes, count));
            return bytes.AsSpan(0, (int)count);
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
