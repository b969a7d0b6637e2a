#nullable enable
using System;

namespace Tickwire
{
    /// <summary>How a real-time match reaches a client.</summary>
    public enum SyncMode
    {
        /// <summary>The server sends the entities that changed.</summary>
        Snapshots,
        /// <summary>The server sends inputs, and a client that has the rules simulates them.</summary>
        Inputs,
    }

    /// <summary>What to join.</summary>
    public sealed class JoinOptions
    {
        /// <summary>A request to be matched with others in a game.</summary>
        public JoinOptions(string game, string name)
        {
            Game = game;
            Name = name;
        }

        internal unsafe delegate Status Opener(byte* server, NativeJoin* join, ulong* room);

        /// <summary>The game's name.</summary>
        public string Game { get; }
        /// <summary>The player's name.</summary>
        public string Name { get; }
        /// <summary>The room's code. Without one the player is matched with others.</summary>
        public string? Room { get; set; }
        /// <summary>Watch instead of taking a seat.</summary>
        public bool Spectate { get; set; }
        /// <summary>Keep a new room out of the room list and of quick match.</summary>
        public bool Private { get; set; }
        /// <summary>For a new room: its sync mode, if not the game's own.</summary>
        public SyncMode? Sync { get; set; }
        /// <summary>For a new room: an object of the game's options.</summary>
        public JsonValue? Options { get; set; }
        /// <summary>Fills the other seats with computer players of this level, such as "easy".</summary>
        public string? Computer { get; set; }
        /// <summary>A join token from your backend.</summary>
        public string? Token { get; set; }
        /// <summary>Takes back the seats of an earlier run, by its <see cref="Tickwire.Room.ResumeToken"/>.</summary>
        public string? Resume { get; set; }
        /// <summary>The key pin that the server printed. Without one the system's roots decide, and a loopback
        /// address is not verified.</summary>
        public string? Pin { get; set; }
        /// <summary>Ends the client once it has been without its room for this long. By default it keeps dialling.</summary>
        public TimeSpan? ReconnectTimeout { get; set; }

        /// <summary>Returns the handle of the room that <paramref name="open"/> opens.</summary>
        internal unsafe ulong Open(string? server, Opener open)
        {
            uint found = Native.tickwire_abi_version();
            if (found != Native.AbiVersion)
            {
                string why = $"the native library is of ABI version {found}, and this package of {Native.AbiVersion}";
                throw new TickwireException(Status.System, why + "; take both from one release");
            }
            var pool = new Utf8Pool();
            int address = pool.Add(server);
            int game = pool.Add(Game);
            int name = pool.Add(Name);
            int room = pool.Add(Room);
            int options = pool.Add(Options?.ToString());
            int sync = pool.Add(Sync is null ? null : Sync == SyncMode.Inputs ? "inputs" : "snapshots");
            int computer = pool.Add(Computer);
            int token = pool.Add(Token);
            int resume = pool.Add(Resume);
            int pin = pool.Add(Pin);
            fixed (byte* texts = pool.Bytes)
            {
                var join = new NativeJoin
                {
                    Game = Utf8Pool.Find(texts, game),
                    Name = Utf8Pool.Find(texts, name),
                    Room = Utf8Pool.Find(texts, room),
                    Options = Utf8Pool.Find(texts, options),
                    Sync = Utf8Pool.Find(texts, sync),
                    Computer = Utf8Pool.Find(texts, computer),
                    Token = Utf8Pool.Find(texts, token),
                    Resume = Utf8Pool.Find(texts, resume),
                    Pin = Utf8Pool.Find(texts, pin),
                    Flags = (Spectate ? Native.JoinSpectate : 0) | (Private ? Native.JoinPrivate : 0),
                    ReconnectTimeoutMs =
                        ReconnectTimeout is { } limit ? (uint)Math.Clamp(limit.TotalMilliseconds, 1, uint.MaxValue) : 0,
                };
                ulong handle;
                Native.Check(open(Utf8Pool.Find(texts, address), &join, &handle));
                return handle;
            }
        }
    }
}
