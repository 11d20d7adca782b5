//! The settings from which every other handle is made.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::{Channel, Config, ConfigBuilder, Kind, Profile, Replication};

use crate::arguments::{array, duration, required, text, write_out};
use crate::handle::{Handle, call, create, free};
use crate::replication::forerun_replication;
use crate::space::Space;
use crate::status::{FORERUN_OK, Failure, Outcome, forerun_status};
use crate::values::forerun_kind;

/// cbindgen:ignore
pub type forerun_config = Handle<Settings>;

pub struct Settings {
    pub(crate) space: Space,
    pub(crate) profile: Option<Profile>,
    builder: ConfigBuilder,
    /// Each kind's channels, for a recorder. Those with no kind are for every other.
    channels: Vec<(Option<Kind>, String, Channel)>,
    /// Kept until a setting changes, so that a server's many receivers share its tables.
    built: Option<Config>,
}

/// Which way the game's axes point.
pub type forerun_axes = u32;

/// Right-handed, Y up, forward -Z: Godot, Bevy, OpenXR and three.js.
pub const FORERUN_AXES_Y_UP: forerun_axes = 0;
/// Left-handed, Y up, forward +Z.
pub const FORERUN_AXES_UNITY: forerun_axes = 1;
/// Left-handed, Z up, forward +X. Its unit is usually 0.01 metres.
pub const FORERUN_AXES_UNREAL: forerun_axes = 2;
/// Right-handed, Z up, forward +X: Quake and Source.
pub const FORERUN_AXES_Z_UP: forerun_axes = 3;

impl Settings {
    pub(crate) fn build(&mut self) -> Outcome<Config> {
        let config = self.built.take().map_or_else(|| self.builder.clone().build(), Ok)?;
        Ok(self.built.insert(config).clone())
    }

    /// The channels of every kind. One that several kinds declare is given for each.
    pub(crate) fn channels(&self) -> impl Iterator<Item = (&str, Channel)> {
        self.channels.iter().map(|(_, name, channel)| (name.as_str(), *channel))
    }

    /// Gives a kind's settings in metres, and notes its channels.
    fn adopt(&mut self, kind: Option<Kind>, replication: Option<&forerun_replication>) -> Outcome<Replication> {
        let replication = required(replication, "replication")?.value()?.in_metres(&self.space);
        self.channels.retain(|(other, ..)| *other != kind);
        self.channels.extend(replication.channels().map(|(name, channel)| (kind, name.to_owned(), channel)));
        Ok(replication)
    }

    fn change(&mut self, change: impl FnOnce(ConfigBuilder) -> ConfigBuilder) -> Outcome {
        self.builder = change(std::mem::take(&mut self.builder));
        self.built = None;
        Ok(())
    }
}

/// Makes the default settings for a game with these axes, whose unit of length is `metres_per_unit` metres.
///
/// Everything made from this config takes and gives lengths, positions and rotations in those terms. The two ends of a
/// connection may differ in them. It gives FORERUN_ERROR_ARGUMENT for unknown axes, or a unit outside 1e-6 to 1e6.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_new(
    axes: forerun_axes,
    metres_per_unit: f64,
    config: Option<&mut MaybeUninit<*mut forerun_config>>,
) -> forerun_status {
    let made = create(config, "config", || {
        let space = Space::new(axes, metres_per_unit)?;
        Ok(Settings { space, profile: None, builder: Config::builder(), channels: Vec::new(), built: None })
    });
    made.map_or_else(|failure| failure.status, |()| FORERUN_OK)
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_free(config: Option<Box<forerun_config>>) {
    free(config);
}

/// Uses the bytes of a file that `forerun fit` wrote. A receiver that lacks the sender's is served without one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_config_set_profile(
    config: Option<&mut forerun_config>,
    bytes: *const u8,
    size: usize,
) -> forerun_status {
    call(config, |config| {
        // SAFETY: the caller's array has this length.
        let profile = Profile::from_bytes(unsafe { array(bytes, size, "bytes") }?)?;
        config.change(|builder| builder.profile(&profile))?;
        config.profile = Some(profile);
        Ok(())
    })
}

/// A hash of the profile, which two ends can compare before they connect. FORERUN_NONE if there is no profile.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_profile_fingerprint(
    config: Option<&mut forerun_config>,
    fingerprint: Option<&mut MaybeUninit<u64>>,
) -> forerun_status {
    call(config, |config| {
        write_out(fingerprint, "fingerprint", || {
            config.profile.as_ref().map(Profile::fingerprint).ok_or_else(Failure::none)
        })
    })
}

/// Copies in the settings for every kind that has none of its own.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_replication(
    config: Option<&mut forerun_config>,
    replication: Option<&forerun_replication>,
) -> forerun_status {
    call(config, |config| {
        let replication = config.adopt(None, replication)?;
        config.change(|builder| builder.replication(replication))
    })
}

/// Copies in the settings for one kind.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_kind(
    config: Option<&mut forerun_config>,
    kind: forerun_kind,
    replication: Option<&forerun_replication>,
) -> forerun_status {
    call(config, |config| {
        let replication = config.adopt(Some(Kind::from_bits(kind)), replication)?;
        config.change(|builder| builder.kind(Kind::from_bits(kind), replication))
    })
}

/// The same for the kind of this name. Errors and replays can then name it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_config_set_kind_named(
    config: Option<&mut forerun_config>,
    name: *const c_char,
    replication: Option<&forerun_replication>,
) -> forerun_status {
    call(config, |config| {
        // SAFETY: the caller's string ends in a zero.
        let name = unsafe { text(name, "name") }?;
        let replication = config.adopt(Some(Kind::named(name)), replication)?;
        config.change(|builder| builder.kind_named(name, replication))
    })
}

/// Multiplies the tolerances by `factor` for entities over `distance` from a viewer's focus. Up to three.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_add_tier(
    config: Option<&mut forerun_config>,
    distance: f64,
    factor: f64,
) -> forerun_status {
    call(config, |config| {
        let metres = config.space.to_forerun.length(distance);
        config.change(|builder| builder.tier(metres, factor as f32))
    })
}

/// The largest packet, from 300 to 65,000 bytes. The default is 1,200. A receiver's must be at least the sender's.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_packet_size(config: Option<&mut forerun_config>, bytes: u32) -> forerun_status {
    call(config, |config| config.change(|builder| builder.packet_size(bytes as usize)))
}

/// The most entities, up to 65,536. The default is 16,384. A receiver's must be at least the sender's.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_max_entities(config: Option<&mut forerun_config>, count: u32) -> forerun_status {
    call(config, |config| config.change(|builder| builder.max_entities(count as usize)))
}

/// How long a receiver extrapolates with no packet before its poses are FORERUN_STALE. The default is 1 s.
/// While everything that it sees is at rest, it waits 1.75 s longer.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_stale_after(config: Option<&mut forerun_config>, seconds: f64) -> forerun_status {
    call(config, |config| {
        let silence = duration(seconds, "silence")?;
        config.change(|builder| builder.stale_after(silence))
    })
}

/// The age of the oldest token that forerun_sender_rewind accepts, up to 5 s. The default is 1 s.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_rewind_window(
    config: Option<&mut forerun_config>,
    seconds: f64,
) -> forerun_status {
    call(config, |config| {
        let window = duration(seconds, "rewind window")?;
        config.change(|builder| builder.rewind_window(window))
    })
}

/// How long a viewer keeps an entity that has left its interest. The default is 2 s.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_keep_hidden(config: Option<&mut forerun_config>, seconds: f64) -> forerun_status {
    call(config, |config| {
        let kept = duration(seconds, "time to keep hidden entities")?;
        config.change(|builder| builder.keep_hidden(kept))
    })
}

/// For a link with no way back, whose `latency` a receiver takes on trust. Both ends must set it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_one_way(config: Option<&mut forerun_config>, latency: f64) -> forerun_status {
    call(config, |config| {
        let latency = duration(latency, "latency")?;
        config.change(|builder| builder.one_way(latency))
    })
}

/// Leaves out the checksum, for a transport that authenticates its datagrams. Both ends must set it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_set_without_checksum(config: Option<&mut forerun_config>) -> forerun_status {
    call(config, |config| config.change(|builder| builder.without_checksum()))
}

/// Checks the settings' ranges and names, which the setters do not. Making a sender or a receiver does the same.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_config_check(config: Option<&mut forerun_config>) -> forerun_status {
    call(config, |config| config.build().map(drop))
}
