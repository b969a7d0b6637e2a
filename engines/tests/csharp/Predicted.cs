using System;
using System.Diagnostics;
using System.Threading;
using BrawlerGame;
using Tickwire;

namespace Probe
{
    /// <summary>Plays on a bad link until the match ends or enough is known.</summary>
    internal static class Predicted
    {
        private static readonly TimeSpan Rtt = TimeSpan.FromMilliseconds(150);
        private const float Loss = 0.02f;
        /// <summary>With the times below, the script that test_prediction.py gives the Rust client.</summary>
        private static readonly int[] Runs = { 1, 1, -1, 0, -1, 1, -1 };

        /// <summary>Runs and jumps, and prints where its hero is drawn.</summary>
        public static void Brawler(string server, string code)
        {
            using Room room = Room.Join(server, new JoinOptions(Game.Name, "csharp") { Room = code });
            room.SimulateLink(Rtt, Loss);
            var clock = Stopwatch.StartNew();
            while (room.Lineup == null && room.CloseReason == null)
            {
                Thread.Sleep(Program.Frame);
                room.Update();
                double seconds = clock.Elapsed.TotalSeconds;
                room.SetInput(new Controls { Run = Runs[(int)(seconds / 0.7) % Runs.Length], Jump = seconds % 1.3 < 0.1 });
                Scene scene = room.Draw();
                foreach (Hero hero in scene.All<Hero>())
                {
                    Program.Print($"hero {scene.OwnTick} {hero.X} {hero.Y}");
                }
            }
        }

        /// <summary>Drops fruit in inputs sync, and prints what became of its checksums.</summary>
        public static void Fruit(string server, string code)
        {
            using Room room = Room.Join(server, new JoinOptions(FruitGame.Game.Name, "csharp") { Room = code });
            room.SimulateLink(Rtt, Loss);
            int merges = 0;
            room.Happened += happening =>
                merges += happening.IsNew && FruitGame.GameEvent.FromJson(happening.Json) is FruitGame.MergeEvent ? 1 : 0;
            for (int frame = 0; room.CloseReason == null && (room.Stats.Checksums < 12 || merges == 0); frame++)
            {
                Thread.Sleep(Program.Frame);
                room.Update();
                if (room.Match != null && frame % 40 == 0)
                {
                    room.Command(new FruitGame.DropCommand(0.5));
                }
                room.Draw();
            }
            Stats stats = room.Stats;
            Program.Print($"fruit {room.Match?.Sync} {stats.Checksums} {stats.Desyncs} {stats.Rollbacks}");
        }
    }
}
