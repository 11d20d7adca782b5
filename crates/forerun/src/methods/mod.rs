//! The published methods, each behind a Cargo feature. None imports another.

#[cfg(feature = "avatars")]
pub mod avatars;
#[cfg(feature = "forecast")]
pub mod forecast;
#[cfg(feature = "vehicles")]
pub mod vehicles;
