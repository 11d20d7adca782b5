//! Seeded networks and inputs, and a hash of what they give. It has no dependencies, so it builds for any target.

use forerun_infer::fitting::{Columns, Left, Rectify, multiply, sanitise};
use forerun_infer::{Cell, DenseWeights, Mlp, Path, Recurrent, RecurrentLayerWeights, RecurrentWeights, Scratch};

/// What `fingerprint` gives on every CPU. Both ends of a link rely on it, so a change to inference that alters it
/// changes the wire format.
pub const FINGERPRINT: u64 = 0x3ca9_55b1_c261_eb0e;

pub const WILD: [f32; 9] = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e30, 1e-42, -0.0, 1e-11];

pub struct Random(pub u64);

impl Random {
    pub fn values(&mut self, count: usize, bound: f32) -> Vec<f32> {
        let mut next = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            ((self.0 >> 40) as f32 / 8_388_608.0 - 1.0) * bound
        };
        (0..count).map(|_| next()).collect()
    }

    pub fn dense(&mut self, inputs: usize, outputs: usize) -> DenseWeights {
        let weights = self.values(inputs * outputs, (6.0 / inputs as f32).sqrt());
        DenseWeights { inputs, outputs, weights, biases: self.values(outputs, 0.2) }
    }

    pub fn mlp(&mut self, widths: &[usize]) -> Vec<DenseWeights> {
        widths.windows(2).map(|ends| self.dense(ends[0], ends[1])).collect()
    }

    /// `widths` are a step's inputs, then each layer's units.
    pub fn recurrent(&mut self, cell: Cell, steps: usize, widths: &[usize], outputs: usize) -> RecurrentWeights {
        let layer = |ends: &[usize]| RecurrentLayerWeights {
            input: self.dense(ends[0], cell.gates() * ends[1]),
            hidden: self.dense(ends[1], cell.gates() * ends[1]),
        };
        let layers = widths.windows(2).map(layer).collect();
        RecurrentWeights { cell, steps, layers, head: self.mlp(&[widths[widths.len() - 1], 9, outputs]) }
    }
}

/// Hashes the outputs of networks whose sizes reach every tile of every kernel, on ordinary and extreme inputs.
pub fn fingerprint(path: Path) -> u64 {
    let (mut random, scratch) = (Random(1), &mut Scratch::with_path(path));
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut feed = |random: &mut Random, widths: [usize; 2], run: &mut dyn FnMut(&[f32], &mut [f32])| {
        for rows in [1, 2, 3, 4, 7, 45] {
            let mut inputs = random.values(rows * widths[0], 3.0);
            inputs.iter_mut().skip(4 * widths[0]).step_by(2 * widths[0] + 1).zip(WILD).for_each(|(x, wild)| *x = wild);
            let mut outputs = vec![0.0; rows * widths[1]];
            run(&inputs, &mut outputs);
            for output in outputs {
                hash = (hash ^ u64::from(output.to_bits())).wrapping_mul(0x100_0000_01b3).rotate_left(23);
            }
        }
    };
    for widths in [&[60, 192, 256, 80][..], &[1, 1], &[7, 100, 33, 3], &[33, 305, 17]] {
        let mlp = Mlp::quantise(&random.mlp(widths)).unwrap();
        feed(&mut random, [mlp.inputs(), mlp.outputs()], &mut |inputs, outputs| mlp.run(inputs, outputs, scratch));
    }
    for cell in [Cell::Lstm, Cell::Gru] {
        let net = Recurrent::quantise(&random.recurrent(cell, 3, &[11, 128, 37], 7)).unwrap();
        feed(&mut random, [net.inputs(), net.outputs()], &mut |inputs, outputs| net.run(inputs, outputs, scratch));
    }
    // Training also multiplies by a transpose.
    let (mut left, mut right) = (Columns::default(), Columns::default());
    right.load(path, &random.values(35 * 50, 1.0), 50, Rectify::No);
    feed(&mut random, [35, 50], &mut |inputs, outputs| {
        let inputs: Vec<f32> = inputs.iter().copied().map(sanitise).collect();
        left.load(path, &inputs, inputs.len() / 35, Rectify::Yes);
        multiply(path, Left::Transposed(&left), &right, None, outputs);
    });
    hash
}
