//! One viewer: its receiver, its link, its own clock, and a log of what it drew.

use forerun::{Config, EntityId, Event, JointPose, Kind, PacketError, Pose, Receiver, Silence, Time, ViewerId};
use forerun_lab::{Channel, Link};
use glam::{DVec3, Quat};

use super::paths::{Path, position};
use super::{A, Metronome, worst};

pub struct Client {
    pub id: ViewerId,
    pub receiver: Receiver,
    pub down: Channel,
    pub up: Channel,
    pub frames: Metronome,
    /// Its clock, less true time, at the start.
    pub clock_us: i64,
    /// Seconds that its clock gains in a second.
    pub drift: f64,
    /// It does nothing, and its packets queue.
    pub is_frozen: bool,
    /// While this is `Some`, the sender's packets go here for the test to deliver.
    pub held: Option<Vec<Vec<u8>>>,
    /// A slow hop before the link down.
    pub bottleneck: Option<Bottleneck>,
    /// Whether frames and packets are logged. Events and errors always are.
    pub is_logging: bool,
    pub log: Vec<Frame>,
    pub events: Vec<(f64, Event)>,
    pub errors: Vec<PacketError>,
    /// When each packet was sent to it, and its bytes.
    pub packets: Vec<(f64, Vec<u8>)>,
}

/// It carries so many bytes a second, with UDP and IP, and queues up to two seconds of them.
pub struct Bottleneck {
    pub rate: f64,
    pub busy_until: f64,
}

impl Bottleneck {
    fn pass(&mut self, now: Time, packet: &[u8]) -> Option<Time> {
        (self.busy_until <= now.as_secs() + 2.0).then(|| {
            self.busy_until = self.busy_until.max(now.as_secs()) + (packet.len() + 28) as f64 / self.rate;
            Time::from_secs(self.busy_until)
        })
    }
}

/// Times are seconds: `now` is true time, and `drawn` is game time.
pub struct Frame {
    pub now: f64,
    pub drawn: f64,
    pub silence: Silence,
    pub poses: Vec<(EntityId, Pose)>,
    /// Those of [`A`].
    pub joints: Vec<Option<JointPose>>,
}

/// One entity in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub now: f64,
    pub drawn: f64,
    pub position: DVec3,
    pub pose: Pose,
}

impl Sample {
    /// Metres from where it truly was at the drawn time.
    pub fn error(&self, path: &Path) -> f64 {
        self.position.distance(position(path, self.drawn))
    }

    /// Radians from how it truly lay at the drawn time.
    pub fn angle_error(&self, path: &Path) -> f64 {
        let [shown, truth] =
            [self.pose.orientation, path(self.drawn).orientation].map(|q| Quat::from_array(q.unwrap()));
        2.0 * f64::from((shown * truth.conjugate()).xyz().length()).min(1.0).asin()
    }

    /// Metres a second of true time, from this frame to a later one.
    pub fn velocity_to(&self, later: &Self) -> DVec3 {
        (later.position - self.position) / (later.now - self.now)
    }
}

impl Client {
    pub(super) fn new(id: ViewerId, config: &Config, link: Link, now: f64) -> Self {
        Self {
            id,
            receiver: Receiver::new(config),
            down: Channel::new(link, 2 * id.0),
            up: Channel::new(link, 2 * id.0 + 1),
            frames: Metronome::new(now + 0.004, 60.0),
            clock_us: 1_234_567_891 * (id.0 as i64 + 1),
            drift: 0.0,
            is_frozen: false,
            held: None,
            bottleneck: None,
            is_logging: true,
            log: Vec::new(),
            events: Vec::new(),
            errors: Vec::new(),
            packets: Vec::new(),
        }
    }

    pub fn set_link(&mut self, link: Link) {
        (self.down.link, self.up.link) = (link, link);
    }

    pub fn clock(&self, now: Time) -> Time {
        Time::from_micros(now.as_micros() + self.clock_us + (now.as_micros() as f64 * self.drift) as i64)
    }

    pub(super) fn post(&mut self, now: Time, packet: &[u8]) {
        if self.is_logging {
            self.packets.push((now.as_secs(), packet.to_vec()));
        }
        match &mut self.held {
            Some(held) => held.push(packet.to_vec()),
            None => {
                let leaves = self.bottleneck.as_mut().map_or(Some(now), |hop| hop.pass(now, packet));
                leaves.into_iter().for_each(|leaves| _ = self.down.send(leaves, packet));
            }
        }
    }

    pub(super) fn deliver(&mut self, now: Time, packet: &[u8]) {
        self.errors.extend(self.receiver.receive(self.clock(now), packet).err());
    }

    pub(super) fn poll(&mut self, now: Time) {
        while let Some(packet) = self.down.receive(now) {
            self.deliver(now, &packet);
        }
        if let Some(ack) = self.receiver.packet(self.clock(now)) {
            self.up.send(now, ack);
        }
    }

    /// `origin` is what the game clock showed at the start.
    pub(super) fn draw(&mut self, now: Time, origin: Time) {
        self.events.extend(self.receiver.advance(self.clock(now)).iter().map(|&event| (now.as_secs(), event)));
        if self.is_logging {
            self.log.push(Frame {
                now: now.as_secs(),
                drawn: self.receiver.drawn_time(Kind::UNNAMED).map_or(f64::NAN, |time| time.secs_since(origin)),
                silence: self.receiver.silence(),
                poses: self.receiver.poses().collect(),
                joints: self.receiver.joints(A).to_vec(),
            });
        }
    }

    /// Every frame that drew the entity, from true time `from` on.
    pub fn track(&self, entity: EntityId, from: f64) -> Vec<Sample> {
        let sample = |frame: &Frame| {
            let &(_, pose) = frame.poses.iter().find(|drawn| drawn.0 == entity)?;
            Some(Sample { now: frame.now, drawn: frame.drawn, position: pose.position.into(), pose })
        };
        self.log[self.log.partition_point(|frame| frame.now < from)..].iter().filter_map(sample).collect()
    }

    /// The largest error from true time `from` on. The entity must have been drawn in every frame.
    #[track_caller]
    pub fn worst_error(&self, entity: EntityId, path: &Path, from: f64) -> f64 {
        let track = self.track(entity, from);
        assert_eq!(track.len(), self.log.iter().filter(|frame| frame.now >= from).count(), "frames with {entity}");
        worst(track.iter().map(|sample| sample.error(path)))
    }

    /// Where the last frame drew the entity.
    #[track_caller]
    pub fn position(&self, entity: EntityId) -> DVec3 {
        self.receiver.pose(entity).unwrap_or_else(|| panic!("{entity} is not drawn")).position.into()
    }

    /// The ids that the last frame drew, in order.
    pub fn seen(&self) -> Vec<EntityId> {
        let mut seen: Vec<EntityId> = self.receiver.poses().map(|(entity, _)| entity).collect();
        seen.sort();
        seen
    }

    pub fn events_since(&self, from: f64) -> Vec<Event> {
        self.events.iter().filter(|(time, _)| *time >= from).map(|(_, event)| *event).collect()
    }

    pub fn count(&self, event: Event) -> usize {
        self.events.iter().filter(|logged| logged.1 == event).count()
    }
}
