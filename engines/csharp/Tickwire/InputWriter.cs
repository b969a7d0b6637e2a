#nullable enable
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>What a player holds. <c>tickwire types --lang csharp</c> writes a game's own.</summary>
    public interface IControls
    {
        /// <summary>Sets each field. One that is left out is untouched by the player.</summary>
        void Write(InputWriter input);
    }

    /// <summary>Takes the fields of an input by name.</summary>
    public sealed class InputWriter
    {
        /// <summary>An input has 64 bits.</summary>
        private const int MaxFields = 64;

        private readonly Utf8Pool names = new Utf8Pool();
        private readonly List<(int Name, double Value)> fields = new List<(int, double)>();

        internal InputWriter()
        {
        }

        /// <summary>A number, an angle or a whole number. It is clamped to the field's range.</summary>
        public void Set(string name, double value)
        {
            if (fields.Count == MaxFields)
            {
                throw new TickwireException(Status.BadArgument, $"an input has at most {MaxFields} fields");
            }
            fields.Add((names.Add(name), value));
        }

        /// <summary>A button.</summary>
        public void Set(string name, bool isDown) => Set(name, isDown ? 1 : 0);

        internal void Clear()
        {
            names.Clear();
            fields.Clear();
        }

        internal unsafe Status Send(ulong room, int seat)
        {
            NativeControl* controls = stackalloc NativeControl[fields.Count];
            fixed (byte* texts = names.Bytes)
            {
                for (int index = 0; index < fields.Count; index++)
                {
                    controls[index].Name = Utf8Pool.Find(texts, fields[index].Name);
                    controls[index].Value = fields[index].Value;
                }
                return Native.tickwire_set_input(room, seat, controls, (nuint)fields.Count);
            }
        }
    }
}
