using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>Which way the game's axes point.</summary>
    public enum Axes
    {
        /// <summary>Right-handed, Y up, forward -Z: Godot, Bevy and OpenXR.</summary>
        YUp = 0,
        /// <summary>Left-handed, Y up, forward +Z.</summary>
        Unity = 1,
        /// <summary>Left-handed, Z up, forward +X.</summary>
        Unreal = 2,
        /// <summary>Right-handed, Z up, forward +X.</summary>
        ZUp = 3,
    }

    /// <summary>
    /// The settings for a <see cref="Config"/>. Times are seconds, and what is null keeps its default.
    /// </summary>
    public sealed class ConfigOptions
    {
        /// <summary>Settings for a game with these axes, whose unit of length is this many metres.</summary>
        public ConfigOptions(Axes axes, double metresPerUnit = 1) => (Axes, MetresPerUnit) = (axes, metresPerUnit);

        /// <summary>The axes of every position and rotation. The two ends may differ in them.</summary>
        public Axes Axes { get; }

        /// <summary>The unit of every length. The two ends may differ in it.</summary>
        public double MetresPerUnit { get; }

        /// <summary>The bytes of a file that <c>forerun fit</c> wrote. A receiver can do without it.</summary>
        public byte[]? Profile { get; set; }

        /// <summary>The settings for every kind that has none of its own.</summary>
        public Replication Replication { get; set; } = new Replication();

        /// <summary>The settings for particular kinds, by name.</summary>
        public IDictionary<string, Replication> Kinds { get; } = new Dictionary<string, Replication>();

        /// <summary>Past each distance from a viewer's focus, a factor on the tolerances. Up to three.</summary>
        public IList<(double Distance, double Factor)> Tiers { get; } = new List<(double, double)>();

        /// <summary>The largest packet, from 300 to 65,000 bytes. The default is 1,200.</summary>
        public int? PacketSize { get; set; }

        /// <summary>The most entities, up to 65,536. The default is 16,384.</summary>
        public int? MaxEntities { get; set; }

        /// <summary>
        /// How long a receiver extrapolates with no packet. The default is 1. While everything in view is at rest, it
        /// waits 1.75 longer.
        /// </summary>
        public double? StaleAfter { get; set; }

        /// <summary>The age of the oldest token that is accepted, up to 5. The default is 1.</summary>
        public double? RewindWindow { get; set; }

        /// <summary>How long a viewer keeps an entity that has left its interest. The default is 2.</summary>
        public double? KeepHidden { get; set; }

        /// <summary>For a link with no way back: its latency, taken on trust. Both ends must set it.</summary>
        public double? OneWayLatency { get; set; }

        /// <summary>Leaves out the checksum, for a transport that authenticates. Both ends must set it.</summary>
        public bool WithoutChecksum { get; set; }
    }

    /// <summary>Checked settings. What is made from it takes a copy. Use each object on one thread at a time.</summary>
    public sealed class Config : IDisposable
    {
        internal readonly Handle Handle;

        /// <summary>Checks the settings and loads the profile.</summary>
        /// <exception cref="ForerunException">A setting or the profile cannot be used.</exception>
        public Config(ConfigOptions options)
        {
            Status status = Native.forerun_config_new(options.Axes, options.MetresPerUnit, out IntPtr made);
            if (status != Status.Ok)
            {
                throw new ForerunException(status, "the axes are unknown, or the unit is not from 1e-6 to 1e6 metres");
            }
            Handle = new Handle(made, Native.forerun_config_free);
            try
            {
                Apply(options, Handle);
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        /// <summary>The native library's version, such as "0.1.0".</summary>
        public static string Version => Marshal.PtrToStringUTF8(Native.forerun_version());

        /// <summary>A hash of the profile, which two ends can compare before they connect.</summary>
        public ulong? ProfileFingerprint =>
            Handle.Check(Native.forerun_config_profile_fingerprint(Handle, out ulong hash)) ? hash : null;

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();

        private static unsafe void Apply(ConfigOptions options, Handle to)
        {
            if (options.Profile is byte[] profile)
            {
                fixed (byte* bytes = profile)
                {
                    to.Check(Native.forerun_config_set_profile(to, bytes, (nuint)profile.Length));
                }
            }
            using Handle usual = options.Replication.ToNative();
            to.Check(Native.forerun_config_set_replication(to, usual));
            foreach ((string name, Replication replication) in options.Kinds)
            {
                using Handle own = replication.ToNative();
                to.Check(Native.forerun_config_set_kind_named(to, Handle.Utf8(name), own));
            }
            foreach ((double distance, double factor) in options.Tiers)
            {
                to.Check(Native.forerun_config_add_tier(to, distance, factor));
            }
            if (options.PacketSize is int size) to.Check(Native.forerun_config_set_packet_size(to, (uint)size));
            if (options.MaxEntities is int count) to.Check(Native.forerun_config_set_max_entities(to, (uint)count));
            if (options.StaleAfter is double silence) to.Check(Native.forerun_config_set_stale_after(to, silence));
            if (options.RewindWindow is double window) to.Check(Native.forerun_config_set_rewind_window(to, window));
            if (options.KeepHidden is double kept) to.Check(Native.forerun_config_set_keep_hidden(to, kept));
            if (options.OneWayLatency is double latency) to.Check(Native.forerun_config_set_one_way(to, latency));
            if (options.WithoutChecksum) to.Check(Native.forerun_config_set_without_checksum(to));
            to.Check(Native.forerun_config_check(to));
        }
    }
}
