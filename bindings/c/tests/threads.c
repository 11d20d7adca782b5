/* A tick on three threads makes the same packets as on one. */

#include <pthread.h>

#include "check.h"

#define ENTITIES 200
#define VIEWERS 40

static void *help(void *stage) {
    forerun_stage_run(stage);
    return NULL;
}

static void three_threads(void *stages, const forerun_stage *stage) {
    pthread_t helpers[2];
    for (int i = 0; i < 2; i++) CHECK(pthread_create(&helpers[i], NULL, help, (void *)stage) == 0);
    forerun_stage_run(stage);
    for (int i = 0; i < 2; i++) CHECK(pthread_join(helpers[i], NULL) == 0);
    ++*(int *)stages;
}

int main(void) {
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    forerun_sender *senders[2];
    for (int end = 0; end < 2; end++) {
        OK(forerun_sender_new(config, &senders[end]));
        for (uint64_t viewer = 0; viewer < VIEWERS; viewer++) OK(forerun_sender_add_viewer(senders[end], viewer));
    }
    forerun_config_free(config);
    CHECK(forerun_sender_tick_parallel(senders[1], 0, NULL, NULL) == FORERUN_ERROR_NULL);
    SAYS(senders[1], "threads");

    int stages = 0, packets = 0;
    for (int tick = 0; tick < 3; tick++) {
        double now = tick * TICK;
        for (uint64_t id = 0; id < ENTITIES; id++) {
            forerun_state state = {.id = id, .position = {(double)id, sin((double)id + 30 * now), 0}};
            for (int end = 0; end < 2; end++)
                OK(tick == 0 ? forerun_sender_spawn(senders[end], now, 0, &state)
                             : forerun_sender_update(senders[end], now, &state, 1));
        }
        OK(forerun_sender_tick(senders[0], now));
        OK(forerun_sender_tick_parallel(senders[1], now, three_threads, &stages));
        for (uint64_t viewer = 0; viewer < VIEWERS; viewer++) {
            uint8_t bytes[2][1200];
            size_t sizes[2];
            while (forerun_sender_packet(senders[0], viewer, bytes[0], 1200, &sizes[0]) == FORERUN_OK) {
                OK(forerun_sender_packet(senders[1], viewer, bytes[1], 1200, &sizes[1]));
                CHECK(sizes[0] == sizes[1] && memcmp(bytes[0], bytes[1], sizes[0]) == 0);
                packets++;
            }
            CHECK(forerun_sender_packet(senders[1], viewer, bytes[1], 1200, &sizes[1]) == FORERUN_NONE);
        }
    }
    CHECK(stages > 3 && packets >= 3 * VIEWERS);
    for (int end = 0; end < 2; end++) forerun_sender_free(senders[end]);
    return 0;
}
