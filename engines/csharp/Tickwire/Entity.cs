#nullable enable
using System.Numerics;
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>One thing to draw. Axes are right-handed, with y up.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Entity
    {
#pragma warning disable CS0649 // Native code fills these in.
        private readonly uint id;
        internal readonly int KindIndex;
        private readonly int seat;
        private readonly uint flags;
        private readonly float x, y, z;
        private readonly float turnX, turnY, turnZ, turnW;
        internal readonly int FirstValue;
#pragma warning restore CS0649

        /// <summary>It may pass to another entity once this one is gone.</summary>
        public uint Id => id;
        /// <summary>The seat that owns it.</summary>
        public int? Seat => Native.Seat(seat);
        /// <summary>Whether it is drawn at <see cref="Scene.OwnTick"/>.</summary>
        public bool IsPredicted => (flags & Native.EntityPredicted) != 0;
        /// <summary>Whether the scene before did not have it.</summary>
        public bool IsNew => (flags & Native.EntitySpawned) != 0;
        /// <summary>Its fields x, y and, in 3D, z. One that it lacks is 0.</summary>
        public Vector3 Position => new Vector3(x, y, z);
        /// <summary>Its field "rotation", or a turn about z by its field "angle". Without either, no turn.</summary>
        public Quaternion Rotation => new Quaternion(turnX, turnY, turnZ, turnW);
    }

    /// <summary>A kind of entity as a struct. <c>tickwire types --lang csharp</c> writes a game's own.</summary>
    public interface IEntityView<T> where T : struct, IEntityView<T>
    {
        /// <summary>The kind that it was written for.</summary>
        Kind Kind { get; }

        /// <summary>Copies an entity of that kind.</summary>
        T Read(in Entity entity, in Fields fields);
    }
}
