//! Status codes, and the runtime's errors as codes with messages.

use std::error::Error;
use std::ffi::c_char;
use std::fmt::{Display, Write};

use forerun::forecast::{ForecastError, InputError};
use forerun::{ConfigError, Mismatch, PacketError, ProfileError, SendError, StateError, TokenError};
use forerun_replay::ReplayError;
use forerun_trace::{ChannelError, RecordError};

/// What a call did. Every error is negative, and later releases may add more.
pub type forerun_status = i32;

/// It did what was asked.
pub const FORERUN_OK: forerun_status = 0;
/// There is no such value now: no packet to send, say, or no pose. It is not an error.
pub const FORERUN_NONE: forerun_status = 1;
/// A pointer is null.
pub const FORERUN_ERROR_NULL: forerun_status = -1;
/// The buffer is too short. The size or count that it needs has been written, and nothing is lost: call again.
pub const FORERUN_ERROR_SHORT_BUFFER: forerun_status = -2;
/// A number is out of range, a name is unknown, or a string is not UTF-8.
pub const FORERUN_ERROR_ARGUMENT: forerun_status = -3;
/// The bytes are not a profile that this release reads, or the profile lacks a model that was asked for.
pub const FORERUN_ERROR_PROFILE: forerun_status = -4;
/// A state or a channel's value is not finite or is out of range, or a state is older than the last one.
pub const FORERUN_ERROR_STATE: forerun_status = -5;
/// The entity has not been spawned.
pub const FORERUN_ERROR_UNKNOWN_ENTITY: forerun_status = -6;
/// The entity is already alive.
pub const FORERUN_ERROR_ALREADY_SPAWNED: forerun_status = -7;
/// The viewer has not been added.
pub const FORERUN_ERROR_UNKNOWN_VIEWER: forerun_status = -8;
/// The configured limit on entities is reached.
pub const FORERUN_ERROR_TOO_MANY_ENTITIES: forerun_status = -9;
/// The packet is damaged, oversized or stray. Nothing in it was applied: carry on. A late packet is no error.
pub const FORERUN_ERROR_PACKET: forerun_status = -10;
/// The two ends cannot agree, and the message says on what. If it names a kind, the sender leaves that kind out once it
/// has had the receiver's next packet. Otherwise no packet will be understood: send that packet, and disconnect.
pub const FORERUN_ERROR_MISMATCH: forerun_status = -11;
/// The token is older than the rewind window.
pub const FORERUN_ERROR_TOKEN_TOO_OLD: forerun_status = -12;
/// The token names something that the viewer cannot have drawn, or a pose too far from its true path.
pub const FORERUN_ERROR_TOKEN: forerun_status = -13;
/// A recording or a replay could not be made, written or read.
pub const FORERUN_ERROR_IO: forerun_status = -14;
/// A bug in forerun. The handle refuses every further call, and can only be freed.
pub const FORERUN_ERROR_INTERNAL: forerun_status = -15;
/// The bytes are not a replay that this release reads, or are cut short or damaged.
pub const FORERUN_ERROR_REPLAY: forerun_status = -16;

/// The library's version, such as "0.1.0". The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why a call did not give `FORERUN_OK`.
#[derive(Debug)]
pub(crate) struct Failure {
    pub status: forerun_status,
    pub cause: Cause,
}

/// `Absent` and `Short` can happen in every frame, so they allocate nothing.
#[derive(Debug)]
pub(crate) enum Cause {
    Absent,
    Short { needed: usize, capacity: usize },
    Text(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(status: forerun_status, message: impl Display) -> Self {
        Self { status, cause: Cause::Text(message.to_string()) }
    }

    pub fn argument(message: impl Display) -> Self {
        Self::new(FORERUN_ERROR_ARGUMENT, message)
    }

    pub fn null(name: &str) -> Self {
        Self::new(FORERUN_ERROR_NULL, format_args!("`{name}` is null"))
    }

    pub fn none() -> Self {
        Self { status: FORERUN_NONE, cause: Cause::Absent }
    }

    pub fn short(needed: usize, capacity: usize) -> Self {
        Self { status: FORERUN_ERROR_SHORT_BUFFER, cause: Cause::Short { needed, capacity } }
    }

    /// `mismatch` is what the end that refused the packet last disagreed on.
    #[cold]
    pub fn of_packet(error: PacketError, mismatch: Option<&Mismatch>) -> Self {
        match (error, mismatch) {
            (PacketError::ConfigMismatch, Some(mismatch)) => Self::new(FORERUN_ERROR_MISMATCH, mismatch),
            (error, _) => error.into(),
        }
    }

    pub fn with_sources(status: forerun_status, error: &dyn Error) -> Self {
        let mut message = error.to_string();
        for source in std::iter::successors(error.source(), |&source| source.source()) {
            _ = write!(message, ": {source}");
        }
        Self { status, cause: Cause::Text(message) }
    }
}

macro_rules! statuses {
    ($($error:ident { $($variant:pat => $status:ident,)* })*) => {$(
        impl From<$error> for Failure {
            #[cold]
            fn from(error: $error) -> Self {
                Self::with_sources(match error { $($variant => $status,)* }, &error)
            }
        }
    )*};
}

statuses! {
    ConfigError {
        ConfigError::MissingModel(_) => FORERUN_ERROR_PROFILE,
        _ => FORERUN_ERROR_ARGUMENT,
    }
    ProfileError {
        _ => FORERUN_ERROR_PROFILE,
    }
    StateError {
        _ => FORERUN_ERROR_STATE,
    }
    SendError {
        SendError::BadState(..) | SendError::BadChannel { .. } | SendError::OutOfOrder(_) => FORERUN_ERROR_STATE,
        SendError::BadJoint(..) | SendError::FarJoint(..) => FORERUN_ERROR_STATE,
        SendError::UnknownEntity(_) => FORERUN_ERROR_UNKNOWN_ENTITY,
        SendError::AlreadySpawned(_) => FORERUN_ERROR_ALREADY_SPAWNED,
        SendError::UnknownViewer(_) => FORERUN_ERROR_UNKNOWN_VIEWER,
        SendError::TooManyEntities(_) => FORERUN_ERROR_TOO_MANY_ENTITIES,
        _ => FORERUN_ERROR_ARGUMENT,
    }
    PacketError {
        PacketError::UnknownVersion(_) | PacketError::ConfigMismatch => FORERUN_ERROR_MISMATCH,
        PacketError::TooManyEntities(_) => FORERUN_ERROR_TOO_MANY_ENTITIES,
        PacketError::UnknownViewer(_) => FORERUN_ERROR_UNKNOWN_VIEWER,
        _ => FORERUN_ERROR_PACKET,
    }
    TokenError {
        TokenError::UnknownViewer(_) => FORERUN_ERROR_UNKNOWN_VIEWER,
        TokenError::TooOld => FORERUN_ERROR_TOKEN_TOO_OLD,
        _ => FORERUN_ERROR_TOKEN,
    }
    ForecastError {
        ForecastError::BadSample { .. } | ForecastError::OutOfOrder(_) => FORERUN_ERROR_STATE,
        ForecastError::NotFitted(_) => FORERUN_ERROR_PROFILE,
        _ => FORERUN_ERROR_ARGUMENT,
    }
    InputError {
        InputError::PointCount { .. } => FORERUN_ERROR_MISMATCH,
        _ => FORERUN_ERROR_PACKET,
    }
    ReplayError {
        ReplayError::Write(_) | ReplayError::Read(_) | ReplayError::Stopped => FORERUN_ERROR_IO,
        ReplayError::Setting(_) | ReplayError::OutOfOrder | ReplayError::MixedEnds => FORERUN_ERROR_ARGUMENT,
        ReplayError::TooMany { .. } => FORERUN_ERROR_TOO_MANY_ENTITIES,
        _ => FORERUN_ERROR_REPLAY,
    }
    RecordError {
        RecordError::Create(_) | RecordError::Io(_) | RecordError::Stopped => FORERUN_ERROR_IO,
        RecordError::Channel(ChannelError::Value { .. }) => FORERUN_ERROR_STATE,
        RecordError::State(_) | RecordError::UnnamedInputs { .. } => FORERUN_ERROR_STATE,
        _ => FORERUN_ERROR_ARGUMENT,
    }
}
