//! Playing: `file` finds the chunks, `chunk` decodes one, `window` holds the two in use, `scene` and `interpolate`
//! draw them, and `player` keeps the time.

mod chunk;
mod file;
mod interpolate;
mod player;
mod rows;
mod scene;
mod window;

pub use player::Player;
pub use rows::Row;
