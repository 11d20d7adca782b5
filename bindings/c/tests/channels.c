/* Channels are declared, set, drawn and recorded. */

#include "check.h"

static forerun_config *soldiers(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    OK(forerun_replication_add_channel(kind, "reach", FORERUN_CHANNEL_SMOOTH, 0.01));
    OK(forerun_replication_add_channel(kind, "pitch", FORERUN_CHANNEL_ANGLE, 0.01));
    OK(forerun_replication_add_channel(kind, "weapon", FORERUN_CHANNEL_INTEGER, 0));
    OK(forerun_replication_add_channel(kind, "crouch", FORERUN_CHANNEL_FLAG, 0));
    OK(forerun_replication_add_channel(kind, "fire", FORERUN_CHANNEL_PULSE, 0));
    CHECK(forerun_replication_add_channel(kind, "gear", FORERUN_CHANNEL_INTEGER, 1) == FORERUN_ERROR_ARGUMENT);
    CHECK(forerun_replication_add_channel(kind, "gear", 99, 0) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_config_set_kind_named(config, "soldier", kind));
    forerun_replication_free(kind);
    return config;
}

static void values_arrive_unconverted_and_each_pulse_once(void) {
    pair ends = new_pair(soldiers(), new_config(FORERUN_AXES_UNITY, 1));
    forerun_channel weapon = forerun_channel_named("weapon"), fire = forerun_channel_named("fire");
    OK(forerun_sender_spawn(ends.sender, 0, forerun_kind_named("soldier"), &(forerun_state){.id = 7}));
    OK(forerun_sender_set_channels(ends.sender, 0, 7, (double[]){150, 4, 2, 1, 0}, 5));
    int fired = 0;
    for (int tick = 0; tick < 30; tick++) {
        if (tick == 5) OK(forerun_sender_pulse(ends.sender, ends.now, 7, fire));
        if (tick == 9) OK(forerun_sender_set_channel(ends.sender, ends.now, 7, fire, 2));
        if (tick == 9) OK(forerun_sender_set_channel(ends.sender, ends.now, 7, weapon, -2000000001));
        step(&ends);
        forerun_event events[8];
        size_t count;
        OK(forerun_receiver_events(ends.receiver, events, 8, &count));
        for (size_t i = 0; i < count; i++) fired += events[i].type == FORERUN_EVENT_PULSED && events[i].channel == fire;
    }
    CHECK(fired == 3);

    forerun_channel_value all[FORERUN_MAX_CHANNELS];
    size_t count;
    double value;
    OK(forerun_receiver_channels(ends.receiver, 7, all, FORERUN_MAX_CHANNELS, &count));
    CHECK(count == 5 && all[2].channel == weapon && all[3].value == 1 && all[4].value == 0);
    NEAR(all[0].value, 150, 0.01);
    NEAR(all[1].value, 4 - 2 * acos(-1), 0.01);
    OK(forerun_receiver_channel(ends.receiver, 7, weapon, &value));
    CHECK(value == -2000000001);
    CHECK(forerun_receiver_channel(ends.receiver, 7, forerun_channel_named("gear"), &value) == FORERUN_NONE);

    CHECK(forerun_sender_set_channel(ends.sender, ends.now, 7, weapon, 0.5) == FORERUN_ERROR_STATE);
    SAYS(ends.sender, "`weapon`");
    CHECK(forerun_sender_pulse(ends.sender, ends.now, 7, forerun_channel_named("gear")) == FORERUN_ERROR_ARGUMENT);
    CHECK(forerun_sender_set_channels(ends.sender, ends.now, 7, &value, 1) == FORERUN_ERROR_ARGUMENT);
    SAYS(ends.sender, "5 channels");
    free_pair(ends);
}

static void a_recording_has_the_channels_of_its_config(void) {
    forerun_config *config = soldiers();
    forerun_recorder *recorder;
    OK(forerun_recorder_new_in_memory(config, "", 0, &recorder));
    forerun_state state = {.id = 7, .extras = {0.5f}, .extra_count = 1};
    forerun_channel_value values[] = {{2, forerun_channel_named("fire"), 0}, {3, forerun_channel_named("weapon"), 0}};
    OK(forerun_recorder_record_with_channels(recorder, 1, "soldier", &state, values, 2));
    values[1].value = NAN;
    CHECK(forerun_recorder_record_with_channels(recorder, 2, "soldier", &state, values, 2) == FORERUN_ERROR_STATE);

    char text[512] = "";
    size_t size;
    OK(forerun_recorder_take(recorder, (uint8_t *)text, sizeof text - 1, &size));
    CHECK(strstr(text, "fire\n1,7,soldier,") && strstr(text, ",0.5,,,,,,3,,2\n"));
    forerun_recorder_free(recorder);
    forerun_config_free(config);
}

int main(void) {
    values_arrive_unconverted_and_each_pulse_once();
    a_recording_has_the_channels_of_its_config();
    return 0;
}
