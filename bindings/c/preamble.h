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
