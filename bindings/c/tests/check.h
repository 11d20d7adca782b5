/* What the C tests share. */

#ifndef CHECK_H
#define CHECK_H

#include <forerun.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == FORERUN_OK)
#define SAYS(handle, text) CHECK(strstr(forerun_message(handle), text) != NULL)
#define NEAR(a, b, within) CHECK(fabs((double)(a) - (double)(b)) <= (within))

#define VIEWER 1
#define TICK (1.0 / 30)

static inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(1);
}

static inline forerun_config *new_config(forerun_axes axes, double metres_per_unit) {
    forerun_config *config;
    OK(forerun_config_new(axes, metres_per_unit, &config));
    return config;
}

static inline const uint8_t *read_profile(const char *path, size_t *size) {
    static uint8_t bytes[1 << 22];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    *size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return bytes;
}

static inline void load_profile(forerun_config *config, const char *path) {
    size_t size;
    const uint8_t *bytes = read_profile(path, &size);
    OK(forerun_config_set_profile(config, bytes, size));
}

/* A sender and its viewer's receiver, on a perfect link. */
typedef struct {
    forerun_sender *sender;
    forerun_receiver *receiver;
    double now;
} pair;

/* It frees the configs, which may be the same one. */
static inline pair new_pair(forerun_config *sending, forerun_config *receiving) {
    pair ends = {NULL, NULL, 0};
    OK(forerun_sender_new(sending, &ends.sender));
    OK(forerun_receiver_new(receiving, &ends.receiver));
    OK(forerun_sender_add_viewer(ends.sender, VIEWER));
    if (receiving != sending) forerun_config_free(receiving);
    forerun_config_free(sending);
    return ends;
}

static inline pair default_pair(void) {
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    return new_pair(config, config);
}

static inline void free_pair(pair ends) {
    forerun_sender_free(ends.sender);
    forerun_receiver_free(ends.receiver);
}

/* One tick of the sender, with its packets and their acknowledgement delivered. */
static inline void carry(pair *ends) {
    uint8_t packet[1200];
    size_t size;
    OK(forerun_sender_tick(ends->sender, ends->now));
    while (forerun_sender_packet(ends->sender, VIEWER, packet, sizeof packet, &size) == FORERUN_OK)
        OK(forerun_receiver_receive(ends->receiver, ends->now, packet, size));
    if (forerun_receiver_packet(ends->receiver, ends->now, packet, sizeof packet, &size) == FORERUN_OK)
        OK(forerun_sender_receive(ends->sender, ends->now, VIEWER, packet, size));
}

/* A later tick and frame. */
static inline void step(pair *ends) {
    ends->now += TICK;
    carry(ends);
    OK(forerun_receiver_advance(ends->receiver, ends->now));
}

#endif
