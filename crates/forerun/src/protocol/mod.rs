//! What the two ends agree on: packets, entropy coding, acknowledgements, clocks and limits.

pub(crate) mod clock;
pub(crate) mod joints;
pub(crate) mod limits;
pub(crate) mod token;
pub(crate) mod wire;

pub use self::token::Token;
pub use self::wire::PacketError;
