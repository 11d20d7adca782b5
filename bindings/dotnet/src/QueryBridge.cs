using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>Lets native code call the game's collision query, during one receiver's frame.</summary>
    internal sealed unsafe class QueryBridge
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        public delegate uint Callback(IntPtr context, double x, double y, double z, double reach, Surface* surface);

        public static readonly Callback OnQuery = Ask;

        // A query runs on the thread that advances, so this needs no handle that would keep a receiver alive.
        [ThreadStatic]
        private static QueryBridge? current;

        private ExceptionDispatchInfo? thrown;

        public LevelQuery? Query { get; set; }

        public void Advance(Handle receiver, double now)
        {
            QueryBridge? outer = current;
            (current, thrown) = (this, null);
            Status status = Native.forerun_receiver_advance(receiver, now);
            current = outer;
            receiver.Check(status);
            thrown?.Throw();
        }

        [MonoPInvokeCallback]
        private static uint Ask(IntPtr context, double x, double y, double z, double reach, Surface* surface)
        {
            QueryBridge bridge = current!;
            try
            {
                return bridge.thrown == null && bridge.Query!(new Position(x, y, z), reach, out *surface) ? 1u : 0u;
            }
            catch (Exception error)
            {
                // It cannot pass through native code.
                bridge.thrown = ExceptionDispatchInfo.Capture(error);
                return 0;
            }
        }
    }

    /// <summary>IL2CPP looks for an attribute of this name on any method that native code calls.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
    }
}
