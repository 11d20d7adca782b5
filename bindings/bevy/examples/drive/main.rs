//! Drive a car, and see it as another player would over a bad link.
//!
//! `cargo run --release --example drive --features example-window`

mod game;

use bevy::camera::ScalingMode;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_forerun::ForerunSystems;

use crate::game::{Controls, FIELD, Ghost, Player, Remote};

const HELP: &str = "Solid cars are the truth, and white ones what the other player sees. Yours is orange.
Arrows or WASD drive. 1, 2 and 3 choose the link. Tab predicts or interpolates. R teleports to the start.
The window's title has the bytes and the error.";
const CAR: Vec2 = Vec2::new(1.8, 4.0);

/// A sprite that shows this car, or its ghost.
#[derive(Component)]
struct Shows {
    car: Entity,
    is_ghost: bool,
}

fn main() -> AppExit {
    println!("{HELP}");
    App::new()
        .add_plugins((DefaultPlugins, game::plugin))
        .insert_resource(ClearColor(Color::BLACK))
        .add_systems(Startup, set_scene)
        .add_systems(Update, (read_keys, show_status.run_if(on_real_timer(std::time::Duration::from_millis(250)))))
        .add_systems(PostUpdate, move_sprites.after(ForerunSystems::SendPackets).before(TransformSystems::Propagate))
        .run()
}

fn set_scene(cars: Query<(Entity, Has<Player>), With<Ghost>>, mut commands: Commands) {
    let view = 2.0 * FIELD + CAR.y;
    let scaling_mode = ScalingMode::AutoMin { min_width: view.x, min_height: view.y };
    commands.spawn((
        Camera2d,
        Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() }),
    ));
    commands.spawn(Sprite::from_color(Color::srgb(0.12, 0.15, 0.14), view));

    for (car, is_player) in &cars {
        let paint = if is_player { Color::srgb(1.0, 0.5, 0.1) } else { Color::srgb(0.2, 0.5, 0.9) };
        let windscreen = Sprite::from_color(Color::BLACK, Vec2::new(1.4, 0.6));
        commands
            .spawn((Sprite::from_color(paint, CAR), Shows { car, is_ghost: false }))
            .with_child((windscreen, Transform::from_xyz(0.0, 0.8, 0.1)));
        commands.spawn((Sprite::from_color(Color::WHITE.with_alpha(0.6), CAR + 0.5), Shows { car, is_ghost: true }));
    }
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>, mut controls: ResMut<Controls>, mut remote: NonSendMut<Remote>) {
    use KeyCode::{
        ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Digit1, Digit2, Digit3, KeyA, KeyD, KeyR, KeyS, KeyW, Tab,
    };

    let axis =
        |more: [KeyCode; 2], less: [KeyCode; 2]| f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less));
    controls.throttle = axis([ArrowUp, KeyW], [ArrowDown, KeyS]);
    controls.steer = axis([ArrowLeft, KeyA], [ArrowRight, KeyD]);
    controls.reset |= keys.just_pressed(KeyR);
    if let Some(link) = [Digit1, Digit2, Digit3].into_iter().position(|key| keys.just_pressed(key)) {
        remote.choose_link(link);
    }
    if keys.just_pressed(Tab) {
        remote.toggle_delay();
    }
}

/// The cars drive on the ground, and are seen from above.
fn move_sprites(mut sprites: Query<(&Shows, &mut Transform)>, cars: Query<(&Transform, &Ghost), Without<Shows>>) {
    for (shows, mut sprite) in &mut sprites {
        let Ok((&truth, ghost)) = cars.get(shows.car) else { continue };
        // Until it has arrived, a ghost waits behind the field.
        let (pose, layer) =
            if shows.is_ghost { ghost.0.map_or((truth, -1.0), |ghost| (ghost, 1.0)) } else { (truth, 2.0) };
        sprite.translation = Vec3::new(pose.translation.x, -pose.translation.z, layer);
        sprite.rotation = Quat::from_rotation_z(pose.rotation.to_euler(EulerRot::YXZ).0);
    }
}

fn show_status(mut window: Single<&mut Window>, remote: NonSend<Remote>) {
    window.title = remote.status();
}
