/* A controller gets exact states, and a receiver says why it corrected. */

#include "check.h"

static int happens(pair *ends, forerun_event_type type) {
    int found = 0;
    for (int tick = 0; tick < 6; tick++) {
        forerun_event events[8];
        size_t count;
        step(ends);
        OK(forerun_receiver_events(ends->receiver, events, 8, &count));
        for (size_t i = 0; i < count; i++) found += events[i].type == type && events[i].entity == 7;
    }
    return found == 1;
}

static void a_confirmed_state_comes_back_bit_for_bit(forerun_axes axes, double unit) {
    forerun_config *config = new_config(axes, unit);
    pair ends = new_pair(config, config);
    forerun_state state = {.id = 7, .orientation = {0.1f, 0.2f, 0.3f, 0.9f}, .angular_velocity = {1, 0, -3}};
    state.flags = FORERUN_HAS_ORIENTATION | FORERUN_HAS_VELOCITY | FORERUN_HAS_ANGULAR_VELOCITY;
    state.inputs[6] = state.extras[3] = 0.7f;
    state.input_count = 7;
    state.extra_count = 4;
    forerun_confirmed confirmed;
    forerun_pose pose;
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 7}));
    CHECK(forerun_sender_confirm(ends.sender, 0, 1, &state) == FORERUN_ERROR_ARGUMENT);
    SAYS(ends.sender, "no controller");
    OK(forerun_sender_set_controller(ends.sender, 7, VIEWER));
    CHECK(happens(&ends, FORERUN_EVENT_CONTROLLED) && forerun_receiver_pose(ends.receiver, 7, &pose) == FORERUN_NONE);
    CHECK(forerun_receiver_confirmed(ends.receiver, 7, &confirmed) == FORERUN_NONE);

    for (uint32_t input = 1; input <= 10; input++) {
        for (int axis = 0; axis < 3; axis++) {
            state.position[axis] = 1000 * sin(input + 0.3 * axis);
            state.velocity[axis] = (float)(500 * cos(input + 0.3 * axis));
        }
        double sent = ends.now;
        if (input == 5) OK(forerun_sender_teleport(ends.sender, sent, &(forerun_state){.id = 7}));
        OK(forerun_sender_confirm(ends.sender, sent, input, &state));
        CHECK(happens(&ends, FORERUN_EVENT_CONFIRMED));
        OK(forerun_receiver_confirmed(ends.receiver, 7, &confirmed));
        CHECK(memcmp(&confirmed.state, &state, sizeof state) == 0);
        CHECK(confirmed.input == input && confirmed.teleported == (input == 5));
        NEAR(confirmed.time, sent, 0.001);
    }
    state.input_count = 8;
    CHECK(forerun_sender_confirm(ends.sender, ends.now, 11, &state) == (unit == 1 ? FORERUN_OK : FORERUN_ERROR_STATE));
    OK(forerun_sender_clear_controller(ends.sender, 7));
    CHECK(happens(&ends, FORERUN_EVENT_RELEASED));
    free_pair(ends);
}

static void a_smoother_works_in_the_games_units(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_smoother *smoother;
    OK(forerun_smoother_new(config, &smoother));
    forerun_state before = {.id = 7, .position = {100}}, after = {.id = 7, .position = {150}};
    forerun_pose pose;
    OK(forerun_smoother_correct(smoother, &before, &after));
    OK(forerun_smoother_pose(smoother, 0, &after, &pose));
    NEAR(pose.position[0], 100, 0.001);
    OK(forerun_smoother_pose(smoother, 0.1, &after, &pose));
    CHECK(pose.entity == 7 && pose.position[0] > 101 && pose.position[0] < 149);
    OK(forerun_smoother_reset(smoother));
    OK(forerun_smoother_pose(smoother, 0.1, &after, &pose));
    NEAR(pose.position[0], 150, 0.001);
    forerun_smoother_free(smoother);
    forerun_config_free(config);
}

static void a_correction_has_its_distance_in_the_games_units(void) {
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    pair ends = new_pair(config, config);
    forerun_state car = {.id = 7, .flags = FORERUN_HAS_VELOCITY};
    forerun_correction corrections[4];
    size_t count, total = 0;
    CHECK(forerun_receiver_report_corrections(ends.receiver, -1) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_receiver_report_corrections(ends.receiver, 50));
    OK(forerun_sender_spawn(ends.sender, 0, forerun_kind_named("car"), &car));
    for (int tick = 0; tick < 40; tick++) {
        car.position[1] = tick < 30 ? 0 : 100;
        OK(forerun_sender_update(ends.sender, ends.now + TICK, &car, 1));
        step(&ends);
        OK(forerun_receiver_corrections(ends.receiver, corrections, 4, &count));
        total += count;
    }
    CHECK(total == 1 && corrections[0].entity == 7 && corrections[0].kind == forerun_kind_named("car"));
    CHECK(corrections[0].cause == FORERUN_CAUSE_UNFORESEEN);
    NEAR(corrections[0].distance, 100, 15);
    free_pair(ends);
}

int main(void) {
    a_confirmed_state_comes_back_bit_for_bit(FORERUN_AXES_UNITY, 1);
    a_confirmed_state_comes_back_bit_for_bit(FORERUN_AXES_UNREAL, 0.01);
    a_confirmed_state_comes_back_bit_for_bit(FORERUN_AXES_Z_UP, 0.0254);
    a_smoother_works_in_the_games_units();
    a_correction_has_its_distance_in_the_games_units();
    return 0;
}
