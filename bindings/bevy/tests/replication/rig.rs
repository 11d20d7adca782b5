//! The apps, and the links between them.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_forerun::prelude::*;
use forerun_lab::{Channel, Link};

use crate::transports::{Bare, Datagram, Transport};

pub const FRAME: Duration = Duration::from_micros(16_667);

/// Moves an entity in `Update`, to a function of the game's seconds.
#[derive(Component, Clone, Copy)]
pub struct Path(pub fn(f32) -> Transform);

/// 10 m/s, round a circle of 20 m.
pub fn circle(seconds: f32) -> Transform {
    let rotation = Quat::from_rotation_y(0.5 * seconds);
    Transform::from_translation(rotation * Vec3::X * 20.0).with_rotation(rotation)
}

/// Every `Teleported` so far, with where the replica was.
#[derive(Resource, Default)]
pub struct Cuts(pub Vec<Vec3>);

pub struct Client {
    pub app: App,
    /// On the server, while it is connected.
    pub viewer: Option<Entity>,
    /// Unreliable, then reliable.
    down: [Channel; 2],
    up: [Channel; 2],
}

pub struct Rig<T: Transport = Bare> {
    pub server: App,
    pub clients: Vec<Client>,
    now: forerun::Time,
    transport: std::marker::PhantomData<T>,
}

pub fn app<T: Transport>(plugin: &ForerunPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, plugin.clone()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .init_resource::<Cuts>()
        .add_observer(|cut: On<Teleported>, transforms: Query<&Transform>, mut cuts: ResMut<Cuts>| {
            cuts.0.push(transforms.get(cut.entity).unwrap().translation);
        })
        .add_systems(Update, |mut movers: Query<(&Path, &mut Transform)>, time: Res<Time>| {
            movers.iter_mut().for_each(|(path, mut transform)| *transform = path.0(time.elapsed_secs()));
        });
    T::add_to(&mut app);
    app
}

impl<T: Transport> Rig<T> {
    pub fn new() -> Self {
        Self::with(&ForerunPlugin::default())
    }

    pub fn with(plugin: &ForerunPlugin) -> Self {
        Self::of(app::<T>(plugin), vec![app::<T>(plugin), app::<T>(plugin)])
    }

    /// Connects them, each over 50 ms ± 10 ms with 5% loss.
    pub fn of(mut server: App, mut clients: Vec<App>) -> Self {
        for (age, app) in std::iter::once(&mut server).chain(&mut clients).enumerate() {
            app.finish();
            // So that no two clocks agree.
            (0..=age % 3 * 7).for_each(|_| app.update());
        }
        let clients = (0..).zip(clients).map(|(n, app)| {
            // With replicon, the first client's entities come before their poses, and the second's after.
            let reliable = Link::new(Duration::from_millis([5, 150][n as usize % 2]), Duration::ZERO, 0.0);
            let lanes = |stream| [Channel::new(Link::default(), stream), Channel::new(reliable, stream)];
            Client { app, viewer: None, down: lanes(2 * n), up: lanes(2 * n + 1) }
        });
        let mut rig = Self { server, clients: clients.collect(), now: default(), transport: default() };
        (0..rig.clients.len()).for_each(|client| rig.connect(client));
        rig
    }

    pub fn connect(&mut self, index: usize) {
        let client = &mut self.clients[index];
        client.viewer = Some(T::connect(&mut self.server, &mut client.app, index as u64));
    }

    pub fn disconnect(&mut self, index: usize) {
        let client = &mut self.clients[index];
        T::disconnect(&mut self.server, &mut client.app, client.viewer.take().unwrap());
        for lane in client.down.iter_mut().chain(&mut client.up) {
            while lane.receive(forerun::Time::MAX).is_some() {}
        }
    }

    pub fn frame(&mut self) {
        self.now += FRAME;
        let now = self.now;
        let arrivals = |lanes: &mut [Channel; 2]| -> Vec<_> {
            lanes.iter_mut().flat_map(|lane| std::iter::from_fn(|| lane.receive(now))).collect()
        };
        let post = |lanes: &mut [Channel; 2], sent: Vec<Datagram>| {
            sent.iter().for_each(|datagram| _ = lanes[usize::from(datagram.is_reliable)].send(now, &datagram.bytes));
        };
        for client in &mut self.clients {
            let Some(viewer) = client.viewer else { continue };
            arrivals(&mut client.up).into_iter().for_each(|bytes| T::give_server(&mut self.server, viewer, bytes));
            arrivals(&mut client.down).into_iter().for_each(|bytes| T::give_client(&mut client.app, bytes));
        }
        self.server.update();
        for client in &mut self.clients {
            client.app.update();
            let Some(viewer) = client.viewer else { continue };
            post(&mut client.down, T::take_from_server(&mut self.server, viewer));
            post(&mut client.up, T::take_from_client(&mut client.app));
        }
    }

    pub fn run(&mut self, seconds: f32) {
        (0..(seconds * 60.0) as usize).for_each(|_| self.frame());
    }

    /// The mean of a measure over each frame of these seconds.
    pub fn mean(&mut self, seconds: f32, mut measure: impl FnMut(&mut Self) -> f32) -> f32 {
        let frames = (seconds * 60.0) as usize;
        let after_frame = |_| {
            self.frame();
            measure(self)
        };
        (0..frames).map(after_frame).sum::<f32>() / frames as f32
    }

    /// The messages that the server and then each of two clients get in these seconds. `act` runs before each frame.
    pub fn messages<M: Message>(&mut self, seconds: f32, mut act: impl FnMut(&mut Self, usize)) -> [Vec<M>; 3] {
        let mut all: [Vec<M>; 3] = default();
        for frame in 0..(seconds * 60.0) as usize {
            act(self, frame);
            self.frame();
            let apps = std::iter::once(&mut self.server).chain(self.clients.iter_mut().map(|client| &mut client.app));
            apps.zip(&mut all).for_each(|(app, got)| got.extend(app.world_mut().resource_mut::<Messages<M>>().drain()));
        }
        all
    }

    pub fn spawn(&mut self, parts: impl Bundle) -> Entity {
        let mut entity = self.server.world_mut().spawn(parts);
        T::mark(entity.insert_if_new(ReplicateTransform::kind("car")));
        entity.id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    pub fn viewer(&self, client: usize) -> Entity {
        self.clients[client].viewer.unwrap()
    }

    pub fn truth(&self, entity: Entity) -> Transform {
        *self.server.world().get(entity).unwrap()
    }

    /// A client's replica of one of the server's entities.
    pub fn replica(&mut self, client: usize, entity: Entity) -> EntityWorldMut<'_> {
        let world = self.clients[client].app.world_mut();
        let replica = world.resource::<ForerunClient>().replica(entity).expect("there is a replica");
        world.entity_mut(replica)
    }

    pub fn drawn(&mut self, client: usize, entity: Entity) -> Transform {
        *self.replica(client, entity).get().unwrap()
    }

    pub fn error(&mut self, client: usize, entity: Entity) -> f32 {
        self.drawn(client, entity).translation.distance(self.truth(entity).translation)
    }

    /// The server's entities that a client has replicas of.
    pub fn replicated(&mut self, client: usize) -> Vec<Entity> {
        let world = self.clients[client].app.world_mut();
        let mut entities: Vec<_> = world.query::<&Replica>().iter(world).filter_map(Replica::server_entity).collect();
        entities.sort_by_key(|entity| entity.index_u32());
        entities
    }

    pub fn cuts(&self, client: usize) -> &[Vec3] {
        &self.clients[client].app.world().resource::<Cuts>().0
    }
}
