/* Draws a recorded stream of packets, as a client would have.
 *
 *     forerun replay match.csv --profile game.profile --packets packets.csv --shown shown.csv
 *     ./replay game.profile packets.csv > drawn.csv
 *
 * drawn.csv has the poses of shown.csv, up to the last packet. Its entities are numbered in the order in which they
 * first appear in match.csv. The packets do not say what `--delay` or `--blender` was, so this draws with the defaults.
 */

#include <forerun.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_RATE 60.0
#define PACKET_SIZE 1200

/* A packet that reaches the receiver, or with a size of zero, a moment when it sent an acknowledgement. */
typedef struct {
    int64_t time_us;
    size_t row, size;
    uint8_t bytes[PACKET_SIZE];
} step;

typedef struct {
    step *steps;
    size_t count;
    int64_t start_us;
} recording;

static void fail(const char *what, const char *why) {
    fprintf(stderr, "replay: %s: %s\n", what, why);
    exit(1);
}

static void check(forerun_status status, const void *handle) {
    if (status < 0) fail("forerun", forerun_message(handle));
}

static void *resize(void *memory, size_t bytes) {
    memory = realloc(memory, bytes);
    if (!memory) fail("realloc", "out of memory");
    return memory;
}

static forerun_config *load_config(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, "cannot open it");
    uint8_t *bytes = NULL;
    size_t size = 0;
    /* The library refuses a profile long before this limit. */
    for (size_t capacity = 1 << 16; capacity <= 1 << 26; capacity *= 2) {
        bytes = resize(bytes, capacity);
        size += fread(bytes + size, 1, capacity - size, file);
        if (size < capacity) break;
    }
    fclose(file);

    forerun_config *config;
    check(forerun_config_new(FORERUN_AXES_Y_UP, 1.0, &config), NULL);
    check(forerun_config_set_profile(config, bytes, size), config);
    check(forerun_config_set_max_entities(config, 65536), config);
    free(bytes);
    return config;
}

static int by_time(const void *left, const void *right) {
    const step *a = left, *b = right;
    if (a->time_us != b->time_us) return a->time_us < b->time_us ? -1 : 1;
    if ((a->size == 0) != (b->size == 0)) return a->size == 0 ? 1 : -1;
    return a->row < b->row ? -1 : 1;
}

/* Reads `sent,arrived,direction,payload`, where `arrived` is empty for a packet that was lost. */
static recording read_packets(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) fail(path, "cannot open it");
    char line[2 * PACKET_SIZE + 100];
    if (!fgets(line, sizeof line, file) || strncmp(line, "sent,arrived,direction,payload", 30) != 0)
        fail(path, "this is not a file from `forerun replay --packets`");

    recording read = {0};
    for (size_t row = 0, capacity = 0; fgets(line, sizeof line, file); row++) {
        char *comma, *rest;
        double sent = strtod(line, &comma);
        if (*comma != ',') fail(path, "a row has no time");
        double arrived = strtod(comma + 1, &rest);
        int is_lost = rest == comma + 1, is_down = strncmp(rest, ",down,", 6) == 0;
        if (!is_down && strncmp(rest, ",up,", 4) != 0) fail(path, "a row has no direction");
        if (!(fabs(sent) < 1e10 && fabs(arrived) < 1e10)) fail(path, "a time is out of range");
        if (row == 0) read.start_us = llround(sent * 1e6);
        if (is_down && is_lost) continue;

        if (read.count == capacity) read.steps = resize(read.steps, (capacity = 2 * capacity + 64) * sizeof(step));
        step *next = &read.steps[read.count++];
        *next = (step){.time_us = llround((is_down ? arrived : sent) * 1e6), .row = row};
        for (const char *hex = rest + 6; is_down && strspn(hex, "\r\n") == 0 && *hex; hex += 2) {
            if (next->size == PACKET_SIZE || sscanf(hex, "%2" SCNx8, &next->bytes[next->size++]) != 1 || !hex[1])
                fail(path, "a payload is too long, or is not hexadecimal");
        }
    }
    fclose(file);
    if (read.count == 0) fail(path, "no packet arrived");
    qsort(read.steps, read.count, sizeof(step), by_time);
    return read;
}

/* The file's times are the sender's. `forerun replay` gives the receiver a clock that gains 20 parts in a million, as
 * a cheap crystal does, and the packets correct for that. A game would just read its own clock. */
static double receiver_clock(int64_t time_us, int64_t start_us) {
    int64_t gained_us = (int64_t)((double)(time_us - start_us) / 1e6 * 20e-6 * 1e6);
    return (double)(time_us + gained_us) / 1e6;
}

static void deliver(forerun_receiver *receiver, double now, const step *next) {
    if (next->size == 0) {
        uint8_t ack[PACKET_SIZE];
        size_t size;
        check(forerun_receiver_packet(receiver, now, ack, sizeof ack, &size), receiver);
    } else {
        forerun_status status = forerun_receiver_receive(receiver, now, next->bytes, next->size);
        /* A damaged or very late packet is as good as lost. */
        if (status != FORERUN_ERROR_PACKET) check(status, receiver);
    }
}

static void draw(double time, const forerun_pose *pose) {
    const double *p = pose->position;
    const float *q = pose->orientation;
    printf("%.6f,%" PRIu64 ",%.6f,%.6f,%.6f,", time, pose->entity, p[0], p[1], p[2]);
    if (pose->flags & FORERUN_HAS_ORIENTATION) {
        printf("%.6f,%.6f,%.6f,%.6f\n", q[0], q[1], q[2], q[3]);
    } else {
        puts(",,,");
    }
}

int main(int argc, char **argv) {
    if (argc != 3) fail("usage", "replay PROFILE PACKETS");
    forerun_config *config = load_config(argv[1]);
    recording packets = read_packets(argv[2]);
    forerun_receiver *receiver;
    check(forerun_receiver_new(config, &receiver), config);

    forerun_pose *poses = NULL;
    size_t capacity = 0, delivered = 0;
    puts("time,entity,x,y,z,qx,qy,qz,qw");
    int64_t first_frame = (int64_t)ceil((double)packets.start_us / 1e6 * FRAME_RATE);
    /* Packets come only when there is news, so the motion goes on after the last of them. */
    int64_t last_frame = (int64_t)ceil(((double)packets.steps[packets.count - 1].time_us / 1e6 + 0.5) * FRAME_RATE);
    for (int64_t frame = first_frame; frame <= last_frame; frame++) {
        int64_t frame_us = llround((double)frame / FRAME_RATE * 1e6);
        while (delivered < packets.count && packets.steps[delivered].time_us <= frame_us) {
            const step *next = &packets.steps[delivered++];
            deliver(receiver, receiver_clock(next->time_us, packets.start_us), next);
        }
        check(forerun_receiver_advance(receiver, receiver_clock(frame_us, packets.start_us)), receiver);

        size_t count;
        forerun_status status;
        while ((status = forerun_receiver_poses(receiver, poses, capacity, &count)) == FORERUN_ERROR_SHORT_BUFFER)
            poses = resize(poses, (capacity = count) * sizeof *poses);
        check(status, receiver);
        for (size_t i = 0; i < count; i++) draw((double)frame_us / 1e6, &poses[i]);
    }

    free(poses);
    free(packets.steps);
    forerun_receiver_free(receiver);
    forerun_config_free(config);
    if (fflush(stdout) != 0) fail("output", "cannot write it");
    return 0;
}
