using System;
using DronesGame;
using Tickwire;

namespace Probe
{
    /// <summary>Does what the room's chat tells it.</summary>
    internal static class Parrot
    {
        public static void Run(string server, string game, string code)
        {
            using Room room = Room.Join(server, new JoinOptions(game, "parrot") { Room = code });
            bool isDone = false;
            room.Joined += () => Program.Print($"joined {room.Seat}");
            room.ViewChanged += (_, view) => Program.Print($"view {view}");
            room.Closed += reason => throw new InvalidOperationException(reason.ToString());
            room.Chatted += line =>
            {
                isDone |= line.Text == "bye";
                Obey(room, line.Text.Split(' ', 2));
            };
            while (!isDone)
            {
                room.Wait(Program.Frame);
                room.Update();
            }
        }

        private static void Obey(Room room, string[] words)
        {
            switch (words[0])
            {
                case "say":
                    room.Chat(words[1]);
                    break;
                case "play":
                    room.Command(new GomokuGame.GameCommand(words[1]));
                    break;
                case "throttle":
                    room.SetInput(new Controls { Throttle = (float)Program.Number(words[1]) });
                    break;
                case "look":
                    foreach (Drone drone in room.Draw().All<Drone>())
                    {
                        Program.Print($"sees {drone.Name} {drone.Entity.Position.X} {drone.Y}");
                    }
                    break;
            }
        }
    }
}
