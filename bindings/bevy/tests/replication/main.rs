//! A server and two clients, each a headless app, in virtual time over a bad link.

#[path = "../../examples/drive/game.rs"]
mod drive;
mod engine;
mod everywhere;
mod example;
mod rig;
mod tools;
mod transports;
#[cfg(feature = "replicon")]
mod visibility;

/// Runs each scenario of `everywhere` over one transport.
macro_rules! over {
    ($module:ident, $transport:ident) => {
        over!($module, $transport:
            replicas_follow_closely_for_few_bytes,
            replicas_end_with_their_entities_and_late_joiners_see_the_rest,
            a_disconnect_ends_every_replica_and_a_reconnect_brings_them_back,
            a_teleport_is_a_cut,
            acknowledgements_leave_only_with_inputs,
            an_owner_drives_and_the_others_see_it,
            the_server_can_overrule_an_owner,
            an_entity_is_handed_on_and_returns_to_the_server_when_its_owner_leaves,
            the_server_rebuilds_what_a_shooter_saw,
            a_hand_is_forecast_one_round_trip_ahead
        );
    };
    ($module:ident, $transport:ident: $($scenario:ident),*) => {
        mod $module {
            $(#[test]
            fn $scenario() {
                crate::everywhere::$scenario::<crate::transports::$transport>();
            })*
        }
    };
}

over!(bare, Bare);
#[cfg(feature = "renet")]
over!(renet, Renet);
#[cfg(feature = "replicon")]
over!(replicon, Replicon);
