using System;
using System.Linq;
using System.Reflection;
using System.Threading;
using Tickwire.Unity;
using UnityEngine;
using Object = UnityEngine.Object;

/// <summary>Runs the component and the manual's script as Unity would, until a bullet has come and gone.</summary>
internal static class Player
{
    private static void Main(string[] args)
    {
        var tickwire = new TickwireRoom { server = args[0], prefabs = new[] { Prefab("drone"), Prefab("bullet") } };
        var pilot = new Pilot { tickwire = tickwire };
        GameObject bullet = null;
        while (bullet == null || Object.Instances.Contains(bullet))
        {
            Thread.Sleep(16);
            Send(pilot, "Update");
            Send(tickwire, "Update");
            Send(tickwire, "LateUpdate");
            bullet ??= Object.Instances.Find(instance => instance.name == "bullet");
        }
        Vector3 drone = Object.Instances.Single(instance => instance.name == "drone").transform.localPosition;
        Console.WriteLine(FormattableString.Invariant($"drone {drone.x} {drone.y}"));
        Send(tickwire, "OnDisable");
        Console.WriteLine($"left {Object.Instances.Count}");
    }

    private static TickwireRoom.KindPrefab Prefab(string kind) =>
        new TickwireRoom.KindPrefab { kind = kind, prefab = new GameObject { name = kind } };

    private static void Send(MonoBehaviour script, string message) =>
        script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(script, null);
}
