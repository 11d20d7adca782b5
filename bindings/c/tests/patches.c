/* Ends of different builds. */

#include "check.h"

static uint64_t ends_that_lack_the_profile(pair *ends) {
    forerun_stats sent, received;
    forerun_pose pose;
    for (int tick = 0; tick < 15; tick++) {
        step(ends);
        OK(forerun_receiver_pose(ends->receiver, 7, &pose));
    }
    OK(forerun_sender_stats(ends->sender, VIEWER, &sent));
    OK(forerun_receiver_stats(ends->receiver, &received));
    return sent.lacks_profile + received.lacks_profile;
}

static void a_profile_is_handed_over_in_play(const char *path) {
    forerun_config *learned = new_config(FORERUN_AXES_Y_UP, 1);
    load_profile(learned, path);
    pair ends = new_pair(learned, new_config(FORERUN_AXES_Y_UP, 1));
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 7}));
    for (int tick = 0; tick < 5; tick++) step(&ends);
    CHECK(ends_that_lack_the_profile(&ends) == 2);

    size_t size;
    const uint8_t *bytes = read_profile(path, &size);
    CHECK(forerun_receiver_set_profile(ends.receiver, bytes, size - 1) == FORERUN_ERROR_PROFILE);
    OK(forerun_receiver_set_profile(ends.receiver, bytes, size));
    CHECK(ends_that_lack_the_profile(&ends) == 0);
    free_pair(ends);
}

static forerun_config *with_cars(const char *predictor) {
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    OK(forerun_replication_set_predictor(kind, predictor));
    OK(forerun_config_set_kind_named(config, "car", kind));
    forerun_replication_free(kind);
    return config;
}

static void both_ends_name_the_kind_and_the_setting(void) {
    pair ends = new_pair(with_cars("linear"), with_cars("turning"));
    uint8_t packet[1200];
    size_t size;
    OK(forerun_sender_spawn(ends.sender, 0, forerun_kind_named("car"), &(forerun_state){.id = 7}));
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 8}));
    OK(forerun_sender_tick(ends.sender, 0));
    OK(forerun_sender_packet(ends.sender, VIEWER, packet, sizeof packet, &size));
    CHECK(forerun_receiver_receive(ends.receiver, 0, packet, size) == FORERUN_ERROR_MISMATCH);
    SAYS(ends.receiver, "the predictor of the kind `car`");
    OK(forerun_receiver_packet(ends.receiver, 0, packet, sizeof packet, &size));
    CHECK(forerun_sender_receive(ends.sender, 0, VIEWER, packet, size) == FORERUN_ERROR_MISMATCH);
    SAYS(ends.sender, "the predictor of the kind `car`");

    forerun_pose pose;
    for (int tick = 0; tick < 30; tick++) step(&ends);
    OK(forerun_receiver_pose(ends.receiver, 8, &pose));
    CHECK(forerun_receiver_pose(ends.receiver, 7, &pose) == FORERUN_NONE);
    free_pair(ends);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    a_profile_is_handed_over_in_play(argv[1]);
    both_ends_name_the_kind_and_the_setting();
    return 0;
}
