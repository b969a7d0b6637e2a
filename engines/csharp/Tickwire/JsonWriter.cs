#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Tickwire
{
    /// <summary>A number with its text, so that one which a double cannot hold is written as it was read.</summary>
    internal sealed class JsonNumber
    {
        /// <summary>2^63.</summary>
        private const double MaxWhole = 9223372036854775808.0;

        public JsonNumber(double value, string text)
        {
            Value = value;
            Text = text;
        }

        public double Value { get; }
        public string Text { get; }

        /// <summary>Rust reads a whole number only if it has no exponent.</summary>
        public static JsonNumber Of(double value)
        {
            if (!double.IsFinite(value))
            {
                throw new ArgumentOutOfRangeException(nameof(value), value, "JSON has only finite numbers");
            }
            bool isWhole = value == Math.Floor(value) && Math.Abs(value) < MaxWhole;
            CultureInfo plain = CultureInfo.InvariantCulture;
            return new JsonNumber(value, isWhole ? ((long)value).ToString(plain) : value.ToString("G17", plain));
        }
    }

    internal static class JsonWriter
    {
        public static void Write(JsonValue value, StringBuilder text)
        {
            string separator = "";
            switch (value.Content)
            {
                case null:
                    text.Append("null");
                    break;
                case bool flag:
                    text.Append(flag ? "true" : "false");
                    break;
                case JsonNumber number:
                    text.Append(number.Text);
                    break;
                case string words:
                    Quote(words, text);
                    break;
                case JsonValue[] items:
                    text.Append('[');
                    foreach (JsonValue item in items)
                    {
                        Write(item, text.Append(separator));
                        separator = ",";
                    }
                    text.Append(']');
                    break;
                case Dictionary<string, JsonValue> members:
                    text.Append('{');
                    foreach (KeyValuePair<string, JsonValue> member in members)
                    {
                        Quote(member.Key, text.Append(separator));
                        Write(member.Value, text.Append(':'));
                        separator = ",";
                    }
                    text.Append('}');
                    break;
            }
        }

        private static void Quote(string words, StringBuilder text)
        {
            text.Append('"');
            foreach (char letter in words)
            {
                if (letter == '"' || letter == '\\')
                {
                    text.Append('\\').Append(letter);
                }
                else if (letter < ' ')
                {
                    text.Append("\\u").Append(((int)letter).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    text.Append(letter);
                }
            }
            text.Append('"');
        }
    }
}
