//! The ready-made obstacles give the right signed distances.

use forerun::vehicles::{Obstacles, Scenery, SceneryBuilder, SceneryError};
use glam::Vec3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const UPRIGHT: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

fn cube_mesh(builder: SceneryBuilder, centre: [f64; 3]) -> SceneryBuilder {
    let corner =
        |bits: usize| std::array::from_fn(|axis| centre[axis] + if bits >> axis & 1 == 1 { 1.0 } else { -1.0 });
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles: Vec<_> = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    builder.mesh(&(0..8).map(corner).collect::<Vec<_>>(), &triangles)
}

#[test]
fn a_mesh_of_cubes_agrees_with_the_cubes_inside_and_out_far_from_the_origin() {
    let centres = (0..25).map(|i| [1e5 + 5.0 * f64::from(i % 5), 0.0, 5.0 * f64::from(i / 5)]);
    let solids = centres.clone().fold(Scenery::builder(), |builder, centre| builder.cuboid(centre, [1.0; 3], UPRIGHT));
    let (solids, mesh) = (solids.build().unwrap(), centres.fold(Scenery::builder(), cube_mesh).build().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut inside = 0;
    for _ in 0..2000 {
        let point =
            [1e5 + random.random_range(-3.0..23.0), random.random_range(-2.0..2.0), random.random_range(-3.0..23.0)];
        let (expected, found) = (solids.nearest(point, 10.0).unwrap(), mesh.nearest(point, 10.0).unwrap());
        assert!((expected.distance - found.distance).abs() < 1e-3, "{point:?}: {expected:?} and {found:?}");
        assert!(Vec3::from(expected.normal).dot(found.normal.into()) > 0.99, "{point:?}: {expected:?} and {found:?}");
        inside += usize::from(found.distance < 0.0);
    }
    assert!(inside > 50);
}

#[test]
fn a_point_off_the_sharp_edge_of_a_wedge_is_outside() {
    let vertices = [[0.0, -5.0, 0.0], [0.0, 5.0, 0.0], [-10.0, 0.0, 1.0], [-10.0, 0.0, -1.0]];
    let wedge = Scenery::builder().mesh(&vertices, &[[0, 1, 2], [1, 0, 3]]).build().unwrap();
    for z in [-1.0, 1.0] {
        assert!((wedge.nearest([1.0, 0.0, z], 5.0).unwrap().distance - 2_f32.sqrt()).abs() < 1e-5);
    }
}

#[test]
fn simple_shapes_are_as_far_as_they_look() {
    let quarter_turn = [0.0, 1.0, 0.0, 1.0];
    let builder = Scenery::builder().sphere([0.0; 3], 1.0).cylinder([20.0, 0.0, 0.0], 2.0, 4.0);
    let scenery = builder.cuboid([40.0, 0.0, 0.0], [1.0, 1.0, 5.0], quarter_turn).build().unwrap();
    for (point, distance, normal) in [
        ([0.0, 3.0, 0.0], 2.0, Vec3::Y),
        ([20.0, 2.0, -1.5], -0.5, Vec3::NEG_Z),
        ([20.0, 5.0, 1.0], 1.0, Vec3::Y),
        ([46.0, 0.0, 0.0], 1.0, Vec3::X),
    ] {
        let surface = scenery.nearest(point, 3.0).unwrap();
        assert!(
            (surface.distance - distance).abs() < 1e-5 && normal.distance(surface.normal.into()) < 1e-5,
            "{point:?}"
        );
    }
    assert_eq!(scenery.nearest([10.0, 0.0, 0.0], 3.0), None);
    assert_eq!(Scenery::default().nearest([0.0; 3], f32::INFINITY), None);
}

#[test]
fn a_height_field_agrees_with_the_mesh_of_its_triangles() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let heights: Vec<f32> = (0..12 * 9).map(|_| random.random_range(0.0..1.5)).collect();
    let steps = [[2.0, 0.0, 0.0], [0.0, 0.0, -1.5]];
    let field = Scenery::builder().height_field([5.0, 1.0, 0.0], steps, 12, &heights).build().unwrap();
    let vertex =
        |(n, &height): (u32, _)| [5.0 + 2.0 * f64::from(n % 12), 1.0 + f64::from(height), -1.5 * f64::from(n / 12)];
    let cells = (0..12 * 8).filter(|n| n % 12 < 11);
    let triangles: Vec<_> = cells.flat_map(|n| [[n, n + 1, n + 13], [n, n + 13, n + 12]]).collect();
    let mesh =
        Scenery::builder().mesh(&(0..).zip(&heights).map(vertex).collect::<Vec<_>>(), &triangles).build().unwrap();
    for _ in 0..1000 {
        let point = [random.random_range(7.0..25.0), random.random_range(0.5..3.5), random.random_range(-10.0..-2.0)];
        let [expected, found] = [&mesh, &field].map(|scenery| scenery.nearest(point, 5.0).unwrap().distance);
        assert!((expected - found).abs() < 1e-3, "{point:?}: {expected} and {found}");
    }
    assert_eq!(field.nearest([0.0; 3], 100.0), None);
    let ragged = Scenery::builder().height_field([0.0; 3], steps, 12, &heights[1..]);
    assert_eq!(ragged.build().unwrap_err(), SceneryError::HeightField);
}

#[test]
fn a_bad_part_is_refused_by_name() {
    let refusal = |builder: SceneryBuilder| builder.build().unwrap_err();
    assert_eq!(refusal(Scenery::builder().sphere([f64::NAN; 3], 1.0)), SceneryError::Shape("sphere"));
    assert_eq!(refusal(Scenery::builder().cylinder([0.0; 3], -1.0, 1.0)), SceneryError::Shape("cylinder"));
    assert_eq!(refusal(Scenery::builder().cuboid([0.0; 3], [1.0; 3], [0.0; 4])), SceneryError::Shape("cuboid"));
    let vertices = [[0.0; 3], [1.0; 3], [f64::INFINITY; 3]];
    assert_eq!(refusal(Scenery::builder().mesh(&vertices, &[[0, 1, 2]])), SceneryError::Shape("triangle"));
    assert_eq!(
        refusal(Scenery::builder().mesh(&vertices, &[[0, 1, 3]])),
        SceneryError::Index { index: 3, vertices: 3 }
    );
}
