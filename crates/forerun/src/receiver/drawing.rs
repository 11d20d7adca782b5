//! Draws one replica from frame to frame: follows its updates, and hands each change of curve to the blender.

use glam::{DVec3, Vec3};

use super::extras::Extras;
use super::handover::Handover;
use super::timeline::{Curves, Timeline};
use crate::blend::path::Path;
use crate::blend::{Frame, Memory};
use crate::math::{pitch, rotation, yaw};
use crate::motion::Freedom;
use crate::placement::Offset;
use crate::predict::batch::{Batch, CurveKind};
use crate::predict::{self, Curve, Held};
use crate::rules::Rules;
use crate::wire::update::{Identity, Predicted};
use crate::{MAX_EXTRAS, Motion, Placement, Time};

/// What drawing needs from outside the replica.
pub(super) struct Setting<'a> {
    pub rules: &'a Rules,
    pub time: Time,
    pub viewpoint: Option<DVec3>,
    pub batch: &'a mut Batch,
}

/// What drawing needs of an update's identity.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course {
    pub cuts: u32,
    pub epoch: u32,
    pub parent: Option<u64>,
    pub freedom: Freedom,
}

impl From<&Identity> for Course {
    fn from(&Identity { cuts, epoch, parent, freedom, .. }: &Identity) -> Self {
        Self { cuts, epoch, parent, freedom }
    }
}

#[derive(Debug)]
pub(super) struct Drawing {
    /// Of the update being drawn.
    pub course: Course,
    /// The times of that update and of the next to have arrived, which is the same if there is none.
    pub source: [i64; 2],
    pub time: Time,
    pub world: Placement,
    pub path: Path,
    /// Whether the path follows the predictor's curve for this viewer alone.
    pub is_refined: bool,
    /// The greater of that update's and the next's.
    freedom: Freedom,
    memory: Memory,
    pub aside: Option<Box<Aside>>,
}

/// What most replicas never need. One that does keeps it for life.
#[derive(Debug, Default)]
pub(super) struct Aside {
    /// What the blender gave, in the parent's frame.
    local: Placement,
    previous: Option<(Time, Placement)>,
    predictor_memory: predict::Memory,
    handover: Handover,
    extras: Extras,
}

impl Drawing {
    /// Starts at update `index`, with nothing to blend, on a parent that is drawn at `parent`.
    pub fn start(
        timeline: &Timeline,
        index: usize,
        setting: &mut Setting<'_>,
        parent: Option<&Placement>,
        mut aside: Option<Box<Aside>>,
    ) -> Self {
        let rules = setting.rules;
        let refines = rules.prediction.own().is_some_and(|predictor| predictor.refines());
        if let Some(aside) = &mut aside {
            **aside = Aside::default();
        } else if parent.is_some() || refines || rules.looks_back || !rules.settings.extras.is_empty() {
            aside = Some(Box::default());
        }
        let leg = Leg::new(&Curves { timeline, known: None, rules }, index, setting, aside.as_deref_mut());
        let Leg { course, path, is_refined, freedom } = leg;
        let (source, time, world, memory) =
            (source(timeline, index), setting.time, Placement::default(), Memory::default());
        let mut drawing = Self { course, source, time, world, path, is_refined, freedom, memory, aside };
        drawing.step(setting, parent, None, None, true);
        drawing
    }

    /// Moves on to update `index`, which continues this path. Returns the metres of any correction to be blended.
    pub fn follow(
        &mut self,
        timeline: &Timeline,
        index: usize,
        setting: &mut Setting<'_>,
        parent: Option<&Placement>,
    ) -> Option<f32> {
        let (old, new) = (self.source, source(timeline, index));
        // A next update that lies across a cut changes nothing until its time comes.
        let leads_on = || index < timeline.newest() && timeline.update(index).leads_to(&timeline.update(index + 1));
        let is_changed = old[0] != new[0] || old[1] != new[1] && (self.path.next.is_some() || leads_on());
        let jump = if is_changed { self.change_course(timeline, index, setting) } else { None };
        self.source = new;
        self.step(setting, parent, Some(self.local()), jump, new[0] != old[0]);
        jump.map(|jump| jump.position.length())
    }

    /// Moves on along the same path.
    pub fn coast(&mut self, setting: &Setting<'_>, parent: Option<&Placement>) {
        self.step(setting, parent, Some(self.local()), None, false);
    }

    /// Blends in from `from`, where the entity would have been drawn in this frame.
    pub fn hand_over(&mut self, from: &Placement) {
        let world = self.world;
        let alone = || Box::new(Aside { local: world, handover: Handover::none(world), ..Aside::default() });
        self.world = self.aside.get_or_insert_with(alone).handover.begin(from);
    }

    pub fn extras(&self) -> [f32; MAX_EXTRAS] {
        self.aside.as_ref().map_or([0.0; MAX_EXTRAS], |aside| aside.extras.shown)
    }

    /// The time of the update being drawn, and its curve, if that is the one that both ends share.
    pub fn shared_curve(&self) -> Option<(i64, &Curve)> {
        (!self.is_refined).then_some((self.source[0], &self.path.curve))
    }

    fn local(&self) -> Placement {
        self.aside.as_ref().map_or(self.world, |aside| aside.local)
    }

    /// Returns the jump, unless the path had been bent to meet the update.
    fn change_course(&mut self, timeline: &Timeline, index: usize, setting: &mut Setting<'_>) -> Option<Offset> {
        let (rules, old_extras) = (setting.rules, self.aside.as_ref().map(|aside| aside.extras));
        let known = (!self.is_refined).then_some((self.source[0], &self.path.curve));
        let new = Leg::new(&Curves { timeline, known, rules }, index, setting, self.aside.as_deref_mut());
        let start = new.path.curve.start();
        let was_bridged = self.path.next.is_some_and(|(next, _)| next <= start && self.time < next);
        let meeting = self.time.max(start).min(setting.time);
        let jump = (!was_bridged).then(|| {
            if let Some((aside, old)) = self.aside.as_mut().zip(old_extras) {
                aside.extras.take_over(old.targets(&self.path, meeting, rules), &new.path, meeting, rules);
            }
            // The blender moves the jump on by a whole frame, so it is taken back to the last frame's time.
            let mut jump = self.path.at(meeting).offset_from(&new.path.at(meeting));
            jump.position -= jump.velocity * meeting.secs_since(self.time) as f32;
            jump
        });
        Leg { course: self.course, path: self.path, is_refined: self.is_refined, freedom: self.freedom } = new;
        jump
    }

    fn step(
        &mut self,
        setting: &Setting<'_>,
        parent: Option<&Placement>,
        shown: Option<Placement>,
        jump: Option<Offset>,
        is_new_curve: bool,
    ) {
        let (time, rules) = (setting.time, setting.rules);
        let elapsed = time.secs_since(self.time).abs() as f32;
        let previous = self.aside.as_ref().and_then(|aside| aside.previous.as_ref());
        let frame = Frame { time, elapsed, shown, path: &self.path, previous, jump, is_new_curve };
        let mut local = rules.blender.blend(&frame, &mut self.memory);
        if !local.is_finite() {
            (local, self.memory) = (self.path.at(time), Memory::default());
        }
        // A mix of two views has a little roll, which would tilt a spectator's horizon.
        if self.freedom == Freedom::Look && (local.orientation * Vec3::X).y.abs() > 1e-6 {
            local.orientation =
                rotation(Vec3::Y * yaw(local.orientation)) * rotation(Vec3::X * pitch(local.orientation));
        }
        (self.time, self.world) = (time, parent.map_or(local, |parent| local.on(parent)));
        if let Some(aside) = &mut self.aside {
            aside.local = local;
            let travelled = shown.map(|last| (local.position - last.position).as_vec3());
            self.world = aside.handover.advance(self.world, elapsed, travelled, || self.path.at(time).velocity);
            aside.extras.advance(&self.path, time, elapsed, rules);
        }
    }
}

/// The way from one update to the next.
struct Leg {
    course: Course,
    path: Path,
    is_refined: bool,
    freedom: Freedom,
}

impl Leg {
    /// The leg from update `index`. It brings `aside` up to that update too.
    fn new(curves: &Curves<'_>, index: usize, setting: &mut Setting<'_>, aside: Option<&mut Aside>) -> Self {
        let current = curves.predicted(index, setting.batch);
        let next = (index < curves.timeline.newest()).then(|| curves.predicted(index + 1, setting.batch));
        let next = next.as_ref().filter(|next| current.update.leads_to(&next.update));
        let mut own = None;
        if let Some(aside) = aside {
            let previous = index.checked_sub(1).filter(|_| curves.rules.looks_back);
            let previous = previous.map(|before| curves.predicted(before, setting.batch));
            let previous = previous.filter(|previous| previous.update.leads_to(&current.update));
            aside.previous = previous.map(|previous| (previous.curve.start(), previous.curve.origin()));
            aside.extras.ends = [&current, next.unwrap_or(&current)].map(|end| end.update.extras(curves.rules));
            own = refined(curves.timeline, index, &current, &mut aside.predictor_memory, setting);
        }
        Self {
            course: Course::from(&current.update.identity),
            path: Path::new(own.unwrap_or(current.curve), next.map(|next| &next.curve)),
            is_refined: own.is_some(),
            freedom: current.update.identity.freedom.max(next.unwrap_or(&current).update.identity.freedom),
        }
    }
}

fn source(timeline: &Timeline, index: usize) -> [i64; 2] {
    [index, timeline.newest().min(index + 1)].map(|index| timeline.time_ms(index).unwrap_or(0))
}

/// The predictor's own curve for `current`, which is update `index`, if it has one that is for this viewer alone.
fn refined(
    timeline: &Timeline,
    index: usize,
    current: &Predicted,
    memory: &mut predict::Memory,
    setting: &mut Setting<'_>,
) -> Option<Curve> {
    let rules = setting.rules;
    let is_own = matches!(current.update.choice.curve, CurveKind::Own(_));
    let predictor = rules.prediction.own().filter(|predictor| is_own && predictor.refines())?;
    let latest = (0..=index).rev().take(3).map(|index| timeline.update(index));
    let (mut motions, mut first) = ([Motion::default(); 3], 3);
    for earlier in latest.take_while(|earlier| earlier.leads_to(&current.update)) {
        first -= 1;
        motions[first] = earlier.motion(rules);
    }
    let viewpoint = setting.viewpoint.map(Into::into);
    predictor.refine(
        &Held { motions: &motions[first..], curve: &current.curve, viewpoint, time: setting.time },
        memory,
        &mut setting.batch.workspace,
    )
}
