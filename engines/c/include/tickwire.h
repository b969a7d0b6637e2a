// Tickwire's client. cbindgen writes this file from the Rust source; do not edit it.
//
// Errors     A function that can fail returns a status, and tickwire_error_message() says more. None unwinds.
// Handles    A handle is a number that is never used twice, so a closed one is an error and not a crash.
// Text       Text is UTF-8, and ends in a zero byte.
// Ownership  What you pass in is copied. What an event or a scene points to belongs to its room: it lasts until
//            you next ask that room for the same thing, or close it. You free nothing but rooms.
// Pointers   A null pointer is an error, except where it is said to be allowed. Any other must be valid.
// Threads    Any thread may call any function, and calls on one room wait for each other. Nothing calls you
//            back, and nothing moves a room on but tickwire_update().

#ifndef TICKWIRE_H
#define TICKWIRE_H

#include <stddef.h>
#include <stdint.h>

// Changes whenever a program that was compiled with the old header would misread the library.
#define TICKWIRE_ABI_VERSION 1

// Watch instead of taking a seat.
#define TICKWIRE_JOIN_SPECTATE 1

// Keep a new room out of the room list and of quick match.
#define TICKWIRE_JOIN_PRIVATE 2

// A spectator's seat, and that of an entity that nobody owns. As an argument it means this client's first seat.
#define TICKWIRE_NO_SEAT -1

// The entity is drawn at the scene's `own_tick`.
#define TICKWIRE_ENTITY_PREDICTED 1

// The entity was not in the scene before.
#define TICKWIRE_ENTITY_SPAWNED 2

// How a call ended.
enum TickwireStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It worked.
    TICKWIRE_STATUS_OK = 0,
    // No event is waiting.
    TICKWIRE_STATUS_NO_EVENT = 1,
    // A pointer that is needed is null.
    TICKWIRE_STATUS_NULL_POINTER = 2,
    // The handle is 0, closed, or was never given out.
    TICKWIRE_STATUS_BAD_HANDLE = 3,
    // Text is not UTF-8.
    TICKWIRE_STATUS_BAD_TEXT = 4,
    // A value is not acceptable.
    TICKWIRE_STATUS_BAD_ARGUMENT = 5,
    // The buffer is too short. Nothing was written to it, and the length that is needed was.
    TICKWIRE_STATUS_SHORT_BUFFER = 6,
    // The room has not been joined yet, or has no such match.
    TICKWIRE_STATUS_NOT_READY = 7,
    // This client does not hold the seat.
    TICKWIRE_STATUS_NO_SEAT = 8,
    // Too many requests are waiting for the server.
    TICKWIRE_STATUS_BUSY = 9,
    // The client has ended. Its last event says why.
    TICKWIRE_STATUS_CLOSED = 10,
    // There is no game, kind or field of that name.
    TICKWIRE_STATUS_NOT_FOUND = 11,
    // The system refused something, such as the server's address or a socket.
    TICKWIRE_STATUS_SYSTEM = 12,
    // The game's rules, or Tickwire itself, panicked. Close the room.
    TICKWIRE_STATUS_PANIC = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TickwireStatus TickwireStatus;
#else
typedef int32_t TickwireStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What happened, and which fields of the event tell of it. Ignore a kind that you do not know.
enum TickwireEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The client is in its room: at first, after each reconnect, and when it gains a seat.
    TICKWIRE_EVENT_KIND_JOINED = 1,
    // A match began, or the client entered one. Look kinds and fields up again.
    TICKWIRE_EVENT_KIND_STARTED = 2,
    // The roster changed.
    TICKWIRE_EVENT_KIND_ROSTER = 3,
    // One of the game's own: `text` is its JSON, with `tick` and `certainty`. `number` is the same for a
    // prediction and its outcome.
    TICKWIRE_EVENT_KIND_GAME = 4,
    // In a turn-based game, `text` is the JSON of all that `seat` may know now.
    TICKWIRE_EVENT_KIND_VIEW = 5,
    // The player `label`, in `seat`, said `text`.
    TICKWIRE_EVENT_KIND_CHAT = 6,
    // The request `number` took effect.
    TICKWIRE_EVENT_KIND_ACCEPTED = 7,
    // The request `number`, or for 0 the join, was refused. `label` is a code, and `text` a sentence.
    TICKWIRE_EVENT_KIND_REFUSED = 8,
    // The client has learnt who played the match that has ended.
    TICKWIRE_EVENT_KIND_LINEUP = 9,
    // The match is over. `label` is the game's word for why, and `text` a JSON array of the winning seats.
    TICKWIRE_EVENT_KIND_ENDED = 10,
    // The client's state differed from the server's at `tick`. A fresh one is on its way.
    TICKWIRE_EVENT_KIND_DESYNC = 11,
    // The client was away for so long that some events and chat are lost.
    TICKWIRE_EVENT_KIND_MISSED = 12,
    // The connection is lost, and the client is getting its seats back. `label` and `text` say why.
    TICKWIRE_EVENT_KIND_RECONNECTING = 13,
    // `text` answers `tickwire_list_rooms`, as a JSON array of `{room, players, seats, spectators, open, options}`.
    TICKWIRE_EVENT_KIND_ROOMS = 14,
    // The client has ended for good. `label` and `text` say why.
    TICKWIRE_EVENT_KIND_CLOSED = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TickwireEventKind TickwireEventKind;
#else
typedef int32_t TickwireEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How sure one of the game's events is. Play its sound at `PREDICTED` and at `HAPPENED`.
enum TickwireCertainty
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It happened, and was not predicted.
    TICKWIRE_CERTAINTY_HAPPENED = 0,
    // The client expects it. The same `number` follows, confirmed or cancelled.
    TICKWIRE_CERTAINTY_PREDICTED = 1,
    // It was predicted, and happened.
    TICKWIRE_CERTAINTY_CONFIRMED = 2,
    // It was predicted, and did not happen.
    TICKWIRE_CERTAINTY_CANCELLED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TickwireCertainty TickwireCertainty;
#else
typedef int32_t TickwireCertainty;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a field holds, and where in its value that is.
enum TickwireValueKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint16_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // This client is not sent the field.
    TICKWIRE_VALUE_KIND_HIDDEN = 0,
    // A number or an angle: `number`.
    TICKWIRE_VALUE_KIND_NUMBER = 1,
    // A whole number: `integer`.
    TICKWIRE_VALUE_KIND_INTEGER = 2,
    // `integer` is 0 or 1.
    TICKWIRE_VALUE_KIND_FLAG = 3,
    // `integer` is another entity's id, or -1.
    TICKWIRE_VALUE_KIND_ENTITY = 4,
    // `length` bytes and a zero, from the scene's `text[integer]`.
    TICKWIRE_VALUE_KIND_TEXT = 5,
    // `length` whole numbers, from the scene's `lists[integer]`.
    TICKWIRE_VALUE_KIND_LIST = 6,
    // x, y and z, from the scene's `components[integer]`.
    TICKWIRE_VALUE_KIND_VECTOR = 7,
    // A unit quaternion: x, y, z and w, from the scene's `components[integer]`.
    TICKWIRE_VALUE_KIND_ROTATION = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TickwireValueKind TickwireValueKind;
#else
typedef uint16_t TickwireValueKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A client in a room, or on its way there. No room has the handle 0.
typedef uint64_t TickwireRoom;

// Something that happened. Its kind says what the other fields mean; a text that it does not use is empty.
typedef struct TickwireEvent {
    TickwireEventKind kind;
    TickwireCertainty certainty;
    uint64_t number;
    uint64_t tick;
    const char *label;
    const char *text;
    int32_t seat;
} TickwireEvent;

// What to join. Set it to zeros, and fill in what you need: all but `game` and `name` may stay null or 0.
typedef struct TickwireJoin {
    // The game's name.
    const char *game;
    // The player's name.
    const char *name;
    // The room's code. Without one the player is matched with others.
    const char *room;
    // For a new room: a JSON object of the game's options.
    const char *options;
    // For a new room: "snapshots" or "inputs".
    const char *sync;
    // Fills the other seats with computer players of this level, such as "easy".
    const char *computer;
    // A join token from your backend.
    const char *token;
    // Takes back the seats of an earlier run, by its resume token.
    const char *resume;
    // The key pin that the server printed. Without one the system's roots decide, and a loopback address is
    // not verified.
    const char *pin;
    // Any of the `TICKWIRE_JOIN_` flags.
    uint32_t flags;
    // Ends the client once it has been without its room for this long. With 0 it keeps dialling.
    uint32_t reconnect_timeout_ms;
} TickwireJoin;

// One field of the game's input.
typedef struct TickwireControl {
    const char *name;
    // It is clamped to the field's range. A button is down unless this is 0.
    double value;
} TickwireControl;

// One thing to draw. Axes are right-handed, with y up.
typedef struct TickwireEntity {
    // It may pass to another entity once this one is gone.
    uint32_t id;
    // As `tickwire_find_kind` gives it.
    uint32_t kind;
    // Its owner, or `TICKWIRE_NO_SEAT`.
    int32_t seat;
    // Any of the `TICKWIRE_ENTITY_` flags.
    uint32_t flags;
    // Its fields `x`, `y` and, in 3D, `z`. One that it lacks is 0.
    float position[3];
    // Its field `rotation`, or a turn about z by its field `angle`, as x, y, z and w. Without either, no turn.
    float rotation[4];
    // Its field f is the scene's `values[first_value + f]`.
    uint32_t first_value;
} TickwireEntity;

// One field of one entity.
typedef struct TickwireValue {
    TickwireValueKind kind;
    uint16_t length;
    float number;
    int64_t integer;
} TickwireValue;

// One frame. Each array is followed by its length.
typedef struct TickwireScene {
    // The moment, in ticks, at which the interpolated entities are drawn.
    double tick;
    // The same for the predicted ones.
    double own_tick;
    // By id.
    const struct TickwireEntity *entities;
    size_t entity_count;
    // The ids of the scene before that are gone. Handle them first: one may have passed to a new entity.
    const uint32_t *despawned;
    size_t despawned_count;
    const struct TickwireValue *values;
    size_t value_count;
    const float *components;
    size_t component_count;
    const int32_t *lists;
    size_t list_count;
    const char *text;
    size_t text_count;
} TickwireScene;

// Current estimates, and counters since the room was opened.
typedef struct TickwireStats {
    // The median round trip.
    double rtt_ms;
    // The recent share of the server's datagrams that did not arrive, from 0 to 1.
    double loss;
    // How far the interpolated entities are drawn behind the snapshots' arrival.
    double interpolation_delay_ms;
    // Snapshots, or batches of confirmed frames, that brought a newer tick; in a turn-based game, views.
    uint64_t updates;
    // Times that the server's word differed from the guess.
    uint64_t rollbacks;
    // In `inputs` sync, checksums compared with the server's.
    uint64_t checksums;
    // Those that differed.
    uint64_t desyncs;
    // Times that the seats were taken back on a new connection.
    uint64_t reconnects;
    // Packets and messages that could not be read.
    uint64_t decode_errors;
    // Events dropped because nobody polled them.
    uint64_t events_dropped;
} TickwireStats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The `TICKWIRE_ABI_VERSION` that the library was built with.
uint32_t tickwire_abi_version(void);

// Takes the next event, or returns `TICKWIRE_STATUS_NO_EVENT`.
TickwireStatus tickwire_poll_event(TickwireRoom room, struct TickwireEvent *event);

// Gives up the room's seats, and frees it.
TickwireStatus tickwire_close(TickwireRoom room);

// Starts to join a room on the server at "HOST:PORT". How that ends comes as events. It blocks only to look
// the name up.
TickwireStatus tickwire_join(const char *server, const struct TickwireJoin *join, TickwireRoom *room);

// Asks for the public rooms of `join->game`, which come as `TICKWIRE_EVENT_KIND_ROOMS`. The client then ends.
// Of the rest of `join`, only `token` and `pin` count.
TickwireStatus tickwire_list_rooms(const char *server, const struct TickwireJoin *join, TickwireRoom *room);

// Opens a room in this process, with no server. The library must have the game's rules. To pause, stop
// updating it. Computer players of turn-based games think on threads of their own.
TickwireStatus tickwire_play_offline(const struct TickwireJoin *join, TickwireRoom *room);

// The client's seat with this index, from 0 in the order in which it got them, or else `TICKWIRE_NO_SEAT`.
TickwireStatus tickwire_seat(TickwireRoom room, uint32_t index, int32_t *seat);

// The number of a kind of entity in the current match.
TickwireStatus tickwire_find_kind(TickwireRoom room, const char *name, uint32_t *kind);

// The number of one of that kind's fields.
TickwireStatus tickwire_find_field(TickwireRoom room, uint32_t kind, const char *name, uint32_t *field);

// The room's code.
//
// Like the functions that follow, it writes text and a zero into `buffer`. `length`, which may be null, gets
// the text's length without the zero, also when the buffer is too short. With a capacity of 0, `buffer` may be null.
TickwireStatus tickwire_room_code(TickwireRoom room,
                                  char *buffer,
                                  size_t capacity,
                                  size_t *length);

// The secret with which a later run of the program takes these seats back.
TickwireStatus tickwire_resume_token(TickwireRoom room, char *buffer, size_t capacity, size_t *length);

// Who sits in the room now, as a JSON array of `{seat, name, connected, computer, wins, rematch}`.
TickwireStatus tickwire_roster_json(TickwireRoom room, char *buffer, size_t capacity, size_t *length);

// Who played the match that has ended, as a JSON array of `{seat, name, computer, you}`; `null` while one is on.
TickwireStatus tickwire_lineup_json(TickwireRoom room,
                                    char *buffer,
                                    size_t capacity,
                                    size_t *length);

// The current match, as JSON: `{number, sync, tick_rate, seats, options, kinds}`. `sync` is `null` in a
// turn-based game. Each kind is `{name, fields}`, and each field `{name, type}`, in the order of their numbers.
TickwireStatus tickwire_match_json(TickwireRoom room,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *length);

// Sets what a seat holds from now on. A field that is left out is untouched by the player.
TickwireStatus tickwire_set_input(TickwireRoom room,
                                  int32_t seat,
                                  const struct TickwireControl *controls,
                                  size_t count);

// Lets go of every seat's controls at once, for a game that is about to be put in the background.
TickwireStatus tickwire_release_inputs(TickwireRoom room);

// Gives one of the game's commands, as JSON.
//
// Like each request, it takes effect exactly once or is refused. `number`, which may be null, gets the number
// that comes back in `TICKWIRE_EVENT_KIND_ACCEPTED` or `TICKWIRE_EVENT_KIND_REFUSED`.
TickwireStatus tickwire_command(TickwireRoom room, int32_t seat, const char *json, uint64_t *number);

// A request to say a line to the room.
TickwireStatus tickwire_chat(TickwireRoom room, const char *line, uint64_t *number);

// A request to play another match after this one has ended.
TickwireStatus tickwire_rematch(TickwireRoom room, uint64_t *number);

// A request for computer players of a level, such as "hard", in the empty seats.
TickwireStatus tickwire_add_computers(TickwireRoom room, const char *level, uint64_t *number);

// A request for one more seat, for a player on the same couch. `token` may be null.
TickwireStatus tickwire_add_seat(TickwireRoom room, const char *name, const char *token, uint64_t *number);

// Exchanges what is due with the room, without blocking. Call it on every frame, and then poll the events.
//
// Once the client has ended it returns `TICKWIRE_STATUS_CLOSED`, or `TICKWIRE_STATUS_PANIC` if the game's rules
// failed, here or on the server. The last events can still be polled.
TickwireStatus tickwire_update(TickwireRoom room);

// Sleeps until there is reason to update, and at most for `milliseconds`. For a program without frames.
TickwireStatus tickwire_wait(TickwireRoom room, uint32_t milliseconds);

// Makes the link worse, to try a game on it: adds up to 5,000 ms to the round trip, and loses a share of the
// packets each way, from 0 to 1.
TickwireStatus tickwire_simulate_link(TickwireRoom room, float rtt_ms, float loss);

// What to draw at the time of the last update: the player's own entities and those near them predicted, the
// others interpolated. Call it once a frame, after setting the input. Outside a real-time match it is empty.
TickwireStatus tickwire_scene(TickwireRoom room, struct TickwireScene *scene);

// Figures for a net graph.
TickwireStatus tickwire_stats(TickwireRoom room, struct TickwireStats *stats);

// Why this thread's last call that did not return `TICKWIRE_STATUS_OK` did not. It is never null, and lasts
// until the thread's next such call.
const char *tickwire_error_message(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKWIRE_H */
