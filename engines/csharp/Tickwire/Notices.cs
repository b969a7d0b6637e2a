// What a room's events carry.
#nullable enable
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Why something was refused, or a connection ended.</summary>
    public sealed class Reason
    {
        internal Reason(string code, string message)
        {
            Code = code;
            Message = message;
        }

        /// <summary>The cause for programs, such as "room_full".</summary>
        public string Code { get; }
        /// <summary>A sentence for people.</summary>
        public string Message { get; }

        /// <summary>The code and the sentence.</summary>
        public override string ToString() => $"{Code}: {Message}";
    }

    /// <summary>How sure one of the game's events is.</summary>
    public enum Certainty
    {
        /// <summary>It happened, and was not predicted.</summary>
        Happened,
        /// <summary>The client expects it. The same id follows, confirmed or cancelled.</summary>
        Predicted,
        /// <summary>It was predicted, and happened.</summary>
        Confirmed,
        /// <summary>It was predicted, and did not happen.</summary>
        Cancelled,
    }

    /// <summary>One of the game's own events.</summary>
    public sealed class Happening
    {
        internal Happening(in NativeEvent polled)
        {
            Id = polled.Number;
            Tick = polled.Tick;
            Certainty = polled.Certainty;
            Json = JsonValue.Parse(Native.Text(polled.Text));
        }

        /// <summary>The same for a prediction and its outcome.</summary>
        public ulong Id { get; }
        /// <summary>When it happened.</summary>
        public ulong Tick { get; }
        /// <summary>How sure it is.</summary>
        public Certainty Certainty { get; }
        /// <summary>The event, for the generated <c>GameEvent.FromJson</c>.</summary>
        public JsonValue Json { get; }
        /// <summary>Whether this is the first word of it: the moment to play its sound.</summary>
        public bool IsNew => Certainty == Certainty.Happened || Certainty == Certainty.Predicted;
    }

    /// <summary>A line of chat.</summary>
    public sealed class ChatLine
    {
        internal ChatLine(in NativeEvent polled)
        {
            Seat = Native.Seat(polled.Seat);
            Name = Native.Text(polled.Label);
            Text = Native.Text(polled.Text);
        }

        /// <summary>Who spoke; null for a spectator.</summary>
        public int? Seat { get; }
        /// <summary>The speaker's name.</summary>
        public string Name { get; }
        /// <summary>The line. It is a stranger's, so show it without rich text.</summary>
        public string Text { get; }
    }

    /// <summary>How a match ended.</summary>
    public sealed class MatchResult
    {
        internal MatchResult(in NativeEvent polled)
        {
            Winners = JsonValue.Parse(Native.Text(polled.Text)).ToList(seat => (int)seat.AsNumber());
            Reason = Native.Text(polled.Label);
        }

        /// <summary>The winning seats; none in a draw or a solo game.</summary>
        public IReadOnlyList<int> Winners { get; }
        /// <summary>Why, in the game's own word.</summary>
        public string Reason { get; }
    }

    /// <summary>Someone who has a seat now.</summary>
    public sealed class RosterEntry
    {
        internal RosterEntry(JsonValue json)
        {
            Seat = (int)json["seat"].AsNumber();
            Name = json["name"].AsText();
            IsConnected = json["connected"].AsBool();
            IsComputer = json["computer"].AsBool();
            Wins = (int)json["wins"].AsNumber();
            WantsRematch = json["rematch"].AsBool();
        }

        /// <summary>The seat.</summary>
        public int Seat { get; }
        /// <summary>The player's name.</summary>
        public string Name { get; }
        /// <summary>False while the seat is held for a player who has lost the connection.</summary>
        public bool IsConnected { get; }
        /// <summary>Whether the server plays this seat.</summary>
        public bool IsComputer { get; }
        /// <summary>Matches won in this room.</summary>
        public int Wins { get; }
        /// <summary>Whether the player has asked for a rematch.</summary>
        public bool WantsRematch { get; }
    }

    /// <summary>The last holder of a seat in a match that has ended. The seat may be someone else's by now.</summary>
    public sealed class Contestant
    {
        internal Contestant(JsonValue json)
        {
            Seat = (int)json["seat"].AsNumber();
            Name = json["name"].AsText();
            IsComputer = json["computer"].AsBool();
            IsYou = json["you"].AsBool();
        }

        /// <summary>The seat.</summary>
        public int Seat { get; }
        /// <summary>The player's name.</summary>
        public string Name { get; }
        /// <summary>Whether the server played the seat.</summary>
        public bool IsComputer { get; }
        /// <summary>Whether this very client played the seat.</summary>
        public bool IsYou { get; }
    }

    /// <summary>One room of the public list.</summary>
    public sealed class Listing
    {
        internal Listing(JsonValue json)
        {
            Code = json["room"].AsText();
            Players = (int)json["players"].AsNumber();
            Seats = (int)json["seats"].AsNumber();
            Spectators = (int)json["spectators"].AsNumber();
            IsOpen = json["open"].AsBool();
            Options = json["options"];
        }

        /// <summary>The room's code.</summary>
        public string Code { get; }
        /// <summary>The people who hold a seat, and the computer players that they have asked for.</summary>
        public int Players { get; }
        /// <summary>The room's seats.</summary>
        public int Seats { get; }
        /// <summary>The clients that only watch.</summary>
        public int Spectators { get; }
        /// <summary>Whether a newcomer would get a seat.</summary>
        public bool IsOpen { get; }
        /// <summary>All of the game's options.</summary>
        public JsonValue Options { get; }
    }
}
