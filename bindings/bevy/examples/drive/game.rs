//! The game, with no window: this app is the server, and another player's app runs inside it, behind a bad link.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_forerun::forerun::{self, Delay};
use bevy_forerun::prelude::*;
use bevy_forerun::{Connection, ServerConnection};
use forerun_lab::{Channel, Link};

/// Half the field's width and depth, in metres.
pub const FIELD: Vec2 = Vec2::new(38.0, 21.0);
pub const LINKS: [(&str, Link); 3] = [
    ("25 ms, 0.5% lost", Link::new(Duration::from_millis(25), Duration::from_millis(3), 0.005)),
    ("70 ms, 5% lost", Link::new(Duration::from_millis(70), Duration::from_millis(20), 0.05)),
    ("150 ms, 15% lost", Link::new(Duration::from_millis(150), Duration::from_millis(40), 0.15)),
];
const BOTS: u8 = 3;

#[derive(Resource, Default)]
pub struct Controls {
    pub throttle: f32,
    /// Positive is left.
    pub steer: f32,
    pub reset: bool,
}

#[derive(Component)]
pub struct Player;

#[derive(Component, Default)]
#[require(ReplicateTransform::kind("car"), Dynamics, Ghost)]
struct Car {
    velocity: Vec3,
    wheel: f32,
}

/// Where the other player sees this car.
#[derive(Component, Default)]
pub struct Ghost(pub Option<Transform>);

/// The other player.
pub struct Remote {
    app: App,
    connection: Entity,
    viewer: Entity,
    down: Channel,
    up: Channel,
    link: usize,
    is_delayed: bool,
    /// Each over about the last second.
    bytes_per_s: f32,
    error: f32,
}

pub fn plugin(app: &mut App) {
    let mut client = App::new();
    client.add_plugins((TimePlugin, ForerunPlugin::default()));
    app.add_plugins(ForerunPlugin::default());
    let remote = Remote {
        connection: client.world_mut().spawn(ServerConnection).id(),
        viewer: app.world_mut().spawn(Viewer).id(),
        app: client,
        down: Channel::new(LINKS[1].1, 0),
        up: Channel::new(LINKS[1].1, 1),
        link: 1,
        is_delayed: false,
        bytes_per_s: 0.0,
        error: 0.0,
    };
    app.insert_non_send(remote)
        .init_resource::<Controls>()
        .add_systems(FixedUpdate, drive)
        .add_systems(Update, reset)
        .add_systems(PreUpdate, deliver_to_server.in_set(ForerunSystems::ReceivePackets))
        .add_systems(PostUpdate, run_remote.in_set(ForerunSystems::SendPackets));

    app.world_mut().spawn((Car::default(), Player));
    for bot in 0..BOTS {
        app.world_mut().spawn((Car::default(), Transform::from_xyz(20.0 * f32::from(bot) - 20.0, 0.0, 12.0)));
    }
}

fn drive(
    mut cars: Query<(&mut Car, &mut Transform, &mut Dynamics, Has<Player>)>,
    controls: Res<Controls>,
    time: Res<Time>,
) {
    let step = time.delta_secs();
    for (index, (mut car, mut transform, mut dynamics, is_player)) in cars.iter_mut().enumerate() {
        let phase = 0.3 * time.elapsed_secs() + 2.0 * index as f32;
        let waypoint = 0.7 * Vec3::new(FIELD.x * phase.sin(), 0.0, FIELD.y * (2.0 * phase).sin());
        let towards = (waypoint - transform.translation).normalize_or_zero().dot(*transform.left());
        let (throttle, steer) =
            if is_player { (controls.throttle, controls.steer) } else { (0.6, (2.0 * towards).clamp(-1.0, 1.0)) };

        car.wheel += (steer - car.wheel) * 6.0 * step;
        let spin = 0.14 * car.wheel * car.velocity.dot(*transform.forward());
        transform.rotate_y(spin * step);
        let slip = car.velocity.project_onto_normalized(*transform.right());
        let push = 14.0 * throttle * transform.forward() - 0.7 * car.velocity - 7.0 * slip;
        car.velocity += push * step;
        transform.translation += car.velocity * step;
        for (axis, reach) in [(0, FIELD.x), (2, FIELD.y)] {
            if transform.translation[axis].abs() > reach && transform.translation[axis] * car.velocity[axis] > 0.0 {
                car.velocity[axis] *= -0.5;
            }
        }
        (dynamics.velocity, dynamics.angular_velocity) = (Some(car.velocity), Some(Vec3::Y * spin));
    }
}

fn reset(mut controls: ResMut<Controls>, player: Single<Entity, With<Player>>, mut commands: Commands) {
    if std::mem::take(&mut controls.reset) {
        commands.entity(*player).insert((Transform::IDENTITY, Car::default(), Dynamics::default(), Teleport));
    }
}

fn deliver_to_server(mut remote: NonSendMut<Remote>, mut connection: Single<&mut Connection>, time: Res<Time<Real>>) {
    while let Some(packet) = remote.up.receive(forerun::Time::ZERO + time.elapsed()) {
        connection.deliver(packet);
    }
}

fn run_remote(
    remote: NonSendMut<Remote>,
    mut connections: Query<&mut Connection>,
    mut cars: Query<(Entity, &Transform, &mut Ghost, Has<Player>)>,
    time: Res<Time<Real>>,
) -> Result {
    let (remote, now) = (remote.into_inner(), forerun::Time::ZERO + time.elapsed());
    let kept = (-time.delta_secs()).exp();
    remote.bytes_per_s *= kept;
    for packet in connections.get_mut(remote.viewer)?.drain_outgoing() {
        remote.down.send(now, &packet);
        remote.bytes_per_s += packet.len() as f32;
    }

    while let Some(packet) = remote.down.receive(now) {
        remote.connection()?.deliver(packet);
    }
    remote.app.insert_resource(TimeUpdateStrategy::ManualDuration(time.delta())).update();
    for packet in remote.connection()?.drain_outgoing().collect::<Vec<_>>() {
        remote.up.send(now, &packet);
    }

    let world = remote.app.world();
    for (car, truth, mut ghost, is_player) in &mut cars {
        ghost.0 = world.resource::<ForerunClient>().replica(car).and_then(|replica| world.get(replica).copied());
        if let Some(ghost) = ghost.0.filter(|_| is_player) {
            remote.error = kept * remote.error + (1.0 - kept) * ghost.translation.distance(truth.translation);
        }
    }
    Ok(())
}

impl Remote {
    /// One of [`LINKS`].
    pub fn choose_link(&mut self, index: usize) {
        (self.link, self.down.link, self.up.link) = (index, LINKS[index].1, LINKS[index].1);
    }

    /// Between predicting the present and interpolating the past.
    pub fn toggle_delay(&mut self) {
        self.is_delayed = !self.is_delayed;
        let delay = if self.is_delayed { Delay::Automatic } else { Delay::NONE };
        self.app.world_mut().resource_mut::<ForerunClient>().receiver_mut().set_delay(delay);
    }

    pub fn status(&self) -> String {
        let mode = if self.is_delayed { "interpolating" } else { "predicting" };
        let (link, cars) = (LINKS[self.link].0, BOTS + 1);
        format!("{link} | {mode} | {:.0} B/s for {cars} cars | your ghost is {:.2} m off", self.bytes_per_s, self.error)
    }

    fn connection(&mut self) -> Result<Mut<'_, Connection>> {
        Ok(self.app.world_mut().get_mut(self.connection).ok_or("the remote player has no connection")?)
    }
}
