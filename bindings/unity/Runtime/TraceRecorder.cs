using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;

namespace Forerun
{
    /// <summary>While it is enabled, records transforms after each frame, for <c>forerun fit</c>.</summary>
    [DefaultExecutionOrder(1000)]
    public sealed class TraceRecorder : MonoBehaviour
    {
        [Tooltip("Names what ReplicatedTransform.SetInputs is given, as in steer,throttle.")]
        public string inputs = "";

        private readonly Dictionary<ulong, ReplicatedTransform> entities = new Dictionary<ulong, ReplicatedTransform>();
        private readonly EntityState[] state = new EntityState[1];
        private Recorder recorder;

        /// <summary>The file being written, in <c>Application.persistentDataPath</c>.</summary>
        public string FilePath { get; private set; }

        public void Add(ulong id, ReplicatedTransform entity)
        {
            entity.StartReading();
            entities[id] = entity;
        }

        public void Remove(ulong id) => entities.Remove(id);

        private void OnEnable()
        {
            string name = FormattableString.Invariant($"forerun-{DateTime.UtcNow:yyyyMMdd-HHmmss-fff}.csv.gz");
            FilePath = Path.Combine(Application.persistentDataPath, name);
            using var config = new Config(new ConfigOptions(Axes.Unity));
            recorder = Recorder.ToFile(config, FilePath, inputs);
        }

        private void LateUpdate()
        {
            // Velocities are in game time, which stands still in a pause.
            if (recorder == null || Time.deltaTime == 0) return;
            foreach ((ulong id, ReplicatedTransform entity) in entities)
            {
                if (entity == null) continue;
                state[0] = entity.GetState(id);
                recorder.Record(Time.timeAsDouble, entity.kind, state);
            }
        }

        private void OnDisable()
        {
            recorder?.Dispose();
            recorder = null;
        }
    }
}
