// A stand-in for the few parts of Unity that the package and the manual use. It is not Unity.
using System;
using System.Collections.Generic;

namespace UnityEngine
{
    public class Object
    {
        public static List<GameObject> Instances { get; } = new List<GameObject>();

        public static GameObject Instantiate(GameObject prefab, Transform parent)
        {
            Instances.Add(new GameObject { name = prefab.name });
            return Instances[^1];
        }

        public static void Destroy(Object instance) => Instances.Remove((GameObject)instance);
    }

    public sealed class GameObject : Object
    {
        public string name { get; set; }
        public Transform transform { get; } = new Transform();
    }

    public class MonoBehaviour : Object
    {
        public Transform transform { get; } = new Transform();
    }

    public sealed class Transform
    {
        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; }
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
    }

    public static class Input
    {
        public static float GetAxis(string name) => name == "Horizontal" ? 1 : 0;

        public static bool GetButton(string name) => name == "Jump";
    }

    public static class Debug
    {
        public static void LogWarning(object message) => Console.Error.WriteLine(message);
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string text) => Text = text;

        public string Text { get; }
    }
}
