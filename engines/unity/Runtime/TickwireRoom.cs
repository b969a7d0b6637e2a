using System;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>Joins a room while it is enabled, and keeps a prefab's instance for each entity, as its own children.</summary>
    public sealed class TickwireRoom : MonoBehaviour
    {
        [Serializable]
        public struct KindPrefab
        {
            public string kind;
            public GameObject prefab;
        }

        [Tooltip("HOST:PORT. Leave it empty to play offline, with a native library that has the game's rules.")]
        public string server = "127.0.0.1:4433";
        public string game = "drones";
        public string playerName = "player";
        [Tooltip("Leave it empty to be matched with others.")]
        public string roomCode = "";
        public KindPrefab[] prefabs = Array.Empty<KindPrefab>();

        private Mirror<GameObject> mirror;

        /// <summary>Raised just before the join, to add a token, a pin or options.</summary>
        public event Action<JoinOptions> Joining;
        /// <summary>Raised with each new room, to listen to its events.</summary>
        public event Action<Room> Opened;
        /// <summary>Raised on each frame, once the instances have moved.</summary>
        public event Action<Scene> Drawn;

        /// <summary>Null until the first frame after the component is enabled.</summary>
        public Room Room { get; private set; }

        /// <summary>The instance for the entity with this id, if there is one.</summary>
        public GameObject Find(uint id) => mirror?.Find(id);

        private void Update()
        {
            if (mirror == null)
            {
                Open();
            }
            Room?.Update();
        }

        // After every script's Update, so that this frame's input shows on this frame.
        private void LateUpdate()
        {
            if (Room != null)
            {
                Scene scene = Room.Draw();
                mirror.Apply(scene);
                Drawn?.Invoke(scene);
            }
        }

        private void OnApplicationPause(bool isPaused)
        {
            if (isPaused)
            {
                Room?.ReleaseInputs();
            }
        }

        private void OnDisable()
        {
            Room?.Dispose();
            Room = null;
            mirror?.Clear();
            mirror = null;
        }

        private void Open()
        {
            mirror = new Mirror<GameObject>(Spawn, Move, Destroy);
            var options = new JoinOptions(game, playerName) { Room = roomCode.Length > 0 ? roomCode : null };
            Joining?.Invoke(options);
            Room = server.Length > 0 ? Room.Join(server, options) : Room.PlayOffline(options);
            Room.Closed += reason => Debug.LogWarning($"Tickwire: {reason}");
            Opened?.Invoke(Room);
        }

        private GameObject Spawn(Kind kind, Entity entity)
        {
            GameObject prefab = Array.Find(prefabs, entry => entry.kind == kind.Name).prefab;
            return prefab != null ? Instantiate(prefab, transform) : null;
        }

        // Unity's axes are left-handed, so z is mirrored.
        private static void Move(GameObject instance, Entity entity)
        {
            // The game may have destroyed it.
            if (instance != null)
            {
                System.Numerics.Vector3 at = entity.Position;
                System.Numerics.Quaternion turn = entity.Rotation;
                instance.transform.localPosition = new Vector3(at.X, at.Y, -at.Z);
                instance.transform.localRotation = new Quaternion(-turn.X, -turn.Y, turn.Z, turn.W);
            }
        }
    }
}
