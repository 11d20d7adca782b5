//! Replicon's visibility limits what is sent.

use bevy::prelude::*;
use bevy_forerun::{ForerunClient, ForerunServer, entity_id};
use bevy_replicon::prelude::*;
use bevy_replicon::shared::replication::visibility::ScopeLifetime;

use crate::rig::{Path, Rig, circle};
use crate::transports::Replicon;

#[derive(Component)]
#[component(immutable)]
struct Trusted;

macro_rules! filter {
    ($name:ident, $scope:ty, $lifetime:ident) => {
        #[derive(Component)]
        #[component(immutable)]
        struct $name;

        impl VisibilityFilter for $name {
            type ClientComponent = Trusted;
            type Scope = $scope;
            const LIFETIME: ScopeLifetime = ScopeLifetime::$lifetime;

            fn is_visible(&self, _: Entity, trusted: Option<&Trusted>) -> bool {
                trusted.is_some()
            }
        }
    };
}

filter!(Secret, Entity, WhileVisible);
filter!(Remembered, Entity, AfterFirstVisibility);
filter!(Frozen, Entity, AlwaysPresent);
filter!(Nameless, SingleComponent<Name>, WhileVisible);

#[test]
fn what_replicon_hides_is_not_sent_and_a_filter_of_components_hides_no_pose() {
    let mut rig = Rig::<Replicon>::new();
    rig.server.add_visibility_filter::<Secret>().add_visibility_filter::<Remembered>();
    rig.server.add_visibility_filter::<Frozen>().add_visibility_filter::<Nameless>();
    rig.run(0.5);
    rig.edit(rig.viewer(0)).insert(Trusted);
    let path = Path(circle);
    let hidden = [rig.spawn((path, Secret)), rig.spawn((path, Remembered)), rig.spawn((path, Frozen))];
    let nameless = rig.spawn((path, Nameless));
    let is_sent = |rig: &Rig<Replicon>, client: usize, entity| {
        let stats = rig.server.world().resource::<ForerunServer>().entity_stats(rig.viewer(client), entity);
        stats.unwrap().updates > 0
    };
    rig.run(1.0);
    assert!(hidden.iter().all(|&entity| is_sent(&rig, 0, entity) && !is_sent(&rig, 1, entity)));
    assert!(rig.error(1, nameless) < 1.0);

    rig.edit(rig.viewer(1)).insert(Trusted);
    rig.edit(rig.viewer(0)).remove::<Trusted>();
    rig.run(1.0);
    assert!(hidden.iter().all(|&entity| rig.error(1, entity) < 1.0));
    let receiver = rig.clients[0].app.world().resource::<ForerunClient>().receiver();
    assert!(hidden.iter().all(|&entity| receiver.state(entity_id(entity)).is_none()));
}
