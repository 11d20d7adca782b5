//! The floors and walls that a receiver keeps its entities out of.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use forerun::obstacles::{Obstacles, Scenery, SceneryBuilder, SceneryError, Surface};

use crate::arguments::array;
use crate::config::forerun_config;
use crate::handle::{Handle, call, create, free};
use crate::receiver::forerun_receiver;
use crate::space::Space;
use crate::status::{Failure, Outcome, forerun_status};

/// cbindgen:ignore
pub type forerun_level = Handle<LevelParts>;

pub struct LevelParts {
    space: Space,
    parts: SceneryBuilder,
    /// Kept until a part is added, so that receivers share it.
    built: OnceLock<Result<Arc<Scenery>, SceneryError>>,
}

impl LevelParts {
    fn add(&mut self, add: impl FnOnce(SceneryBuilder) -> SceneryBuilder) -> Outcome {
        (self.parts, self.built) = (add(std::mem::take(&mut self.parts)), OnceLock::new());
        Ok(())
    }
}

/// Where the nearest surface is, seen from a point.
#[repr(C)]
#[derive(Default)]
pub struct forerun_surface {
    /// Negative inside the level.
    pub distance: f64,
    /// The direction that leads out of the level, or away from it.
    pub normal: [f64; 3],
}

/// Writes the surface that is nearest to a point and gives 1, or gives 0 if none is within `reach`.
pub type forerun_level_query = Option<
    extern "C" fn(context: *mut c_void, x: f64, y: f64, z: f64, reach: f64, surface: &mut forerun_surface) -> u32,
>;

#[derive(Debug)]
struct GameQuery {
    query: forerun_level_query,
    /// The game's pointer, which is only handed back.
    context: usize,
    space: Space,
}

impl Obstacles for GameQuery {
    fn nearest(&self, point: [f64; 3], reach: f32) -> Option<Surface> {
        let Space { to_forerun, to_game } = &self.space;
        let ([x, y, z], mut surface) = (to_game.position(&point), forerun_surface::default());
        let context = std::ptr::with_exposed_provenance_mut(self.context);
        (self.query?(context, x, y, z, to_game.length(reach.into()), &mut surface) != 0).then(|| {
            let normal = to_forerun.position(&surface.normal).map(|part| to_game.length(part) as f32);
            Surface::new(to_forerun.length(surface.distance) as f32, normal)
        })
    }
}

/// Makes an empty level, in the config's axes and units. Its parts are checked when a receiver is given it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_level_new(
    config: Option<&mut forerun_config>,
    level: Option<&mut MaybeUninit<*mut forerun_level>>,
) -> forerun_status {
    call(config, |config| {
        let space = config.space;
        create(level, "level", || Ok(LevelParts { space, parts: Scenery::builder(), built: OnceLock::new() }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_level_free(level: Option<Box<forerun_level>>) {
    free(level);
}

/// Copies in a mesh, with three coordinates for each vertex and three indices for each triangle.
///
/// For a triangle (a, b, c), (b - a) x (c - a) points out of the level. Whatever lies behind the nearest triangle is
/// solid, so a wall that is seen from both sides needs a thickness.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_level_add_mesh(
    level: Option<&mut forerun_level>,
    coordinates: *const f32,
    vertex_count: usize,
    indices: *const u32,
    triangle_count: usize,
) -> forerun_status {
    call(level, |level| {
        // SAFETY: the caller's arrays have these lengths.
        let (vertices, triangles) = unsafe {
            let vertices = array(coordinates.cast::<[f32; 3]>(), vertex_count, "coordinates")?;
            (vertices, array(indices.cast::<[u32; 3]>(), triangle_count, "indices")?)
        };
        let to_forerun = level.space.to_forerun;
        let vertices: Vec<_> = vertices.iter().map(|vertex| to_forerun.position(&vertex.map(f64::from))).collect();
        let facing_out = |&[a, b, c]: &[u32; 3]| if to_forerun.is_mirror() { [a, c, b] } else { [a, b, c] };
        level.add(|parts| parts.mesh(&vertices, &triangles.iter().map(facing_out).collect::<Vec<_>>()))
    })
}

/// Copies in ground, below which everything is solid. The heights are above the corner (x, y, z), row by row.
///
/// Columns are `column_step` apart along X, and rows `row_step` apart along the other level axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_level_add_height_field(
    level: Option<&mut forerun_level>,
    heights: *const f32,
    columns: usize,
    rows: usize,
    x: f64,
    y: f64,
    z: f64,
    column_step: f64,
    row_step: f64,
) -> forerun_status {
    call(level, |level| {
        // SAFETY: the caller's array has this length.
        let heights = unsafe { array(heights, columns.saturating_mul(rows), "heights") }?;
        let to_forerun = level.space.to_forerun;
        let heights: Vec<f32> = heights.iter().map(|&height| to_forerun.length(height.into()) as f32).collect();
        let steps = [[column_step, 0.0, 0.0], [0.0, row_step, row_step]].map(|step| {
            let [right, _, back] = to_forerun.position(&step);
            [right as f32, 0.0, back as f32]
        });
        level.add(|parts| parts.height_field(to_forerun.position(&[x, y, z]), steps, columns, &heights))
    })
}

/// Keeps each kind's shape out of the level as it is now, in place of any before. Null takes it away.
///
/// The level may then be freed. It stays in its place in the world when the origin shifts.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_set_level(
    receiver: Option<&mut forerun_receiver>,
    level: Option<&forerun_level>,
) -> forerun_status {
    call(receiver, |end| {
        let built = |level: &forerun_level| -> Outcome<Arc<dyn Obstacles>> {
            let LevelParts { parts, built, .. } = level.value()?;
            Ok(built.get_or_init(|| parts.clone().build().map(Arc::new)).clone().map_err(Failure::argument)?)
        };
        end.receiver.set_level(level.map(built).transpose()?);
        end.query = None;
        Ok(())
    })
}

/// The same with the game's own collision query, in the coordinates that poses have at the time. Null takes it away.
///
/// `query` is called with `context` from forerun_receiver_advance, on that thread. It must not use the receiver.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_set_level_query(
    receiver: Option<&mut forerun_receiver>,
    query: forerun_level_query,
    context: *mut c_void,
) -> forerun_status {
    call(receiver, |end| {
        end.query =
            query.map(|_| Arc::new(GameQuery { query, context: context.expose_provenance(), space: end.space }) as _);
        end.receiver.set_level(end.query.clone());
        Ok(())
    })
}
