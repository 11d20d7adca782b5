//! forerun's C interface. `include/forerun.h` is generated from this source, so the comments on exported items are
//! written for C programmers, and `preamble.h` states the rules that every call shares.
//!
//! A pointer to one value arrives as an `Option` of a reference, which C passes as a pointer that may be null. Only
//! arrays and strings need `unsafe`, and each use relies on the header's rule that they are as long as the caller says.

#![allow(unsafe_code, reason = "C calls by unmangled names, and passes arrays as pointers")]
#![allow(non_camel_case_types, reason = "exported types have the names that C sees")]

// The header lists the calls in this order.
mod status;

mod handle;

mod values;

mod config;

mod replication;

mod sender;

#[cfg(not(target_os = "unknown"))]
mod threads;

mod viewers;

mod receiver;

mod level;

mod events;

mod channels;

mod control;

mod corrections;

mod stats;

mod forecaster;

mod input;

#[cfg(feature = "rigs")]
mod rigs;

mod recorder;

mod replay_writer;

mod player;

mod arguments;
mod exact;
mod memory;
mod space;
#[cfg(target_family = "wasm")]
mod wasm;
