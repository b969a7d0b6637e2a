// Does what the room's chat tells it: `parrot SERVER GAME ROOM`.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tickwire.h>

static TickwireRoom room;

static void check(TickwireStatus status) {
    if (status != TICKWIRE_STATUS_OK) {
        fprintf(stderr, "error: %s\n", tickwire_error_message());
        exit(EXIT_FAILURE);
    }
}

static void look(void) {
    uint32_t drone;
    uint32_t name;
    TickwireScene scene;
    check(tickwire_find_kind(room, "drone", &drone));
    check(tickwire_find_field(room, drone, "name", &name));
    check(tickwire_scene(room, &scene));
    for (const TickwireEntity *entity = scene.entities; entity < scene.entities + scene.entity_count; entity++) {
        if (entity->kind == drone) {
            const char *text = &scene.text[scene.values[entity->first_value + name].integer];
            printf("sees %s %f %f\n", text, entity->position[0], entity->position[1]);
        }
    }
}

static void obey(const char *line) {
    char word[64];
    TickwireControl throttle = {"throttle", 0};
    if (strncmp(line, "say ", 4) == 0) {
        check(tickwire_chat(room, line + 4, NULL));
    } else if (sscanf(line, "play %8s", word) == 1) {
        char json[sizeof word + 2];
        snprintf(json, sizeof json, "\"%s\"", word);
        check(tickwire_command(room, TICKWIRE_NO_SEAT, json, NULL));
    } else if (sscanf(line, "throttle %lf", &throttle.value) == 1) {
        check(tickwire_set_input(room, TICKWIRE_NO_SEAT, &throttle, 1));
    } else if (strcmp(line, "look") == 0) {
        look();
    } else if (strcmp(line, "bye") == 0) {
        check(tickwire_close(room));
        exit(EXIT_SUCCESS);
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    TickwireJoin join = {.game = argv[2], .name = "parrot", .room = argv[3]};
    check(tickwire_join(argv[1], &join, &room));
    for (;;) {
        check(tickwire_wait(room, 16));
        check(tickwire_update(room));
        TickwireEvent event;
        while (tickwire_poll_event(room, &event) == TICKWIRE_STATUS_OK) {
            int32_t seat;
            if (event.kind == TICKWIRE_EVENT_KIND_JOINED) {
                check(tickwire_seat(room, 0, &seat));
                printf("joined %d\n", (int)seat);
            } else if (event.kind == TICKWIRE_EVENT_KIND_VIEW) {
                printf("view %s\n", event.text);
            } else if (event.kind == TICKWIRE_EVENT_KIND_CHAT) {
                obey(event.text);
            }
        }
        fflush(stdout);
    }
}
