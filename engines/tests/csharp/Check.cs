using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using Tickwire;

namespace Probe
{
    internal static class Check
    {
        /// <summary>Only turns a hang into a failure.</summary>
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

        public static void Equal<T>(T found, T wanted, [CallerLineNumber] int line = 0)
        {
            if (!Equals(found, wanted))
            {
                throw new InvalidOperationException($"line {line}: {found} is not {wanted}");
            }
        }

        public static T Throws<T>(Action act, [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                act();
            }
            catch (T thrown)
            {
                return thrown;
            }
            throw new InvalidOperationException($"line {line}: nothing was thrown");
        }

        public static void Fails(Status status, Action act, [CallerLineNumber] int line = 0) =>
            Equal(Throws<TickwireException>(act, line).Status, status, line);

        public static void Await(Room room, Func<bool> isReached, [CallerLineNumber] int line = 0)
        {
            var clock = Stopwatch.StartNew();
            for (room.Update(); !isReached(); room.Update())
            {
                Equal(clock.Elapsed < Patience, true, line);
                room.Wait(Program.Frame);
            }
        }
    }
}
