//! Networks' inputs, worked out once and kept in half the memory.

use forerun::fitting::ReceivedSample;
use forerun_infer::Standardiser;
use rayon::prelude::*;

use crate::FitError;

/// Inputs are standardised or of about that size, so this leaves room for eight deviations.
const SCALE: f32 = 4096.0;
const CHUNK: usize = 4096;
/// About this many rows give the inputs' means and deviations.
const SURVEYED: usize = 20_000;

pub(crate) struct Rows<T> {
    pub width: usize,
    chunks: Vec<Chunk<T>>,
    /// The chunk and the place in it of each row.
    places: Vec<(u32, u32)>,
}

/// The rows that one thread has made.
pub(crate) struct Chunk<T> {
    inputs: Vec<i16>,
    targets: Vec<T>,
}

impl<T> Default for Chunk<T> {
    fn default() -> Self {
        Self { inputs: Vec::new(), targets: Vec::new() }
    }
}

impl<T> Chunk<T> {
    pub fn push(&mut self, inputs: &[f32], target: T) {
        self.inputs.extend(inputs.iter().map(|input| (input * SCALE) as i16));
        self.targets.push(target);
    }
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
            let (mut chunk, mut row) = (Chunk::default(), Vec::new());
            chunk.inputs.reserve_exact(samples.len() * width);
            for sample in samples {
                describe(run, sample, &mut row).into_iter().for_each(|target| chunk.push(&row, target));
            }
            chunk
        };
        Self::of(width, parts.map(chunk).collect::<Vec<_>>())
    }

    pub fn of(width: usize, chunks: impl IntoIterator<Item = Chunk<T>>) -> Self {
        let chunks: Vec<Chunk<T>> = chunks.into_iter().collect();
        let places =
            (0..).zip(&chunks).flat_map(|(chunk, rows)| (0..rows.targets.len() as u32).map(move |row| (chunk, row)));
        Self { width, places: places.collect(), chunks }
    }

    /// Brings the inputs to a common size, and gives what does the same in play.
    pub fn standardise(&mut self) -> Result<Standardiser, FitError> {
        let (width, surveyed) = (self.width, (0..self.len()).step_by(self.len().div_ceil(SURVEYED)));
        let mut some = vec![0.0; surveyed.len() * width];
        surveyed.zip(some.chunks_mut(width)).for_each(|(index, row)| self.input(index, row));
        let standardiser = Standardiser::fit(&some, width).map_err(|error| FitError::Diverged(error.to_string()))?;
        self.chunks.par_iter_mut().for_each(|chunk| {
            let mut inputs: Vec<f32> = chunk.inputs.iter().map(|&stored| f32::from(stored) / SCALE).collect();
            standardiser.apply(&mut inputs);
            chunk.inputs.iter_mut().zip(inputs).for_each(|(stored, input)| *stored = (input * SCALE) as i16);
        });
        Ok(standardiser)
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn input(&self, index: usize, into: &mut [f32]) {
        let (chunk, row) = self.places[index];
        let inputs = &self.chunks[chunk as usize].inputs[row as usize * self.width..];
        into.iter_mut().zip(inputs).for_each(|(input, &stored)| *input = f32::from(stored) / SCALE);
    }

    pub fn target(&self, index: usize) -> &T {
        let (chunk, row) = self.places[index];
        &self.chunks[chunk as usize].targets[row as usize]
    }
}
