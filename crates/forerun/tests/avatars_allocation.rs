//! A warm tick of Smart Reckoning or AntReckoning allocates nothing. This is a binary of its own, so that no other
//! test is counted.

use std::alloc::System;

use forerun::fitting::avatars::{
    AntParameters, AntReckoning, AttractionZone, Diffusion, FORCES, Learner, LwlTrainingSet, PhaseModel,
    PredictionStep, SmartParameters, SmartReckoning, Tree, TreeNode, View,
};
use forerun::{Config, EntityId, Kind, Replication, Sender, State, Time, ViewerId};
use forerun_infer::{DenseWeights, Mlp, Standardiser};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const STEP: PredictionStep = PredictionStep { seconds: 0.3, tolerance: 0.1 };
const AVATARS: u64 = 20;

/// Each says that dead reckoning will fail, so that both phases run.
fn every_method() -> Vec<Replication> {
    let (view, answer) = (View::default(), [0.6, 0.8]);
    let inputs = view.width();
    let layer = DenseWeights { inputs, outputs: 2, weights: vec![0.0; 2 * inputs], biases: answer.to_vec() };
    let values = (0..100_u8).map(f32::from).collect();
    let training_set = LwlTrainingSet { features: vec![0], nearest: 8, values, answers: answer.repeat(100) };
    let models = [
        (Learner::RepTree, PhaseModel::Trees(vec![Tree::new([TreeNode::Leaf(answer)]).unwrap()])),
        (Learner::Lwl, PhaseModel::Lwl(training_set.try_into().unwrap())),
        (
            Learner::Mlp,
            PhaseModel::Mlp(Standardiser::fit(&vec![0.0; inputs], inputs).unwrap(), Mlp::quantise(&[layer]).unwrap()),
        ),
    ];
    let smart = models.map(|(learner, model)| {
        let parameters = SmartParameters { learner, step: STEP, view, holds: model.clone(), turn: model };
        Replication::default().predictor(SmartReckoning::try_from(parameters).unwrap())
    });
    let parameters = AntParameters {
        kind: String::new(),
        step: STEP,
        diffusion: Diffusion { cell_size: 2.0, spread: 0.5, decay: 0.3 },
        zone: AttractionZone { cells: 3, falloff: 1 },
        places: vec![[0.0, 0.0]],
        kinds: vec![String::new()],
        weights: [1.0; FORCES],
    };
    smart.into_iter().chain([Replication::default().predictor(AntReckoning::try_from(parameters).unwrap())]).collect()
}

fn on_a_ring(avatar: u64, time: Time) -> State {
    let (sin, cos) = (avatar as f64 + 0.5 * time.as_secs()).sin_cos();
    State::at([12.0 * cos, 0.0, 12.0 * sin])
}

fn a_warm_tick_allocates_nothing() {
    for replication in every_method() {
        let config = Config::builder().replication(replication).build().unwrap();
        let (mut sender, mut receiver) = (Sender::new(&config), forerun::Receiver::new(&config));
        sender.add_viewer(ViewerId(0));
        for avatar in 0..AVATARS {
            sender.spawn(Time::ZERO, EntityId(avatar), Kind::UNNAMED, &on_a_ring(avatar, Time::ZERO)).unwrap();
        }
        let mut play = |ticks: std::ops::Range<i64>| {
            for now in ticks.map(|tick| Time::from_millis(50 * tick)) {
                (0..AVATARS).for_each(|avatar| sender.update(now, EntityId(avatar), &on_a_ring(avatar, now)).unwrap());
                sender.tick(now);
                while let Some(packet) = sender.packet(ViewerId(0)).unwrap() {
                    receiver.receive(now, packet).unwrap();
                }
                if let Some(reply) = receiver.packet(now) {
                    sender.receive(now, ViewerId(0), reply).unwrap();
                }
                receiver.advance(now);
            }
        };
        play(1..600);
        let region = Region::new(ALLOCATOR);
        play(600..800);
        let change = region.change();
        assert_eq!((change.allocations, change.reallocations), (0, 0), "{config:?}");
    }
}

fn main() {
    a_warm_tick_allocates_nothing();
}
