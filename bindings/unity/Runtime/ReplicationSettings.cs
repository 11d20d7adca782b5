using System.Collections.Generic;
using UnityEngine;

namespace Forerun
{
    /// <summary>The settings that a server and its clients share.</summary>
    [CreateAssetMenu(menuName = "forerun/Replication Settings")]
    public class ReplicationSettings : ScriptableObject
    {
        [Tooltip("A file from `forerun fit`, renamed to end in .bytes. Without one, prediction is classical.")]
        public TextAsset profile;

        [Tooltip("character, vehicle, projectile, prop or hand. It takes the place of the next three settings.")]
        public string preset = "";

        [Tooltip("How many metres the prediction may be off before an update is sent.")]
        public float tolerance = 0.1f;

        [Tooltip("Likewise for rotation, in degrees.")]
        public float angleTolerance = 10;

        [Tooltip("Seconds behind the present that clients draw. 0 predicts the present, and -1 is automatic.")]
        public float delay;

        [Tooltip("Gives every kind three more channels, which cost nothing while an object's scale is 1.")]
        public bool replicateScale = true;

        [Tooltip("A kind whose objects have a ReplicatedSkeleton and a humanoid Animator. It takes the hand preset.")]
        public string humanoidKind = "";

        private float Radians => angleTolerance * Mathf.Deg2Rad;

        /// <summary>Override it to add kinds, shapes, tiers, rigs, channels or extra numbers.</summary>
        public virtual ConfigOptions CreateOptions()
        {
            var options = new ConfigOptions(Axes.Unity)
            {
                Profile = profile != null ? profile.bytes : null,
                // Leaves room for the transport's own headers in a datagram of 1,200 bytes.
                PacketSize = 1100,
                Replication = string.IsNullOrEmpty(preset)
                    ? new Replication { Tolerance = tolerance, AngleTolerance = Radians, Delay = delay }
                    : new Replication { Preset = preset },
            };
            if (!string.IsNullOrEmpty(humanoidKind))
            {
                options.Kinds[humanoidKind] = new Replication { Preset = "hand", Rig = Rig.Preset("humanoid") };
            }
            return options;
        }

        /// <summary>The options with the channels of the scale, which come after each kind's own.</summary>
        public Config CreateConfig() => replicateScale ? WithScale(CreateOptions()) : new Config(CreateOptions());

        internal static Config WithScale(ConfigOptions options)
        {
            // Kinds may share their settings, and a game may keep them, so each is added to once and then put back.
            var kinds = new HashSet<Replication>(options.Kinds.Values) { options.Replication };
            foreach (Replication kind in kinds) ScaleChannels.AddTo(kind);
            try
            {
                return new Config(options);
            }
            finally
            {
                foreach (Replication kind in kinds) ScaleChannels.RemoveFrom(kind);
            }
        }
    }
}
