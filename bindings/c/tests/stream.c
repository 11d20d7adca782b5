/* Holds the C interface to the exact bits of a stream from forerun-lab's `stream` example: stream PROFILE STREAM. */

#include <inttypes.h>

#include "check.h"

static size_t read_hex(const char *hex, uint8_t *bytes) {
    size_t size = strspn(hex, "0123456789abcdef") / 2;
    for (size_t i = 0; i < size; i++) CHECK(sscanf(hex + 2 * i, "%2" SCNx8, &bytes[i]) == 1);
    return size;
}

static void check_pose(char *fields, const forerun_pose *pose) {
    CHECK(strtoull(fields, &fields, 10) == pose->entity);
    int is_oriented = strtol(fields, &fields, 10) != 0, is_stale = strtol(fields, &fields, 10) != 0;
    CHECK(is_oriented == !!(pose->flags & FORERUN_HAS_ORIENTATION) && is_stale == !!(pose->flags & FORERUN_STALE));

    uint64_t doubles[3];
    uint32_t floats[10];
    memcpy(doubles, pose->position, sizeof pose->position);
    memcpy(floats, pose->orientation, sizeof pose->orientation);
    memcpy(floats + 4, pose->velocity, sizeof pose->velocity);
    memcpy(floats + 7, pose->angular_velocity, sizeof pose->angular_velocity);
    for (int i = 0; i < 3; i++) CHECK(strtoull(fields, &fields, 16) == doubles[i]);
    for (int i = 0; i < 10; i++) CHECK(strtoul(fields, &fields, 16) == floats[i] || (i < 4 && !is_oriented));
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    load_profile(config, argv[1]);
    forerun_receiver *receiver;
    OK(forerun_receiver_new(config, &receiver));
    FILE *stream = fopen(argv[2], "r");
    CHECK(stream);

    static forerun_pose poses[1024];
    char line[4096], *rest;
    uint8_t bytes[2048], ack[2048];
    size_t count = 0, next = 0, checked = 0, size;
    while (fgets(line, sizeof line, stream)) {
        char *fields = strchr(line, ' ');
        CHECK(fields);
        *fields++ = 0;
        double seconds = (double)strtoll(fields, &rest, 10) / 1e6;
        if (strcmp(line, "pose") == 0) {
            CHECK(next < count);
            check_pose(fields, &poses[next++]);
            checked++;
        } else if (strcmp(line, "packet") == 0) {
            OK(forerun_receiver_receive(receiver, seconds, bytes, read_hex(rest + 1, bytes)));
        } else if (strcmp(line, "delay") == 0) {
            OK(forerun_receiver_set_delay(receiver, seconds));
        } else if (strcmp(line, "frame") == 0) {
            OK(forerun_receiver_advance(receiver, seconds));
            OK(forerun_receiver_poses(receiver, poses, 1024, &count));
            CHECK(count == strtoul(rest, NULL, 10));
            next = 0;
        } else {
            CHECK(strcmp(line, "ack") == 0);
            CHECK(forerun_receiver_packet(receiver, seconds, ack, sizeof ack, &size) >= 0);
            CHECK(size == read_hex(rest + 1, bytes) && memcmp(ack, bytes, size) == 0);
        }
    }
    CHECK(checked > 1000);
    printf("C: the same bits in %zu poses\n", checked);

    fclose(stream);
    forerun_receiver_free(receiver);
    forerun_config_free(config);
    return 0;
}
