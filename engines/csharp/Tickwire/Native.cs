// The functions and structs of tickwire.h. All are blittable, and native code never calls back, as IL2CPP needs.
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tickwire
{
    internal enum EventKind
    {
        Joined = 1,
        Started,
        Roster,
        Game,
        View,
        Chat,
        Accepted,
        Refused,
        Lineup,
        Ended,
        Desync,
        Missed,
        Reconnecting,
        Rooms,
        Closed,
    }

    internal enum ValueKind : ushort
    {
        Hidden,
        Number,
        Integer,
        Flag,
        Entity,
        Text,
        List,
        Vector,
        Rotation,
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct NativeJoin
    {
        public byte* Game;
        public byte* Name;
        public byte* Room;
        public byte* Options;
        public byte* Sync;
        public byte* Computer;
        public byte* Token;
        public byte* Resume;
        public byte* Pin;
        public uint Flags;
        public uint ReconnectTimeoutMs;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeEvent
    {
        public EventKind Kind;
        public Certainty Certainty;
        public ulong Number;
        public ulong Tick;
        public IntPtr Label;
        public IntPtr Text;
        public int Seat;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct NativeControl
    {
        public byte* Name;
        public double Value;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeValue
    {
        public ValueKind Kind;
        public ushort Length;
        public float Number;
        public long Integer;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct NativeArray
    {
        public void* Start;
        public nuint Count;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeScene
    {
        public double Tick;
        public double OwnTick;
        public NativeArray Entities;
        public NativeArray Despawned;
        public NativeArray Values;
        public NativeArray Components;
        public NativeArray Lists;
        public NativeArray Text;
    }

    internal static unsafe class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "tickwire_native";
#endif
        private const CallingConvention C = CallingConvention.Cdecl;

        public const uint AbiVersion = 1;
        public const int NoSeat = -1;
        public const uint JoinSpectate = 1;
        public const uint JoinPrivate = 2;
        public const uint EntityPredicted = 1;
        public const uint EntitySpawned = 2;

        public static int? Seat(int seat) => seat == NoSeat ? default(int?) : seat;

        public static string Text(IntPtr text) => Marshal.PtrToStringUTF8(text) ?? "";

        public static void Check(Status status)
        {
            if (status != Status.Ok)
            {
                throw new TickwireException(status, Text(tickwire_error_message()));
            }
        }

        [DllImport(Library, CallingConvention = C)]
        public static extern uint tickwire_abi_version();

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr tickwire_error_message();

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_join(byte* server, NativeJoin* join, ulong* room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_list_rooms(byte* server, NativeJoin* join, ulong* room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_play_offline(NativeJoin* join, ulong* room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_close(ulong room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_update(ulong room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_wait(ulong room, uint milliseconds);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_simulate_link(ulong room, float rttMs, float loss);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_poll_event(ulong room, NativeEvent* polled);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_scene(ulong room, NativeScene* scene);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_stats(ulong room, Stats* stats);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_set_input(ulong room, int seat, NativeControl* controls, nuint count);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_release_inputs(ulong room);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_command(ulong room, int seat, byte* json, ulong* number);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_chat(ulong room, byte* line, ulong* number);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_rematch(ulong room, ulong* number);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_add_computers(ulong room, byte* level, ulong* number);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_add_seat(ulong room, byte* name, byte* token, ulong* number);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_seat(ulong room, uint index, int* seat);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_room_code(ulong room, byte* buffer, nuint capacity, nuint* length);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_resume_token(ulong room, byte* buffer, nuint capacity, nuint* length);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_roster_json(ulong room, byte* buffer, nuint capacity, nuint* length);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_lineup_json(ulong room, byte* buffer, nuint capacity, nuint* length);

        [DllImport(Library, CallingConvention = C)]
        public static extern Status tickwire_match_json(ulong room, byte* buffer, nuint capacity, nuint* length);
    }
}
