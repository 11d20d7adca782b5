/* Each part of the runtime can be reached from C. The argument is the name of a file to make. */

#include "check.h"

/* Runs until the receiver reports this, for at most a second. */
static forerun_event wait_for(pair *ends, forerun_event_type type, uint64_t entity) {
    for (int tick = 0;; tick++) {
        CHECK(tick < 30);
        step(ends);
        forerun_event events[8];
        size_t count;
        OK(forerun_receiver_events(ends->receiver, events, 8, &count));
        for (size_t i = 0; i < count; i++)
            if (events[i].type == type && events[i].entity == entity) return events[i];
    }
}

static void an_entity_lives_and_changes_hands(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_kind soldier = forerun_kind_named("soldier");
    forerun_replication *settings;
    OK(forerun_replication_new(&settings));
    OK(forerun_replication_add_smooth_extra(settings, 0.01));
    OK(forerun_replication_add_stepped_extra(settings));
    OK(forerun_config_set_kind(config, soldier, settings));
    forerun_replication_free(settings);
    pair ends = new_pair(config, config);

    forerun_state state = {.id = 7, .position = {900, 0, 0}, .extras = {0.5f, 3}, .extra_count = 2};
    forerun_pose pose;
    OK(forerun_sender_spawn(ends.sender, 0, soldier, &state));
    CHECK(wait_for(&ends, FORERUN_EVENT_SPAWNED, 7).kind == soldier && soldier != 0);
    OK(forerun_receiver_pose(ends.receiver, 7, &pose));
    NEAR(pose.extras[0], 0.5, 0.01);
    CHECK(pose.extras[1] == 3 && pose.flags == 0 && pose.orientation[3] == 1);

    OK(forerun_sender_set_focus(ends.sender, VIEWER, -900, 0, 0));
    OK(forerun_sender_set_interest(ends.sender, VIEWER, 1000));
    wait_for(&ends, FORERUN_EVENT_HIDDEN, 7);
    CHECK(forerun_receiver_pose(ends.receiver, 7, &pose) == FORERUN_NONE);
    OK(forerun_sender_show(ends.sender, VIEWER, 7));
    wait_for(&ends, FORERUN_EVENT_SHOWN, 7);

    state.position[2] = 300;
    OK(forerun_sender_teleport(ends.sender, ends.now + TICK, &state));
    wait_for(&ends, FORERUN_EVENT_TELEPORTED, 7);
    OK(forerun_receiver_shift_origin(ends.receiver, 0, 0, 100));

    uint32_t epoch;
    uint64_t owner;
    CHECK(forerun_receiver_owner(ends.receiver, 7, &owner) == FORERUN_NONE);
    OK(forerun_sender_set_owner(ends.sender, 7, VIEWER));
    OK(forerun_sender_epoch(ends.sender, 7, &epoch));
    CHECK(wait_for(&ends, FORERUN_EVENT_GRANTED, 7).epoch == epoch && epoch > 0);
    OK(forerun_receiver_owner(ends.receiver, 7, &owner));
    OK(forerun_receiver_state(ends.receiver, 7, &state));
    CHECK(owner == VIEWER && state.id == 7 && state.extra_count == 2);
    NEAR(state.position[2], 200, 10);
    OK(forerun_sender_clear_owner(ends.sender, 7));
    wait_for(&ends, FORERUN_EVENT_REVOKED, 7);
    OK(forerun_receiver_continue_from(ends.receiver, &state));

    OK(forerun_sender_despawn(ends.sender, ends.now, 7));
    wait_for(&ends, FORERUN_EVENT_DESPAWNED, 7);
    free_pair(ends);
}

static void a_shot_is_rewound_and_bytes_are_counted(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNITY, 1);
    pair ends = new_pair(config, config);
    forerun_state state = {.id = 7, .velocity = {0, 0, 5}, .flags = FORERUN_HAS_VELOCITY};
    OK(forerun_sender_spawn(ends.sender, 0, 0, &state));
    OK(forerun_receiver_set_delay(ends.receiver, 0.1));
    for (int tick = 0; tick < 60; tick++) {
        state.position[2] = 5 * (ends.now + TICK);
        OK(forerun_sender_update(ends.sender, ends.now + TICK, &state, 1));
        step(&ends);
    }

    forerun_token token;
    forerun_pose drawn, seen;
    double delay, drawn_time, seen_time;
    OK(forerun_receiver_delay(ends.receiver, 0, &delay));
    OK(forerun_receiver_drawn_time(ends.receiver, 0, &drawn_time));
    OK(forerun_receiver_pose(ends.receiver, 7, &drawn));
    OK(forerun_receiver_token(ends.receiver, 7, &token));
    OK(forerun_sender_rewind(ends.sender, ends.now + 0.05, VIEWER, &token, &seen, &seen_time));
    NEAR(delay, 0.1, 1e-6);
    NEAR(drawn.position[2], 9.5, 0.15);
    NEAR(seen.position[2], drawn.position[2], 0.001);
    CHECK(seen.entity == 7 && seen_time == drawn_time);
    OK(forerun_sender_rewind_to_truth(ends.sender, ends.now + 0.05, VIEWER, &token, &seen, &seen_time));
    NEAR(seen.position[2], 9.5, 0.15);
    CHECK(seen.position[2] != drawn.position[2] && seen_time == drawn_time);
    CHECK(forerun_sender_rewind(ends.sender, 9, VIEWER, &token, &seen, &seen_time) == FORERUN_ERROR_TOKEN_TOO_OLD);

    forerun_stats sent, heard;
    forerun_entity_stats entity;
    forerun_silence silence;
    OK(forerun_sender_stats(ends.sender, VIEWER, &sent));
    OK(forerun_receiver_stats(ends.receiver, &heard));
    OK(forerun_receiver_entity_stats(ends.receiver, 7, &entity));
    CHECK(sent.bytes > 0 && sent.bytes == heard.bytes);
    CHECK(entity.updates > 0 && entity.updates == heard.entities.updates);
    OK(forerun_receiver_advance(ends.receiver, ends.now + 2));
    OK(forerun_receiver_silence(ends.receiver, &silence));
    OK(forerun_receiver_pose(ends.receiver, 7, &drawn));
    CHECK(silence == FORERUN_SILENCE_STALE && drawn.flags == FORERUN_STALE);
    free_pair(ends);
}

static forerun_config *config_without_checksum(void) {
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    OK(forerun_config_set_without_checksum(config));
    return config;
}

/* The sender's statistics after two seconds of a car at rest. It frees the pair. */
static forerun_stats cost_of_a_parked_car(pair ends) {
    forerun_pose pose;
    forerun_stats stats;
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 7, .position = {5, 0, 0}}));
    for (int tick = 0; tick < 60; tick++) step(&ends);
    OK(forerun_receiver_pose(ends.receiver, 7, &pose));
    NEAR(pose.position[0], 5, 0.1);
    OK(forerun_sender_stats(ends.sender, VIEWER, &stats));
    free_pair(ends);
    return stats;
}

static void the_checksum_is_left_out_if_both_ends_agree(void) {
    forerun_stats with = cost_of_a_parked_car(default_pair());
    forerun_stats without = cost_of_a_parked_car(new_pair(config_without_checksum(), config_without_checksum()));
    CHECK(without.packets == with.packets && without.bytes < with.bytes && without.ack_bytes < with.ack_bytes);

    pair ends = new_pair(config_without_checksum(), new_config(FORERUN_AXES_Y_UP, 1));
    uint8_t packet[1200];
    size_t size;
    OK(forerun_sender_tick(ends.sender, 0));
    OK(forerun_sender_packet(ends.sender, VIEWER, packet, sizeof packet, &size));
    CHECK(forerun_receiver_receive(ends.receiver, 0, packet, size) == FORERUN_ERROR_MISMATCH);
    SAYS(ends.receiver, "checksum");
    free_pair(ends);

    forerun_config *config = config_without_checksum();
    OK(forerun_config_set_one_way(config, 0.05));
    CHECK(forerun_config_check(config) == FORERUN_ERROR_ARGUMENT);
    SAYS(config, "checksum");
    forerun_config_free(config);
}

static void a_hand_is_forecast_here_and_on_a_server(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_forecaster *forecaster;
    forerun_input_sender *client;
    forerun_input_receiver *server;
    CHECK(forerun_forecaster_new(config, 2, "learned", &forecaster) == FORERUN_ERROR_PROFILE);
    OK(forerun_forecaster_new(config, 2, "", &forecaster));
    CHECK(forerun_forecaster_set_bones(forecaster, &(forerun_bone){0, 5}, 1) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_input_sender_new(config, 2, &client));
    OK(forerun_input_receiver_new(forecaster, &server));

    uint8_t packet[1200];
    size_t size, count;
    uint32_t echo;
    for (int frame = 0; frame <= 100; frame++) {
        double now = frame / 100.0;
        forerun_state hand = {.id = 1, .position = {100 * now, 20, 120}};
        OK(forerun_forecaster_observe(forecaster, now, &hand, 1));
        OK(forerun_input_sender_observe(client, now, &hand, 1));
        /* The result of the server's step of 40 ms ago is being drawn. */
        OK(forerun_input_receiver_echo(server, now - 0.04, &echo));
        OK(forerun_input_sender_receive_echo(client, now, echo));
        CHECK(forerun_input_sender_packet(client, now, packet, 1, &size) == FORERUN_ERROR_SHORT_BUFFER);
        OK(forerun_input_sender_packet(client, now, packet, size, &size));
        OK(forerun_input_receiver_receive(server, now, packet, size));
    }

    forerun_forecast forecasts[2];
    double round_trip;
    OK(forerun_forecaster_forecast(forecaster, 1, 0.04, forecasts, 2, &count));
    CHECK(count == 1 && forecasts[0].point == 1);
    NEAR(forecasts[0].position[0], 104, 0.1);
    NEAR(forecasts[0].velocity[0], 100, 1);
    CHECK(forerun_forecaster_forecast(forecaster, 1, 9, forecasts, 2, &count) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_input_receiver_round_trip(server, &round_trip));
    OK(forerun_input_receiver_forecast(server, 1, forecasts, 2, &count));
    NEAR(round_trip, 0.04, 0.001);
    NEAR(forecasts[0].position[0], 104, 0.2);

    forerun_config_free(config);
    forerun_forecaster_free(forecaster);
    forerun_input_sender_free(client);
    forerun_input_receiver_free(server);
}

static void a_recording_is_in_metres_and_y_up(const char *path) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_recorder *memory, *file, *again;
    OK(forerun_recorder_new_in_memory(config, "steer,throttle", 0, &memory));
    OK(forerun_recorder_new(config, path, "steer,throttle", 0, &file));
    CHECK(forerun_recorder_new(config, path, "", 0, &again) == FORERUN_ERROR_IO);
    SAYS(config, "exists");

    forerun_state car = {.id = 7, .position = {300, 100, 200}, .inputs = {-0.5f, 1}, .input_count = 2};
    OK(forerun_recorder_record(memory, 0.5, "car", &car, 1));
    OK(forerun_recorder_record(file, 0.5, "car", &car, 1));
    CHECK(forerun_recorder_record_point(file, 0.5, "", "head", &car, 1) == FORERUN_ERROR_ARGUMENT);
    forerun_recorder_free(file);

    char taken[256] = "", written[256] = "";
    size_t size;
    CHECK(forerun_recorder_take(memory, NULL, 0, &size) == FORERUN_ERROR_SHORT_BUFFER && size < sizeof taken);
    OK(forerun_recorder_take(memory, (uint8_t *)taken, size, &size));
    CHECK(strstr(taken, "input_steer,input_throttle,") && strstr(taken, "\n0.5,7,car,1,2,-3,,,,,,,,,,,-0.5,1,,,,\n"));
    FILE *saved = fopen(path, "r");
    CHECK(saved && fread(written, 1, sizeof written - 1, saved) == size && strcmp(written, taken) == 0);
    CHECK(forerun_recorder_take(memory, NULL, 0, &size) == FORERUN_NONE);

    fclose(saved);
    forerun_recorder_free(memory);
    forerun_config_free(config);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    an_entity_lives_and_changes_hands();
    a_shot_is_rewound_and_bytes_are_counted();
    the_checksum_is_left_out_if_both_ends_agree();
    a_hand_is_forecast_here_and_on_a_server();
    a_recording_is_in_metres_and_y_up(argv[1]);
    return 0;
}
