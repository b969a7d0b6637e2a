#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Tickwire
{
    internal sealed class JsonReader
    {
        /// <summary>As in the server's own reader. Without a limit, a hostile server could overflow the stack.</summary>
        private const int MaxDepth = 128;
        private const string Escapes = "\"\\/bfnrt";
        private const string Escaped = "\"\\/\b\f\n\r\t";

        private readonly string text;
        private int next;

        private JsonReader(string text)
        {
            this.text = text;
        }

        public static JsonValue Read(string text)
        {
            var reader = new JsonReader(text);
            JsonValue value = reader.Value(0);
            reader.SkipWhile(" \t\r\n");
            return reader.next == text.Length ? value : throw reader.Expected("the end");
        }

        private FormatException Expected(string what) => new FormatException($"JSON needs {what} at character {next}");

        private void SkipWhile(string letters)
        {
            while (next < text.Length && letters.Contains(text[next]))
            {
                next++;
            }
        }

        private bool Take(string token)
        {
            SkipWhile(" \t\r\n");
            bool isThere = string.CompareOrdinal(text, next, token, 0, token.Length) == 0;
            next += isThere ? token.Length : 0;
            return isThere;
        }

        private void Require(string token)
        {
            if (!Take(token))
            {
                throw Expected(token);
            }
        }

        private JsonValue Value(int depth)
        {
            if (depth > MaxDepth)
            {
                throw Expected($"at most {MaxDepth} levels");
            }
            if (Take("null"))
            {
                return JsonValue.Null;
            }
            if (Take("true"))
            {
                return JsonValue.Of(true);
            }
            if (Take("false"))
            {
                return JsonValue.Of(false);
            }
            if (Take("\""))
            {
                return JsonValue.Of(RestOfString());
            }
            if (Take("["))
            {
                return new JsonValue(RestOfArray(depth));
            }
            return new JsonValue(Take("{") ? RestOfObject(depth) : (object)Number());
        }

        private JsonValue[] RestOfArray(int depth)
        {
            var items = new List<JsonValue>();
            while (!Take("]"))
            {
                if (items.Count > 0)
                {
                    Require(",");
                }
                items.Add(Value(depth + 1));
            }
            return items.ToArray();
        }

        private Dictionary<string, JsonValue> RestOfObject(int depth)
        {
            var members = new Dictionary<string, JsonValue>();
            while (!Take("}"))
            {
                if (members.Count > 0)
                {
                    Require(",");
                }
                Require("\"");
                string key = RestOfString();
                Require(":");
                members[key] = Value(depth + 1);
            }
            return members;
        }

        private JsonNumber Number()
        {
            int start = next;
            SkipWhile("+-.0123456789Ee");
            string digits = text.Substring(start, next - start);
            bool isNumber = double.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out double value);
            return isNumber ? new JsonNumber(value, digits) : throw Expected("a value");
        }

        private string RestOfString()
        {
            var words = new StringBuilder();
            for (char letter = Letter(); letter != '"'; letter = Letter())
            {
                words.Append(letter == '\\' ? RestOfEscape() : letter);
            }
            return words.ToString();
        }

        private char Letter() => next < text.Length ? text[next++] : throw Expected("the end of a string");

        private char RestOfEscape()
        {
            char letter = Letter();
            if (Escapes.Contains(letter))
            {
                return Escaped[Escapes.IndexOf(letter)];
            }
            string digits = letter == 'u' ? new string(new[] { Letter(), Letter(), Letter(), Letter() }) : "";
            bool isUnit = ushort.TryParse(digits, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out ushort unit);
            return isUnit ? (char)unit : throw Expected("an escape");
        }
    }
}
