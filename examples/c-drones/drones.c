// Plays drones: it chases the nearest rival, fires when that is ahead, and reports once a second.
//
//   drones HOST:PORT NAME SECONDS

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickwire.h>

#define TICKS_PER_SECOND 60
#define FRAME_MS 16
#define FULL_TURN 6.2831853f
// In radians.
#define NEARLY_AHEAD 0.2f

typedef struct {
    TickwireRoom room;
    int32_t seat;
    // The numbers of a kind and of two of its fields, in the current match.
    uint32_t drone;
    uint32_t heading;
    uint32_t hp;
} Pilot;

static void check(TickwireStatus status) {
    if (status != TICKWIRE_STATUS_OK) {
        fprintf(stderr, "error: %s\n", tickwire_error_message());
        exit(EXIT_FAILURE);
    }
}

static void handle_events(Pilot *pilot) {
    TickwireEvent event;
    while (tickwire_poll_event(pilot->room, &event) == TICKWIRE_STATUS_OK) {
        switch (event.kind) {
        case TICKWIRE_EVENT_KIND_JOINED:
            check(tickwire_seat(pilot->room, 0, &pilot->seat));
            printf("joined in seat %d\n", (int)pilot->seat);
            break;
        case TICKWIRE_EVENT_KIND_STARTED:
            check(tickwire_find_kind(pilot->room, "drone", &pilot->drone));
            check(tickwire_find_field(pilot->room, pilot->drone, "heading", &pilot->heading));
            check(tickwire_find_field(pilot->room, pilot->drone, "hp", &pilot->hp));
            break;
        case TICKWIRE_EVENT_KIND_GAME:
            printf("event %s\n", event.text);
            break;
        case TICKWIRE_EVENT_KIND_RECONNECTING:
            printf("reconnecting: %s\n", event.text);
            break;
        default:
            break;
        }
    }
}

static const TickwireEntity *own_drone(const Pilot *pilot, const TickwireScene *scene) {
    for (size_t index = 0; index < scene->entity_count; index++) {
        const TickwireEntity *entity = &scene->entities[index];
        if (entity->kind == pilot->drone && entity->seat == pilot->seat) {
            return entity;
        }
    }
    return NULL;
}

static void chase(const Pilot *pilot, const TickwireScene *scene, const TickwireEntity *own) {
    float heading = scene->values[own->first_value + pilot->heading].number;
    float nearest = INFINITY;
    // With nobody in sight, it circles.
    float off_course = 1;
    for (size_t index = 0; index < scene->entity_count; index++) {
        const TickwireEntity *rival = &scene->entities[index];
        float east = rival->position[0] - own->position[0];
        float north = rival->position[1] - own->position[1];
        if (rival->kind == pilot->drone && rival != own && hypotf(east, north) < nearest) {
            nearest = hypotf(east, north);
            off_course = remainderf(atan2f(north, east) - heading, FULL_TURN);
        }
    }
    TickwireControl held[] = {{"turn", off_course}, {"fire", fabsf(off_course) < NEARLY_AHEAD}};
    check(tickwire_set_input(pilot->room, pilot->seat, held, 2));
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: drones HOST:PORT NAME SECONDS\n");
        return 2;
    }
    Pilot pilot = {0};
    TickwireJoin join = {.game = "drones", .name = argv[2]};
    check(tickwire_join(argv[1], &join, &pilot.room));

    long reports_left = strtol(argv[3], NULL, 10);
    double next_report = 0;
    while (reports_left > 0) {
        // A game with a window waits for its next frame instead.
        check(tickwire_wait(pilot.room, FRAME_MS));
        check(tickwire_update(pilot.room));
        handle_events(&pilot);

        TickwireScene scene;
        check(tickwire_scene(pilot.room, &scene));
        const TickwireEntity *own = own_drone(&pilot, &scene);
        if (own == NULL) {
            continue;
        }
        chase(&pilot, &scene, own);
        if (scene.tick >= next_report) {
            int hp = (int)scene.values[own->first_value + pilot.hp].integer;
            printf("at %.1f, %.1f with %d hp\n", own->position[0], own->position[1], hp);
            next_report = scene.tick + TICKS_PER_SECOND;
            reports_left--;
        }
    }
    check(tickwire_close(pilot.room));
    return EXIT_SUCCESS;
}
