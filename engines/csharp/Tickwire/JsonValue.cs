#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// The JSON of a command, an event, a view or a room's options. .NET Standard 2.1 and Unity have no such type, and
    /// this package has no dependencies. Reading a value as a type that it does not have throws a
    /// <see cref="FormatException"/>.
    /// </summary>
    public sealed class JsonValue : ICommand
    {
        /// <summary>Null, a bool, a <see cref="JsonNumber"/>, a string, an array of values, or a dictionary of them.</summary>
        internal readonly object? Content;

        internal JsonValue(object? content)
        {
            Content = content;
        }

        /// <summary>JSON's null.</summary>
        public static JsonValue Null { get; } = new JsonValue(null);

        /// <summary>Whether it is null.</summary>
        public bool IsNull => Content is null;

        /// <summary>How Rust writes an enum: a string is a variant's name, and so is the key of an object with one member.
        /// Null for any other value.</summary>
        public string? VariantName =>
            Content is Dictionary<string, JsonValue> { Count: 1 } members ? members.Keys.First() : Content as string;

        private JsonValue[] Items => Content as JsonValue[] ?? throw Mismatch("an array");

        private Dictionary<string, JsonValue> Members => Content as Dictionary<string, JsonValue> ?? throw Mismatch("an object");

        /// <summary>An object's member; <see cref="Null"/> if it has none of that name.</summary>
        public JsonValue this[string key] => Members.TryGetValue(key, out JsonValue? member) ? member : Null;

        /// <summary>An array's item.</summary>
        public JsonValue this[int index] =>
            (uint)index < Items.Length ? Items[index] : throw Mismatch($"an array with an item {index}");

        /// <summary>Reads JSON text.</summary>
        public static JsonValue Parse(string text) => JsonReader.Read(text);

        /// <summary>True or false.</summary>
        public static JsonValue Of(bool value) => new JsonValue(value);

        /// <summary>A finite number.</summary>
        public static JsonValue Of(double value) => new JsonValue(JsonNumber.Of(value));

        /// <summary>A string.</summary>
        public static JsonValue Of(string value) => new JsonValue(value);

        /// <summary>An array of these items.</summary>
        public static JsonValue ArrayOf(params JsonValue[] items) => new JsonValue(items.ToArray());

        /// <summary>An object of these members. One whose value is C#'s null is left out.</summary>
        public static JsonValue ObjectOf(params (string Key, JsonValue? Value)[] members) =>
            new JsonValue(members.Where(member => member.Value != null).ToDictionary(member => member.Key, member => member.Value!));

        /// <summary>An array with a value for each item.</summary>
        public static JsonValue FromList<T>(IEnumerable<T> items, Func<T, JsonValue> write) =>
            new JsonValue(items.Select(write).ToArray());

        /// <summary>An object with a member for each entry.</summary>
        public static JsonValue FromMap<T>(IEnumerable<KeyValuePair<string, T>> entries, Func<T, JsonValue> write) =>
            new JsonValue(entries.ToDictionary(entry => entry.Key, entry => write(entry.Value)));

        /// <summary>True or false.</summary>
        public bool AsBool() => Content as bool? ?? throw Mismatch("true or false");

        /// <summary>A number. A whole one beyond 2^53 is rounded, but <see cref="ToString"/> has all its digits.</summary>
        public double AsNumber() => (Content as JsonNumber ?? throw Mismatch("a number")).Value;

        /// <summary>A string.</summary>
        public string AsText() => Content as string ?? throw Mismatch("a string");

        /// <summary>Reads each item of an array.</summary>
        public IReadOnlyList<T> ToList<T>(Func<JsonValue, T> read) => Items.Select(read).ToArray();

        /// <summary>Reads each member of an object.</summary>
        public IReadOnlyDictionary<string, T> ToMap<T>(Func<JsonValue, T> read) =>
            Members.ToDictionary(member => member.Key, member => read(member.Value));

        /// <summary>The exception for a value that is not what a reader expects, such as "a number".</summary>
        public FormatException Mismatch(string expected) => new FormatException($"{this} is not {expected}");

        /// <summary>Its JSON text.</summary>
        public override string ToString()
        {
            var text = new StringBuilder();
            JsonWriter.Write(this, text);
            return text.ToString();
        }

        JsonValue ICommand.ToJson() => this;
    }
}
