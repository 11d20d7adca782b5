/* forerun: replicates moving things over a network, by sending an update only when the prediction fails.
 *
 * Generated from forerun's source. MIT or Apache-2.0. It needs C99 or C++11.
 *
 * Status    A call gives FORERUN_OK, FORERUN_NONE where it says so, or a negative error. forerun_message, given the
 *           call's first argument, says why it failed. A refused call changes nothing, except that a call with an
 *           array of states leaves out the bad ones, uses the rest, and reports one of those left out.
 * Handles   Free each with its own function, which accepts null, in any order. Use a handle on one thread at a time;
 *           different handles may be used at once. There are no globals, sockets, clocks or threads.
 * Pointers  None is kept after a call, except a level query and its context. None may be null, except where a call
 *           says so, or for an array whose length is zero. Strings are UTF-8.
 * Buffers   A call fills `buffer`, which has room for `capacity` items, and writes how many there are to `count` or
 *           `size`. If they do not fit, that is FORERUN_ERROR_SHORT_BUFFER: call again with that much room.
 * Time      Seconds, kept to the microsecond. `now` is on a monotonic real-time clock of each end's own choosing.
 * Space     Lengths and axes are those given to forerun_config_new. Orientations are quaternions {x, y, z, w} from body
 *           to world. Angular velocities are radians a second about the world's axes, turning as quaternions do.
 * Growth    Later releases add functions, constants and flags, and give meanings to `reserved` fields, which should be
 *           zero. They keep every struct's size and every existing call.
 */

#ifndef FORERUN_H
#define FORERUN_H

#include <stddef.h>
#include <stdint.h>

/** The game's axes, its profile and its settings. What is made from it takes a copy. */
typedef struct forerun_config forerun_config;

/** How one kind of entity is sent and drawn. */
typedef struct forerun_replication forerun_replication;

/** Watches true states, and makes packets for each viewer. In each tick: update, tick, then packet for each viewer. */
typedef struct forerun_sender forerun_sender;

/** Takes one sender's packets, and says where to draw. In each frame: advance, events, poses, then packet. */
typedef struct forerun_receiver forerun_receiver;

/** Eases a controlled entity from where the game had predicted it to where the sender's word puts it. */
typedef struct forerun_smoother forerun_smoother;

/** Floors and walls that a receiver keeps its entities out of. */
typedef struct forerun_level forerun_level;

/** Forecasts one user's tracked points: head, controllers, hand joints. */
typedef struct forerun_forecaster forerun_forecaster;

/** Packs a client's tracked points for a server. */
typedef struct forerun_input_sender forerun_input_sender;

/** One client's tracked points on a server, forecast by that client's own round trip. */
typedef struct forerun_input_receiver forerun_input_receiver;

/** The joints of a kind of entity: a head and hands, or a whole body. What it is given to takes a copy. */
typedef struct forerun_rig forerun_rig;

/** Records states for `forerun fit`, in metres and Y up whatever the game's units and axes. */
typedef struct forerun_recorder forerun_recorder;

/** Writes what a sender or a receiver saw as a replay: to a file, to memory, or the last seconds for a kill-cam. */
typedef struct forerun_replay_writer forerun_replay_writer;

/** Plays a replay. In each frame: advance, events, then poses. */
typedef struct forerun_player forerun_player;

/// The most inputs in a state.
#define FORERUN_MAX_INPUTS 8

/// The most extra numbers in a state.
#define FORERUN_MAX_EXTRAS 4

/// The bytes in a lag compensation token.
#define FORERUN_TOKEN_SIZE 32

/// A flag: `orientation` is given. Without it, a pose or a forecast holds no rotation, so leave the entity's as it is.
#define FORERUN_HAS_ORIENTATION 1

/// A state's flag: `velocity` is given. Without it, it is estimated, a step late.
#define FORERUN_HAS_VELOCITY 2

/// A state's flag: `angular_velocity` is given. Without it, it is estimated, a step late.
#define FORERUN_HAS_ANGULAR_VELOCITY 4

/// A pose's or a forecast's flag: nothing has come for too long, so it is held still.
#define FORERUN_STALE 8

/// In place of a delay: just enough to interpolate, following the measured latency, jitter and loss.
#define FORERUN_DELAY_AUTOMATIC -1.0

/// In place of a radius: every entity. The default.
#define FORERUN_INTEREST_EVERYTHING -1.0

/// In place of a radius: only the entities that are shown, owned or always visible.
#define FORERUN_INTEREST_CHOSEN -2.0

/// The most channels that a kind declares.
#define FORERUN_MAX_CHANNELS 64

/// The most joints in a rig.
#define FORERUN_MAX_JOINTS 128

/// In place of a parent's index.
#define FORERUN_NO_PARENT -1

/// A joint's flag: it is at the end of a bone from its parent, so only its rotation is sent.
#define FORERUN_JOINT_BONE 1

/// A joint's flag: viewers in a farther tier, or very short of bytes, do without it.
#define FORERUN_JOINT_DETAIL 2

/// A recorder's flag: it has a column for the names of tracked points.
#define FORERUN_RECORD_POINTS 1

/// One stage of a tick, which any number of threads can work on at once.
typedef struct forerun_stage forerun_stage;

/// A class of entities that move alike and share settings. Zero is the unnamed kind.
typedef uint32_t forerun_kind;

/// What a call did. Every error is negative, and later releases may add more.
typedef int32_t forerun_status;

/// Which way the game's axes point.
typedef uint32_t forerun_axes;

/// The true motion of an entity or a tracked point. Start from all zeros: only `id` and `position` are required.
typedef struct forerun_state {
    /// The entity, or the tracked point's index.
    uint64_t id;
    double position[3];
    float orientation[4];
    float velocity[3];
    float angular_velocity[3];
    /// The player's controls, in the order in which they were recorded.
    float inputs[FORERUN_MAX_INPUTS];
    /// The extra numbers that the kind declares.
    float extras[FORERUN_MAX_EXTRAS];
    /// The FORERUN_HAS flags of the parts that are given.
    uint32_t flags;
    uint16_t input_count;
    uint16_t extra_count;
    uint32_t reserved[4];
} forerun_state;

/// Calls `forerun_stage_run(stage)` once on each thread that it can spare, and returns when all those calls have.
typedef void (*forerun_threads)(void *context, const struct forerun_stage *stage);

/// Names where a viewer drew an entity in one frame. Send its bytes with a shot.
typedef struct forerun_token {
    uint8_t bytes[FORERUN_TOKEN_SIZE];
} forerun_token;

/// Where to draw an entity.
typedef struct forerun_pose {
    uint64_t entity;
    double position[3];
    float orientation[4];
    float velocity[3];
    float angular_velocity[3];
    /// The extra numbers that the kind declares, then zeros.
    float extras[FORERUN_MAX_EXTRAS];
    /// FORERUN_HAS_ORIENTATION and FORERUN_STALE.
    uint32_t flags;
    uint32_t reserved[5];
} forerun_pose;

/// Where the nearest surface is, seen from a point.
typedef struct forerun_surface {
    /// Negative inside the level.
    double distance;
    /// The direction that leads out of the level, or away from it.
    double normal[3];
} forerun_surface;

/// Writes the surface that is nearest to a point and gives 1, or gives 0 if none is within `reach`.
typedef uint32_t (*forerun_level_query)(void *context,
                                        double x,
                                        double y,
                                        double z,
                                        double reach,
                                        struct forerun_surface *surface);

/// What happened. Ignore a type that you do not know.
typedef uint32_t forerun_event_type;

/// Names a channel: a value that travels beside a pose, and starts at zero. Its axes and units are never converted.
typedef uint32_t forerun_channel;

/// Something that the game should act on, reported in the frame that draws it.
typedef struct forerun_event {
    uint64_t entity;
    forerun_event_type type;
    /// For FORERUN_EVENT_SPAWNED.
    forerun_kind kind;
    /// For FORERUN_EVENT_GRANTED: give it to forerun_sender_set_epoch.
    uint32_t epoch;
    /// For FORERUN_EVENT_PULSED.
    forerun_channel channel;
    uint32_t reserved[2];
} forerun_event;

/// What a channel holds.
typedef uint32_t forerun_channel_type;

/// One channel of an entity.
typedef struct forerun_channel_value {
    double value;
    forerun_channel channel;
    uint32_t reserved;
} forerun_channel_value;

/// What the sender made of a controller's inputs.
typedef struct forerun_confirmed {
    /// As it was given to forerun_sender_confirm: bit for bit, if both ends have the same unit and origin.
    struct forerun_state state;
    /// When, on the game clock.
    double time;
    /// The number of the last input that the sender had applied.
    uint32_t input;
    /// 1 if the entity has teleported since the one before. Then reset the smoother, and do not correct it.
    uint32_t teleported;
    uint32_t reserved[4];
} forerun_confirmed;

/// The likeliest reason that an entity had been drawn in the wrong place. Later releases may add more.
typedef uint32_t forerun_cause;

/// A jump that a receiver had to blend, or could not.
typedef struct forerun_correction {
    uint64_t entity;
    /// How far it had been drawn from where it should have been.
    double distance;
    forerun_kind kind;
    forerun_cause cause;
    uint32_t reserved[2];
} forerun_correction;

/// One entity on one connection.
typedef struct forerun_entity_stats {
    /// Its share of the packets, without their headers.
    uint64_t bytes;
    /// With repeats.
    uint64_t updates;
    /// On a sender, how far the curve was off when it was replaced. On a receiver, the distance that was blended.
    double mean_correction;
    double largest_correction;
    /// On a sender, how long updates waited for budget. On a receiver, how long it was drawn with updates missing.
    double starved;
    uint64_t reserved[3];
} forerun_entity_stats;

/// One connection, as one of its ends sees it. Counts run from when it was opened.
typedef struct forerun_stats {
    /// From the sender to the receiver, without the transport's headers.
    uint64_t bytes;
    uint64_t packets;
    /// From the receiver to the sender.
    uint64_t ack_bytes;
    double round_trip;
    double jitter;
    /// The share of the sender's packets that were lost of late, from 0 to 1.
    double loss;
    /// The sum over every entity that it has carried.
    struct forerun_entity_stats entities;
    /// How often the two ends were found to hold different histories, which was then mended.
    uint64_t divergences;
    /// 1 while the receiver is served without the sender's profile, which costs more bytes.
    uint64_t lacks_profile;
    uint64_t reserved[4];
} forerun_stats;

/// What it means that no update has come.
typedef uint32_t forerun_silence;

/// Two tracked points that stay the same distance apart.
typedef struct forerun_bone {
    uint32_t from;
    uint32_t to;
} forerun_bone;

/// Where a tracked point is expected to be.
typedef struct forerun_forecast {
    /// The point's index.
    uint64_t point;
    double position[3];
    float orientation[4];
    float velocity[3];
    float angular_velocity[3];
    /// Nine times in ten, the tracker will report the point within this distance of `position`.
    float radius;
    /// FORERUN_HAS_ORIENTATION and FORERUN_STALE.
    uint32_t flags;
    uint32_t reserved[4];
} forerun_forecast;

/// Where to draw a joint, in its entity's own space.
typedef struct forerun_joint_pose {
    /// Its index in the rig.
    uint32_t joint;
    float position[3];
    float orientation[4];
    /// FORERUN_HAS_ORIENTATION, and FORERUN_STALE if its tracker has lost it.
    uint32_t flags;
    uint32_t reserved[3];
} forerun_joint_pose;

/// It did what was asked.
#define FORERUN_OK 0

/// There is no such value now: no packet to send, say, or no pose. It is not an error.
#define FORERUN_NONE 1

/// A pointer is null.
#define FORERUN_ERROR_NULL -1

/// The buffer is too short. The size or count that it needs has been written, and nothing is lost: call again.
#define FORERUN_ERROR_SHORT_BUFFER -2

/// A number is out of range, a name is unknown, or a string is not UTF-8.
#define FORERUN_ERROR_ARGUMENT -3

/// The bytes are not a profile that this release reads, or the profile lacks a model that was asked for.
#define FORERUN_ERROR_PROFILE -4

/// A state or a channel's value is not finite or is out of range, or a state is older than the last one.
#define FORERUN_ERROR_STATE -5

/// The entity has not been spawned.
#define FORERUN_ERROR_UNKNOWN_ENTITY -6

/// The entity is already alive.
#define FORERUN_ERROR_ALREADY_SPAWNED -7

/// The viewer has not been added.
#define FORERUN_ERROR_UNKNOWN_VIEWER -8

/// The configured limit on entities is reached.
#define FORERUN_ERROR_TOO_MANY_ENTITIES -9

/// The packet is damaged, oversized or stray. Nothing in it was applied: carry on. A late packet is no error.
#define FORERUN_ERROR_PACKET -10

/// The two ends cannot agree, and the message says on what. If it names a kind, the sender leaves that kind out once it
/// has had the receiver's next packet. Otherwise no packet will be understood: send that packet, and disconnect.
#define FORERUN_ERROR_MISMATCH -11

/// The token is older than the rewind window.
#define FORERUN_ERROR_TOKEN_TOO_OLD -12

/// The token names something that the viewer cannot have drawn, or a pose too far from its true path.
#define FORERUN_ERROR_TOKEN -13

/// A recording or a replay could not be made, written or read.
#define FORERUN_ERROR_IO -14

/// A bug in forerun. The handle refuses every further call, and can only be freed.
#define FORERUN_ERROR_INTERNAL -15

/// The bytes are not a replay that this release reads, or are cut short or damaged.
#define FORERUN_ERROR_REPLAY -16

/// Right-handed, Y up, forward -Z: Godot, Bevy, OpenXR and three.js.
#define FORERUN_AXES_Y_UP 0

/// Left-handed, Y up, forward +Z.
#define FORERUN_AXES_UNITY 1

/// Left-handed, Z up, forward +X. Its unit is usually 0.01 metres.
#define FORERUN_AXES_UNREAL 2

/// Right-handed, Z up, forward +X: Quake and Source.
#define FORERUN_AXES_Z_UP 3

/// The entity has begun, or has come into view for the first time.
#define FORERUN_EVENT_SPAWNED 1

/// The entity has ended, or has been out of view for so long that it is forgotten.
#define FORERUN_EVENT_DESPAWNED 2

/// The entity has left this viewer's interest, and has no pose until it is shown.
#define FORERUN_EVENT_HIDDEN 3

/// A hidden entity is back.
#define FORERUN_EVENT_SHOWN 4

/// The entity was cut to a new place.
#define FORERUN_EVENT_TELEPORTED 5

/// This viewer now owns the entity, or still does and the sender has teleported it. Start from forerun_receiver_state.
#define FORERUN_EVENT_GRANTED 6

/// This viewer no longer owns the entity. Give its last state to forerun_receiver_continue_from.
#define FORERUN_EVENT_REVOKED 7

/// Playback jumped to the present after a freeze, an outage or a step in a clock. It names no entity.
#define FORERUN_EVENT_RESYNCED 8

/// One of the entity's pulses has fired.
#define FORERUN_EVENT_PULSED 9

/// This viewer now controls the entity, so the game predicts and draws it.
#define FORERUN_EVENT_CONTROLLED 10

/// A controlled entity has a new exact state, in forerun_receiver_confirmed.
#define FORERUN_EVENT_CONFIRMED 11

/// This viewer no longer controls the entity. Give its last state to forerun_receiver_continue_from.
#define FORERUN_EVENT_RELEASED 12

/// A number from -100,000 to 100,000 that changes gradually. Its tolerance is from 0.0001 to 100,000.
#define FORERUN_CHANNEL_SMOOTH 0

/// Radians, blended the short way round and drawn from -pi to pi. Its tolerance is from 0.0001 to pi.
#define FORERUN_CHANNEL_ANGLE 1

/// A whole number that fits an int32_t. No value between two that were sent is ever shown.
#define FORERUN_CHANNEL_INTEGER 2

/// 1 or 0.
#define FORERUN_CHANNEL_FLAG 3

/// Something that happens. Each is a FORERUN_EVENT_PULSED, and none is lost. Its value is how many happened.
#define FORERUN_CHANNEL_PULSE 4

/// It moved as no one could foresee. A longer delay would hide that.
#define FORERUN_CAUSE_UNFORESEEN 0

/// A packet was held up on the way.
#define FORERUN_CAUSE_LATE_PACKET 1

/// A packet was lost, or none came for a while.
#define FORERUN_CAUSE_LOST_PACKET 2

/// The sender had no room for its updates, or sent them coarsely to fit.
#define FORERUN_CAUSE_BUDGET 3

/// Playback had to move to a new estimate of the sender's clock, or the game itself froze.
#define FORERUN_CAUSE_CLOCK 4

/// Entities are still on their curves, as of the last packet.
#define FORERUN_SILENCE_ON_CURVE 0

/// A packet was lost, and what it held may not have been sent again yet.
#define FORERUN_SILENCE_LOST 1

/// The sender has updates that it had no room for.
#define FORERUN_SILENCE_OUT_OF_BUDGET 2

/// No packet has come for too long, or none has come yet.
#define FORERUN_SILENCE_STALE 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/// The library's version, such as "0.1.0". The text is never freed.
const char *forerun_version(void);

/// Why the last call that failed on this handle did so, in English, or "" if none has. The handle may be of any type.
///
/// The text is valid until the next call on the handle. It is for people, and its wording may change.
const char *forerun_message(const void *handle);

/// The kind of this name, which is a recording's `kind` column. Null, "" and bad UTF-8 give the unnamed kind.
forerun_kind forerun_kind_named(const char *name);

/// Makes the default settings for a game with these axes, whose unit of length is `metres_per_unit` metres.
///
/// Everything made from this config takes and gives lengths, positions and rotations in those terms. The two ends of a
/// connection may differ in them. It gives FORERUN_ERROR_ARGUMENT for unknown axes, or a unit outside 1e-6 to 1e6.
forerun_status forerun_config_new(forerun_axes axes, double metres_per_unit, forerun_config **config);

void forerun_config_free(forerun_config *config);

/// Uses the bytes of a file that `forerun fit` wrote. A receiver that lacks the sender's is served without one.
forerun_status forerun_config_set_profile(forerun_config *config, const uint8_t *bytes, size_t size);

/// A hash of the profile, which two ends can compare before they connect. FORERUN_NONE if there is no profile.
forerun_status forerun_config_profile_fingerprint(forerun_config *config, uint64_t *fingerprint);

/// Copies in the settings for every kind that has none of its own.
forerun_status forerun_config_set_replication(forerun_config *config, const forerun_replication *replication);

/// Copies in the settings for one kind.
forerun_status forerun_config_set_kind(forerun_config *config,
                                       forerun_kind kind,
                                       const forerun_replication *replication);

/// The same for the kind of this name. Errors and replays can then name it.
forerun_status forerun_config_set_kind_named(forerun_config *config,
                                             const char *name,
                                             const forerun_replication *replication);

/// Multiplies the tolerances by `factor` for entities over `distance` from a viewer's focus. Up to three.
forerun_status forerun_config_add_tier(forerun_config *config, double distance, double factor);

/// The largest packet, from 300 to 65,000 bytes. The default is 1,200. A receiver's must be at least the sender's.
forerun_status forerun_config_set_packet_size(forerun_config *config, uint32_t bytes);

/// The most entities, up to 65,536. The default is 16,384. A receiver's must be at least the sender's.
forerun_status forerun_config_set_max_entities(forerun_config *config, uint32_t count);

/// How long a receiver extrapolates with no packet before its poses are FORERUN_STALE. The default is 1 s.
/// While everything that it sees is at rest, it waits 1.75 s longer.
forerun_status forerun_config_set_stale_after(forerun_config *config, double seconds);

/// The age of the oldest token that forerun_sender_rewind accepts, up to 5 s. The default is 1 s.
forerun_status forerun_config_set_rewind_window(forerun_config *config, double seconds);

/// How long a viewer keeps an entity that has left its interest. The default is 2 s.
forerun_status forerun_config_set_keep_hidden(forerun_config *config, double seconds);

/// For a link with no way back, whose `latency` a receiver takes on trust. Both ends must set it.
forerun_status forerun_config_set_one_way(forerun_config *config, double latency);

/// Leaves out the checksum, for a transport that authenticates its datagrams. Both ends must set it.
forerun_status forerun_config_set_without_checksum(forerun_config *config);

/// Checks the settings' ranges and names, which the setters do not. Making a sender or a receiver does the same.
forerun_status forerun_config_check(forerun_config *config);

/// Starts from the defaults: tolerances of 10 cm and 10 degrees, no delay, and the profile's choice of predictor.
forerun_status forerun_replication_new(forerun_replication **replication);

/// Starts from snapshot interpolation: poses 20 times a second, drawn 100 ms behind.
forerun_status forerun_replication_new_snapshot_interpolation(forerun_replication **replication);

void forerun_replication_free(forerun_replication *replication);

/// Starts again from the delay and the tolerances that look right for a "character", a "vehicle", a "projectile", a
/// physics "prop" or a tracked "hand". It replaces every setting, so call it first.
forerun_status forerun_replication_set_preset(forerun_replication *replication, const char *name);

/// The shape that receivers keep out of their level: an upright capsule, or a ball if it is twice its radius high.
///
/// Its centre (x, y, z) is in the entity's own axes. The default is a ball 5 cm across that stands on the origin.
forerun_status forerun_replication_set_capsule(forerun_replication *replication,
                                               double x,
                                               double y,
                                               double z,
                                               double radius,
                                               double height);

/// Likewise, a box that turns with the entity.
forerun_status forerun_replication_set_box(forerun_replication *replication,
                                           double x,
                                           double y,
                                           double z,
                                           double half_x,
                                           double half_y,
                                           double half_z);

/// How far the predicted position may be off before an update is sent, from 0.1 mm to 1 km.
forerun_status forerun_replication_set_tolerance(forerun_replication *replication, double distance);

/// How far the predicted orientation may be off, from 0.0001 to pi.
forerun_status forerun_replication_set_angle_tolerance(forerun_replication *replication, double radians);

/// How far from its true path `forerun_sender_rewind` accepts a pose: from 1 mm to 10 km, and from 0.001 to pi.
///
/// The default is 25 cm and 30 degrees if the delay is automatic or at least 0.1 s, and otherwise 1 m and 90 degrees.
forerun_status forerun_replication_set_rewind_bound(forerun_replication *replication, double distance, double radians);

/// How far behind the sender's present receivers start by drawing: up to 1 s, or FORERUN_DELAY_AUTOMATIC.
forerun_status forerun_replication_set_delay(forerun_replication *replication, double seconds);

/// Sends at this interval, in place of on the tolerance.
forerun_status forerun_replication_set_interval(forerun_replication *replication, double seconds);

/// How much this kind matters when a budget is short, from 0.01 to 100. The default is 1.
forerun_status forerun_replication_set_priority(forerun_replication *replication, double weight);

/// Sends no orientation, whatever the states hold.
forerun_status forerun_replication_set_position_only(forerun_replication *replication);

/// Sends this kind to every viewer, whatever its interest.
forerun_status forerun_replication_set_always_visible(forerun_replication *replication);

/// Adds an extra number that changes gradually, and is sent when it is off by `tolerance`. Both ends must add it.
forerun_status forerun_replication_add_smooth_extra(forerun_replication *replication, double tolerance);

/// Adds an extra number that is whole, such as a weapon slot. Both ends must add the same.
forerun_status forerun_replication_add_stepped_extra(forerun_replication *replication);

/// Chooses a predictor by a name that `forerun replay --help` lists. Both ends must choose the same.
forerun_status forerun_replication_set_predictor(forerun_replication *replication, const char *name);

/// Chooses a blender by a name that `forerun replay --help` lists.
forerun_status forerun_replication_set_blender(forerun_replication *replication, const char *name);

/// Makes a sender with no entities and no viewers.
forerun_status forerun_sender_new(forerun_config *config, forerun_sender **sender);

void forerun_sender_free(forerun_sender *sender);

/// Starts the life of the entity `state->id`. An id may be used again as soon as it is despawned.
forerun_status forerun_sender_spawn(forerun_sender *sender,
                                    double now,
                                    forerun_kind kind,
                                    const struct forerun_state *state);

/// Gives entities' true states at `now`, in the world's frame. One that gets none for 2 s is taken to have stopped.
forerun_status forerun_sender_update(forerun_sender *sender,
                                     double now,
                                     const struct forerun_state *states,
                                     size_t count);

/// Gives a state that the entity did not travel to. Viewers cut to it. If a viewer owns it, its epoch goes up.
forerun_status forerun_sender_teleport(forerun_sender *sender, double now, const struct forerun_state *state);

/// Ends an entity's life. Its children stay where they are, with no parent.
forerun_status forerun_sender_despawn(forerun_sender *sender, double now, uint64_t entity);

/// Decides who sees what, and which entities need an update. Take each viewer's packets after it.
forerun_status forerun_sender_tick(forerun_sender *sender, double now);

/// Replicates an entity relative to another, so that a rider does not slip. States and poses stay in the world's frame.
forerun_status forerun_sender_set_parent(forerun_sender *sender, uint64_t entity, uint64_t parent);

forerun_status forerun_sender_clear_parent(forerun_sender *sender, uint64_t entity);

/// Hands an entity to a viewer, which gets FORERUN_EVENT_GRANTED and no more poses of it. A change raises the epoch.
forerun_status forerun_sender_set_owner(forerun_sender *sender, uint64_t entity, uint64_t viewer);

/// Takes an entity back from its owner. A change raises the epoch.
forerun_status forerun_sender_clear_owner(forerun_sender *sender, uint64_t entity);

/// How many times authority over an entity has changed. Require it of the receiver that hears the owner.
forerun_status forerun_sender_epoch(forerun_sender *sender, uint64_t entity, uint32_t *epoch);

/// On an owner's own sender: marks the entity's states from now on with the epoch of its FORERUN_EVENT_GRANTED.
forerun_status forerun_sender_set_epoch(forerun_sender *sender, uint64_t entity, uint32_t epoch);

/// Says that the game has moved its origin by this much, so that positions are now that much smaller. Nothing is sent.
forerun_status forerun_sender_shift_origin(forerun_sender *sender, double x, double y, double z);

/// Runs the game clock at `speed` times real time, from 0 (paused) to 64. Velocities stay in game time.
forerun_status forerun_sender_set_speed(forerun_sender *sender, double now, double speed);

/// The game clock, which receivers draw by. It equals `now` until the speed is set.
forerun_status forerun_sender_game_time(forerun_sender *sender, double now, double *game_time);

/// As `forerun_sender_tick`, with the same bytes, on the game's own threads. It also makes every viewer's packets, so
/// that `forerun_sender_packet` only hands them out.
///
/// `threads` is called on this thread, with `context`, for each stage that is worth sharing. It must not use the
/// sender. Work that it leaves is done on this thread.
forerun_status forerun_sender_tick_parallel(forerun_sender *sender, double now, forerun_threads threads, void *context);

/// Works on a stage until none of it is left. The stage lasts until the `forerun_threads` that was given it returns.
void forerun_stage_run(const struct forerun_stage *stage);

/// Opens a connection under an id of the game's choosing. For one that is open, it starts afresh: a reconnect.
forerun_status forerun_sender_add_viewer(forerun_sender *sender, uint64_t viewer);

/// Closes a connection. Entities that it owned keep it as their owner.
forerun_status forerun_sender_remove_viewer(forerun_sender *sender, uint64_t viewer);

/// The next packet of this tick for a viewer, to send unreliably. Call it until it gives FORERUN_NONE.
///
/// A buffer of the config's packet size is always enough.
forerun_status forerun_sender_packet(forerun_sender *sender,
                                     uint64_t viewer,
                                     uint8_t *buffer,
                                     size_t capacity,
                                     size_t *size);

/// Takes a packet that the viewer's receiver made, as soon as it arrives.
forerun_status forerun_sender_receive(forerun_sender *sender,
                                      double now,
                                      uint64_t viewer,
                                      const uint8_t *packet,
                                      size_t size);

/// Says where a viewer is, for its interest and its tiers.
forerun_status forerun_sender_set_focus(forerun_sender *sender, uint64_t viewer, double x, double y, double z);

/// Has a viewer see what is within `radius` of its focus, or what a FORERUN_INTEREST constant says.
forerun_status forerun_sender_set_interest(forerun_sender *sender, uint64_t viewer, double radius);

/// Shows an entity to a viewer whatever its interest.
forerun_status forerun_sender_show(forerun_sender *sender, uint64_t viewer, uint64_t entity);

/// Undoes forerun_sender_show. Under FORERUN_INTEREST_EVERYTHING, it also leaves the entity out of that.
forerun_status forerun_sender_hide(forerun_sender *sender, uint64_t viewer, uint64_t entity);

/// Keeps an entity and all that rides on it from a viewer, whatever else would show it, until forerun_sender_reveal.
forerun_status forerun_sender_conceal(forerun_sender *sender, uint64_t viewer, uint64_t entity);

/// Undoes forerun_sender_conceal.
forerun_status forerun_sender_reveal(forerun_sender *sender, uint64_t viewer, uint64_t entity);

/// Limits the bytes sent to a viewer in any second, to 300 or more. Zero lifts the limit.
forerun_status forerun_sender_set_budget(forerun_sender *sender, uint64_t viewer, uint32_t bytes_per_second);

/// Lag compensation: rebuilds the pose that a viewer drew when it made `token`, and its time on the game clock.
///
/// An honest token can give FORERUN_ERROR_TOKEN, if the viewer drew the target far from its true path. So try
/// forerun_sender_rewind_to_truth then.
forerun_status forerun_sender_rewind(forerun_sender *sender,
                                     double now,
                                     uint64_t viewer,
                                     const struct forerun_token *token,
                                     struct forerun_pose *pose,
                                     double *drawn_time);

/// As forerun_sender_rewind, but gives where the target really was at the drawn time, whatever pose the token claims.
forerun_status forerun_sender_rewind_to_truth(forerun_sender *sender,
                                              double now,
                                              uint64_t viewer,
                                              const struct forerun_token *token,
                                              struct forerun_pose *pose,
                                              double *drawn_time);

/// Makes a receiver that has heard nothing.
forerun_status forerun_receiver_new(forerun_config *config, forerun_receiver **receiver);

void forerun_receiver_free(forerun_receiver *receiver);

/// Takes a packet from the sender, as soon as it arrives. One that is repeated or too old is ignored.
forerun_status forerun_receiver_receive(forerun_receiver *receiver, double now, const uint8_t *packet, size_t size);

/// Takes the bytes of the sender's profile in play. The switch takes a round trip, and gives no event and no jump.
///
/// A receiver that lacks it is served without one, and `lacks_profile` is set in the statistics of both ends.
forerun_status forerun_receiver_set_profile(forerun_receiver *receiver, const uint8_t *bytes, size_t size);

/// Starts a frame: works out its events and every pose.
forerun_status forerun_receiver_advance(forerun_receiver *receiver, double now);

/// Every pose to draw in this frame, in no promised order. There is none for what is hidden, owned or controlled.
forerun_status forerun_receiver_poses(forerun_receiver *receiver,
                                      struct forerun_pose *buffer,
                                      size_t capacity,
                                      size_t *count);

/// One entity's pose in this frame, or FORERUN_NONE.
forerun_status forerun_receiver_pose(forerun_receiver *receiver, uint64_t entity, struct forerun_pose *pose);

/// The acknowledgement to send unreliably, or FORERUN_NONE if none is due. Ask once a frame.
///
/// A buffer of the config's packet size is always enough.
forerun_status forerun_receiver_packet(forerun_receiver *receiver,
                                       double now,
                                       uint8_t *buffer,
                                       size_t capacity,
                                       size_t *size);

/// Names what this frame drew for an entity, for forerun_sender_rewind. FORERUN_NONE if it has no pose.
forerun_status forerun_receiver_token(forerun_receiver *receiver, uint64_t entity, struct forerun_token *token);

/// An entity's state at the sender's present, with no delay and no blending, or FORERUN_NONE.
///
/// It is what a server passes on for an entity that a client owns, and where a new owner starts from.
forerun_status forerun_receiver_state(forerun_receiver *receiver, uint64_t entity, struct forerun_state *state);

/// The viewer that owns an entity, or FORERUN_NONE if none does or the entity is unknown.
forerun_status forerun_receiver_owner(forerun_receiver *receiver, uint64_t entity, uint64_t *viewer);

/// Gives no pose or state for an entity from updates of an earlier epoch. Zero lifts the rule.
forerun_status forerun_receiver_require_epoch(forerun_receiver *receiver, uint64_t entity, uint32_t epoch);

/// Blends the next poses of the entity `state->id` from where the game last drew it by other means.
forerun_status forerun_receiver_continue_from(forerun_receiver *receiver, const struct forerun_state *state);

/// Moves every kind's delay gradually to `seconds`, of which at most 1 counts, or to FORERUN_DELAY_AUTOMATIC.
forerun_status forerun_receiver_set_delay(forerun_receiver *receiver, double seconds);

/// Likewise for one kind.
forerun_status forerun_receiver_set_kind_delay(forerun_receiver *receiver, forerun_kind kind, double seconds);

/// The delay at which a kind was drawn in this frame.
forerun_status forerun_receiver_delay(forerun_receiver *receiver, forerun_kind kind, double *seconds);

/// The time on the sender's game clock at which a kind was drawn in this frame. FORERUN_NONE before the first packet.
forerun_status forerun_receiver_drawn_time(forerun_receiver *receiver, forerun_kind kind, double *drawn_time);

/// Says where the camera is, for predictors that spend more on what is near.
forerun_status forerun_receiver_set_viewpoint(forerun_receiver *receiver, double x, double y, double z);

/// Says that the game has moved its origin by this much, so that poses should be that much smaller from now on.
forerun_status forerun_receiver_shift_origin(forerun_receiver *receiver, double x, double y, double z);

/// Makes an empty level, in the config's axes and units. Its parts are checked when a receiver is given it.
forerun_status forerun_level_new(forerun_config *config, forerun_level **level);

void forerun_level_free(forerun_level *level);

/// Copies in a mesh, with three coordinates for each vertex and three indices for each triangle.
///
/// For a triangle (a, b, c), (b - a) x (c - a) points out of the level. Whatever lies behind the nearest triangle is
/// solid, so a wall that is seen from both sides needs a thickness.
forerun_status forerun_level_add_mesh(forerun_level *level,
                                      const float *coordinates,
                                      size_t vertex_count,
                                      const uint32_t *indices,
                                      size_t triangle_count);

/// Copies in ground, below which everything is solid. The heights are above the corner (x, y, z), row by row.
///
/// Columns are `column_step` apart along X, and rows `row_step` apart along the other level axis.
forerun_status forerun_level_add_height_field(forerun_level *level,
                                              const float *heights,
                                              size_t columns,
                                              size_t rows,
                                              double x,
                                              double y,
                                              double z,
                                              double column_step,
                                              double row_step);

/// Keeps each kind's shape out of the level as it is now, in place of any before. Null takes it away.
///
/// The level may then be freed. It stays in its place in the world when the origin shifts.
forerun_status forerun_receiver_set_level(forerun_receiver *receiver, const forerun_level *level);

/// The same with the game's own collision query, in the coordinates that poses have at the time. Null takes it away.
///
/// `query` is called with `context` from forerun_receiver_advance, on that thread. It must not use the receiver.
forerun_status forerun_receiver_set_level_query(forerun_receiver *receiver, forerun_level_query query, void *context);

/// This frame's events, in order. After a short buffer they are kept, even into later frames, until a call takes them.
forerun_status forerun_receiver_events(forerun_receiver *receiver,
                                       struct forerun_event *buffer,
                                       size_t capacity,
                                       size_t *count);

/// The channel of this name. Null and bad UTF-8 count as "".
forerun_channel forerun_channel_named(const char *name);

/// Adds a channel. Receivers learn of it from the sender. `tolerance` is 0 for an integer, a flag or a pulse.
///
/// A kind with over 8 channels needs a packet size and budgets of at least 200 bytes, plus 12 for each.
forerun_status forerun_replication_add_channel(forerun_replication *replication,
                                               const char *name,
                                               forerun_channel_type type,
                                               double tolerance);

/// Sets one of an entity's channels, which then keeps that value. For a pulse it is how many happen now, up to 255.
forerun_status forerun_sender_set_channel(forerun_sender *sender,
                                          double now,
                                          uint64_t entity,
                                          forerun_channel channel,
                                          double value);

/// Sets all of an entity's channels, in the order in which its kind declares them.
forerun_status forerun_sender_set_channels(forerun_sender *sender,
                                           double now,
                                           uint64_t entity,
                                           const double *values,
                                           size_t count);

/// Fires one of an entity's pulses. It is the same as setting that channel to 1.
forerun_status forerun_sender_pulse(forerun_sender *sender, double now, uint64_t entity, forerun_channel channel);

/// One of an entity's channels in this frame. FORERUN_NONE if it is not in view, or has no such channel.
forerun_status forerun_receiver_channel(forerun_receiver *receiver,
                                        uint64_t entity,
                                        forerun_channel channel,
                                        double *value);

/// All of an entity's channels in this frame, in the sender's order. Room for FORERUN_MAX_CHANNELS is always enough.
forerun_status forerun_receiver_channels(forerun_receiver *receiver,
                                         uint64_t entity,
                                         struct forerun_channel_value *buffer,
                                         size_t capacity,
                                         size_t *count);

/// Lets a viewer predict an entity, while this sender stays the authority. It takes the place of any owner.
///
/// The viewer gets FORERUN_EVENT_CONTROLLED and the entity's channels, and no poses of it.
forerun_status forerun_sender_set_controller(forerun_sender *sender, uint64_t entity, uint64_t viewer);

forerun_status forerun_sender_clear_controller(forerun_sender *sender, uint64_t entity);

/// Sends the controller of `state->id` this exact state, with the number of the last input that it includes.
///
/// Ten a second is usual. Its inputs and extra numbers can carry whatever else the game's simulation needs. If the unit
/// is not the metre it may have at most 7 inputs, because one more carries what the conversion rounds away.
forerun_status forerun_sender_confirm(forerun_sender *sender,
                                      double now,
                                      uint32_t input,
                                      const struct forerun_state *state);

/// The newest exact state of an entity that this viewer controls, or FORERUN_NONE.
///
/// FORERUN_EVENT_CONFIRMED says when it is new. Start from it, apply the later inputs again, and correct a smoother.
forerun_status forerun_receiver_confirmed(forerun_receiver *receiver,
                                          uint64_t entity,
                                          struct forerun_confirmed *confirmed);

/// Makes a smoother with nothing to hide.
forerun_status forerun_smoother_new(forerun_config *config, forerun_smoother **smoother);

void forerun_smoother_free(forerun_smoother *smoother);

/// Takes the game's prediction of one moment, `before` and `after` it applied its inputs again.
///
/// The difference fades in 0.1 to 0.3 s. One of over 3 m is not hidden.
forerun_status forerun_smoother_correct(forerun_smoother *smoother,
                                        const struct forerun_state *before,
                                        const struct forerun_state *after);

/// Where to draw the game's `predicted` state in the frame at `now`.
forerun_status forerun_smoother_pose(forerun_smoother *smoother,
                                     double now,
                                     const struct forerun_state *predicted,
                                     struct forerun_pose *pose);

/// Forgets what is left to hide, as after a teleport.
forerun_status forerun_smoother_reset(forerun_smoother *smoother);

/// Lists each correction of at least `distance`, from 0.1 mm, in forerun_receiver_corrections. Zero stops that.
forerun_status forerun_receiver_report_corrections(forerun_receiver *receiver, double distance);

/// This frame's corrections.
forerun_status forerun_receiver_corrections(forerun_receiver *receiver,
                                            struct forerun_correction *buffer,
                                            size_t capacity,
                                            size_t *count);

forerun_status forerun_sender_stats(forerun_sender *sender, uint64_t viewer, struct forerun_stats *stats);

/// All zero if the viewer does not hold the entity.
forerun_status forerun_sender_entity_stats(forerun_sender *sender,
                                           uint64_t viewer,
                                           uint64_t entity,
                                           struct forerun_entity_stats *stats);

forerun_status forerun_receiver_stats(forerun_receiver *receiver, struct forerun_stats *stats);

/// FORERUN_NONE if the receiver does not hold the entity.
forerun_status forerun_receiver_entity_stats(forerun_receiver *receiver,
                                             uint64_t entity,
                                             struct forerun_entity_stats *stats);

/// What the lack of an update means, as of this frame.
forerun_status forerun_receiver_silence(forerun_receiver *receiver, forerun_silence *silence);

/// Makes a forecaster of 1 to 256 points, with the config's profile if it has one.
///
/// `method` is "" for the best that the profile allows, or a name that `forerun predict --help` lists.
forerun_status forerun_forecaster_new(forerun_config *config,
                                      uint32_t points,
                                      const char *method,
                                      forerun_forecaster **forecaster);

void forerun_forecaster_free(forerun_forecaster *forecaster);

/// Names the bones, which the default methods otherwise find for themselves, and forgets every sample.
forerun_status forerun_forecaster_set_bones(forerun_forecaster *forecaster,
                                            const struct forerun_bone *bones,
                                            size_t count);

/// Gives the points that the tracker saw at `now`. Only `id`, `position` and `orientation` are used.
forerun_status forerun_forecaster_observe(forerun_forecaster *forecaster,
                                          double now,
                                          const struct forerun_state *points,
                                          size_t count);

/// Where each point that has ever been seen will be `horizon` after `now`, up to 0.25 s, in order of index.
forerun_status forerun_forecaster_forecast(forerun_forecaster *forecaster,
                                           double now,
                                           double horizon,
                                           struct forerun_forecast *buffer,
                                           size_t capacity,
                                           size_t *count);

/// Likewise, with a horizon that follows a changing round trip smoothly, and stops at 0.25 s.
forerun_status forerun_forecaster_forecast_round_trip(forerun_forecaster *forecaster,
                                                      double now,
                                                      double round_trip,
                                                      struct forerun_forecast *buffer,
                                                      size_t capacity,
                                                      size_t *count);

/// Forgets every sample. Call it when the player is moved or turned in one step.
forerun_status forerun_forecaster_reset(forerun_forecaster *forecaster);

/// Makes a sender of as many points as the server's forecaster has.
forerun_status forerun_input_sender_new(forerun_config *config, uint32_t points, forerun_input_sender **sender);

void forerun_input_sender_free(forerun_input_sender *sender);

/// Queues the points that the tracker saw at `now`. Only `id`, `position` and `orientation` are used.
forerun_status forerun_input_sender_observe(forerun_input_sender *sender,
                                            double now,
                                            const struct forerun_state *points,
                                            size_t count);

/// Makes one packet, to send unreliably. Ask once a frame: there is always one. Up to 100 points fit in 1,200 bytes.
forerun_status forerun_input_sender_packet(forerun_input_sender *sender,
                                           double now,
                                           uint8_t *buffer,
                                           size_t capacity,
                                           size_t *size);

/// Takes the echo that came with a result of the server's, as that result is drawn.
forerun_status forerun_input_sender_receive_echo(forerun_input_sender *sender, double now, uint32_t echo);

/// Makes a receiver with a new forecaster of the same settings as this one, which can so start every client's.
forerun_status forerun_input_receiver_new(forerun_forecaster *forecaster, forerun_input_receiver **receiver);

void forerun_input_receiver_free(forerun_input_receiver *receiver);

/// Takes a packet from the client, as soon as it arrives.
forerun_status forerun_input_receiver_receive(forerun_input_receiver *receiver,
                                              double now,
                                              const uint8_t *packet,
                                              size_t size);

/// Where each point that has ever been seen will be when the result of a step at `now` reaches the client.
forerun_status forerun_input_receiver_forecast(forerun_input_receiver *receiver,
                                               double now,
                                               struct forerun_forecast *buffer,
                                               size_t capacity,
                                               size_t *count);

/// Where each point really was, `delay` before a packet that arrives at `now` was sent: what to show to other players.
/// A delay of two of the client's packets and the jitter leaves nothing to guess.
forerun_status forerun_input_receiver_delayed(forerun_input_receiver *receiver,
                                              double now,
                                              double delay,
                                              struct forerun_forecast *buffer,
                                              size_t capacity,
                                              size_t *count);

/// What to send back with the result of the step at `now`. Rust's four bytes are this number, little-endian.
forerun_status forerun_input_receiver_echo(forerun_input_receiver *receiver, double now, uint32_t *echo);

/// The mean round trip, or FORERUN_NONE until an echo has come back.
forerun_status forerun_input_receiver_round_trip(forerun_input_receiver *receiver, double *seconds);

/// Forgets every sample.
forerun_status forerun_input_receiver_reset(forerun_input_receiver *receiver);

/// Makes a rig with no joints yet.
forerun_status forerun_rig_new(forerun_rig **rig);

void forerun_rig_free(forerun_rig *rig);

/// Replaces its joints by those of "controllers", "openxr-hands", "webxr-hands" or "humanoid". docs/rigs.md lists them.
forerun_status forerun_rig_set_preset(forerun_rig *rig, const char *name);

/// Adds a joint, with the next index. Its parent may be added later: the rig is checked as a whole when it is used.
forerun_status forerun_rig_add_joint(forerun_rig *rig, const char *name, int32_t parent, uint32_t flags);

/// Each joint's parent, or FORERUN_NO_PARENT.
forerun_status forerun_rig_parents(forerun_rig *rig, int32_t *buffer, size_t capacity, size_t *count);

/// The index of the joint of this name, or FORERUN_NONE.
forerun_status forerun_rig_index(forerun_rig *rig, const char *name, uint32_t *index);

/// Gives each entity of this kind a copy of these joints. Receivers learn of them from the sender.
///
/// The tolerances then bound where each joint ends up in the world. Budgets must be at least 216 bytes plus 24 for each
/// joint, or the packet size if that is less.
forerun_status forerun_replication_set_rig(forerun_replication *replication, const forerun_rig *rig);

/// Gives one frame of an entity's joints, in its own space. Only `id`, which is the joint's index, `position` and
/// `orientation` are used. A joint that is left out is held on its parent, and after 100 ms is lost.
forerun_status forerun_sender_set_joints(forerun_sender *sender,
                                         double now,
                                         uint64_t entity,
                                         const struct forerun_state *joints,
                                         size_t count);

/// Those of an entity's joints that this frame has, in order of index. Room for FORERUN_MAX_JOINTS is always enough.
forerun_status forerun_receiver_joints(forerun_receiver *receiver,
                                       uint64_t entity,
                                       struct forerun_joint_pose *buffer,
                                       size_t capacity,
                                       size_t *count);

/// Makes an input sender for a rig's joints, which keeps each within `tolerance` and `radians` and sends only the
/// rotations of bones. The server's forecaster needs only the number of joints.
forerun_status forerun_input_sender_new_for_rig(forerun_config *config,
                                                const forerun_rig *rig,
                                                double tolerance,
                                                double radians,
                                                forerun_input_sender **sender);

/// Records to a new file, compressed if `path` ends in ".gz". It refuses to replace a file.
///
/// `inputs` names the states' inputs, as in "steer,throttle", or is "". It has a column for each channel of the
/// config's kinds. Rows are written out now and then, and the call that does so waits for the disk.
forerun_status forerun_recorder_new(forerun_config *config,
                                    const char *path,
                                    const char *inputs,
                                    uint32_t flags,
                                    forerun_recorder **recorder);

/// Records to memory, where the text grows until forerun_recorder_take removes it.
forerun_status forerun_recorder_new_in_memory(forerun_config *config,
                                              const char *inputs,
                                              uint32_t flags,
                                              forerun_recorder **recorder);

/// Writes what waits and closes the file. To hear of a full disk, call forerun_recorder_flush first.
void forerun_recorder_free(forerun_recorder *recorder);

/// Records states of the kind of this name. Their channels keep their last values.
forerun_status forerun_recorder_record(forerun_recorder *recorder,
                                       double now,
                                       const char *kind,
                                       const struct forerun_state *states,
                                       size_t count);

/// Records one state with some of its channels. The value of a pulse is how many fired since the entity's last row.
forerun_status forerun_recorder_record_with_channels(forerun_recorder *recorder,
                                                     double now,
                                                     const char *kind,
                                                     const struct forerun_state *state,
                                                     const struct forerun_channel_value *values,
                                                     size_t count);

/// Records the tracked point of this name, such as "head", for the entity `id` of each state.
forerun_status forerun_recorder_record_point(forerun_recorder *recorder,
                                             double now,
                                             const char *kind,
                                             const char *point,
                                             const struct forerun_state *states,
                                             size_t count);

/// Writes out every row so far.
forerun_status forerun_recorder_flush(forerun_recorder *recorder);

/// Removes the text recorded in memory since the last call, or gives FORERUN_NONE. Joined, the pieces are a trace.
forerun_status forerun_recorder_take(forerun_recorder *recorder, uint8_t *buffer, size_t capacity, size_t *size);

/// Writes a replay to a new file, which still opens after a crash. It refuses to replace a file.
///
/// `inputs` names the states' inputs for `forerun convert`, as in "steer,throttle", or is "". It writes every two
/// seconds, and the call that does so waits for the disk.
forerun_status forerun_replay_writer_new(forerun_config *config,
                                         const char *path,
                                         const char *inputs,
                                         forerun_replay_writer **writer);

/// Writes a replay to memory, where it grows until forerun_replay_writer_take removes it.
forerun_status forerun_replay_writer_new_in_memory(forerun_config *config,
                                                   const char *inputs,
                                                   forerun_replay_writer **writer);

/// For a kill-cam: keeps only the last so many seconds, for forerun_replay_writer_recent.
forerun_status forerun_replay_writer_new_recent(forerun_config *config, double seconds, forerun_replay_writer **writer);

/// Ends the replay and closes its file. To hear of a full disk, call forerun_replay_writer_finish first.
void forerun_replay_writer_free(forerun_replay_writer *writer);

/// Records every living entity as it was last given. Call it after each forerun_sender_tick.
forerun_status forerun_replay_writer_record_sender(forerun_replay_writer *writer,
                                                   double now,
                                                   const forerun_sender *sender);

/// Records every entity in view as it is drawn. Call it after each forerun_receiver_advance.
///
/// One that the viewer controls is recorded as the sender confirmed it, and one that it owns is left out.
forerun_status forerun_replay_writer_record_receiver(forerun_replay_writer *writer,
                                                     double now,
                                                     const forerun_receiver *receiver);

/// Writes the last frames and the replay's end. Nothing more can be recorded. A kill-cam needs no finishing.
forerun_status forerun_replay_writer_finish(forerun_replay_writer *writer);

/// Removes the bytes written to memory since the last call, or gives FORERUN_NONE. Joined, the pieces are a replay.
forerun_status forerun_replay_writer_take(forerun_replay_writer *writer,
                                          uint8_t *buffer,
                                          size_t capacity,
                                          size_t *size);

/// A kill-cam's seconds as a whole replay, to play, send or save. Recording can go on.
forerun_status forerun_replay_writer_recent(forerun_replay_writer *writer,
                                            uint8_t *buffer,
                                            size_t capacity,
                                            size_t *size);

/// Plays a copy of a replay's bytes, from its start and at normal speed. It fails only if there is nothing to play.
///
/// The config gives only the axes and the unit. Poses are from the origin before any shift.
forerun_status forerun_player_new(forerun_config *config, const uint8_t *bytes, size_t size, forerun_player **player);

/// The same for a file, of which it holds only a few seconds at a time.
forerun_status forerun_player_open(forerun_config *config, const char *path, forerun_player **player);

void forerun_player_free(forerun_player *player);

/// FORERUN_ERROR_REPLAY, with its cause, if the replay is cut short or damaged. All before that point still plays.
forerun_status forerun_player_check(forerun_player *player);

/// The times of the first frame and of the last that can be played, on the clock that they were recorded by.
forerun_status forerun_player_span(forerun_player *player, double *start, double *end);

/// Where playback is, within the span. It waits at either end.
forerun_status forerun_player_time(forerun_player *player, double *seconds);

/// Makes the next frame draw this time, or the nearest in the span. That frame fires no pulses.
forerun_status forerun_player_seek(forerun_player *player, double seconds);

/// 1 is as recorded, 0 pauses, and less than that plays backwards, with no pulses.
forerun_status forerun_player_set_speed(forerun_player *player, double speed);

/// Starts a frame: moves on by the time since the last. `now` may be on any clock.
forerun_status forerun_player_advance(forerun_player *player, double now);

/// As forerun_receiver_events. They are spawns, despawns, teleports and pulses.
forerun_status forerun_player_events(forerun_player *player,
                                     struct forerun_event *buffer,
                                     size_t capacity,
                                     size_t *count);

/// Every pose to draw in this frame, in no promised order.
forerun_status forerun_player_poses(forerun_player *player,
                                    struct forerun_pose *buffer,
                                    size_t capacity,
                                    size_t *count);

/// One entity's pose in this frame, or FORERUN_NONE.
forerun_status forerun_player_pose(forerun_player *player, uint64_t entity, struct forerun_pose *pose);

/// One of an entity's channels in this frame, or FORERUN_NONE.
forerun_status forerun_player_channel(forerun_player *player, uint64_t entity, forerun_channel channel, double *value);

/// All of an entity's channels in this frame, in the sender's order.
forerun_status forerun_player_channels(forerun_player *player,
                                       uint64_t entity,
                                       struct forerun_channel_value *buffer,
                                       size_t capacity,
                                       size_t *count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  // FORERUN_H
