// Calls the library wrongly in each way that it can notice. It needs the specimen's rules, and no server.
// It is C++, so that the header is compiled as that too.

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <thread>

#include <tickwire.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define FAILS(call, status, words) \
    REQUIRE((call) == TICKWIRE_STATUS_##status && std::strstr(tickwire_error_message(), words))
#define WORKS(call) REQUIRE((call) == TICKWIRE_STATUS_OK)

static const char *const NOT_UTF8 = "Zo\xeb";
static const auto TEXT_GETTERS = {
    tickwire_room_code, tickwire_resume_token, tickwire_roster_json, tickwire_lineup_json, tickwire_match_json,
};

static void require(bool holds, const char *condition, int line) {
    if (!holds) {
        std::printf("line %d: %s; the last message is: %s\n", line, condition, tickwire_error_message());
        std::exit(EXIT_FAILURE);
    }
}

static TickwireJoin specimen() {
    TickwireJoin join = {};
    join.game = "specimen";
    join.name = "ada";
    return join;
}

static TickwireEvent await(TickwireRoom room, TickwireEventKind kind) {
    for (int turn = 0; turn < 5000; turn++) {
        tickwire_update(room);
        TickwireEvent event;
        while (tickwire_poll_event(room, &event) == TICKWIRE_STATUS_OK) {
            if (event.kind == kind) {
                return event;
            }
        }
        WORKS(tickwire_wait(room, 5));
    }
    REQUIRE(!"the event comes");
    return {};
}

static TickwireRoom started(TickwireJoin join) {
    TickwireRoom room;
    WORKS(tickwire_play_offline(&join, &room));
    await(room, TICKWIRE_EVENT_KIND_STARTED);
    return room;
}

static void every_call_refuses(TickwireRoom room) {
    TickwireEvent event;
    TickwireScene scene;
    TickwireStats stats;
    uint32_t number;
    int32_t seat;
    char buffer[64];
    FAILS(tickwire_update(room), BAD_HANDLE, "no open room");
    FAILS(tickwire_wait(room, 1), BAD_HANDLE, "");
    FAILS(tickwire_simulate_link(room, 1, 0), BAD_HANDLE, "");
    FAILS(tickwire_poll_event(room, &event), BAD_HANDLE, "");
    FAILS(tickwire_scene(room, &scene), BAD_HANDLE, "");
    FAILS(tickwire_stats(room, &stats), BAD_HANDLE, "");
    FAILS(tickwire_seat(room, 0, &seat), BAD_HANDLE, "");
    FAILS(tickwire_find_kind(room, "thing", &number), BAD_HANDLE, "");
    FAILS(tickwire_find_field(room, 0, "x", &number), BAD_HANDLE, "");
    FAILS(tickwire_set_input(room, 0, nullptr, 0), BAD_HANDLE, "");
    FAILS(tickwire_release_inputs(room), BAD_HANDLE, "");
    FAILS(tickwire_command(room, 0, "null", nullptr), BAD_HANDLE, "");
    FAILS(tickwire_chat(room, "hello", nullptr), BAD_HANDLE, "");
    FAILS(tickwire_rematch(room, nullptr), BAD_HANDLE, "");
    FAILS(tickwire_add_computers(room, "easy", nullptr), BAD_HANDLE, "");
    FAILS(tickwire_add_seat(room, "bob", nullptr, nullptr), BAD_HANDLE, "");
    for (auto get : TEXT_GETTERS) {
        FAILS(get(room, buffer, sizeof buffer, nullptr), BAD_HANDLE, "");
    }
    FAILS(tickwire_close(room), BAD_HANDLE, "");
}

static void bad_handles() {
    TickwireRoom closed = started(specimen());
    WORKS(tickwire_close(closed));
    TickwireRoom next = started(specimen());
    for (TickwireRoom room : {TickwireRoom(0), closed, ~TickwireRoom(0)}) {
        every_call_refuses(room);
    }
    WORKS(tickwire_close(next));
}

static void bad_joins() {
    TickwireRoom room = 7;
    TickwireJoin join = specimen();
    FAILS(tickwire_join(nullptr, &join, &room), NULL_POINTER, "`server`");
    REQUIRE(room == 0);
    FAILS(tickwire_join("127.0.0.1", &join, &room), BAD_ARGUMENT, "HOST:PORT");
    FAILS(tickwire_join(NOT_UTF8, &join, &room), BAD_TEXT, "`server`");
    FAILS(tickwire_list_rooms("127.0.0.1", nullptr, &room), NULL_POINTER, "`join`");
    FAILS(tickwire_play_offline(&join, nullptr), NULL_POINTER, "`room`");
    for (auto text : {&TickwireJoin::game, &TickwireJoin::name, &TickwireJoin::room, &TickwireJoin::options,
                      &TickwireJoin::sync, &TickwireJoin::computer, &TickwireJoin::token, &TickwireJoin::resume,
                      &TickwireJoin::pin}) {
        join = specimen();
        join.*text = NOT_UTF8;
        FAILS(tickwire_join("127.0.0.1", &join, &room), BAD_TEXT, "not UTF-8");
    }
    for (auto text : {&TickwireJoin::sync, &TickwireJoin::computer, &TickwireJoin::pin}) {
        join = specimen();
        join.*text = "nonsense";
        FAILS(tickwire_join("127.0.0.1", &join, &room), BAD_ARGUMENT, "nonsense");
    }
    join = specimen();
    join.flags = 4;
    FAILS(tickwire_play_offline(&join, &room), BAD_ARGUMENT, "`flags`");
    join = {};
    FAILS(tickwire_play_offline(&join, &room), NULL_POINTER, "`game`");
    join = specimen();
    join.game = "drones";
    FAILS(tickwire_play_offline(&join, &room), NOT_FOUND, "export_games!");
}

static void bad_arguments() {
    TickwireRoom room = started(specimen());
    uint32_t number;
    FAILS(tickwire_poll_event(room, nullptr), NULL_POINTER, "`event`");
    FAILS(tickwire_scene(room, nullptr), NULL_POINTER, "`scene`");
    FAILS(tickwire_stats(room, nullptr), NULL_POINTER, "`stats`");
    FAILS(tickwire_seat(room, 0, nullptr), NULL_POINTER, "`seat`");
    FAILS(tickwire_find_kind(room, "thing", nullptr), NULL_POINTER, "`kind`");
    FAILS(tickwire_find_kind(room, "think", &number), NOT_FOUND, "\"thing\"");
    FAILS(tickwire_find_field(room, 0, nullptr, &number), NULL_POINTER, "`name`");
    FAILS(tickwire_find_field(room, 9, "x", &number), NOT_FOUND, "9");
    FAILS(tickwire_chat(room, nullptr, nullptr), NULL_POINTER, "`line`");
    FAILS(tickwire_chat(room, NOT_UTF8, nullptr), BAD_TEXT, "`line`");
    FAILS(tickwire_add_seat(room, "bob", NOT_UTF8, nullptr), BAD_TEXT, "`token`");
    FAILS(tickwire_add_computers(room, "harsh", nullptr), BAD_ARGUMENT, "harsh");
    FAILS(tickwire_command(room, TICKWIRE_NO_SEAT, "{", nullptr), BAD_ARGUMENT, "not JSON");
    FAILS(tickwire_simulate_link(room, NAN, 0), BAD_ARGUMENT, "NaN");
    for (int32_t seat : {1, -2, 1 << 16}) {
        FAILS(tickwire_command(room, seat, "null", nullptr), NO_SEAT, "");
    }
    FAILS(tickwire_set_input(room, 0, nullptr, 1), NULL_POINTER, "`controls`");
    for (TickwireControl control : {TickwireControl{"leen", 1}, {"lean", NAN}, {"horn", NAN}, {"gear", 1.5}}) {
        FAILS(tickwire_set_input(room, 0, &control, 1), BAD_ARGUMENT, control.name);
    }
    WORKS(tickwire_update(room));
    WORKS(tickwire_close(room));
}

static void short_buffers() {
    TickwireRoom room = started(specimen());
    for (auto get : TEXT_GETTERS) {
        size_t length = 0;
        FAILS(get(room, nullptr, 0, &length), SHORT_BUFFER, "needs");
        FAILS(get(room, nullptr, 8, &length), NULL_POINTER, "`buffer`");
        // On the heap, where valgrind sees a write past the end.
        char *buffer = static_cast<char *>(std::calloc(length + 1, 1));
        FAILS(get(room, buffer, length, nullptr), SHORT_BUFFER, "");
        REQUIRE(buffer[0] == 0);
        WORKS(get(room, buffer, length + 1, nullptr));
        REQUIRE(length > 0 && std::strlen(buffer) == length);
        std::free(buffer);
    }
    WORKS(tickwire_close(room));
}

static void panics() {
    // In the first the room's copy of the rules panics, and in the second the client's own.
    for (const char *sync : {"snapshots", "inputs"}) {
        TickwireJoin join = specimen();
        join.sync = sync;
        TickwireRoom room = started(join);
        WORKS(tickwire_command(room, TICKWIRE_NO_SEAT, "\"panic\"", nullptr));
        REQUIRE(std::strcmp(await(room, TICKWIRE_EVENT_KIND_CLOSED).label, "game_fault") == 0);
        FAILS(tickwire_update(room), PANIC, "game_fault");
        FAILS(tickwire_chat(room, "hello", nullptr), PANIC, "");
        TickwireScene scene;
        WORKS(tickwire_scene(room, &scene));
        WORKS(tickwire_close(room));
    }
    TickwireJoin join = specimen();
    join.options = "{\"panics_in_setup\": true}";
    TickwireRoom room;
    WORKS(tickwire_play_offline(&join, &room));
    await(room, TICKWIRE_EVENT_KIND_CLOSED);
    FAILS(tickwire_update(room), PANIC, "game_fault");
    WORKS(tickwire_close(room));
}

static void a_room_is_closed_under_another_thread() {
    TickwireRoom room = started(specimen());
    std::atomic<int> updates(0);
    std::thread other([&] {
        while (tickwire_update(room) == TICKWIRE_STATUS_OK) {
            updates++;
            std::this_thread::yield();
        }
        REQUIRE(std::strstr(tickwire_error_message(), "no open room"));
    });
    while (updates < 20) {
        WORKS(tickwire_wait(room, 1));
        std::this_thread::yield();
    }
    WORKS(tickwire_close(room));
    other.join();
}

int main() {
    REQUIRE(tickwire_abi_version() == TICKWIRE_ABI_VERSION);
    REQUIRE(std::strlen(tickwire_error_message()) == 0);
    bad_handles();
    bad_joins();
    bad_arguments();
    short_buffers();
    panics();
    a_room_is_closed_under_another_thread();
    std::puts("all refused");
}
