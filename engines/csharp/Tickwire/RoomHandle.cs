#nullable enable
using System;
using System.Text;

namespace Tickwire
{
    /// <summary>Owns a native room. Native code checks each handle, so a late finaliser can do no harm.</summary>
    internal sealed unsafe class RoomHandle : IDisposable
    {
        private ulong value;

        public RoomHandle(ulong value)
        {
            this.value = value;
        }

        ~RoomHandle()
        {
            Native.tickwire_close(value);
        }

        public delegate Status TextGetter(ulong room, byte* buffer, nuint capacity, nuint* length);

        public bool IsOpen => value != 0;

        public ulong Value => IsOpen ? value : throw new ObjectDisposedException(nameof(Room));

        public void Dispose()
        {
            Native.tickwire_close(value);
            value = 0;
            GC.SuppressFinalize(this);
        }

        /// <summary>Checks a call's status. It also keeps the finaliser away until that call has returned.</summary>
        public void Check(Status status)
        {
            GC.KeepAlive(this);
            Native.Check(status);
        }

        /// <summary>Null while the room has no such text.</summary>
        public string? Read(TextGetter get)
        {
            nuint length;
            Status status = get(Value, null, 0, &length);
            if (status == Status.NotReady)
            {
                return null;
            }
            Check(status == Status.ShortBuffer ? Status.Ok : status);
            var bytes = new byte[length + 1];
            fixed (byte* buffer = bytes)
            {
                Check(get(Value, buffer, length + 1, &length));
            }
            return Encoding.UTF8.GetString(bytes, 0, (int)length);
        }
    }
}
