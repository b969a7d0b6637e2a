#nullable enable
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>Current estimates, and counters since the room was opened.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Stats
    {
        /// <summary>The median round trip.</summary>
        public double RttMs { get; }
        /// <summary>The recent share of the server's datagrams that did not arrive, from 0 to 1.</summary>
        public double Loss { get; }
        /// <summary>How far the interpolated entities are drawn behind the snapshots' arrival.</summary>
        public double InterpolationDelayMs { get; }
        /// <summary>Snapshots, or batches of confirmed frames, that brought a newer tick; in a turn-based game, views.</summary>
        public ulong Updates { get; }
        /// <summary>Times that the server's word differed from the guess.</summary>
        public ulong Rollbacks { get; }
        /// <summary>In <see cref="SyncMode.Inputs"/>, checksums compared with the server's.</summary>
        public ulong Checksums { get; }
        /// <summary>Those that differed.</summary>
        public ulong Desyncs { get; }
        /// <summary>Times that the seats were taken back on a new connection.</summary>
        public ulong Reconnects { get; }
        /// <summary>Packets and messages that could not be read.</summary>
        public ulong DecodeErrors { get; }
        /// <summary>Events dropped because the room was not updated.</summary>
        public ulong EventsDropped { get; }
    }
}
