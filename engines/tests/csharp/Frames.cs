using System;
using System.Diagnostics;
using System.Threading;
using CubesGame;
using Tickwire;

namespace Probe
{
    /// <summary>Plays cubes, and prints its median frame in microseconds and what its frames allocated.</summary>
    internal static class Frames
    {
        private const int WarmUpFrames = 180;
        private static readonly Cube[] LastCube = new Cube[1];
        private static readonly Player[] LastPlayer = new Player[1];

        public static void Run(string server, string code, int frames)
        {
            using Room room = Room.Join(server, new JoinOptions(Game.Name, "csharp") { Room = code });
            var times = new long[frames];
            long allocated = 0;
            int entities = 0;
            for (int frame = -WarmUpFrames; frame < frames; frame++)
            {
                Thread.Sleep(Program.Frame);
                long before = GC.GetAllocatedBytesForCurrentThread();
                long began = Stopwatch.GetTimestamp();
                entities = Frame(room);
                long took = Stopwatch.GetTimestamp() - began;
                if (frame >= 0)
                {
                    times[frame] = took;
                    allocated += GC.GetAllocatedBytesForCurrentThread() - before;
                }
            }
            Array.Sort(times);
            Program.Print($"frame {times[frames / 2] * 1e6 / Stopwatch.Frequency:F1} entities {entities} allocated {allocated}");
        }

        /// <summary>Each entity is stored, so that the compiler cannot skip a field.</summary>
        private static int Frame(Room room)
        {
            room.Update();
            room.SetInput(default(Controls));
            Scene scene = room.Draw();
            int entities = 0;
            foreach (Cube cube in scene.All<Cube>())
            {
                LastCube[0] = cube;
                entities++;
            }
            foreach (Player player in scene.All<Player>())
            {
                LastPlayer[0] = player;
                entities++;
            }
            return entities;
        }
    }
}
