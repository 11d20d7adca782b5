//! A server and two clients, each a headless app, in virtual time over a bad link.

mod channels;
mod control;
#[path = "../../examples/drive/game.rs"]
mod drive;
mod engine;
mod everywhere;
mod example;
mod patches;
#[cfg(feature = "replay")]
mod replays;
mod rig;
mod scale;
mod skeletons;
mod tools;
mod transports;
#[cfg(feature = "replicon")]
mod visibility;

/// Runs each scenario over one transport.
macro_rules! over {
    ($module:ident, $transport:ident) => {
        over!($module, $transport:
            everywhere::replicas_follow_closely_for_few_bytes,
            everywhere::replicas_end_with_their_entities_and_late_joiners_see_the_rest,
            everywhere::a_disconnect_ends_every_replica_and_a_reconnect_brings_them_back,
            everywhere::a_teleport_is_a_cut,
            everywhere::acknowledgements_leave_only_with_inputs,
            everywhere::an_owner_drives_and_the_others_see_it,
            everywhere::the_server_can_overrule_an_owner,
            everywhere::an_entity_is_handed_on_and_returns_to_the_server_when_its_owner_leaves,
            everywhere::the_server_rebuilds_what_a_shooter_saw,
            everywhere::a_hand_is_forecast_one_round_trip_ahead,
            channels::channels_come_with_the_replica_and_follow_the_server,
            channels::every_pulse_fires_once_even_in_the_frame_of_a_despawn,
            channels::an_owner_sets_channels_and_fires_pulses_until_it_is_overruled,
            scale::scale_comes_with_the_replica_and_follows_the_server,
            scale::an_owners_scale_goes_up_once_it_changes,
            skeletons::a_tracked_arm_reaches_the_others_skeletons_and_can_be_lost,
            control::a_controller_predicts_exactly_and_a_shove_is_smoothed,
            control::a_controller_gets_channels_and_scale_and_then_hands_back_with_no_jump,
            patches::an_old_client_plays_on_and_is_handed_the_profile,
            patches::both_ends_name_the_kind_that_they_disagree_on_and_the_rest_plays_on
        );
    };
    ($module:ident, $transport:ident: $($file:ident::$scenario:ident),*) => {
        mod $module {
            $(#[test]
            fn $scenario() {
                crate::$file::$scenario::<crate::transports::$transport>();
            })*
        }
    };
}

over!(bare, Bare);
#[cfg(feature = "renet")]
over!(renet, Renet);
#[cfg(feature = "replicon")]
over!(replicon, Replicon);
