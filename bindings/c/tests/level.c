/* A level is the same in every engine's terms, as a mesh, a height field or a query. */

#include "check.h"

typedef struct {
    forerun_axes axes;
    double metres_per_unit;
    /* The axis that points up, and the level one that is not X. */
    int up, across;
} engine;

static const engine ENGINES[] = {{FORERUN_AXES_Y_UP, 1, 1, 2},
                                 {FORERUN_AXES_UNITY, 1, 1, 2},
                                 {FORERUN_AXES_UNREAL, 0.01, 2, 1},
                                 {FORERUN_AXES_Z_UP, 0.0254, 2, 1}};

enum { NOTHING, MESH, HEIGHT_FIELD, QUERY };

typedef struct {
    int up;
    double height;
} plane;

static uint32_t ask_plane(void *context, double x, double y, double z, double reach, forerun_surface *surface) {
    const plane *ground = context;
    const double point[3] = {x, y, z};
    surface->distance = point[ground->up] - ground->height;
    surface->normal[ground->up] = 1;
    return surface->distance <= reach;
}

/* Gives a floor at a height of 1 m, from -2 to 6 m along X and from 10 to 14 m across. */
static void give_floor(forerun_config *config, forerun_receiver *receiver, const engine *game, int form, plane *own) {
    const double metre = 1 / game->metres_per_unit;
    forerun_level *level;
    OK(forerun_level_new(config, &level));
    if (form == MESH) {
        float vertices[4][3];
        for (int i = 0; i < 4; i++) {
            vertices[i][0] = (float)((i & 1 ? 6 : -2) * metre);
            vertices[i][game->across] = (float)((i & 2 ? 14 : 10) * metre);
            vertices[i][game->up] = (float)metre;
        }
        const uint32_t z_up[6] = {0, 1, 2, 1, 3, 2}, y_up[6] = {0, 2, 1, 1, 2, 3};
        OK(forerun_level_add_mesh(level, vertices[0], 4, game->up == 2 ? z_up : y_up, 2));
    } else if (form == HEIGHT_FIELD) {
        float heights[6];
        for (int i = 0; i < 6; i++) heights[i] = (float)metre;
        double corner[3] = {-2 * metre, 0, 0};
        corner[game->across] = 10 * metre;
        OK(forerun_level_add_height_field(level, heights, 3, 2, corner[0], corner[1], corner[2], 4 * metre, 4 * metre));
    }
    OK(forerun_receiver_set_level(receiver, form == NOTHING ? NULL : level));
    forerun_level_free(level);
    if (form == QUERY) OK(forerun_receiver_set_level_query(receiver, ask_plane, own));
}

/* The lowest that the middle of a crate is drawn, in metres, when the news of its landing is late. */
static double lowest(const engine *game, int form, int is_box) {
    const double metre = 1 / game->metres_per_unit;
    double half[3] = {0.3 * metre, 0.3 * metre, 0.3 * metre}, shift[3] = {0, 0, 0};
    half[game->up] = 0.5 * metre;
    forerun_config *config = new_config(game->axes, game->metres_per_unit);
    forerun_replication *crate;
    OK(forerun_replication_new(&crate));
    OK(is_box ? forerun_replication_set_box(crate, 0, 0, 0, half[0], half[1], half[2])
              : forerun_replication_set_capsule(crate, 0, 0, 0, 0.3 * metre, metre));
    OK(forerun_config_set_replication(config, crate));
    forerun_replication_free(crate);
    pair ends = {NULL, NULL, 0};
    OK(forerun_sender_new(config, &ends.sender));
    OK(forerun_receiver_new(config, &ends.receiver));
    OK(forerun_sender_add_viewer(ends.sender, VIEWER));
    plane ground = {game->up, metre};
    give_floor(config, ends.receiver, game, form, &ground);
    forerun_config_free(config);

    shift[game->up] = 100 * metre;
    OK(forerun_receiver_shift_origin(ends.receiver, shift[0], shift[1], shift[2]));
    ground.height -= 100 * metre;

    forerun_state state = {.id = 7, .flags = FORERUN_HAS_VELOCITY};
    state.position[0] = 5 * metre;
    state.position[game->across] = 13 * metre;
    state.position[game->up] = 4 * metre;
    state.velocity[game->up] = (float)(-5 * metre);
    OK(forerun_sender_spawn(ends.sender, 0, 0, &state));
    carry(&ends);
    forerun_pose pose;
    for (int frame = 0; frame < 24; frame++) OK(forerun_receiver_advance(ends.receiver, frame * TICK));
    OK(forerun_receiver_pose(ends.receiver, 7, &pose));
    free_pair(ends);
    return pose.position[game->up] / metre + 100;
}

static void refusals(void) {
    forerun_config *config = new_config(FORERUN_AXES_Y_UP, 1);
    forerun_replication *kind;
    OK(forerun_replication_new(&kind));
    CHECK(forerun_replication_set_preset(kind, "tank") == FORERUN_ERROR_ARGUMENT);
    SAYS(kind, "vehicle");
    OK(forerun_replication_set_preset(kind, "vehicle"));
    OK(forerun_replication_set_box(kind, 0, 0, 0, 1, -1, 1));
    OK(forerun_config_set_replication(config, kind));
    forerun_replication_free(kind);
    CHECK(forerun_config_check(config) == FORERUN_ERROR_ARGUMENT);
    SAYS(config, "shape");

    forerun_level *level;
    OK(forerun_level_new(config, &level));
    const float vertices[9] = {0};
    const uint32_t indices[3] = {0, 1, 3};
    CHECK(forerun_level_add_mesh(level, NULL, 3, indices, 1) == FORERUN_ERROR_NULL);
    CHECK(forerun_level_add_height_field(level, vertices, SIZE_MAX, 2, 0, 0, 0, 1, 1) == FORERUN_ERROR_ARGUMENT);
    OK(forerun_level_add_mesh(level, vertices, 3, indices, 1));
    pair ends = default_pair();
    CHECK(forerun_receiver_set_level(ends.receiver, level) == FORERUN_ERROR_ARGUMENT);
    SAYS(ends.receiver, "vertex 3");
    free_pair(ends);
    forerun_level_free(level);
    forerun_config_free(config);
}

int main(void) {
    for (const engine *game = ENGINES; game < ENGINES + 4; game++) {
        CHECK(lowest(game, NOTHING, 0) < 1);
        for (int form = MESH; form <= QUERY; form++)
            for (int is_box = 0; is_box < 2; is_box++) NEAR(lowest(game, form, is_box), 1.5, 0.01);
    }
    refusals();
    return 0;
}
