#nullable enable
using System;

namespace Tickwire
{
    /// <summary>How a call into the native library ended.</summary>
    public enum Status
    {
        /// <summary>It worked.</summary>
        Ok,
        /// <summary>No event is waiting.</summary>
        NoEvent,
        /// <summary>Something that is needed is null.</summary>
        NullPointer,
        /// <summary>The room is not open.</summary>
        BadHandle,
        /// <summary>Text is not valid Unicode, or has a zero in it.</summary>
        BadText,
        /// <summary>A value is not acceptable.</summary>
        BadArgument,
        /// <summary>A buffer is too short.</summary>
        ShortBuffer,
        /// <summary>The room has not been joined yet, or has no match.</summary>
        NotReady,
        /// <summary>This client does not hold the seat.</summary>
        NoSeat,
        /// <summary>Too many requests are waiting for the server.</summary>
        Busy,
        /// <summary>The client has ended.</summary>
        Closed,
        /// <summary>There is no game, kind or field of that name and type.</summary>
        NotFound,
        /// <summary>The system refused something, such as the server's address or a socket.</summary>
        System,
        /// <summary>The game's rules, or Tickwire itself, panicked. Dispose of the room.</summary>
        Panic,
    }

    /// <summary>A call that failed at once. What the server refuses comes as <see cref="Room.Refused"/> instead.</summary>
    public sealed class TickwireException : Exception
    {
        internal TickwireException(Status status, string message) : base(message)
        {
            Status = status;
        }

        /// <summary>The cause, for programs.</summary>
        public Status Status { get; }
    }
}
