using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Forerun
{
    /// <summary>Owns a native handle of any type, and turns its statuses into exceptions.</summary>
    internal sealed class Handle : SafeHandle
    {
        private readonly Action<IntPtr> free;

        public Handle(IntPtr pointer, Action<IntPtr> free) : base(IntPtr.Zero, ownsHandle: true)
        {
            this.free = free;
            SetHandle(pointer);
        }

        /// <summary>Passes as a null pointer.</summary>
        public static Handle Null { get; } = new Handle(IntPtr.Zero, _ => { });

        public override bool IsInvalid => handle == IntPtr.Zero;

        public string Message
        {
            get
            {
                string message = Marshal.PtrToStringUTF8(Native.forerun_message(this));
                // The text belongs to the handle.
                GC.KeepAlive(this);
                return message;
            }
        }

        public static byte[] Utf8(string text) => text.Contains('\0')
            ? throw new ArgumentException("A name cannot hold a zero character.", nameof(text))
            : Encoding.UTF8.GetBytes(text + '\0');

        /// <summary>Throws for an error, and otherwise says whether there was a value.</summary>
        public bool Check(Status status) =>
            status < 0 ? throw new ForerunException(status, Message) : status == Status.Ok;

        /// <summary>
        /// For bytes from the network, whose faults are no exception: throws only for the program's own.
        /// </summary>
        public Status Judge(Status status) => status is Status.Argument or Status.Internal
            ? throw new ForerunException(status, Message)
            : status;

        /// <summary>Says whether the call must be made again, and if so makes room for it.</summary>
        public bool Grew<T>(Status status, ref T[] buffer, nuint needed)
        {
            if (status != Status.ShortBuffer)
            {
                Check(status);
                return false;
            }
            buffer = new T[Math.Max(checked((int)needed), 2 * buffer.Length)];
            return true;
        }

        protected override bool ReleaseHandle()
        {
            free(handle);
            return true;
        }
    }
}
