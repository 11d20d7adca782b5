using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Forerun
{
    /// <summary>Lends the game's threads to the stages of a tick.</summary>
    internal sealed class ThreadLender
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        public delegate void Callback(IntPtr context, IntPtr stage);

        private static readonly Callback OnStage = Lend;

        private readonly object gate = new object();
        private readonly Action work;
        private Action<Action>? threads;
        private ExceptionDispatchInfo? thrown;
        private IntPtr stage;
        private int working;

        public ThreadLender() => work = Work;

        public void Tick(Handle sender, double now, Action<Action> threads)
        {
            (this.threads, thrown) = (threads, null);
            GCHandle self = GCHandle.Alloc(this);
            try
            {
                sender.Check(Native.forerun_sender_tick_parallel(sender, now, OnStage, (IntPtr)self));
            }
            finally
            {
                self.Free();
            }
            thrown?.Throw();
        }

        [MonoPInvokeCallback]
        private static void Lend(IntPtr context, IntPtr stage) =>
            ((ThreadLender)((GCHandle)context).Target!).Share(stage);

        private void Share(IntPtr given)
        {
            lock (gate) stage = given;
            try
            {
                threads!(work);
            }
            catch (Exception error)
            {
                // It cannot pass through native code.
                thrown ??= ExceptionDispatchInfo.Capture(error);
            }
            // The stage is freed on return, so no thread may start on it later, or still be at work.
            lock (gate)
            {
                stage = IntPtr.Zero;
                while (working > 0) Monitor.Wait(gate);
            }
        }

        private void Work()
        {
            IntPtr current;
            lock (gate) (current, working) = (stage, working + 1);
            Native.forerun_stage_run(current);
            lock (gate)
            {
                working--;
                Monitor.Pulse(gate);
            }
        }
    }
}
