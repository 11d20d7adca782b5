using System;

namespace Forerun
{
    /// <summary>
    /// Eases a controlled entity from where the game had predicted it to where the sender's word puts it. It changes
    /// only what is drawn. A correction fades in 0.1 to 0.3 s, and one of over 3 m is not hidden.
    /// </summary>
    public sealed class Smoother : IDisposable
    {
        private readonly Handle handle;

        /// <summary>One with nothing to hide, in the config's axes and units.</summary>
        public Smoother(Config config)
        {
            config.Handle.Check(Native.forerun_smoother_new(config.Handle, out IntPtr made));
            handle = new Handle(made, Native.forerun_smoother_free);
        }

        /// <summary>Takes the game's prediction of one moment, before and after it applied its inputs again.</summary>
        public void Correct(in EntityState before, in EntityState after) =>
            handle.Check(Native.forerun_smoother_correct(handle, before, after));

        /// <summary>Where to draw the game's predicted state in this frame.</summary>
        public EntityPose GetPose(double now, in EntityState predicted)
        {
            handle.Check(Native.forerun_smoother_pose(handle, now, predicted, out EntityPose pose));
            return pose;
        }

        /// <summary>Forgets what is left to hide, as after a teleport.</summary>
        public void Reset() => handle.Check(Native.forerun_smoother_reset(handle));

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
