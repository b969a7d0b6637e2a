using System.Collections.Generic;
using Tickwire;
using static Probe.Check;

namespace Probe
{
    /// <summary>The ways into a room, on a real server.</summary>
    internal static class OnlineChecks
    {
        public static void Run(string server)
        {
            JsonValue options = JsonValue.ObjectOf(("seats", JsonValue.Of(1)));
            using Room first = Room.Join(server, new JoinOptions("drones", "Zoë") { Room = "solo", Options = options });
            Equal(first.SetInput(default(DronesGame.Controls)), false);
            Fails(Status.NotReady, () => first.Chat("too early"));
            Await(first, () => first.Match != null && first.Roster.Count == 1);
            Equal((first.Code, first.Match!.Seats, first.Match.TickRate, first.Roster[0].Name), ("solo", 1, 60, "Zoë"));

            using Room lobby = Room.ListRooms(server, new JoinOptions("drones", ""));
            IReadOnlyList<Listing>? rooms = null;
            lobby.Listed += listed => rooms = listed;
            Await(lobby, () => rooms != null);
            Equal((rooms![0].Code, rooms[0].IsOpen, rooms[0].Options["seats"].AsNumber()), ("solo", false, 1));

            using Room late = Room.Join(server, new JoinOptions("drones", "bob") { Room = "solo" });
            (ulong?, string)? refusal = null;
            late.Refused += (number, reason) => refusal = (number, reason.Code);
            Await(late, () => late.CloseReason != null);
            Equal(refusal, (null, "room_full"));

            using Room watcher = Room.Join(server, new JoinOptions("drones", "eve") { Room = "solo", Spectate = true });
            Await(watcher, () => watcher.Draw().Entities.Length > 0);
            Equal((watcher.Seat, watcher.SetInput(default(DronesGame.Controls))), (null, false));

            using Room again = Room.Join(server, new JoinOptions("drones", "Zoë") { Room = "solo", Resume = first.ResumeToken });
            Await(again, () => again.Seat == 0);
            Await(first, () => first.CloseReason?.Code == "replaced");

            using Room fooled = Room.Join(server, new JoinOptions("drones", "ada") { Pin = new string('0', 64) });
            Await(fooled, () => fooled.CloseReason != null);
            Equal(fooled.CloseReason!.Message.Contains("pin"), true);
            Program.Print($"all passed");
        }
    }
}
