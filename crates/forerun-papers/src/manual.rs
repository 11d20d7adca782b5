//! Runs the manual's code blocks as doctests. It is here because this crate depends on every crate that they use.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] mod $name {})*
    };
}

pages! {
    readme: "README.md",
    avatars: "docs/avatars.md",
    believable_motion: "docs/believable-motion.md",
    channels: "docs/channels.md",
    compare: "docs/compare.md",
    debugging: "docs/debugging.md",
    fitting: "docs/fitting.md",
    inference: "docs/inference.md",
    integration: "docs/integration.md",
    lag_compensation: "docs/lag-compensation.md",
    local_player: "docs/local-player.md",
    patches: "docs/patches.md",
    profile_format: "docs/profile-format.md",
    rigs: "docs/rigs.md",
    traces: "docs/traces.md",
    tuning: "docs/tuning.md",
    vehicles: "docs/vehicles.md",
    wire_format: "docs/wire-format.md",
    xr: "docs/xr.md",
}
