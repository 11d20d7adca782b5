using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;

namespace Forerun
{
    /// <summary>While it is enabled, records transforms after each frame, for <c>forerun fit</c>.</summary>
    [DefaultExecutionOrder(1000)]
    public sealed class TraceRecorder : MonoBehaviour
    {
        [Tooltip("Names what ReplicatedTransform.SetInputs is given, as in steer,throttle.")]
        public string inputs = "";

        [Tooltip("Declares the channels that are recorded. Without it, only the scale is.")]
        public ReplicationSettings settings;

        [Tooltip("Records the joints of each ReplicatedSkeleton too, as points that are named by their index.")]
        public bool recordSkeletons;

        private static readonly string[] JointNames =
            Enumerable.Range(0, Rig.MaxJoints).Select(joint => FormattableString.Invariant($"{joint}")).ToArray();

        private readonly Dictionary<ulong, ChannelReader> entities = new Dictionary<ulong, ChannelReader>();
        private readonly ChannelValue[] changes = new ChannelValue[EntityChannel.MaxChannels];
        private Recorder recorder;

        /// <summary>The file being written, in <c>Application.persistentDataPath</c>.</summary>
        public string FilePath { get; private set; }

        public void Add(ulong id, ReplicatedTransform entity)
        {
            entity.StartReading();
            entities[id] = ReaderOf(entity);
        }

        public void Remove(ulong id) => entities.Remove(id);

        private ChannelReader ReaderOf(ReplicatedTransform entity) => settings == null
            ? new ChannelReader(entity, hasScale: true, hasOthers: false)
            : new ChannelReader(entity, settings.replicateScale);

        private void OnEnable()
        {
            string name = FormattableString.Invariant($"forerun-{DateTime.UtcNow:yyyyMMdd-HHmmss-fff}.csv.gz");
            FilePath = Path.Combine(Application.persistentDataPath, name);
            using var config = settings == null
                ? ReplicationSettings.WithScale(new ConfigOptions(Axes.Unity))
                : settings.CreateConfig();
            recorder = Recorder.ToFile(config, FilePath, inputs, recordSkeletons);
            foreach (ChannelReader reader in entities.Values) reader.Restart();
        }

        private void LateUpdate()
        {
            // Velocities are in game time, which stands still in a pause.
            if (recorder == null || Time.deltaTime == 0) return;
            foreach ((ulong id, ChannelReader reader) in entities)
            {
                ReplicatedTransform entity = reader.Entity;
                if (entity == null) continue;
                EntityState state = entity.GetState(id);
                try
                {
                    recorder.RecordWithChannels(Time.timeAsDouble, entity.kind, state, reader.TakeChanges(changes));
                    if (recordSkeletons && entity.Skeleton != null) RecordJoints(id, entity);
                }
                catch (ForerunException error) when (error.Status is Status.State or Status.Argument)
                {
                    // The row was left out, so the next must have every channel.
                    reader.Restart();
                    Debug.LogException(error, entity);
                }
            }
        }

        private void RecordJoints(ulong id, ReplicatedTransform entity)
        {
            Span<EntityState> point = stackalloc EntityState[1];
            foreach (EntityState joint in entity.Skeleton.GetStates())
            {
                (point[0], point[0].Id) = (joint, id);
                recorder.RecordPoint(Time.timeAsDouble, entity.kind, JointNames[joint.Id], point);
            }
        }

        private void OnDisable()
        {
            recorder?.Dispose();
            recorder = null;
        }
    }
}
