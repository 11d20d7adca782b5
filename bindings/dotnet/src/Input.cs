using System;

namespace Forerun
{
    /// <summary>Packs a client's tracked points for an <see cref="InputReceiver"/>.</summary>
    public sealed unsafe class InputSender : IDisposable
    {
        private readonly Handle handle;
        private byte[] bytes = new byte[1200];

        /// <summary>For as many points as the server's forecaster has.</summary>
        public InputSender(Config config, int points)
        {
            config.Handle.Check(Native.forerun_input_sender_new(config.Handle, (uint)points, out IntPtr made));
            handle = new Handle(made, Native.forerun_input_sender_free);
        }

        /// <summary>For a rig's joints, which it keeps within these tolerances.</summary>
        public InputSender(Config config, Rig rig, double tolerance, double radians)
        {
            config.Handle.Check(Native.forerun_input_sender_new_for_rig(
                config.Handle, rig.Handle, tolerance, radians, out IntPtr made));
            handle = new Handle(made, Native.forerun_input_sender_free);
        }

        /// <summary>Queues the points that the tracker saw. Each state's id is the point's index.</summary>
        public void Observe(double now, ReadOnlySpan<EntityState> points)
        {
            fixed (EntityState* first = points)
            {
                handle.Check(Native.forerun_input_sender_observe(handle, now, first, (nuint)points.Length));
            }
        }

        /// <summary>Makes one packet, to send unreliably. It lasts until the next call.</summary>
        public ArraySegment<byte> MakePacket(double now)
        {
            nuint count;
            Status status;
            do
            {
                fixed (byte* room = bytes)
                {
                    status = Native.forerun_input_sender_packet(handle, now, room, (nuint)bytes.Length, out count);
                }
            }
            while (handle.Grew(status, ref bytes, count));
            return new ArraySegment<byte>(bytes, 0, (int)count);
        }

        /// <summary>Takes the echo that came with a result of the server's, as that result is drawn.</summary>
        public void ReceiveEcho(double now, uint echo) =>
            handle.Check(Native.forerun_input_sender_receive_echo(handle, now, echo));

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>One client's tracked points on a server, forecast by that client's own round trip.</summary>
    public sealed unsafe class InputReceiver : IDisposable
    {
        private readonly Handle handle;
        private Forecast[] forecasts = Array.Empty<Forecast>();

        /// <summary>A receiver with a new forecaster of the same settings as this one.</summary>
        public InputReceiver(Forecaster forecaster)
        {
            forecaster.Handle.Check(Native.forerun_input_receiver_new(forecaster.Handle, out IntPtr made));
            handle = new Handle(made, Native.forerun_input_receiver_free);
        }

        /// <summary>Why the last call that failed did so.</summary>
        public string LastError => handle.Message;

        /// <summary>The mean round trip in seconds, once an echo has come back.</summary>
        public double? RoundTrip =>
            handle.Check(Native.forerun_input_receiver_round_trip(handle, out double seconds)) ? seconds : null;

        /// <summary>Takes a packet from the client, as soon as it arrives.</summary>
        /// <returns>Ok, or why it was refused. Only <see cref="Status.Mismatch"/> calls for a disconnect.</returns>
        public Status Receive(double now, ReadOnlySpan<byte> packet)
        {
            fixed (byte* first = packet)
            {
                return handle.Judge(Native.forerun_input_receiver_receive(handle, now, first, (nuint)packet.Length));
            }
        }

        /// <summary>
        /// Where each point will be when this step's result reaches the client. It lasts until the next call.
        /// </summary>
        public ReadOnlySpan<Forecast> Forecast(double now) => Read(now, null);

        /// <summary>
        /// Where each point really was, this many seconds before the newest packet could be sent: what to show to other
        /// players. It lasts until the next call.
        /// </summary>
        public ReadOnlySpan<Forecast> Delayed(double now, double delay) => Read(now, delay);

        /// <summary>What to send back with this step's result.</summary>
        public uint GetEcho(double now)
        {
            handle.Check(Native.forerun_input_receiver_echo(handle, now, out uint echo));
            return echo;
        }

        /// <summary>Forgets every sample.</summary>
        public void Reset() => handle.Check(Native.forerun_input_receiver_reset(handle));

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();

        private ReadOnlySpan<Forecast> Read(double now, double? delay)
        {
            nuint count;
            Status status;
            do
            {
                fixed (Forecast* room = forecasts)
                {
                    var capacity = (nuint)forecasts.Length;
                    status = delay is double seconds
                        ? Native.forerun_input_receiver_delayed(handle, now, seconds, room, capacity, out count)
                        : Native.forerun_input_receiver_forecast(handle, now, room, capacity, out count);
                }
            }
            while (handle.Grew(status, ref forecasts, count));
            return forecasts.AsSpan(0, (int)count);
        }
    }
}
