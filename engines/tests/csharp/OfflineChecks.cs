using System;
using System.Collections.Generic;
using System.Globalization;
using System.Numerics;
using SpecimenGame;
using Tickwire;
using static Probe.Check;

namespace Probe
{
    /// <summary>The package and the generated types, on a native library that has the specimen's rules.</summary>
    internal static class OfflineChecks
    {
        public static void Run()
        {
            // Its numbers have a decimal comma.
            CultureInfo.CurrentCulture = new CultureInfo("de-DE");
            EveryTypeOfFieldIsRead();
            InputReachesTheGameWithItsDefaults();
            CommandsComeBackAsEvents();
            AMirrorFollowsTheEntities();
            FramesWithTextAllocateNothing();
            AComputerIsPlayedToAResult();
            MistakesThrowAndLoseNothing();
            APanicClosesTheRoom();
            JsonIsReadStrictlyAndWrittenBack();
            Program.Print($"all passed");
        }

        private static Room Specimen(SyncMode sync = SyncMode.Snapshots)
        {
            Room room = Room.PlayOffline(new JoinOptions(Game.Name, "ada") { Sync = sync });
            Await(room, () => room.Draw().Entities.Length == 1);
            return room;
        }

        private static Thing Drawn(Room room, int index = 0)
        {
            Scene scene = room.Draw();
            return scene.As<Thing>(scene.Entities[index])!.Value;
        }

        private static void EveryTypeOfFieldIsRead()
        {
            using Room room = Specimen();
            Thing thing = Drawn(room);
            Equal(thing.Entity.Seat, 0);
            Equal(thing.Entity.Position, new Vector3(1, 2, 3));
            Equal((thing.Entity.Rotation - new Quaternion(0.5f, 0.5f, 0.5f, 0.5f)).Length() < 0.01, true);
            Equal(thing.Rotation, thing.Entity.Rotation);
            Equal(thing.Big, (1L << 40) - 1);
            Equal(thing.EntityField, 0u);
            Equal(thing.Field2ndWay, new Vector3(4, 5, -6));
            Equal(thing.ThingField, "Zoë 象棋");
            Equal(thing.ToStringField.Span.SequenceEqual(stackalloc[] { -9, 0, 9 }), true);
            Equal(thing.Secret, "mine");

            room.Command(new ToggleCommand());
            Await(room, () => room.Draw().Entities.Length == 2);
            Equal(Drawn(room, 1).Secret, null);
            Scene scene = room.Draw();
            Entity other = scene.Entities[1];
            Equal(scene.As<GameKind>(other), null);
            Equal(scene.FieldsOf(other).Number(scene.KindOf(other).IndexOf("z")), 3f);
            Fails(Status.NotFound, () => scene.FieldsOf(other).Flag(0));
            Fails(Status.NotFound, () => scene.KindOf(other).IndexOf("w"));
            Fails(Status.NotFound, () => scene.All<OutdatedThing>());
        }

        private static void InputReachesTheGameWithItsDefaults()
        {
            using Room room = Specimen();
            Equal(room.SetInput(new Controls { Lean = -0.5f, Horn = true }), true);
            Await(room, () => Drawn(room).Horn && Drawn(room).Lean == -0.5f);
            Equal(Drawn(room).Gear, 3);
            room.SetInput(new Controls { Gear = 9 });
            Await(room, () => Drawn(room).Gear == 5);
            Equal(room.SetInput(default(Controls), seat: 1), false);
        }

        private static void CommandsComeBackAsEvents()
        {
            using Room room = Specimen();
            var events = new List<GameEvent>();
            var answers = new List<(ulong?, string)>();
            room.Happened += happening => events.Add(GameEvent.FromJson(happening.Json));
            room.Accepted += number => answers.Add((number, "accepted"));
            room.Refused += (number, reason) => answers.Add((number, reason.Code));
            var hands = new Dictionary<string, IReadOnlyList<DealCommandHandsItemItem>>
            {
                ["\"ada\"\n🂡"] = new DealCommandHandsItemItem[] { new SpadesDealCommandHandsItemItem() },
            };
            ulong deal = room.Command(new DealCommand("first", hands, stake: 0.1));
            room.Command(new PairCommand(-3, true));
            Await(room, () => events.Count == 2);
            var dealt = (DealEvent)events[0];
            Equal((dealt.Class, dealt.ToWhom, dealt.Stake), ("first", null, 0.1));
            Equal(dealt.Hands["\"ada\"\n🂡"][0] is SpadesDealEventHandsItemItem, true);
            Equal(events[1] is PairEvent { Item1: -3, Item2: true }, true);

            ulong nonsense = room.Command(JsonValue.Of("nonsense"));
            Await(room, () => answers.Count == 3);
            Equal((answers[0], answers[2]), ((deal, "accepted"), (nonsense, "bad_command")));
        }

        private static void AMirrorFollowsTheEntities()
        {
            using Room room = Specimen();
            var log = new List<string>();
            var mirror = new Mirror<string>(
                (kind, entity) => $"{kind.Name} {entity.Id}",
                (shown, _) => log.AddRange(log.Contains(shown) ? Array.Empty<string>() : new[] { shown }),
                shown => log.Add($"no {shown}"));
            foreach (int lines in new[] { 2, 3 })
            {
                room.Command(new ToggleCommand());
                Await(room, () =>
                {
                    mirror.Apply(room.Draw());
                    return log.Count == lines;
                });
            }
            Equal((mirror.Find(0), mirror.Find(1)), ("thing 0", null));
            mirror.Clear();
            Equal(string.Join(", ", log), "thing 0, thing 1, no thing 1, no thing 0");
        }

        private static void FramesWithTextAllocateNothing()
        {
            using Room room = Specimen();
            var mirror = new Mirror<string>((kind, _) => kind.Name, (_, _) => { }, _ => { });
            long before = 0;
            int letters = 0;
            for (int frame = 0; frame < 40; frame++)
            {
                before = frame == 10 ? GC.GetAllocatedBytesForCurrentThread() : before;
                room.Wait(Program.Frame);
                room.Update();
                room.SetInput(new Controls { Horn = frame % 2 == 0 });
                Scene scene = room.Draw();
                mirror.Apply(scene);
                foreach (Thing thing in scene.All<Thing>())
                {
                    letters += thing.ThingField.Length;
                }
            }
            Equal(GC.GetAllocatedBytesForCurrentThread() - before, 0);
            Equal(letters, 40 * 6);
        }

        private static void AComputerIsPlayedToAResult()
        {
            using Room room = Room.PlayOffline(new JoinOptions(TictactoeGame.Game.Name, "ada") { Computer = "hard,least_ms=0" });
            MatchResult? result = null;
            room.Ended += ended => result = ended;
            room.ViewChanged += (_, json) =>
            {
                foreach (string move in TictactoeGame.GameView.FromJson(json).Legal)
                {
                    room.Command(new TictactoeGame.GameCommand(move));
                    break;
                }
            };
            Await(room, () => result != null);
            Contestant winner = room.Lineup![result!.Winners[0]];
            Equal((winner.IsComputer, winner.IsYou, room.Match!.Sync), (true, false, null));
            Equal((room.Roster.Count, room.Roster[0].Name, room.Draw().Entities.Length), (2, "ada", 0));
        }

        private static void MistakesThrowAndLoseNothing()
        {
            Fails(Status.NotFound, () => Room.PlayOffline(new JoinOptions("drones", "ada")));
            Fails(Status.BadArgument, () => Room.Join("127.0.0.1", new JoinOptions("drones", "ada")));
            Fails(Status.NullPointer, () => Room.PlayOffline(new JoinOptions(Game.Name, null!)));
            Room room = Specimen();
            Fails(Status.BadText, () => room.Chat("half \ud83c"));
            Fails(Status.BadText, () => room.Chat("cut \0 short"));
            Fails(Status.BadArgument, () => room.SetInput(new DronesGame.Controls()));

            int heard = 0;
            room.Chatted += line => heard += line.Text == "boom" ? throw new TimeoutException() : 1;
            room.Chat("boom");
            room.Chat("after");
            Throws<TimeoutException>(() => Await(room, () => false));
            Await(room, () => heard == 1);

            Scene scene = room.Draw();
            room.Joined += room.Dispose;
            room.AddSeat("bob");
            Throws<ObjectDisposedException>(() => Await(room, () => false));
            Equal(room.Seats.Count, 2);
            room.Dispose();
            Equal(scene.As<Thing>(scene.Entities[0])!.Value.Secret, "mine");
        }

        private static void APanicClosesTheRoom()
        {
            foreach (SyncMode sync in new[] { SyncMode.Snapshots, SyncMode.Inputs })
            {
                using Room room = Specimen(sync);
                room.Command(new PanicCommand());
                Await(room, () => room.CloseReason != null);
                Equal(room.CloseReason!.Code, "game_fault");
                Equal(room.SetInput(default(Controls)), false);
                Fails(Status.Panic, () => room.Chat("hello"));
            }
        }

        private static void JsonIsReadStrictlyAndWrittenBack()
        {
            const string Plain = "{\"a\":[1.5,-2e-3,18446744073709551615,true,null,{}],\"\\\"\\u0001\":\"é\"}";
            Equal(JsonValue.Parse(Plain).ToString(), Plain);
            Equal(JsonValue.Parse(" [ \"\\ud83c\\udca1\\t\\/\" ] ")[0].AsText(), "🂡\t/");
            Equal(JsonValue.ArrayOf(JsonValue.Of(1e15), JsonValue.Of(0.5)).ToString(), "[1000000000000000,0.5]");
            foreach (string text in new[] { "", "[1,]", "[1 2]", "{\"a\" 1}", "\"open", "\"\\x\"", "1 1", new string('[', 100_000) })
            {
                Throws<FormatException>(() => JsonValue.Parse(text));
            }
            Throws<FormatException>(() => GameEvent.FromJson(JsonValue.Of("newer")));
            Throws<ArgumentOutOfRangeException>(() => JsonValue.Of(double.NaN));
        }

        private readonly struct OutdatedThing : IEntityView<OutdatedThing>
        {
            public Kind Kind => new Kind("thing", ("x", "number"));

            public OutdatedThing Read(in Entity entity, in Fields fields) => default;
        }
    }
}
