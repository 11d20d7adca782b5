//! Networks' inputs, worked out once and kept in half the memory.

use forerun::fitting::ReceivedSample;
use rayon::prelude::*;

/// Inputs are standardised or of about that size, so this leaves room for eight deviations.
const SCALE: f32 = 4096.0;
const CHUNK: usize = 4096;

pub(super) struct Rows<T> {
    pub width: usize,
    chunks: Vec<(Vec<i16>, Vec<T>)>,
    /// The chunk and the place in it of each row.
    places: Vec<(u32, u32)>,
}

impl<T: Send> Rows<T> {
    /// A row for each sample of which `describe` gives the inputs and something to learn. It is told the run's index.
    pub fn new(
        runs: &[Vec<ReceivedSample>],
        width: usize,
        describe: impl Fn(usize, &ReceivedSample, &mut Vec<f32>) -> Option<T> + Sync,
    ) -> Self {
        let parts =
            runs.par_iter().enumerate().flat_map(|(run, all)| all.par_chunks(CHUNK).map(move |some| (run, some)));
        let chunk = |(run, samples): (usize, &[ReceivedSample])| {
            let (mut inputs, mut targets, mut row) =
                (Vec::with_capacity(samples.len() * width), Vec::new(), Vec::new());
            for sample in samples {
                if let Some(target) = describe(run, sample, &mut row) {
                    inputs.extend(row.iter().map(|input| (input * SCALE) as i16));
                    targets.push(target);
                }
            }
            (inputs, targets)
        };
        let chunks: Vec<(Vec<i16>, Vec<T>)> = parts.map(chunk).collect();
        let places = (0..).zip(&chunks).flat_map(|(chunk, rows)| (0..rows.1.len() as u32).map(move |row| (chunk, row)));
        Self { width, places: places.collect(), chunks }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn input(&self, index: usize, into: &mut [f32]) {
        let (chunk, row) = self.places[index];
        let inputs = &self.chunks[chunk as usize].0[row as usize * self.width..];
        into.iter_mut().zip(inputs).for_each(|(input, &stored)| *input = f32::from(stored) / SCALE);
    }

    pub fn target(&self, index: usize) -> &T {
        let (chunk, row) = self.places[index];
        &self.chunks[chunk as usize].1[row as usize]
    }
}
