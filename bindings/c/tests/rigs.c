/* An arm goes from a client's tracker, through a server, to a viewer with other axes. */

#include "check.h"

static forerun_rig *arm(void) {
    forerun_rig *rig;
    OK(forerun_rig_new(&rig));
    OK(forerun_rig_add_joint(rig, "elbow", FORERUN_NO_PARENT, 0));
    OK(forerun_rig_add_joint(rig, "wrist", 0, FORERUN_JOINT_BONE));
    OK(forerun_rig_add_joint(rig, "thumb", 1, FORERUN_JOINT_BONE | FORERUN_JOINT_DETAIL));
    return rig;
}

static void rigs_are_described_and_bad_ones_refused(void) {
    forerun_rig *rig = arm();
    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    CHECK(forerun_rig_add_joint(rig, "loose", FORERUN_NO_PARENT, FORERUN_JOINT_BONE) == FORERUN_ERROR_ARGUMENT);
    CHECK(forerun_rig_add_joint(rig, "odd", 0, 8) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_rig_add_joint(rig, "orphan", 9, 0));
    CHECK(forerun_replication_set_rig(kind, rig) == FORERUN_ERROR_ARGUMENT);
    SAYS(kind, "`orphan`");
    CHECK(forerun_replication_set_rig(kind, NULL) == FORERUN_ERROR_NULL);

    int32_t parents[FORERUN_MAX_JOINTS];
    size_t count;
    uint32_t index;
    OK(forerun_rig_set_preset(rig, "openxr-hands"));
    OK(forerun_rig_parents(rig, parents, FORERUN_MAX_JOINTS, &count));
    OK(forerun_rig_index(rig, "right_index_tip", &index));
    CHECK(count == 53 && index == 1 + 26 + 10 && parents[index] == 36 && parents[0] == FORERUN_NO_PARENT);
    CHECK(forerun_rig_index(rig, "tail", &index) == FORERUN_NONE);
    forerun_replication_free(kind);
    forerun_rig_free(rig);
}

static void joints_go_up_and_come_down_in_each_ends_axes(void) {
    forerun_config *unreal = new_config(FORERUN_AXES_UNREAL, 0.01);
    forerun_rig *rig = arm();
    forerun_replication *kind;
    forerun_forecaster *forecaster;
    forerun_input_sender *up;
    forerun_input_receiver *input;
    OK(forerun_replication_new(&kind));
    OK(forerun_replication_set_tolerance(kind, 0.2));
    OK(forerun_replication_set_rig(kind, rig));
    OK(forerun_config_set_replication(unreal, kind));
    OK(forerun_input_sender_new_for_rig(unreal, rig, 0.1, 0.01, &up));
    OK(forerun_forecaster_new(unreal, 3, "line", &forecaster));
    OK(forerun_input_receiver_new(forecaster, &input));
    pair ends = new_pair(unreal, new_config(FORERUN_AXES_UNITY, 1));
    OK(forerun_sender_spawn(ends.sender, 0, 0, &(forerun_state){.id = 7}));

    forerun_state joints[3] = {{.id = 0, .position = {0, 0, 120}}, {.id = 1, .position = {30, 0, 120}}};
    for (int tick = 0; tick < 40; tick++) {
        uint8_t packet[1200];
        forerun_forecast seen[3];
        size_t size, count;
        OK(forerun_input_sender_observe(up, ends.now, joints, 2));
        OK(forerun_input_sender_packet(up, ends.now, packet, sizeof packet, &size));
        OK(forerun_input_receiver_receive(input, ends.now, packet, size));
        OK(forerun_input_receiver_delayed(input, ends.now, 0.04, seen, 3, &count));
        forerun_state relayed[3] = {{0}};
        for (size_t i = 0; i < count; i++) {
            relayed[i].id = seen[i].point;
            memcpy(relayed[i].position, seen[i].position, sizeof relayed[i].position);
        }
        OK(forerun_sender_set_joints(ends.sender, ends.now, 7, relayed, count));
        step(&ends);
    }
    forerun_joint_pose drawn[FORERUN_MAX_JOINTS];
    size_t count;
    OK(forerun_receiver_joints(ends.receiver, 7, drawn, FORERUN_MAX_JOINTS, &count));
    CHECK(count == 2 && drawn[1].joint == 1 && drawn[1].flags == 0 && drawn[1].orientation[3] == 1);
    NEAR(drawn[1].position[1], 1.2, 0.003);
    NEAR(drawn[1].position[2], 0.3, 0.003);

    joints[1].position[0] = NAN;
    CHECK(forerun_sender_set_joints(ends.sender, ends.now, 7, joints, 2) == FORERUN_ERROR_STATE);
    SAYS(ends.sender, "joint 1");
    CHECK(forerun_sender_set_joints(ends.sender, ends.now, 7, &(forerun_state){.id = 3}, 1) == FORERUN_ERROR_ARGUMENT);
    free_pair(ends);
    forerun_input_receiver_free(input);
    forerun_input_sender_free(up);
    forerun_forecaster_free(forecaster);
    forerun_replication_free(kind);
    forerun_rig_free(rig);
}

int main(void) {
    rigs_are_described_and_bad_ones_refused();
    joints_go_up_and_come_down_in_each_ends_axes();
    return 0;
}
