//! The normal equations of a small least-squares problem.

/// Solves `matrix · x = right` for a symmetric, positive semi-definite matrix, which needs no pivoting. An unknown that
/// the equations do not determine is set to zero.
pub fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut right: [f64; N]) -> [f64; N] {
    let mut inverse_pivots = [0.0; N];
    for pivot in 0..N {
        let pivot_row = matrix[pivot];
        inverse_pivots[pivot] = if pivot_row[pivot] > 1e-12 { pivot_row[pivot].recip() } else { 0.0 };
        for row in pivot + 1..N {
            let factor = matrix[row][pivot] * inverse_pivots[pivot];
            matrix[row].iter_mut().zip(pivot_row).for_each(|(value, above)| *value -= factor * above);
            right[row] -= factor * right[pivot];
        }
    }
    for row in (0..N).rev() {
        let known: f64 = (row + 1..N).map(|column| matrix[row][column] * right[column]).sum();
        right[row] = (right[row] - known) * inverse_pivots[row];
    }
    right
}
