//! Recording and playing, through the public API and in virtual time.

mod damage;
mod fixture;
mod game;
mod playing;
mod recording;
mod viewer;
