/* Times the batch calls against the same work in Rust, in turns: batch PROFILE. Unreal's axes and centimetres make the
 * most work of converting. */

#define _POSIX_C_SOURCE 199309L
#include <time.h>

#include "../tests/check.h"

enum { CARS = 1000, WARM_ROUNDS = 30, ROUNDS = 600, FRAMES_IN_ROUND = 2 };
enum { UPDATE, FRAME, POSES, CALLS };

/* From baseline.rs. */
typedef struct game game;
game *baseline_new(const uint8_t *profile, size_t size);
const double *baseline_drive(game *rust, double now);
void baseline_update(game *rust, double now);
void baseline_carry(game *rust, double now);
void baseline_advance(game *rust, double now);
size_t baseline_poses(game *rust);
void baseline_free(game *rust);

static forerun_state states[CARS];
static forerun_pose poses[CARS];
static forerun_event events[CARS];

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void mirror(const double *car) {
    for (int i = 0; i < CARS; i++, car += 7)
        states[i] = (forerun_state){
            .id = (uint64_t)i,
            .position = {-100 * car[1], 100 * car[0], 50},
            .orientation = {0, 0, (float)-car[2], (float)car[3]},
            .velocity = {(float)(-100 * car[5]), (float)(100 * car[4]), 0},
            .angular_velocity = {0, 0, (float)-car[6]},
            .inputs = {(float)car[6], 0},
            .flags = FORERUN_HAS_ORIENTATION | FORERUN_HAS_VELOCITY | FORERUN_HAS_ANGULAR_VELOCITY,
            .input_count = 2,
        };
}

static void in_rust(int call, game *rust, double now) {
    if (call == UPDATE) baseline_update(rust, now);
    if (call == FRAME) baseline_advance(rust, now);
    if (call != UPDATE) CHECK(baseline_poses(rust) == CARS || now < 1);
}

static void in_c(int call, const pair *ends) {
    size_t count;
    if (call == UPDATE) OK(forerun_sender_update(ends->sender, ends->now, states, CARS));
    if (call == FRAME) {
        OK(forerun_receiver_advance(ends->receiver, ends->now));
        OK(forerun_receiver_events(ends->receiver, events, CARS, &count));
    }
    if (call != UPDATE) {
        OK(forerun_receiver_poses(ends->receiver, poses, CARS, &count));
        CHECK(count == CARS || ends->now < 1);
    }
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const char *name, double *rust, double *c) {
    for (int round = 0; round < ROUNDS; round++) c[round] /= rust[round];
    qsort(rust, ROUNDS, sizeof *rust, ascending);
    qsort(c, ROUNDS, sizeof *c, ascending);
    printf("C  %-12s %.2f times Rust's %.0f us (quartiles %.2f to %.2f)\n", name, c[ROUNDS / 2],
           rust[ROUNDS / 2] / FRAMES_IN_ROUND * 1e6, c[ROUNDS / 4], c[3 * ROUNDS / 4]);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    size_t size;
    const uint8_t *profile = read_profile(argv[1], &size);
    game *rust = baseline_new(profile, size);
    forerun_config *config = new_config(FORERUN_AXES_UNREAL, 0.01);
    OK(forerun_config_set_profile(config, profile, size));
    pair ends = new_pair(config, config);

    static double spent[CALLS][2][ROUNDS];
    for (int frame = 0; frame < (WARM_ROUNDS + ROUNDS) * FRAMES_IN_ROUND; frame++) {
        ends.now = frame / 60.0;
        mirror(baseline_drive(rust, ends.now));
        for (int i = 0; frame == 0 && i < CARS; i++) OK(forerun_sender_spawn(ends.sender, 0, 0, &states[i]));
        int round = frame / FRAMES_IN_ROUND - WARM_ROUNDS;
        for (int call = 0; call < CALLS; call++) {
            for (int turn = 0; turn < 2; turn++) {
                int side = (frame + turn) % 2;
                double start = seconds();
                side == 0 ? in_rust(call, rust, ends.now) : in_c(call, &ends);
                if (round >= 0) spent[call][side][round] += seconds() - start;
            }
            if (call == UPDATE) {
                baseline_carry(rust, ends.now);
                carry(&ends);
            }
        }
    }
    const char *names[CALLS] = {"update", "frame", "poses alone"};
    for (int call = 0; call < CALLS; call++) report(names[call], spent[call][0], spent[call][1]);
    baseline_free(rust);
    free_pair(ends);
    return 0;
}
