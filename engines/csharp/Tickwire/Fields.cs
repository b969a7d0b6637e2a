#nullable enable
using System;
using System.Diagnostics.CodeAnalysis;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace Tickwire
{
    /// <summary>One entity's fields by index, until the next scene is drawn. Reading one as a type that it does not
    /// have throws, and so does reading one that is hidden.</summary>
    public readonly ref struct Fields
    {
        private readonly Span<NativeValue> values;
        private readonly Scene scene;

        internal Fields(Span<NativeValue> values, Scene scene)
        {
            this.values = values;
            this.scene = scene;
        }

        /// <summary>Whether this client is not sent the field.</summary>
        public bool IsHidden(int index) => values[index].Kind == ValueKind.Hidden;

        /// <summary>A number, or an angle in radians.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public float Number(int index) => Get(index, ValueKind.Number).Number;

        /// <summary>A whole number.</summary>
        [SuppressMessage("Naming", "CA1720", Justification = "Each method has the name of a type of field.")]
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public long Integer(int index) => Get(index, ValueKind.Integer).Integer;

        /// <summary>True or false.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool Flag(int index) => Get(index, ValueKind.Flag).Integer != 0;

        /// <summary>Another entity's id, or none.</summary>
        public uint? EntityId(int index)
        {
            long id = Get(index, ValueKind.Entity).Integer;
            return id < 0 ? default(uint?) : (uint)id;
        }

        /// <summary>Text. A string that was read lately is not allocated again.</summary>
        public string Text(int index) => scene.Texts.Decode(Part(scene.TextBytes, index, ValueKind.Text));

        /// <summary>Whole numbers. The memory is reused when the next scene is drawn.</summary>
        public ReadOnlyMemory<int> List(int index) => Part(scene.Lists, index, ValueKind.List);

        /// <summary>A vector.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vector3 Vector(int index)
        {
            float[] parts = scene.Components;
            long x = Get(index, ValueKind.Vector).Integer;
            return new Vector3(parts[x], parts[x + 1], parts[x + 2]);
        }

        /// <summary>A rotation in space.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Quaternion Rotation(int index)
        {
            float[] parts = scene.Components;
            long x = Get(index, ValueKind.Rotation).Integer;
            return new Quaternion(parts[x], parts[x + 1], parts[x + 2], parts[x + 3]);
        }

        private static void ThrowMismatch(int index, ValueKind found, ValueKind wanted) =>
            throw new TickwireException(Status.NotFound, $"field {index} is {found}, not {wanted}");

        private Memory<T> Part<T>(T[] all, int index, ValueKind kind)
        {
            ref readonly NativeValue value = ref Get(index, kind);
            return all.AsMemory((int)value.Integer, value.Length);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private ref readonly NativeValue Get(int index, ValueKind kind)
        {
            ref readonly NativeValue value = ref values[index];
            if (value.Kind != kind)
            {
                ThrowMismatch(index, value.Kind, kind);
            }
            return ref value;
        }
    }
}
