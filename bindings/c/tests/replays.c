/* Replays and kill-cams are written and played. */

#include "check.h"

static uint8_t bytes[1 << 16];

/* Ten seconds of a car at 100 cm/s, which fires in the ninth. The last writer records the viewer. */
static void play_a_match(forerun_replay_writer *writers[3]) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    OK(forerun_replication_add_channel(kind, "gear", FORERUN_CHANNEL_INTEGER, 0));
    OK(forerun_replication_add_channel(kind, "fire", FORERUN_CHANNEL_PULSE, 0));
    OK(forerun_config_set_replication(config, kind));
    forerun_replication_free(kind);
    pair ends = new_pair(config, config);
    forerun_state car = {.id = 7, .velocity = {100}, .flags = FORERUN_HAS_VELOCITY};
    OK(forerun_sender_spawn(ends.sender, 0, 0, &car));
    for (int tick = 1; tick <= 300; tick++) {
        car.position[0] = 100 * (ends.now + TICK);
        OK(forerun_sender_update(ends.sender, ends.now + TICK, &car, 1));
        OK(forerun_sender_set_channels(ends.sender, ends.now + TICK, 7, (double[]){3, tick == 260}, 2));
        step(&ends);
        OK(forerun_replay_writer_record_sender(writers[0], ends.now, ends.sender));
        OK(forerun_replay_writer_record_sender(writers[1], ends.now, ends.sender));
        OK(forerun_replay_writer_record_receiver(writers[2], ends.now, ends.receiver));
    }
    CHECK(forerun_replay_writer_record_receiver(writers[0], 11, ends.receiver) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_replay_writer_finish(writers[0]));
    OK(forerun_replay_writer_finish(writers[1]));
    CHECK(forerun_replay_writer_record_sender(writers[0], 11, ends.sender) == FORERUN_ERROR_ARGUMENT);
    SAYS(writers[0], "finished");
    free_pair(ends);
}

/* It is played in Unity's axes and metres, and then freed. */
static void the_last_two_seconds_play_at_half_speed(forerun_player *player, double first) {
    double start, end, time, gear;
    forerun_event events[4];
    forerun_pose pose;
    forerun_channel_value channels[2];
    size_t count;
    int fired = 0;
    OK(forerun_player_check(player));
    OK(forerun_player_span(player, &start, &end));
    NEAR(start, first, 0.05);
    NEAR(end, 10, 0.05);
    OK(forerun_player_seek(player, 8));
    OK(forerun_player_set_speed(player, 0.5));
    for (int frame = 0; frame <= 30; frame++) {
        OK(forerun_player_advance(player, 100 + 0.1 * frame));
        OK(forerun_player_events(player, events, 4, &count));
        for (size_t i = 0; i < count; i++) fired += events[i].type == FORERUN_EVENT_PULSED;
    }
    OK(forerun_player_time(player, &time));
    OK(forerun_player_poses(player, &pose, 1, &count));
    NEAR(time, 9.5, 0.001);
    NEAR(pose.position[2], 9.5, 0.1);
    OK(forerun_player_channel(player, 7, forerun_channel_named("gear"), &gear));
    OK(forerun_player_channels(player, 7, channels, 2, &count));
    CHECK(fired == 1 && gear == 3 && count == 2 && channels[0].value == 3);
    CHECK(forerun_player_pose(player, 8, &pose) == FORERUN_NONE);
    forerun_player_free(player);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    forerun_config *config = new_config(FORERUN_AXES_UNITY, 1);
    forerun_replay_writer *writers[3];
    forerun_player *player;
    size_t size;
    OK(forerun_replay_writer_new(config, argv[1], "", &writers[0]));
    CHECK(forerun_replay_writer_new(config, argv[1], "", &writers[1]) == FORERUN_ERROR_IO);
    OK(forerun_replay_writer_new_in_memory(config, "steer", &writers[1]));
    OK(forerun_replay_writer_new_recent(config, 3, &writers[2]));
    play_a_match(writers);

    OK(forerun_player_open(config, argv[1], &player));
    the_last_two_seconds_play_at_half_speed(player, 0);
    OK(forerun_replay_writer_recent(writers[2], bytes, sizeof bytes, &size));
    OK(forerun_player_new(config, bytes, size, &player));
    the_last_two_seconds_play_at_half_speed(player, 7);
    OK(forerun_replay_writer_take(writers[1], bytes, sizeof bytes, &size));
    OK(forerun_player_new(config, bytes, size, &player));
    the_last_two_seconds_play_at_half_speed(player, 0);

    double start, end;
    OK(forerun_player_new(config, bytes, size * 3 / 4, &player));
    CHECK(forerun_player_check(player) == FORERUN_ERROR_REPLAY);
    SAYS(player, "cut short");
    OK(forerun_player_span(player, &start, &end));
    CHECK(end > 2 && end < 9);
    forerun_player_free(player);
    CHECK(forerun_player_new(config, bytes + 1, size - 1, &player) == FORERUN_ERROR_REPLAY && player == NULL);
    SAYS(config, "not a forerun replay");

    for (int i = 0; i < 3; i++) forerun_replay_writer_free(writers[i]);
    forerun_config_free(config);
    return 0;
}
