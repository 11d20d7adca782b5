using System;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>Two tracked points that stay the same distance apart.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Bone
    {
        /// <summary>A point's index.</summary>
        public readonly uint From, To;

        /// <summary>The bone between these points.</summary>
        public Bone(uint from, uint to) => (From, To) = (from, to);
    }

    /// <summary>Forecasts one user's tracked points: head, controllers, hand joints. Times are seconds.</summary>
    public sealed unsafe class Forecaster : IDisposable
    {
        private readonly Handle handle;
        private Forecast[] forecasts = Array.Empty<Forecast>();

        /// <summary>
        /// For 1 to 256 points, by the best method that the config's profile allows, or by one named.
        /// </summary>
        public Forecaster(Config config, int points, string method = "")
        {
            byte[] name = Handle.Utf8(method);
            config.Handle.Check(Native.forerun_forecaster_new(config.Handle, (uint)points, name, out IntPtr made));
            handle = new Handle(made, Native.forerun_forecaster_free);
        }

        internal Handle Handle => handle;

        /// <summary>Names the bones, which the default methods otherwise find, and forgets every sample.</summary>
        public void SetBones(ReadOnlySpan<Bone> bones)
        {
            fixed (Bone* first = bones)
            {
                handle.Check(Native.forerun_forecaster_set_bones(handle, first, (nuint)bones.Length));
            }
        }

        /// <summary>Gives the points that the tracker saw. Each state's id is the point's index.</summary>
        public void Observe(double now, ReadOnlySpan<EntityState> points)
        {
            fixed (EntityState* first = points)
            {
                handle.Check(Native.forerun_forecaster_observe(handle, now, first, (nuint)points.Length));
            }
        }

        /// <summary>
        /// Where each point that has been seen will be, up to 0.25 s ahead. It lasts until the next call.
        /// </summary>
        public ReadOnlySpan<Forecast> Forecast(double now, double horizon)
        {
            nuint count;
            Status status;
            do
            {
                fixed (Forecast* room = forecasts)
                {
                    status = Native.forerun_forecaster_forecast(
                        handle, now, horizon, room, (nuint)forecasts.Length, out count);
                }
            }
            while (handle.Grew(status, ref forecasts, count));
            return forecasts.AsSpan(0, (int)count);
        }

        /// <summary>Likewise, with a horizon that follows a changing round trip smoothly.</summary>
        public ReadOnlySpan<Forecast> ForecastRoundTrip(double now, double roundTrip)
        {
            nuint count;
            Status status;
            do
            {
                fixed (Forecast* room = forecasts)
                {
                    status = Native.forerun_forecaster_forecast_round_trip(
                        handle, now, roundTrip, room, (nuint)forecasts.Length, out count);
                }
            }
            while (handle.Grew(status, ref forecasts, count));
            return forecasts.AsSpan(0, (int)count);
        }

        /// <summary>Forgets every sample. Call it when the player is moved or turned in one step.</summary>
        public void Reset() => handle.Check(Native.forerun_forecaster_reset(handle));

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
