//! What running a network promises.

mod support;

use forerun_infer::{Cell, DenseWeights, Mlp, Path, Recurrent, Scratch, Standardiser};
use serde_json::json;
use support::{FINGERPRINT, Random, WILD, fingerprint};

fn run(mlp: &Mlp, inputs: &[f32], path: Path) -> Vec<f32> {
    let mut outputs = vec![0.0; inputs.len() / mlp.inputs() * mlp.outputs()];
    mlp.run(inputs, &mut outputs, &mut Scratch::with_path(path));
    outputs
}

#[test]
fn every_path_gives_the_reference_bits() {
    for path in Path::available() {
        assert_eq!(fingerprint(path), FINGERPRINT, "{}", path.name());
    }
}

#[test]
fn skipping_zeros_changes_no_bit_at_any_width_or_share_of_zeros() {
    let mut random = Random(5);
    let mut scratches: Vec<Scratch> = Path::available().map(Scratch::with_path).collect();
    // Widest first, so that each scratch holds what a wider layer left.
    for width in (1..=130).rev() {
        for shift in [-100.0, 0.0, 100.0] {
            let mut layers = random.mlp(&[3, width, 131 - width]);
            layers[0].biases.iter_mut().for_each(|bias| *bias += shift);
            let (mlp, inputs) = (Mlp::quantise(&layers).unwrap(), random.values(3 * 3, 1.0));
            let expected = run(&mlp, &inputs, Path::PORTABLE);
            for scratch in &mut scratches {
                let mut outputs = vec![0.0; expected.len()];
                mlp.run(&inputs, &mut outputs, scratch);
                assert_eq!(outputs, expected, "width {width} on {}", scratch.path().name());
            }
        }
    }
}

#[test]
fn a_row_depends_on_neither_its_batch_nor_the_scratch() {
    let mut random = Random(2);
    let mlp = Mlp::quantise(&random.mlp(&[15, 50, 21, 5])).unwrap();
    let lstm = Recurrent::quantise(&random.recurrent(Cell::Lstm, 3, &[5, 19, 8], 5)).unwrap();
    let gru = Recurrent::quantise(&random.recurrent(Cell::Gru, 5, &[3, 8, 19], 5)).unwrap();
    let mut inputs = random.values(71 * 15, 2.0);
    inputs.iter_mut().step_by(100).zip(WILD).for_each(|(input, wild)| *input = wild);
    let used = &mut Scratch::default();
    for network in 0..3 {
        let run = |inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch| match network {
            0 => mlp.run(inputs, outputs, scratch),
            1 => lstm.run(inputs, outputs, scratch),
            _ => gru.run(inputs, outputs, scratch),
        };
        let mut batch = vec![0.0; 71 * 5];
        run(&inputs, &mut batch, used);
        run(&[], &mut [], used);
        for (input, expected) in inputs.chunks(15).zip(batch.chunks(5)) {
            let mut alone = [0.0; 5];
            run(input, &mut alone, &mut Scratch::default());
            assert_eq!(alone, expected);
        }
    }
}

#[test]
fn wild_inputs_to_huge_weights_give_finite_outputs() {
    let layer =
        json!({"inputs": 64, "weights": vec![i16::MIN; 64 * 64], "steps": vec![-1e9; 64], "biases": vec![1e9; 64]});
    let mlp: Mlp = serde_json::from_value(json!({"layers": vec![layer; 16]})).unwrap();
    let lstm = Recurrent::quantise(&Random(3).recurrent(Cell::Lstm, 4, &[16, 8], 64)).unwrap();
    for path in Path::available() {
        for wild in WILD {
            let mut outputs = run(&mlp, &[wild; 64], path);
            assert!(outputs.iter().all(|output| output.is_finite()), "{wild}");
            lstm.run(&[wild; 64], &mut outputs, &mut Scratch::with_path(path));
            assert!(outputs.iter().all(|output| output.is_finite()), "{wild}");
        }
    }
}

#[test]
fn the_largest_possible_sums_do_not_overflow() {
    for width in [1, 2, 3, 255, 4096] {
        let stored =
            json!({"inputs": width, "weights": vec![i16::MIN; width], "steps": [1.0 / 32768.0], "biases": [0]});
        let loaded: Mlp = serde_json::from_value(json!({"layers": [stored]})).unwrap();
        let trained = DenseWeights { inputs: width, outputs: 1, weights: vec![-1.0; width], biases: vec![0.0] };
        for mlp in [loaded, Mlp::quantise(&[trained]).unwrap()] {
            for (path, input) in Path::available().flat_map(|path| [(path, 1.0), (path, -1.0)]) {
                let mean = run(&mlp, &vec![input; width], path)[0] / width as f32;
                assert!((mean + input).abs() < 2e-3, "{mean} at width {width} on {}", path.name());
            }
        }
    }
}

#[test]
#[should_panic(expected = "not a batch")]
fn a_partial_row_is_a_programming_error() {
    run(&Mlp::quantise(&Random(4).mlp(&[3, 2])).unwrap(), &[0.0; 4], Path::default());
}

#[test]
fn a_standardiser_centres_scales_and_tames_its_columns() {
    let standardiser = Standardiser::fit(&[10.0, 5.3, 14.0, 5.3, f32::NAN, 5.3], 2).unwrap();
    let mut rows = [10.0, 9.0, 15.0, f32::INFINITY, f32::NAN, 5.3, 1e30, 0.0];
    standardiser.apply(&mut rows);
    assert_eq!(rows, [-1.0, 0.0, 1.5, 0.0, 0.0, 0.0, 16.0, 0.0]);
}
