#nullable enable
using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>One of a game's commands. <c>tickwire types --lang csharp</c> writes a game's own.</summary>
    public interface ICommand
    {
        /// <summary>The command as the game's rules read it.</summary>
        JsonValue ToJson();
    }

    /// <summary>
    /// A client in a room, or on its way there. On each frame, call <see cref="Update"/>, set the input, and
    /// <see cref="Draw"/>. Use it from one thread at a time. Disposing of it gives up its seats.
    /// </summary>
    public sealed unsafe class Room : IDisposable
    {
        private readonly RoomHandle handle;
        private readonly InputWriter input = new InputWriter();
        private readonly Scene scene = new Scene();
        private readonly Queue<Action> pending = new Queue<Action>();
        private Match? drawnMatch;

        private Room(ulong opened)
        {
            handle = new RoomHandle(opened);
        }

        /// <summary>The client is in its room: at first, after each reconnect, and when it gains a seat.</summary>
        public event Action? Joined;
        /// <summary>A match began, or the client entered one.</summary>
        public event Action<Match>? Started;
        /// <summary><see cref="Roster"/> changed.</summary>
        public event Action? RosterChanged;
        /// <summary>One of the game's own events.</summary>
        public event Action<Happening>? Happened;
        /// <summary>In a turn-based game: a seat, or null for a spectator, and all that it may know now.</summary>
        public event Action<int?, JsonValue>? ViewChanged;
        /// <summary>Someone spoke.</summary>
        public event Action<ChatLine>? Chatted;
        /// <summary>The request with this number took effect.</summary>
        public event Action<ulong>? Accepted;
        /// <summary>The request with this number, or for null the join itself, was refused.</summary>
        public event Action<ulong?, Reason>? Refused;
        /// <summary>The match is over. <see cref="Lineup"/> names its winners.</summary>
        public event Action<MatchResult>? Ended;
        /// <summary>The client's state differed from the server's at this tick. A fresh one is on its way.</summary>
        public event Action<ulong>? Desynced;
        /// <summary>The client was away for so long that some events and chat are lost.</summary>
        public event Action? Missed;
        /// <summary>The connection is lost, and the client is getting its seats back.</summary>
        public event Action<Reason>? Reconnecting;
        /// <summary>The answer to <see cref="ListRooms"/>.</summary>
        public event Action<IReadOnlyList<Listing>>? Listed;
        /// <summary>The client has ended for good.</summary>
        public event Action<Reason>? Closed;

        /// <summary>The room's code; null until it is joined.</summary>
        public string? Code { get; private set; }
        /// <summary>The secret with which a later run of the program takes these seats back.</summary>
        public string? ResumeToken { get; private set; }
        /// <summary>This client's seats, in the order in which it got them.</summary>
        public IReadOnlyList<int> Seats { get; private set; } = Array.Empty<int>();
        /// <summary>The first of those; null for a spectator, and until the room is joined.</summary>
        public int? Seat => Seats.Count > 0 ? Seats[0] : default(int?);
        /// <summary>Who sits in the room now.</summary>
        public IReadOnlyList<RosterEntry> Roster { get; private set; } = Array.Empty<RosterEntry>();
        /// <summary>Who played the match that has ended; null while one is on.</summary>
        public IReadOnlyList<Contestant>? Lineup { get; private set; }
        /// <summary>The current match; null until one begins.</summary>
        public Match? Match { get; private set; }
        /// <summary>Why the client has ended, if it has.</summary>
        public Reason? CloseReason { get; private set; }

        /// <summary>Figures for a net graph.</summary>
        public Stats Stats
        {
            get
            {
                Stats stats;
                handle.Check(Native.tickwire_stats(handle.Value, &stats));
                return stats;
            }
        }

        /// <summary>Starts to join a room on the server at "HOST:PORT". How that ends comes as events. It blocks only
        /// to look the name up.</summary>
        public static Room Join(string server, JoinOptions options) => new Room(options.Open(server, Native.tickwire_join));

        /// <summary>Opens a room in this process. The native library must have the game's rules.</summary>
        public static Room PlayOffline(JoinOptions options) =>
            new Room(options.Open(null, (_, join, room) => Native.tickwire_play_offline(join, room)));

        /// <summary>Asks for a game's public rooms, which come as <see cref="Listed"/>. The client then closes.</summary>
        public static Room ListRooms(string server, JoinOptions options) =>
            new Room(options.Open(server, Native.tickwire_list_rooms));

        /// <summary>Exchanges what is due with the room, without blocking, and raises its events on this thread. If a
        /// handler throws, the events after it are raised by the next call.</summary>
        public void Update()
        {
            Status status = Native.tickwire_update(handle.Value);
            // A client that has ended says why in its last event. If Tickwire itself has panicked, polling fails too.
            if (status != Status.Closed && status != Status.Panic)
            {
                handle.Check(status);
            }
            // All are read before any is raised, so that the properties are whole whatever a handler does.
            NativeEvent polled;
            while ((status = Native.tickwire_poll_event(handle.Value, &polled)) != Status.NoEvent)
            {
                handle.Check(status);
                Take(polled);
            }
            while (handle.IsOpen && pending.Count > 0)
            {
                pending.Dequeue()();
            }
        }

        /// <summary>Sleeps until there is reason to update, and at most this long. For a program without frames.</summary>
        public void Wait(TimeSpan longest) =>
            handle.Check(Native.tickwire_wait(handle.Value, (uint)Math.Clamp(longest.TotalMilliseconds, 0, uint.MaxValue)));

        /// <summary>What to draw now: the player's own entities and those near them predicted, the others interpolated.
        /// Outside a real-time match it is empty. Call it once a frame.</summary>
        public Scene Draw()
        {
            NativeScene drawn;
            handle.Check(Native.tickwire_scene(handle.Value, &drawn));
            scene.Fill(drawn, Match == drawnMatch ? null : Match);
            drawnMatch = Match;
            GC.KeepAlive(handle);
            return scene;
        }

        /// <summary>Sets what a seat, by default the first, holds from now on.</summary>
        /// <returns>False if there is no match or no seat to hold it for, or the client has ended.</returns>
        public bool SetInput<T>(T controls, int? seat = null) where T : IControls
        {
            input.Clear();
            controls.Write(input);
            Status status = input.Send(handle.Value, seat ?? Native.NoSeat);
            if (status == Status.NotReady || status == Status.NoSeat || status == Status.Closed || status == Status.Panic)
            {
                return false;
            }
            handle.Check(status);
            return true;
        }

        /// <summary>Lets go of every seat's controls at once, for a game that is about to be put in the background.</summary>
        public void ReleaseInputs() => handle.Check(Native.tickwire_release_inputs(handle.Value));

        /// <summary>Gives one of the game's commands. Like each request, it takes effect exactly once or is refused.</summary>
        /// <returns>The number that comes back in <see cref="Accepted"/> or <see cref="Refused"/>.</returns>
        public ulong Command(ICommand command, int? seat = null)
        {
            ulong number;
            fixed (byte* json = Utf8Pool.Encode(command.ToJson().ToString()))
            {
                handle.Check(Native.tickwire_command(handle.Value, seat ?? Native.NoSeat, json, &number));
            }
            return number;
        }

        /// <summary>A request to say a line to the room.</summary>
        public ulong Chat(string line)
        {
            ulong number;
            fixed (byte* text = Utf8Pool.Encode(line))
            {
                handle.Check(Native.tickwire_chat(handle.Value, text, &number));
            }
            return number;
        }

        /// <summary>A request to play another match after this one has ended.</summary>
        public ulong Rematch()
        {
            ulong number;
            handle.Check(Native.tickwire_rematch(handle.Value, &number));
            return number;
        }

        /// <summary>A request for computer players of a level, such as "hard", in the empty seats.</summary>
        public ulong AddComputers(string level)
        {
            ulong number;
            fixed (byte* text = Utf8Pool.Encode(level))
            {
                handle.Check(Native.tickwire_add_computers(handle.Value, text, &number));
            }
            return number;
        }

        /// <summary>A request for one more seat, for a player on the same couch.</summary>
        public ulong AddSeat(string name, string? token = null)
        {
            ulong number;
            fixed (byte* nameText = Utf8Pool.Encode(name), tokenText = Utf8Pool.Encode(token))
            {
                handle.Check(Native.tickwire_add_seat(handle.Value, nameText, tokenText, &number));
            }
            return number;
        }

        /// <summary>Makes the link worse, to try a game on it: adds up to 5 s to the round trip, and loses a share of the
        /// packets each way, from 0 to 1.</summary>
        public void SimulateLink(TimeSpan rtt, float loss) =>
            handle.Check(Native.tickwire_simulate_link(handle.Value, (float)rtt.TotalMilliseconds, loss));

        /// <summary>Leaves the room. No event is raised after this.</summary>
        public void Dispose() => handle.Dispose();

        private static Reason ReasonOf(in NativeEvent polled) => new Reason(Native.Text(polled.Label), Native.Text(polled.Text));

        private static JsonValue JsonOf(in NativeEvent polled) => JsonValue.Parse(Native.Text(polled.Text));

        /// <summary>Brings the properties up to date with an event, and queues it to be raised.</summary>
        private void Take(in NativeEvent polled)
        {
            ulong number = polled.Number;
            switch (polled.Kind)
            {
                case EventKind.Joined:
                    ReadMembership();
                    pending.Enqueue(() => Joined?.Invoke());
                    break;
                case EventKind.Started:
                    ReadMatch();
                    if (Match is { } match)
                    {
                        pending.Enqueue(() => Started?.Invoke(match));
                    }
                    break;
                case EventKind.Roster:
                    Roster = ReadJson(Native.tickwire_roster_json).ToList(json => new RosterEntry(json));
                    pending.Enqueue(() => RosterChanged?.Invoke());
                    break;
                case EventKind.Lineup:
                    ReadLineup();
                    break;
                case EventKind.Game:
                    var happening = new Happening(polled);
                    pending.Enqueue(() => Happened?.Invoke(happening));
                    break;
                case EventKind.View:
                    int? seat = Native.Seat(polled.Seat);
                    JsonValue view = JsonOf(polled);
                    pending.Enqueue(() => ViewChanged?.Invoke(seat, view));
                    break;
                case EventKind.Chat:
                    var line = new ChatLine(polled);
                    pending.Enqueue(() => Chatted?.Invoke(line));
                    break;
                case EventKind.Accepted:
                    pending.Enqueue(() => Accepted?.Invoke(number));
                    break;
                case EventKind.Refused:
                    Reason refusal = ReasonOf(polled);
                    pending.Enqueue(() => Refused?.Invoke(number == 0 ? default(ulong?) : number, refusal));
                    break;
                case EventKind.Ended:
                    var result = new MatchResult(polled);
                    pending.Enqueue(() => Ended?.Invoke(result));
                    break;
                case EventKind.Desync:
                    ulong tick = polled.Tick;
                    pending.Enqueue(() => Desynced?.Invoke(tick));
                    break;
                case EventKind.Missed:
                    pending.Enqueue(() => Missed?.Invoke());
                    break;
                case EventKind.Reconnecting:
                    Reason loss = ReasonOf(polled);
                    pending.Enqueue(() => Reconnecting?.Invoke(loss));
                    break;
                case EventKind.Rooms:
                    IReadOnlyList<Listing> rooms = JsonOf(polled).ToList(json => new Listing(json));
                    pending.Enqueue(() => Listed?.Invoke(rooms));
                    break;
                case EventKind.Closed:
                    Reason end = CloseReason = ReasonOf(polled);
                    pending.Enqueue(() => Closed?.Invoke(end));
                    break;
            }
        }

        private JsonValue ReadJson(RoomHandle.TextGetter get) => JsonValue.Parse(handle.Read(get) ?? "null");

        private void ReadMembership()
        {
            Code = handle.Read(Native.tickwire_room_code);
            ResumeToken = handle.Read(Native.tickwire_resume_token);
            var seats = new List<int>();
            while (true)
            {
                int seat;
                handle.Check(Native.tickwire_seat(handle.Value, (uint)seats.Count, &seat));
                if (seat == Native.NoSeat)
                {
                    break;
                }
                seats.Add(seat);
            }
            Seats = seats;
            // A quick match that has not begun may have moved to another room.
            ReadMatch();
        }

        private void ReadMatch()
        {
            JsonValue json = ReadJson(Native.tickwire_match_json);
            Match = json.IsNull ? null : new Match(json);
            ReadLineup();
        }

        private void ReadLineup()
        {
            JsonValue json = ReadJson(Native.tickwire_lineup_json);
            Lineup = json.IsNull ? null : json.ToList(contestant => new Contestant(contestant));
        }
    }
}
