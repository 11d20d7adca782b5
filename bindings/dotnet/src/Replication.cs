using System;
using System.Collections.Generic;

namespace Forerun
{
    /// <summary>How one kind of entity is sent and drawn. What is null keeps its default.</summary>
    public sealed class Replication
    {
        /// <summary>In place of a delay: just enough to interpolate, following the latency, jitter and loss.</summary>
        public const double AutomaticDelay = -1;

        private bool startsFromSnapshots;

        /// <summary>
        /// Takes the defaults that look right for a "character", a "vehicle", a "projectile", a physics "prop" or a
        /// tracked "hand".
        /// </summary>
        public string? Preset { get; set; }

        /// <summary>What receivers keep out of their level. The default is a 5 cm ball on the origin.</summary>
        public Shape? Shape { get; set; }

        /// <summary>How far the predicted position may be off before an update is sent. The default is 10 cm.</summary>
        public double? Tolerance { get; set; }

        /// <summary>How many radians the predicted orientation may be off. The default is 10 degrees.</summary>
        public double? AngleTolerance { get; set; }

        /// <summary>
        /// Seconds behind the present to draw: 0 (the default) to 1, or <see cref="AutomaticDelay"/>.
        /// </summary>
        public double? Delay { get; set; }

        /// <summary>
        /// How far from its true path <see cref="Sender.Rewind"/> accepts a pose. The default is 25 cm and 30 degrees
        /// if the delay is automatic or at least 0.1 s, and otherwise 1 m and 90 degrees.
        /// </summary>
        public (double Distance, double Radians)? RewindBound { get; set; }

        /// <summary>Sends at this interval in seconds, in place of on the tolerance.</summary>
        public double? Interval { get; set; }

        /// <summary>How much this kind matters when a budget is short, from 0.01 to 100. The default is 1.</summary>
        public double? Priority { get; set; }

        /// <summary>Sends no orientation, whatever the states hold.</summary>
        public bool PositionOnly { get; set; }

        /// <summary>Sends this kind to every viewer, whatever its interest.</summary>
        public bool AlwaysVisible { get; set; }

        /// <summary>A name that <c>forerun replay --help</c> lists. Both ends must choose the same.</summary>
        public string? Predictor { get; set; }

        /// <summary>A name that <c>forerun replay --help</c> lists.</summary>
        public string? Blender { get; set; }

        /// <summary>Up to four numbers that travel with each pose. Both ends must declare the same sorts.</summary>
        public IList<Extra> Extras { get; } = new List<Extra>();

        /// <summary>
        /// Up to 64 named values that travel beside each pose. Receivers learn of them from the sender. Over 8 need a
        /// packet size and budgets of at least 200 bytes, plus 12 for each.
        /// </summary>
        public IList<EntityChannel> Channels { get; } = new List<EntityChannel>();

        /// <summary>
        /// Gives each entity these joints. The tolerances then bound where each ends up in the world. Receivers learn
        /// of them from the sender.
        /// </summary>
        public Rig? Rig { get; set; }

        /// <summary>Has the defaults of snapshot interpolation: poses 20 times a second, drawn 100 ms behind.</summary>
        public static Replication SnapshotInterpolation() => new Replication { startsFromSnapshots = true };

        internal Handle ToNative()
        {
            if (startsFromSnapshots && Preset != null)
            {
                throw new ArgumentException("A preset and snapshot interpolation each set the defaults. Use only one.");
            }
            _ = startsFromSnapshots
                ? Native.forerun_replication_new_snapshot_interpolation(out IntPtr made)
                : Native.forerun_replication_new(out made);
            var kind = new Handle(made, Native.forerun_replication_free);
            if (Preset != null) kind.Check(Native.forerun_replication_set_preset(kind, Handle.Utf8(Preset)));
            Shape?.ApplyTo(kind);
            if (Tolerance is double distance) kind.Check(Native.forerun_replication_set_tolerance(kind, distance));
            if (AngleTolerance is double angle) kind.Check(Native.forerun_replication_set_angle_tolerance(kind, angle));
            if (Delay is double delay) kind.Check(Native.forerun_replication_set_delay(kind, delay));
            if (Interval is double interval) kind.Check(Native.forerun_replication_set_interval(kind, interval));
            if (Priority is double weight) kind.Check(Native.forerun_replication_set_priority(kind, weight));
            if (RewindBound is (double reach, double radians))
            {
                kind.Check(Native.forerun_replication_set_rewind_bound(kind, reach, radians));
            }
            if (PositionOnly) kind.Check(Native.forerun_replication_set_position_only(kind));
            if (AlwaysVisible) kind.Check(Native.forerun_replication_set_always_visible(kind));
            if (Predictor != null) kind.Check(Native.forerun_replication_set_predictor(kind, Handle.Utf8(Predictor)));
            if (Blender != null) kind.Check(Native.forerun_replication_set_blender(kind, Handle.Utf8(Blender)));
            foreach (Extra extra in Extras)
            {
                kind.Check(extra.Tolerance is double tolerance
                    ? Native.forerun_replication_add_smooth_extra(kind, tolerance)
                    : Native.forerun_replication_add_stepped_extra(kind));
            }
            foreach (EntityChannel channel in Channels) channel.ApplyTo(kind);
            if (Rig != null) kind.Check(Native.forerun_replication_set_rig(kind, Rig.Handle));
            return kind;
        }
    }

    /// <summary>An extra number that travels with an entity's pose.</summary>
    public sealed class Extra
    {
        private Extra(double? tolerance) => Tolerance = tolerance;

        /// <summary>A whole number, such as a weapon slot.</summary>
        public static Extra Stepped { get; } = new Extra(null);

        internal double? Tolerance { get; }

        /// <summary>One that changes gradually, and is sent when it is off by this much.</summary>
        public static Extra Smooth(double tolerance) => new Extra(tolerance);
    }
}
