//! The forgers and checkers that the fuzz targets share with the runtime's seeded tests.

#![allow(dead_code)]

#[path = "../../crates/forerun/tests/packets/forge.rs"]
mod forge;
#[path = "../../crates/forerun/tests/profiles/miniatures.rs"]
pub mod miniatures;
#[path = "../../crates/forerun/tests/profiles/file.rs"]
pub mod profile_file;
#[path = "../../crates/forerun/tests/profiles/forge.rs"]
pub mod profile_forge;
#[path = "../../crates/forerun/tests/packets/scripts.rs"]
pub mod scripts;
#[path = "../../crates/forerun/tests/packets/session.rs"]
mod session;
#[path = "../../crates/forerun/tests/packets/spec/mod.rs"]
mod spec;
