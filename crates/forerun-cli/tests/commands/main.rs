//! The commands, as a user runs them. The tests share one binary, which is linked once.

mod arena;
mod avatars;
mod channels;
mod compare;
mod decode;
mod folder;
mod hands;
mod levels;
mod logs;
mod replay_files;
mod replication;
mod vehicles;
