//! Plays a case: a server and its clients, joined only by bytes, at 50 steps a second.

use std::time::Duration;

use forerun::{ChannelId, Config, EntityId, Interest, Receiver, SendError, Sender, Time, TokenError, ViewerId};
use glam::DVec3;

use crate::bodies::{Bodies, Body, Gait};
use crate::case::{Case, KINDS, Op, Setup, VIEWERS, ViewerOp};
use crate::screen::{Screen, Settings, require};
use crate::support::{link, ms};

const STEP: Duration = ms(20);
/// A clean link has this many steps to put everything right while it moves, and then while it rests. On a one-way link
/// a lost end is noticed only after 8 s.
const HEALING_STEPS: [u32; 2] = [200, 450];
const RESTING_STEPS: u32 = 300;

pub struct Game {
    pub setup: Setup,
    /// The sender's, and the receivers'.
    configs: [Config; 2],
    pub sender: Sender,
    pub bodies: Bodies,
    pub screens: Vec<Screen>,
    pub origin: DVec3,
    /// True time, and its value when the sender's clock started.
    now: Time,
    started: Time,
    /// On the game clock, how far the bodies have been moved.
    moved: Time,
    steps: u32,
    stalled_steps: u32,
    secrets: u32,
}

impl Game {
    pub fn new(case: &Case) -> Self {
        let configs = case.setup.configs();
        let mut sender = Sender::new(&configs[0]);
        (0..VIEWERS as u64).for_each(|id| sender.add_viewer(ViewerId(id)));
        Self {
            setup: case.setup,
            screens: (0..VIEWERS as u64).map(|index| Screen::new(&configs[1], case.seed, index)).collect(),
            configs,
            sender,
            bodies: Bodies::default(),
            origin: DVec3::ZERO,
            now: Time::ZERO,
            started: Time::ZERO,
            moved: Time::ZERO,
            steps: 0,
            stalled_steps: 0,
            secrets: 0,
        }
    }

    /// The sender's clock.
    pub fn clock(&self) -> Time {
        Time::from_micros(self.now.as_micros() - self.started.as_micros())
    }

    pub fn play(&mut self, steps: &[(u32, Op)]) -> Result<(), String> {
        let mut play = || {
            for &(wait, op) in steps {
                self.run(wait)?;
                self.apply(op).map_err(|error| format!("{op:?} was refused: {error}"))?;
            }
            self.run(10)?;
            self.heal();
            self.run(HEALING_STEPS[usize::from(self.setup.is_one_way)])?;
            (0..VIEWERS).try_for_each(|viewer| self.check_in_motion(viewer))?;
            self.bodies.0.values_mut().for_each(|body| body.gait = Gait::Rest);
            self.run(RESTING_STEPS)?;
            (0..VIEWERS).try_for_each(|viewer| self.check_at_rest(viewer))
        };
        play().map_err(|error| format!("at step {}: {error}", self.steps))
    }

    fn heal(&mut self) {
        self.stalled_steps = 0;
        self.sender.set_speed(self.clock(), 1.0).unwrap();
        for (id, screen) in (0..).map(ViewerId).zip(&mut self.screens) {
            // What is sent at an interval, or refreshed for want of acknowledgements, may never fit.
            let is_never_silent = self.setup.predictor == Some("hold") || self.setup.is_one_way;
            if screen.settings.budget.take_if(|_| is_never_silent).is_some() {
                self.sender.set_budget(id, None).unwrap();
            }
            screen.frozen_steps = 0;
            screen.channels.iter_mut().for_each(|(channel, bits)| (channel.link, *bits) = (link(30, 0, 0.0), vec![]));
            (0..8).for_each(|id| screen.receiver.require_epoch(EntityId(id), 0));
        }
    }

    fn run(&mut self, steps: u32) -> Result<(), String> {
        for _ in 0..steps {
            (self.now, self.steps) = (self.now + STEP, self.steps + 1);
            self.stalled_steps = self.stalled_steps.saturating_sub(1);
            if self.stalled_steps == 0 {
                self.serve()?;
            }
            (0..VIEWERS)
                .try_for_each(|viewer| self.draw(viewer).map_err(|error| format!("viewer {viewer}: {error}")))?;
        }
        Ok(())
    }

    fn serve(&mut self) -> Result<(), String> {
        let (now, clock) = (self.now, self.clock());
        for (id, screen) in (0..).map(ViewerId).zip(&mut self.screens) {
            while let Some(ack) = screen.channels[1].0.receive(now) {
                screen.judge(self.sender.receive(clock, id, &ack)).map_err(|error| format!("from {id}: {error}"))?;
            }
        }
        let time = self.sender.game_time(clock);
        self.bodies.advance(time.secs_since(std::mem::replace(&mut self.moved, time)));
        for (&id, body) in self.bodies.0.iter().filter(|(_, body)| !body.is_mute) {
            let (state, [secret, age]) = (self.bodies.state(id, self.origin), body.extras());
            self.sender.update(clock, EntityId(id), &state).unwrap();
            self.sender.set_channels(clock, EntityId(id), &[secret.into(), age.into(), 0.0]).unwrap();
            if body.is_controlled && self.steps.is_multiple_of(5) {
                self.sender.confirm(clock, EntityId(id), body.secret, &state).unwrap();
            }
        }
        if !self.steps.is_multiple_of(1 + self.setup.skipped_steps) {
            return Ok(());
        }
        if self.setup.is_parallel {
            self.sender.tick_parallel(clock, |work| work())
        } else {
            self.sender.tick(clock)
        }
        for (id, screen) in (0..).map(ViewerId).zip(&mut self.screens) {
            let is_open = |id: &u64| !self.bodies.lineage(*id).any(|id| screen.settings.concealed.contains(&id));
            let secrets = self.bodies.0.keys().copied().filter(is_open).map(|id| self.bodies.0[&id].secret);
            screen.entitled.extend(secrets);
            while let Some(packet) = self.sender.packet(id).unwrap() {
                if self.setup.omits_checksum && packet[0] >= 0x80 {
                    screen.note_tag(packet);
                }
                screen.post(0, now, packet, !self.setup.omits_checksum || packet[0] >= 0x80);
                let Settings { sent, budget, .. } = &mut screen.settings;
                sent.retain(|&(time, _)| time + ms(1000) > now);
                sent.push_back((now, packet.len()));
                let bytes: usize = sent.iter().map(|sent| sent.1).sum();
                require!(packet.len() <= 300 && bytes <= budget.unwrap_or(u32::MAX) as usize, "{id} is sent too much");
            }
        }
        Ok(())
    }

    fn draw(&mut self, viewer: usize) -> Result<(), String> {
        let (now, clock, screen) = (self.now, self.clock(), &mut self.screens[viewer]);
        screen.frozen_steps = screen.frozen_steps.saturating_sub(1);
        if screen.frozen_steps > 0 {
            return Ok(());
        }
        let own_clock = now + ms(777_777 * (1 + viewer as u64));
        while let Some(packet) = screen.channels[0].0.receive(now) {
            let outcome = screen.receiver.receive(own_clock, &packet);
            screen.judge(outcome)?;
        }
        screen.draw(own_clock)?;
        if let Some(ack) = screen.receiver.packet(own_clock).map(<[u8]>::to_vec) {
            screen.post(1, now, &ack, !self.setup.omits_checksum || ack[0] < 0x80);
        }

        // A token that is believed gives what was drawn, and one that is too far off has a fallback.
        for (entity, pose) in screen.receiver.poses().filter(|_| self.steps.is_multiple_of(5)) {
            let (token, id) = (screen.receiver.token(entity).unwrap(), ViewerId(viewer as u64));
            match self.sender.rewind(clock, id, &token) {
                Ok(seen) if !screen.is_misled && !screen.has_new_peer => {
                    let apart =
                        (DVec3::from(seen.pose.position) + self.origin) - screen.origin - DVec3::from(pose.position);
                    require!(seen.entity == entity && apart.length() <= 0.001, "{entity} is rewound to {seen:?}");
                }
                Err(TokenError::ImpossibleOffset) => {
                    require!(self.sender.rewind_to_truth(clock, id, &token).is_ok(), "{entity} has no true pose");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn apply(&mut self, op: Op) -> Result<(), SendError> {
        let (clock, is_alive) = (self.clock(), |id| self.bodies.0.contains_key(&id));
        match op {
            Op::Spawn(id, place, gait, habits) => {
                self.apply(Op::Despawn(id))?;
                self.secrets += 1;
                self.bodies.0.insert(id, Body::new(place.into(), gait, habits, self.secrets));
                self.sender.spawn(clock, EntityId(id), KINDS[habits.kind], &self.bodies.state(id, self.origin))?;
            }
            Op::Despawn(id) if is_alive(id) => {
                self.bodies.remove(id);
                for Settings { shown, hidden, concealed, .. } in self.screens.iter_mut().map(|one| &mut one.settings) {
                    [shown, hidden, concealed].into_iter().for_each(|ids| _ = ids.remove(&id));
                }
                self.sender.despawn(clock, EntityId(id))?;
            }
            Op::Teleport(id, place) | Op::Jump(id, place) if is_alive(id) => {
                self.bodies.put(id, self.bodies.0[&id].parent, (place.into(), self.bodies.pose(id).1));
                let give = if matches!(op, Op::Jump(..)) { Sender::update } else { Sender::teleport };
                give(&mut self.sender, clock, EntityId(id), &self.bodies.state(id, self.origin))?;
            }
            Op::Move(id, gait) if is_alive(id) => self.body(id).gait = gait,
            Op::Mute(id, is_mute) if is_alive(id) => self.body(id).is_mute = is_mute,
            Op::Parent(id, parent) if is_alive(id) && parent.is_none_or(is_alive) => {
                match self.sender.set_parent(EntityId(id), parent.map(EntityId)) {
                    Err(SendError::BadParent(_)) => return Ok(()),
                    outcome => outcome?,
                }
                self.bodies.put(id, parent, self.bodies.pose(id));
                self.renew_secrets(id);
            }
            Op::Owner(id, owner) if is_alive(id) => {
                (self.body(id).owner, self.body(id).is_controlled) = (owner, false);
                self.sender.set_owner(EntityId(id), owner.map(|owner| ViewerId(owner as u64)))?;
            }
            Op::Controller(id, viewer) if is_alive(id) => {
                (self.body(id).owner, self.body(id).is_controlled) = (Some(viewer), true);
                self.sender.set_controller(EntityId(id), Some(ViewerId(viewer as u64)))?;
            }
            Op::Pulse(id) if is_alive(id) => {
                self.screens.iter_mut().for_each(|screen| screen.pulses_allowed += 1);
                self.sender.pulse(clock, EntityId(id), ChannelId::named("fire"))?;
            }
            Op::Speed(speed) => self.sender.set_speed(clock, speed)?,
            Op::ShiftOrigin(offset) => {
                self.origin += DVec3::from(offset);
                self.sender.shift_origin(offset)?;
            }
            Op::Stall(steps) => self.stalled_steps = steps,
            Op::Restart { resets_clock } => self.restart(resets_clock)?,
            Op::Viewer(viewer, op) => self.apply_to_viewer(viewer, op)?,
            _ => {}
        }
        Ok(())
    }

    fn apply_to_viewer(&mut self, viewer: usize, op: ViewerOp) -> Result<(), SendError> {
        let (sender, screen, id) = (&mut self.sender, &mut self.screens[viewer], ViewerId(viewer as u64));
        let (settings, is_alive) = (&mut screen.settings, |id| self.bodies.0.contains_key(&id));
        match op {
            ViewerOp::Focus(place) => {
                settings.focus = Some(place.into());
                sender.set_focus(id, (DVec3::from(place) - self.origin).into())?;
            }
            ViewerOp::Interest(interest) => sender.set_interest(id, *settings.interest.insert(interest))?,
            ViewerOp::Show(entity) if is_alive(entity) => {
                _ = (settings.shown.insert(entity), settings.hidden.remove(&entity));
                sender.show(id, EntityId(entity))?;
            }
            ViewerOp::Hide(entity) => {
                let sees_all = settings.interest.is_none_or(|interest| interest == Interest::Everything);
                settings.shown.remove(&entity);
                settings.hidden.extend(Some(entity).filter(|_| sees_all && is_alive(entity)));
                sender.hide(id, EntityId(entity))?;
            }
            ViewerOp::Conceal(entity) if is_alive(entity) => {
                settings.concealed.insert(entity);
                sender.conceal(id, EntityId(entity))?;
                self.renew_secrets(entity);
            }
            ViewerOp::Reveal(entity) => {
                settings.concealed.remove(&entity);
                sender.reveal(id, EntityId(entity))?;
            }
            ViewerOp::Budget(budget) => {
                (settings.budget, settings.sent) = (budget, Default::default());
                sender.set_budget(id, budget)?;
            }
            ViewerOp::Reconnect { removes } => {
                if removes {
                    (*settings, screen.has_new_peer) = (Settings::default(), true);
                    sender.remove_viewer(id)?;
                }
                // Each end remembers only a few of its sessions.
                screen.reconnects += 1;
                screen.has_new_peer |= screen.reconnects > 3;
                sender.add_viewer(id);
            }
            ViewerOp::NewReceiver => {
                (screen.receiver, screen.origin, screen.has_new_peer) =
                    (Receiver::new(&self.configs[1]), DVec3::ZERO, true);
                screen.known.clear();
            }
            ViewerOp::HandProfile => {
                self.configs[0].profile().into_iter().for_each(|profile| screen.receiver.set_profile(profile).unwrap());
            }
            ViewerOp::Delay(None, delay) => screen.receiver.set_delay(delay),
            ViewerOp::Delay(Some(kind), delay) => screen.receiver.set_kind_delay(KINDS[kind], delay),
            ViewerOp::ShiftOrigin(offset) => {
                screen.origin += DVec3::from(offset);
                screen.receiver.shift_origin(offset)?;
            }
            ViewerOp::ContinueFrom(entity) if is_alive(entity) => {
                screen.receiver.continue_from(EntityId(entity), &self.bodies.state(entity, screen.origin)).unwrap();
            }
            ViewerOp::RequireEpoch(entity) if is_alive(entity) => {
                screen.receiver.require_epoch(EntityId(entity), sender.epoch(EntityId(entity))?);
            }
            ViewerOp::Down(link) => screen.channels[0].0.link = link,
            ViewerOp::Up(link) => screen.channels[1].0.link = link,
            ViewerOp::Freeze(steps) => screen.frozen_steps = steps,
            ViewerOp::Damage { is_up, bit } => {
                screen.channels[usize::from(is_up)].1 = (1..=12).map(|n| bit + 7 * n).collect()
            }
            _ => {}
        }
        Ok(())
    }

    /// The game goes on with a new sender, and spawns everything again.
    fn restart(&mut self, resets_clock: bool) -> Result<(), SendError> {
        (self.sender, self.origin) = (Sender::new(&self.configs[0]), DVec3::ZERO);
        (self.started, self.steps) = if resets_clock { (self.now, 0) } else { (self.started, self.steps) };
        self.moved = self.clock();
        for (id, screen) in (0..).map(ViewerId).zip(&mut self.screens) {
            (screen.settings, screen.has_new_peer) = (Settings::default(), true);
            // With the same clock it picks the same session, and may believe the old one's acknowledgements.
            screen.is_misled |= resets_clock;
            self.sender.add_viewer(id);
        }
        for id in self.bodies.ids() {
            self.bodies.put(id, None, self.bodies.pose(id));
            (self.body(id).owner, self.body(id).is_controlled) = (None, false);
            let kind = KINDS[self.body(id).habits.kind];
            self.sender.spawn(self.moved, EntityId(id), kind, &self.bodies.state(id, self.origin))?;
        }
        Ok(())
    }

    /// Gives a new secret to a body and to all that ride on it, if the game is giving their states.
    fn renew_secrets(&mut self, top: u64) {
        for id in self.bodies.ids() {
            if self.bodies.lineage(id).any(|ancestor| ancestor == top) && !self.bodies.0[&id].is_mute {
                self.secrets += 1;
                self.body(id).secret = self.secrets;
                let (clock, state) = (self.clock(), self.bodies.state(id, self.origin));
                self.sender.update(clock, EntityId(id), &state).unwrap();
                self.sender.set_channel(clock, EntityId(id), ChannelId::named("secret"), self.secrets).unwrap();
                if self.bodies.0[&id].is_controlled {
                    self.sender.confirm(clock, EntityId(id), self.secrets, &state).unwrap();
                }
            }
        }
    }

    fn body(&mut self, id: u64) -> &mut Body {
        self.bodies.0.get_mut(&id).unwrap()
    }
}
