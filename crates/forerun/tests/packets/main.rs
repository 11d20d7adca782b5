//! Packets as the specification gives them, as a network mangles them, and as a liar writes them.

mod accidents;
mod agreement;
mod conformance;
mod forge;
mod forgeries;
mod histories;
#[allow(dead_code)]
#[path = "../profiles/file.rs"]
mod profile_file;
mod scripts;
mod session;
mod spec;
