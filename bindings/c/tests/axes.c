/* A motion that is sent in one engine's terms is the same motion in another's. */

#include "check.h"

typedef struct {
    double v[3];
} vector;

typedef struct {
    forerun_axes axes;
    double metres_per_unit;
    vector right, up, forward;
} engine;

static const engine ENGINES[] = {
    {FORERUN_AXES_Y_UP, 1, {{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, -1}}},
    {FORERUN_AXES_UNITY, 1, {{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}},
    {FORERUN_AXES_UNREAL, 0.01, {{0, 1, 0}}, {{0, 0, 1}}, {{1, 0, 0}}},
    {FORERUN_AXES_Z_UP, 0.0254, {{0, -1, 0}}, {{0, 0, 1}}, {{1, 0, 0}}},
};

static vector of(const float *v) { return (vector){{v[0], v[1], v[2]}}; }

static double dot(vector a, vector b) { return a.v[0] * b.v[0] + a.v[1] * b.v[1] + a.v[2] * b.v[2]; }

static vector cross(vector a, vector b) {
    vector c;
    for (int i = 0; i < 3; i++) c.v[i] = a.v[(i + 1) % 3] * b.v[(i + 2) % 3] - a.v[(i + 2) % 3] * b.v[(i + 1) % 3];
    return c;
}

static vector rotate(const float *q, vector a) {
    vector once = cross(of(q), a), twice = cross(of(q), once);
    for (int i = 0; i < 3; i++) a.v[i] += 2 * (q[3] * once.v[i] + twice.v[i]);
    return a;
}

/* Both go as far right, up and forward. */
static void same(const engine *from, vector a, const engine *to, vector b, double scale, double within) {
    NEAR(dot(a, from->right), scale * dot(b, to->right), within);
    NEAR(dot(a, from->up), scale * dot(b, to->up), within);
    NEAR(dot(a, from->forward), scale * dot(b, to->forward), within);
}

static void send_between(const engine *from, const engine *to) {
    forerun_config *sending = new_config(from->axes, from->metres_per_unit);
    forerun_replication *fine;
    OK(forerun_replication_new(&fine));
    OK(forerun_replication_set_tolerance(fine, 0.001 / from->metres_per_unit));
    OK(forerun_replication_set_angle_tolerance(fine, 0.001));
    OK(forerun_config_set_replication(sending, fine));
    forerun_replication_free(fine);
    pair ends = new_pair(sending, new_config(to->axes, to->metres_per_unit));

    /* It moves and turns steadily, about an axis of its own, for long enough that the sender uses both rates. */
    const float start[4] = {0.1f, 0.5f, -0.7f, 0.5f};
    const vector axis = {{2.0 / 7, -3.0 / 7, 6.0 / 7}};
    forerun_state state = {.id = 7, .velocity = {4, -5, 6}};
    state.flags = FORERUN_HAS_ORIENTATION | FORERUN_HAS_VELOCITY | FORERUN_HAS_ANGULAR_VELOCITY;
    for (int tick = 0; tick < 30; tick++) {
        double now = ends.now + TICK, sine = sin(now / 2), cosine = cos(now / 2);
        vector across = cross(axis, of(start));
        for (int i = 0; i < 3; i++) {
            state.position[i] = 10 * (i + 1) + now * state.velocity[i];
            state.orientation[i] = (float)(cosine * start[i] + sine * (start[3] * axis.v[i] + across.v[i]));
            state.angular_velocity[i] = (float)axis.v[i];
        }
        state.orientation[3] = (float)(cosine * start[3] - sine * dot(axis, of(start)));
        if (tick == 0) OK(forerun_sender_spawn(ends.sender, now, 0, &state));
        OK(forerun_sender_update(ends.sender, now, &state, 1));
        step(&ends);
    }

    forerun_pose pose;
    OK(forerun_receiver_pose(ends.receiver, 7, &pose));
    double scale = to->metres_per_unit / from->metres_per_unit, centimetre = 0.01 / from->metres_per_unit;
    vector sent, drawn;
    memcpy(sent.v, state.position, sizeof sent.v);
    memcpy(drawn.v, pose.position, sizeof drawn.v);
    same(from, sent, to, drawn, scale, centimetre);
    same(from, of(state.velocity), to, of(pose.velocity), scale, 2 * centimetre);
    /* The body's nose and top point the same ways, and are swinging the same ways. */
    for (int top = 0; top < 2; top++) {
        sent = rotate(state.orientation, top ? from->up : from->forward);
        drawn = rotate(pose.orientation, top ? to->up : to->forward);
        same(from, sent, to, drawn, 1, 0.01);
        same(from, cross(of(state.angular_velocity), sent), to, cross(of(pose.angular_velocity), drawn), 1, 0.05);
    }
    free_pair(ends);
}

int main(void) {
    for (int from = 0; from < 4; from++)
        for (int to = 0; to < 4; to++) send_between(&ENGINES[from], &ENGINES[to]);
    return 0;
}
