#nullable enable
using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Keeps one of an engine's objects for each of a room's entities.</summary>
    public sealed class Mirror<T> where T : class
    {
        private readonly Dictionary<uint, T?> objects = new Dictionary<uint, T?>();
        private readonly Func<Kind, Entity, T?> spawn;
        private readonly Action<T, Entity> move;
        private readonly Action<T> remove;

        /// <param name="spawn">Makes an entity's object, or gives null for one that needs none.</param>
        /// <param name="move">Called on each frame, the first included.</param>
        /// <param name="remove">Called once the entity is gone.</param>
        public Mirror(Func<Kind, Entity, T?> spawn, Action<T, Entity> move, Action<T> remove)
        {
            this.spawn = spawn;
            this.move = move;
            this.remove = remove;
        }

        /// <summary>The object of the entity with this id, such as one that an event names.</summary>
        public T? Find(uint id) => objects.TryGetValue(id, out T? found) ? found : null;

        /// <summary>Give it every scene that the room draws, since each tells only what has gone since the last.</summary>
        public void Apply(Scene scene)
        {
            foreach (uint id in scene.Despawned)
            {
                if (objects.Remove(id, out T? gone) && gone != null)
                {
                    remove(gone);
                }
            }
            foreach (ref readonly Entity entity in scene.Entities)
            {
                if (!objects.TryGetValue(entity.Id, out T? shown))
                {
                    shown = spawn(scene.KindOf(entity), entity);
                    objects.Add(entity.Id, shown);
                }
                if (shown != null)
                {
                    move(shown, entity);
                }
            }
        }

        /// <summary>Removes every object, as when the player leaves the room.</summary>
        public void Clear()
        {
            foreach (T? shown in objects.Values)
            {
                if (shown != null)
                {
                    remove(shown);
                }
            }
            objects.Clear();
        }
    }
}
