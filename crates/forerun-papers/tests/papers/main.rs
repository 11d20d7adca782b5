//! Each paper's methods, from end to end. They share one binary, which is linked once.

mod avatars;
mod vehicles;
mod xr;
