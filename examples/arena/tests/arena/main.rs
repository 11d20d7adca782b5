//! The example game, in virtual time and as real processes.

mod matches;
mod processes;
mod session;
