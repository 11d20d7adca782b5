//! Recording: `capture` turns an end's entities into samples, `encoder` turns those into chunks, and `writer` and
//! `recent` keep the chunks.

mod builder;
mod capture;
mod encoder;
mod recent;
mod writer;

pub use builder::ReplayBuilder;
pub use recent::RecentPlay;
pub use writer::ReplayWriter;
