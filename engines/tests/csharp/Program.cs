using System;
using System.Globalization;

namespace Probe
{
    internal static class Program
    {
        public static readonly TimeSpan Frame = TimeSpan.FromMilliseconds(16);

        public static double Number(string text) => double.Parse(text, CultureInfo.InvariantCulture);

        public static void Print(FormattableString line) => Console.WriteLine(FormattableString.Invariant(line));

        private static void Main(string[] args)
        {
            switch (args[0])
            {
                case "parrot":
                    Parrot.Run(args[1], args[2], args[3]);
                    break;
                case "brawler":
                    Predicted.Brawler(args[1], args[2]);
                    break;
                case "fruit":
                    Predicted.Fruit(args[1], args[2]);
                    break;
                case "frames":
                    Frames.Run(args[1], args[2], (int)Number(args[3]));
                    break;
                case "offline":
                    OfflineChecks.Run();
                    break;
                case "online":
                    OnlineChecks.Run(args[1]);
                    break;
                default:
                    throw new ArgumentException($"there is no probe {args[0]}");
            }
        }
    }
}
