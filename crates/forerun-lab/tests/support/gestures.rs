//! True motions of a rig's joints, as functions of the game's time in seconds.

use std::rc::Rc;

use forerun::{Rig, State};
use glam::{DQuat, DVec3};

pub type Gesture = Rc<dyn Fn(f64) -> Vec<(usize, State)>>;

/// Metres.
pub const BONE: f64 = 0.03;

/// Each free joint swings at about half a metre a second, and each bone bends.
pub fn waving(rig: &Rig) -> Gesture {
    let rig = rig.clone();
    let depth = |joint| std::iter::successors(Some(joint), |&joint: &usize| rig.joints()[joint].parent()).count();
    let mut order: Vec<usize> = (0..rig.joints().len()).collect();
    order.sort_by_key(|&joint| depth(joint));
    // A long chain bends less at each joint, or its end would whip round.
    let bend = 1.5 / (depth(order[order.len() - 1]) as f64).powf(1.5).max(4.0);
    Rc::new(move |t| {
        let mut frames = vec![(DVec3::ZERO, DQuat::IDENTITY); order.len()];
        for &joint in &order {
            let phase = 0.37 * joint as f64;
            frames[joint] = match rig.joints()[joint].parent().map(|parent| frames[parent]) {
                Some((position, axes)) => {
                    (position + axes * DVec3::Z * BONE, axes * DQuat::from_rotation_x(bend * (3.0 * t + phase).sin()))
                }
                None => {
                    let swing = DVec3::new((2.3 * t + phase).sin(), 6.0 + (1.7 * t).cos(), (0.9 * t + phase).sin());
                    (0.2 * swing, DQuat::from_scaled_axis(DVec3::new(0.5 * (1.3 * t).sin(), t + phase, 0.0)))
                }
            };
        }
        let state =
            |(position, axes): (DVec3, DQuat)| State::at(position.into()).with_orientation(axes.as_quat().into());
        frames.into_iter().map(state).enumerate().collect()
    })
}

/// `gesture`, with each joint's state changed or left out.
pub fn edited(gesture: &Gesture, edit: impl Fn(f64, usize, State) -> Option<State> + 'static) -> Gesture {
    let gesture = Rc::clone(gesture);
    Rc::new(move |t| {
        gesture(t).into_iter().filter_map(|(joint, state)| Some((joint, edit(t, joint, state)?))).collect()
    })
}
