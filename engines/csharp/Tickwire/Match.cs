#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>What stays the same throughout a match.</summary>
    public sealed class Match
    {
        internal Match(JsonValue json)
        {
            Number = (int)json["number"].AsNumber();
            if (!json["sync"].IsNull)
            {
                Sync = json["sync"].AsText() == "inputs" ? SyncMode.Inputs : SyncMode.Snapshots;
            }
            TickRate = (int)json["tick_rate"].AsNumber();
            Seats = (int)json["seats"].AsNumber();
            Options = json["options"];
            Kinds = json["kinds"].ToList(ReadKind);
        }

        /// <summary>Counts the room's matches from 1.</summary>
        public int Number { get; }
        /// <summary>How this client is sent the match; null in a turn-based game, which sends views.</summary>
        public SyncMode? Sync { get; }
        /// <summary>Ticks in a second.</summary>
        public int TickRate { get; }
        /// <summary>The room's seats.</summary>
        public int Seats { get; }
        /// <summary>All of the game's options.</summary>
        public JsonValue Options { get; }
        /// <summary>The game's kinds of entity.</summary>
        public IReadOnlyList<Kind> Kinds { get; }

        private static Kind ReadKind(JsonValue json)
        {
            var fields = json["fields"].ToList(field => (field["name"].AsText(), field["type"].AsText()));
            return new Kind(json["name"].AsText(), fields.ToArray());
        }
    }

    /// <summary>A kind of entity.</summary>
    public sealed class Kind
    {
        private readonly (string Name, string Type)[] fields;

        /// <summary>A kind with these fields, as generated code expects it.</summary>
        public Kind(string name, params (string Name, string Type)[] fields)
        {
            Name = name;
            this.fields = fields;
            Layout = string.Join(", ", fields.Select(field => $"{field.Type} {JsonValue.Of(field.Name)}"));
        }

        /// <summary>Its name.</summary>
        public string Name { get; }
        /// <summary>Its fields, in the order of their indices. A type is a word such as "number" or "text".</summary>
        public IReadOnlyList<(string Name, string Type)> Fields => fields;

        /// <summary>Equal for kinds whose entities are read alike.</summary>
        internal string Layout { get; }

        /// <summary>A field's index, for <see cref="Tickwire.Fields"/>.</summary>
        public int IndexOf(string field)
        {
            for (int index = 0; index < fields.Length; index++)
            {
                if (fields[index].Name == field)
                {
                    return index;
                }
            }
            throw new TickwireException(Status.NotFound, $"a {Name} has no field \"{field}\"; it has {Layout}");
        }
    }
}
