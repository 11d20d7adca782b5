//! The flags that give a receiver a level, and its entities a shape.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytes;
use forerun::obstacles::{Obstacles, Scenery, Shape};
use forerun_trace::{Axes, Trace};

use crate::{output, units};

const HEADING: &str = "The level";
const MOST_BYTES: u64 = 256 << 20;
/// So many of a trace's rows are tried against the level. One that is deeper than this, in metres, is inside.
const ROWS_TRIED: usize = 500;
const INSIDE_M: f32 = 0.25;

#[derive(clap::Args)]
pub struct LevelArgs {
    /// An OBJ file of floors and walls that nothing is drawn inside, in the log's axes and unit
    #[arg(long, value_name = "OBJ", help_heading = HEADING)]
    pub level: Option<PathBuf>,
    /// What is kept out of it: sphere:WIDTH, capsule:WIDTH,HEIGHT or box:WIDTH,HEIGHT,LENGTH [default: sphere:5cm]
    #[arg(long, requires = "level", value_parser = solid, help_heading = HEADING)]
    shape: Option<Solid>,
    /// How far above the bottom of that shape an entity's position is [default: 0m]
    #[arg(long, requires = "shape", value_name = "LENGTH", value_parser = units::length, help_heading = HEADING)]
    origin_height: Option<f64>,
}

/// Sizes in metres.
#[derive(Clone, Copy)]
enum Solid {
    Capsule([f32; 2]),
    Box([f32; 3]),
}

fn solid(text: &str) -> Result<Solid, String> {
    let usage = "expected sphere:WIDTH, capsule:WIDTH,HEIGHT or box:WIDTH,HEIGHT,LENGTH, as in capsule:60cm,1.8m";
    let (name, sizes) = text.split_once(':').ok_or(usage)?;
    let sizes: Vec<f32> =
        sizes.split(',').map(|size| units::length(size).map(|m| m as f32)).collect::<Result<_, _>>()?;
    match (name.to_lowercase().as_str(), &sizes[..]) {
        ("sphere", &[width]) => Ok(Solid::Capsule([width; 2])),
        ("capsule", &[width, height]) => Ok(Solid::Capsule([width, height])),
        ("box", &[width, height, length]) => Ok(Solid::Box([width, height, length])),
        _ => Err(usage.into()),
    }
}

impl LevelArgs {
    pub fn shape(&self) -> Option<Shape> {
        let centre = |height: f32| [0.0, height / 2.0 - self.origin_height.unwrap_or(0.0) as f32, 0.0];
        Some(match self.shape? {
            Solid::Capsule([width, height]) => Shape::capsule(centre(height), width / 2.0, height),
            Solid::Box(size) => Shape::cuboid(centre(size[1]), size.map(|size| size / 2.0)),
        })
    }

    /// Reads the level, and warns if `trace` does not seem to have been played in it.
    pub fn read(&self, space: (Axes, f64), trace: &Trace) -> anyhow::Result<Option<Arc<dyn Obstacles>>> {
        let Some(path) = &self.level else { return Ok(None) };
        let level = read(path, space).with_context(|| format!("cannot use {} as a level", path.display()))?;
        let rows = || trace.tracks.iter().flat_map(|track| &track.rows);
        let tried = rows().step_by(rows().count() / ROWS_TRIED + 1);
        let distances: Vec<f32> =
            tried.filter_map(|row| Some(level.nearest(row.state.position, f32::MAX)?.distance)).collect();
        let percent = 100 * distances.iter().filter(|&&metres| metres < -INSIDE_M).count() / distances.len().max(1);
        if percent >= 10 {
            output::warn(format_args!(
                "{percent}% of the trace is inside {}, where it is left alone; check the level's axes and unit, and \
                 that its faces point out",
                path.display()
            ));
        }
        Ok(Some(Arc::new(level)))
    }
}

fn read(path: &Path, (axes, unit): (Axes, f64)) -> anyhow::Result<Scenery> {
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= MOST_BYTES, "it is over {} MB", MOST_BYTES >> 20);
    let options =
        tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, ..Default::default() };
    let mut text = BufReader::new(DecodeReaderBytes::new(file));
    let (models, _) = tobj::load_obj_buf(&mut text, &options, |_| Ok(Default::default()))?;
    ensure!(models.iter().any(|model| !model.mesh.indices.is_empty()), "it has no faces; it must be an OBJ file");
    let mut level = Scenery::builder();
    for tobj::Model { mesh, .. } in &models {
        let vertices: Vec<[f64; 3]> =
            mesh.positions.as_chunks().0.iter().map(|&vertex| axes.vector(vertex).map(|part| part * unit)).collect();
        let facing_out = |&[a, b, c]: &[u32; 3]| if axes.is_left_handed() { [a, c, b] } else { [a, b, c] };
        level = level.mesh(&vertices, &mesh.indices.as_chunks().0.iter().map(facing_out).collect::<Vec<_>>());
    }
    Ok(level.build()?)
}
