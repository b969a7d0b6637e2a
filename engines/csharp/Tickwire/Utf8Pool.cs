#nullable enable
using System;
using System.Text;

namespace Tickwire
{
    /// <summary>Strings on their way to native code, in one array that is pinned for the call.</summary>
    internal sealed class Utf8Pool
    {
        private const int Absent = -1;
        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

        private byte[] bytes = new byte[64];
        private int length;

        public byte[] Bytes => bytes;

        /// <summary>Where the string that <see cref="Add"/> put at <paramref name="offset"/> is now.</summary>
        public static unsafe byte* Find(byte* pinned, int offset) => offset == Absent ? null : pinned + offset;

        /// <summary>One string by itself. Null stays null.</summary>
        public static byte[]? Encode(string? text)
        {
            var pool = new Utf8Pool();
            return pool.Add(text) == Absent ? null : pool.bytes;
        }

        public void Clear() => length = 0;

        public int Add(string? text)
        {
            if (text is null)
            {
                return Absent;
            }
            if (text.Contains('\0'))
            {
                throw new TickwireException(Status.BadText, "the text has a zero character in it");
            }
            int start = length;
            int needed = start + Strict.GetMaxByteCount(text.Length) + 1;
            if (bytes.Length < needed)
            {
                Array.Resize(ref bytes, Math.Max(needed, 2 * bytes.Length));
            }
            try
            {
                length += Strict.GetBytes(text, 0, text.Length, bytes, start);
            }
            catch (EncoderFallbackException)
            {
                throw new TickwireException(Status.BadText, "the text has half of a surrogate pair in it");
            }
            bytes[length++] = 0;
            return start;
        }
    }
}
