//! The eigenvectors of the covariance of a gradient's rows, updated as training goes on.

use forerun_infer::Path;
use forerun_infer::fitting::{AlignedFloats, Columns, Left, Rectify, multiply, vectorised};

use super::layer::transpose;

/// The factor by which the covariance decays at each observation.
const COVARIANCE_DECAY: f32 = 0.95;

/// An orthonormal basis `Q` for matrices of `size` rows.
pub(super) struct Eigenbasis {
    path: Path,
    size: usize,
    covariance: AlignedFloats,
    /// `Qᵀ`: one eigenvector in each row.
    vectors: AlignedFloats,
    q: Columns,
    q_transposed: Columns,
    loaded: Columns,
    buffer: AlignedFloats,
}

impl Eigenbasis {
    pub fn new(path: Path, size: usize) -> Self {
        let (q, q_transposed, loaded, buffer) = Default::default();
        let (covariance, mut vectors) = (AlignedFloats::zeros(size * size), AlignedFloats::zeros(size * size));
        vectors.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 1.0);
        let mut basis = Self { path, size, covariance, vectors, q, q_transposed, loaded, buffer };
        basis.quantise();
        basis
    }

    fn quantise(&mut self) {
        self.q_transposed.load(self.path, &self.vectors, self.size, Rectify::No);
        transpose(&self.vectors, self.size, self.buffer.resize(self.vectors.len()));
        self.q.load(self.path, &self.buffer, self.size, Rectify::No);
    }

    /// Replaces `G` by `Qᵀ G`.
    pub fn project(&mut self, matrix: &mut [f32]) {
        self.loaded.load(self.path, matrix, matrix.len() / self.size, Rectify::No);
        multiply(self.path, Left::Transposed(&self.q), &self.loaded, None, matrix);
    }

    /// Replaces `G` by `Q G`.
    pub fn unproject(&mut self, matrix: &mut [f32]) {
        self.loaded.load(self.path, matrix, matrix.len() / self.size, Rectify::No);
        multiply(self.path, Left::Transposed(&self.q_transposed), &self.loaded, None, matrix);
    }

    /// Adds `G Gᵀ` to the covariance, where `G` is `gradient` times `gain`.
    pub fn observe(&mut self, gradient: &[f32], gain: f32) {
        transpose(gradient, gradient.len() / self.size, self.buffer.resize(gradient.len()));
        self.loaded.load(self.path, &self.buffer, self.size, Rectify::No);
        let product = self.buffer.resize(self.covariance.len());
        multiply(self.path, Left::Transposed(&self.loaded), &self.loaded, None, product);
        self.covariance
            .iter_mut()
            .zip(product)
            .for_each(|(old, new)| *old = COVARIANCE_DECAY * *old + *new * gain * gain);
    }

    /// Takes one step of orthogonal iteration. That sorts the vectors by eigenvalue, and `per_vector_rows` is reordered
    /// to match.
    ///
    /// It is in floating point: the eigenvalues span more orders of magnitude than the integer kernels resolve.
    pub fn refresh(&mut self, per_vector_rows: &mut [f32]) {
        let size = self.size;
        let trace: f32 = self.covariance.iter().step_by(size + 1).sum();
        if !trace.is_normal() {
            return;
        }
        let mut order: Vec<usize> = (0..size).collect();
        let images = self.buffer.resize(size * size);
        vectorised(
            self.path,
            #[inline(always)]
            || {
                let mut eigenvalues = Vec::with_capacity(size);
                for (image, vector) in images.chunks_exact_mut(size).zip(self.vectors.chunks_exact(size)) {
                    // Adding a little of the old vector keeps the vectors independent when the covariance is singular.
                    for ((image, row), old) in image.iter_mut().zip(self.covariance.chunks_exact(size)).zip(vector) {
                        *image = dot(row, vector) / trace + 1e-6 * old;
                    }
                    eigenvalues.push(dot(image, vector));
                }
                order.sort_by(|&a, &b| eigenvalues[b].total_cmp(&eigenvalues[a]));
                for (place, &former) in order.iter().enumerate() {
                    let (done, rest) = self.vectors.split_at_mut(place * size);
                    rest[..size].copy_from_slice(&images[former * size..][..size]);
                    orthonormalise(&mut rest[..size], done);
                }
            },
        );
        self.quantise();
        let width = per_vector_rows.len() / size;
        self.buffer.resize(per_vector_rows.len()).copy_from_slice(per_vector_rows);
        for (row, former) in per_vector_rows.chunks_exact_mut(width).zip(order) {
            row.copy_from_slice(&self.buffer[former * width..][..width]);
        }
    }
}

/// Gram-Schmidt against the orthonormal rows of `others`, repeated if cancellation has lost too much precision.
#[inline(always)]
fn orthonormalise(vector: &mut [f32], others: &[f32]) {
    for _ in 0..3 {
        let before = dot(vector, vector);
        for other in others.chunks_exact(vector.len()) {
            let overlap = dot(vector, other);
            vector.iter_mut().zip(other).for_each(|(value, other)| *value -= overlap * other);
        }
        let after = dot(vector, vector);
        let gain = 1.0 / after.max(f32::MIN_POSITIVE).sqrt();
        vector.iter_mut().for_each(|value| *value *= gain);
        if after > 1e-2 * before {
            return;
        }
    }
}

/// Sums in 16 fixed lanes, which vectorises and gives the same bits at every vector width.
#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let quarter = |lane: usize| (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_basis_gathers_a_gradient_of_rank_one_into_its_first_row_and_gives_it_back() {
        let gradient: Vec<f32> = (0..40 * 3).map(|n| ((n / 3 % 7) as f32 - 2.0) * (n % 3 + 1) as f32).collect();
        let mut basis = Eigenbasis::new(Path::default(), 40);
        basis.observe(&gradient, 0.1);
        (0..3).for_each(|_| basis.refresh(&mut [0.0; 40]));
        let mut turned = gradient.clone();
        basis.project(&mut turned);
        assert!(dot(&turned[3..], &turned[3..]) < 1e-5 * dot(&gradient, &gradient));
        basis.unproject(&mut turned);
        assert!(turned.iter().zip(&gradient).all(|(back, given)| (back - given).abs() < 0.02));
    }
}
