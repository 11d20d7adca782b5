//! Failures that players have met in other netcode, and what a game asks of this one.

mod audience;
mod blenders;
mod budget;
mod channels;
mod clocks;
mod connections;
mod control;
mod corrections;
mod crowd;
mod delay;
mod floors;
mod games;
mod healing;
mod levels;
mod lives;
mod motion;
mod order;
mod overhead;
mod overload;
mod ownership;
mod parents;
mod patches;
mod rewind;
mod rigs;
mod samples;
mod secrets;
mod statistics;
mod stopping;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod tokens;
mod topologies;
mod values;
