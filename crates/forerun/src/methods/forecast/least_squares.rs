//! Recursive least squares, in Potter's square-root form, which stays stable in single precision.

/// The compiler works on this many numbers at once.
const LANES: usize = 8;

/// A ridge regression from some inputs to `N` outputs that takes one example at a time, each for the same cost.
#[derive(Clone, Debug)]
pub(super) struct LeastSquares<const N: usize> {
    /// For each input, its weight in each output.
    weights: Vec<[f32; N]>,
    /// Row by row, a square root of the weights' covariance, and the deviation that each starts with.
    root: Vec<f32>,
    prior: f32,
    projection: Vec<f32>,
}

impl<const N: usize> LeastSquares<N> {
    pub fn new(inputs: usize, ridge: f32) -> Self {
        let (width, prior) = (inputs.next_multiple_of(LANES), ridge.sqrt().recip());
        let mut root = vec![0.0; inputs * width];
        root.iter_mut().step_by(width + 1).for_each(|diagonal| *diagonal = prior);
        Self { weights: vec![[0.0; N]; inputs], root, prior, projection: vec![0.0; width] }
    }

    pub fn predict(&self, inputs: &[f32]) -> [f32; N] {
        let mut outputs = [0.0; N];
        for (weights, &input) in self.weights.iter().zip(inputs).filter(|(_, input)| **input != 0.0) {
            add_scaled(&mut outputs, weights, input);
        }
        outputs
    }

    /// Takes an example that [`Self::predict`] now misses by `errors`, and that counts for `importance`.
    pub fn learn(&mut self, inputs: &[f32], errors: &[f32; N], importance: f32) {
        let Self { weights, root, projection, .. } = self;
        projection.fill(0.0);
        for (row, &input) in root.chunks_exact(projection.len()).zip(inputs).filter(|(_, input)| **input != 0.0) {
            add_scaled(projection, row, input);
        }
        let noise = importance.recip();
        let gain = (dot(projection, projection) + noise).recip();
        let shrink = gain / (1.0 + (gain * noise).sqrt());
        for (row, weights) in root.chunks_exact_mut(projection.len()).zip(weights) {
            let share = dot(row, projection);
            add_scaled(row, projection, -shrink * share);
            add_scaled(weights, errors, gain * share);
        }
    }

    /// Makes the examples so far count for this `share` of what they did. No weight gets less sure than it began.
    pub fn forget(&mut self, share: f32) {
        for row in self.root.chunks_exact_mut(self.projection.len()) {
            let factor = share.sqrt().recip().min(self.prior / dot(row, row).sqrt());
            row.iter_mut().for_each(|value| *value *= factor);
        }
    }
}

#[inline]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}

#[test]
fn it_finds_a_linear_law_and_follows_when_that_changes() {
    let mut fit = LeastSquares::<1>::new(3, 0.01);
    for law in [[2.0, -1.0, 0.5], [-1.0, 0.0, 3.0]] {
        for step in 0..2000 {
            let inputs = [1.0, libm::sinf(step as f32), libm::cosf(0.37 * step as f32)];
            let truth: f32 = inputs.iter().zip(law).map(|(input, weight)| input * weight).sum();
            fit.learn(&inputs, &[truth - fit.predict(&inputs)[0]], 1.0);
            fit.forget(0.99);
        }
        assert!(fit.weights.iter().zip(law).all(|([found], weight)| (found - weight).abs() < 1e-3), "{fit:?}");
    }
}
