//! A warm frame of tracked input allocates nothing. This is a binary of its own, so that no other test is counted.

use std::alloc::System;
use std::sync::Arc;

use forerun::fitting::forecast::{
    FeatureLayout, ForecastModel, ForecastNetwork, KNOTS, LinearFilter, UncheckedForecastModel,
};
use forerun::forecast::{Forecaster, InputReceiver, InputSender};
use forerun::{State, Time};
use forerun_infer::{DenseWeights, Mlp, Standardiser};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn untrained_model() -> Arc<ForecastModel> {
    let layout = FeatureLayout { step: 0.011, grouped: true, oriented: true };
    let (inputs, outputs) = (layout.width(), KNOTS.len() * ForecastNetwork::outputs_per_knot(layout));
    let filter = |vectors| LinearFilter { weights: vec![0.1; vectors * KNOTS.len()], residuals: [1.0; KNOTS.len()] };
    let layer = DenseWeights { inputs, outputs, weights: vec![0.01; inputs * outputs], biases: vec![0.0; outputs] };
    let network = ForecastNetwork {
        layout,
        familiar: [0.7, 1.0],
        linear: filter(layout.linear_vectors()),
        angular: filter(layout.angular_vectors()),
        standardiser: Standardiser::fit(&vec![0.0; inputs], inputs).unwrap(),
        mlp: Mlp::quantise(&[layer]).unwrap(),
    };
    Arc::new(UncheckedForecastModel { network: Some(network), latency_models: Vec::new() }.try_into().unwrap())
}

fn a_warm_frame_allocates_nothing_even_as_a_hand_comes_into_view() {
    for method in ["learned", "adaptive", "parabola", "one-euro"] {
        let builder = Forecaster::builder(50).model(untrained_model()).method(method.parse().unwrap());
        let (mut sender, mut receiver) = (InputSender::new(50).unwrap(), InputReceiver::new(builder.build().unwrap()));
        let mut packet = Vec::with_capacity(2400);
        let region = Region::new(ALLOCATOR);
        for frame in 0..400 {
            let now = Time::from_millis(11 * frame);
            let state = |point: usize| {
                State::at([now.as_secs().sin(), 0.02 * point as f64, 0.0]).with_orientation([0.0, 0.6, 0.0, 0.8])
            };
            sender.observe(now, (0..if frame < 200 { 25 } else { 50 }).map(|point| (point, state(point)))).unwrap();
            sender.write_packet(now, &mut packet);
            receiver.receive(now, &packet).unwrap();
            assert!(receiver.forecast(now)[0].is_some());
            sender.receive_echo(now, receiver.echo(now));
        }
        assert_eq!((region.change().allocations, region.change().reallocations), (0, 0), "{method}");
    }
}

fn main() {
    a_warm_frame_allocates_nothing_even_as_a_hand_comes_into_view();
}
