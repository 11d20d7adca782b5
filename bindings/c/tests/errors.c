/* Mistakes are errors with messages, and lose nothing. */

#include "check.h"

static void null_pointers_are_errors(void) {
    pair ends = default_pair();
    forerun_state state = {.id = 7};
    forerun_pose pose;
    size_t count;
    CHECK(forerun_config_new(FORERUN_AXES_Y_UP, 1, NULL) == FORERUN_ERROR_NULL);
    CHECK(forerun_sender_spawn(NULL, 0, 0, &state) == FORERUN_ERROR_NULL);
    SAYS(NULL, "null");
    CHECK(strcmp(forerun_message(ends.sender), "") == 0);
    CHECK(forerun_sender_spawn(ends.sender, 0, 0, NULL) == FORERUN_ERROR_NULL);
    SAYS(ends.sender, "`state` is null");
    CHECK(forerun_sender_update(ends.sender, 0, NULL, 1) == FORERUN_ERROR_NULL);
    OK(forerun_sender_update(ends.sender, 0, NULL, 0));
    CHECK(forerun_sender_update(ends.sender, 0, &state, SIZE_MAX) == FORERUN_ERROR_ARGUMENT);
    CHECK(forerun_sender_stats(ends.sender, VIEWER, NULL) == FORERUN_ERROR_NULL);
    CHECK(forerun_receiver_receive(ends.receiver, 0, NULL, 10) == FORERUN_ERROR_NULL);
    CHECK(forerun_receiver_poses(ends.receiver, NULL, 1, &count) == FORERUN_ERROR_NULL);
    CHECK(forerun_receiver_poses(ends.receiver, &pose, 1, NULL) == FORERUN_ERROR_NULL);
    forerun_sender_free(NULL);
    free_pair(ends);
}

static void bad_settings_are_named(void) {
    forerun_config *config;
    CHECK(forerun_config_new(99, 1, &config) == FORERUN_ERROR_ARGUMENT && config == NULL);
    CHECK(forerun_config_new(FORERUN_AXES_UNITY, 0, &config) == FORERUN_ERROR_ARGUMENT);
    config = new_config(FORERUN_AXES_UNITY, 1);
    CHECK(forerun_config_set_profile(config, (const uint8_t *)"no profile at all", 17) == FORERUN_ERROR_PROFILE);
    SAYS(config, "profile");
    CHECK(forerun_config_set_stale_after(config, NAN) == FORERUN_ERROR_ARGUMENT);

    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    CHECK(forerun_replication_set_predictor(kind, "\xff") == FORERUN_ERROR_ARGUMENT);
    OK(forerun_replication_set_predictor(kind, "psychic"));
    OK(forerun_config_check(config));
    OK(forerun_config_set_replication(config, kind));
    forerun_sender *sender;
    CHECK(forerun_sender_new(config, &sender) == FORERUN_ERROR_ARGUMENT && sender == NULL);
    SAYS(config, "no predictor named `psychic`");

    OK(forerun_replication_set_predictor(kind, "linear"));
    OK(forerun_replication_set_tolerance(kind, -1));
    OK(forerun_config_set_replication(config, kind));
    CHECK(forerun_config_check(config) == FORERUN_ERROR_ARGUMENT);
    SAYS(config, "tolerance");
    forerun_replication_free(kind);
    forerun_config_free(config);
}

static void a_bad_state_does_not_stop_its_batch(void) {
    pair ends = default_pair();
    forerun_state states[4] = {{.id = 0}, {.id = 1}, {.id = 2}, {.id = 3}};
    for (int i = 0; i < 4; i++) OK(forerun_sender_spawn(ends.sender, 0, 0, &states[i]));
    CHECK(forerun_sender_spawn(ends.sender, 0, 0, &states[0]) == FORERUN_ERROR_ALREADY_SPAWNED);
    CHECK(forerun_sender_despawn(ends.sender, 0, 9) == FORERUN_ERROR_UNKNOWN_ENTITY);
    CHECK(forerun_sender_tick(ends.sender, INFINITY) == FORERUN_ERROR_ARGUMENT);

    states[0].position[1] = NAN;
    states[1].input_count = FORERUN_MAX_INPUTS + 1;
    states[2].flags = 1u << 30;
    states[3].position[0] = 1;
    CHECK(forerun_sender_update(ends.sender, TICK, states, 4) == FORERUN_ERROR_STATE);
    SAYS(ends.sender, "entity 0: the position is not finite");
    CHECK(forerun_sender_update(ends.sender, TICK, &states[1], 1) == FORERUN_ERROR_STATE);
    SAYS(ends.sender, "more than 8 inputs");
    CHECK(forerun_sender_update(ends.sender, TICK, &states[2], 1) == FORERUN_ERROR_STATE);
    SAYS(ends.sender, "unknown flag");

    step(&ends);
    forerun_pose pose;
    OK(forerun_receiver_pose(ends.receiver, 3, &pose));
    NEAR(pose.position[0], 1, 0.1);
    free_pair(ends);
}

static void short_buffers_lose_nothing(void) {
    pair ends = default_pair();
    for (uint64_t id = 0; id < 3; id++) OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = id}));
    OK(forerun_sender_tick(ends.sender, 0));

    /* On the heap, where valgrind sees a write past the end. */
    uint8_t *one = malloc(1), packet[1200];
    size_t needed, size;
    CHECK(forerun_sender_packet(ends.sender, VIEWER, one, 1, &needed) == FORERUN_ERROR_SHORT_BUFFER);
    SAYS(ends.sender, "room for 1,");
    CHECK(forerun_sender_packet(ends.sender, VIEWER, NULL, 0, &size) == FORERUN_ERROR_SHORT_BUFFER && size == needed);
    OK(forerun_sender_packet(ends.sender, VIEWER, packet, needed, &size));
    OK(forerun_receiver_receive(ends.receiver, 0, packet, size));
    CHECK(forerun_sender_packet(ends.sender, VIEWER, packet, sizeof packet, &size) == FORERUN_NONE && size == 0);

    CHECK(forerun_receiver_packet(ends.receiver, 0, one, 1, &needed) == FORERUN_ERROR_SHORT_BUFFER);
    OK(forerun_receiver_packet(ends.receiver, 0, packet, needed, &size));
    OK(forerun_sender_receive(ends.sender, 0, VIEWER, packet, size));

    forerun_event events[3];
    OK(forerun_receiver_advance(ends.receiver, 0));
    CHECK(forerun_receiver_events(ends.receiver, events, 2, &size) == FORERUN_ERROR_SHORT_BUFFER && size == 3);
    OK(forerun_receiver_advance(ends.receiver, TICK));
    OK(forerun_receiver_events(ends.receiver, events, 3, &size));
    CHECK(size == 3 && events[2].type == FORERUN_EVENT_SPAWNED);
    OK(forerun_receiver_advance(ends.receiver, 2 * TICK));
    OK(forerun_receiver_events(ends.receiver, NULL, 0, &size));

    forerun_pose *two = malloc(2 * sizeof *two);
    CHECK(forerun_receiver_poses(ends.receiver, two, 2, &size) == FORERUN_ERROR_SHORT_BUFFER && size == 3);
    free(two);
    free(one);
    free_pair(ends);
}

static void damage_is_told_from_another_profile(const char *profile) {
    forerun_config *learned = new_config(FORERUN_AXES_Y_UP, 1);
    uint64_t fingerprint = 0;
    CHECK(forerun_config_profile_fingerprint(learned, &fingerprint) == FORERUN_NONE);
    load_profile(learned, profile);
    OK(forerun_config_profile_fingerprint(learned, &fingerprint));
    CHECK(fingerprint != 0);

    pair ends = new_pair(learned, new_config(FORERUN_AXES_Y_UP, 1));
    uint8_t packet[1200];
    size_t size;
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 7}));
    OK(forerun_sender_tick(ends.sender, 0));
    CHECK(forerun_sender_packet(ends.sender, 9, packet, sizeof packet, &size) == FORERUN_ERROR_UNKNOWN_VIEWER);
    OK(forerun_sender_packet(ends.sender, VIEWER, packet, sizeof packet, &size));
    OK(forerun_receiver_receive(ends.receiver, 0, packet, size));
    CHECK(forerun_receiver_receive(ends.receiver, 0, packet, 1) == FORERUN_ERROR_PACKET);
    free_pair(ends);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    null_pointers_are_errors();
    bad_settings_are_named();
    a_bad_state_does_not_stop_its_batch();
    short_buffers_lose_nothing();
    damage_is_told_from_another_profile(argv[1]);
    return 0;
}
