#nullable enable
using System;
using System.Linq;

namespace Tickwire
{
    /// <summary>What to draw on one frame. A room has one, which each <see cref="Room.Draw"/> fills anew.</summary>
    public sealed class Scene
    {
        private const int NoKind = -1;

        private Kind[] kinds = Array.Empty<Kind>();
        // Copies, so that nothing which a game keeps can point into memory that native code has freed.
        private Entity[] entities = Array.Empty<Entity>();
        private int entityCount;
        private uint[] despawned = Array.Empty<uint>();
        private int despawnedCount;
        private NativeValue[] values = Array.Empty<NativeValue>();
        internal float[] Components = Array.Empty<float>();
        internal int[] Lists = Array.Empty<int>();
        internal byte[] TextBytes = Array.Empty<byte>();
        internal readonly TextCache Texts = new TextCache();

        internal Scene()
        {
        }

        /// <summary>The moment, in ticks, at which the interpolated entities are drawn.</summary>
        public double Tick { get; private set; }
        /// <summary>The same for the predicted ones.</summary>
        public double OwnTick { get; private set; }
        // The spans are not read-only, since Mono cannot index one of those in a library for .NET Standard.
        /// <summary>Every entity, by id.</summary>
        public Span<Entity> Entities => entities.AsSpan(0, entityCount);
        /// <summary>The ids of the scene before that are gone. Handle them first: one may have passed to a new entity.</summary>
        public Span<uint> Despawned => despawned.AsSpan(0, despawnedCount);

        /// <summary>The kind of one of this scene's entities.</summary>
        public Kind KindOf(in Entity entity) => kinds[entity.KindIndex];

        /// <summary>The fields of one of this scene's entities.</summary>
        public Fields FieldsOf(in Entity entity) => FieldsOf(entity, KindOf(entity).Fields.Count);

        /// <summary>The entities of one kind, for <c>foreach</c>.</summary>
        /// <exception cref="TickwireException">The server's kind has other fields than the generated one.</exception>
        public EntitiesOf<T> All<T>() where T : struct, IEntityView<T> => new EntitiesOf<T>(this, Find(default(T).Kind));

        /// <summary>One of this scene's entities as a <typeparamref name="T"/>; null if it is of another kind.</summary>
        public T? As<T>(in Entity entity) where T : struct, IEntityView<T> =>
            entity.KindIndex == Find(default(T).Kind) ? default(T).Read(entity, FieldsOf(entity)) : default(T?);

        internal Fields FieldsOf(in Entity entity, int count) =>
            new Fields(new Span<NativeValue>(values, entity.FirstValue, count), this);

        /// <param name="drawn">What native code has just drawn.</param>
        /// <param name="match">The match that it is of, if that is not the last scene's.</param>
        internal void Fill(in NativeScene drawn, Match? match)
        {
            if (match != null)
            {
                kinds = match.Kinds.ToArray();
            }
            Tick = drawn.Tick;
            OwnTick = drawn.OwnTick;
            entityCount = Copy(drawn.Entities, ref entities);
            despawnedCount = Copy(drawn.Despawned, ref despawned);
            Copy(drawn.Values, ref values);
            Copy(drawn.Components, ref Components);
            Copy(drawn.Lists, ref Lists);
            Copy(drawn.Text, ref TextBytes);
        }

        private static unsafe int Copy<T>(NativeArray from, ref T[] to) where T : unmanaged
        {
            int count = checked((int)from.Count);
            if (to.Length < count)
            {
                to = new T[2 * count];
            }
            fixed (T* start = to)
            {
                long bytes = (long)count * sizeof(T);
                Buffer.MemoryCopy(from.Start, start, bytes, bytes);
            }
            return count;
        }

        private int Find(Kind wanted)
        {
            for (int index = 0; index < kinds.Length; index++)
            {
                if (kinds[index].Name != wanted.Name)
                {
                    continue;
                }
                if (kinds[index].Layout != wanted.Layout)
                {
                    string why = $"the server's {wanted.Name} has {kinds[index].Layout}, and this program's has {wanted.Layout}";
                    throw new TickwireException(Status.NotFound, why + "; run `tickwire types` again");
                }
                return index;
            }
            return NoKind;
        }
    }

    /// <summary>Goes through a scene's entities of one kind, without allocating.</summary>
    public ref struct EntitiesOf<T> where T : struct, IEntityView<T>
    {
        private readonly Scene scene;
        private readonly Span<Entity> entities;
        private readonly int kind;
        private readonly int fieldCount;
        private int index;

        internal EntitiesOf(Scene scene, int kind)
        {
            this.scene = scene;
            this.kind = kind;
            entities = scene.Entities;
            fieldCount = default(T).Kind.Fields.Count;
            index = -1;
        }

        /// <summary>The entity that has been reached.</summary>
        public T Current => default(T).Read(entities[index], scene.FieldsOf(entities[index], fieldCount));

        /// <summary>Itself.</summary>
        public EntitiesOf<T> GetEnumerator() => this;

        /// <summary>Goes to the next entity, if there is one.</summary>
        public bool MoveNext()
        {
            while (++index < entities.Length)
            {
                if (entities[index].KindIndex == kind)
                {
                    return true;
                }
            }
            return false;
        }
    }
}
