#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Tickwire
{
    /// <summary>Turns UTF-8 into strings, and allocates only for text that it has not seen lately.</summary>
    internal sealed class TextCache
    {
        /// <summary>A cache that has grown to this starts afresh.</summary>
        private const int Capacity = 1 << 14;

        private readonly Dictionary<Memory<byte>, string> known =
            new Dictionary<Memory<byte>, string>(new ByContent());

        public string Decode(Memory<byte> bytes)
        {
            if (known.TryGetValue(bytes, out string? text))
            {
                return text;
            }
            if (known.Count == Capacity)
            {
                known.Clear();
            }
            text = Encoding.UTF8.GetString(bytes.Span);
            known.Add(bytes.ToArray(), text);
            return text;
        }

        private sealed class ByContent : IEqualityComparer<Memory<byte>>
        {
            public bool Equals(Memory<byte> x, Memory<byte> y) => x.Span.SequenceEqual(y.Span);

            public int GetHashCode(Memory<byte> bytes)
            {
                var hash = default(HashCode);
                foreach (byte part in bytes.Span)
                {
                    hash.Add(part);
                }
                return hash.ToHashCode();
            }
        }
    }
}
