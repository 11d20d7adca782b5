//! What is printed, in place of a screen.

use std::collections::BTreeMap;

use forerun::EntityId;
use forerun_arena::game::{DOOR, PLAYER, ROCKET, TRUCK, WALLS, World};
use forerun_arena::net::{GameClient, LocalPlayer, Viewing};

/// Each player's rifle hits and kills on the server.
#[derive(Default)]
pub struct Scores(BTreeMap<EntityId, (u32, u32)>);

impl Scores {
    pub fn follow(&mut self, world: &World) {
        for (&id, player) in &world.players {
            if self.0.insert(id, (player.rifle_hits, player.kills)).is_none() {
                println!("server: player {} joins after {:.0} s", id.0, world.time().as_secs());
            }
        }
        for (id, (hits, kills)) in self.0.extract_if(.., |id, _| !world.players.contains_key(id)) {
            println!("server: player {} leaves. Rifle hits: {hits}. Kills: {kills}", id.0);
        }
    }
}

pub fn kill_cam(me: &LocalPlayer, &Viewing { killer, frames, killers_shots, killers_path }: &Viewing) {
    let metres = killers_path.map_or(0.0, |[from, to]| from.distance(to));
    println!(
        "player {}: killed. In {frames} frames of kill-cam, player {} moves {metres:.1} m. Shots fired: {killers_shots}",
        me.id.0, killer.0
    );
}

pub fn summary(me: &LocalPlayer, client: &GameClient, seconds: u32) {
    println!(
        "player {}: predicted {} of {} states exactly, claimed {} rifle hits, heard {} shots, and was sent {} B/s",
        me.id.0,
        me.confirmations - me.corrections,
        me.confirmations,
        client.hits_claimed,
        client.shots_heard,
        client.receiver().stats().bytes / u64::from(seconds)
    );
}

/// The hall from above, with a character for each 2 m by 4 m.
pub fn map(me: &LocalPlayer, client: &GameClient) {
    let cell =
        |x: f64, z: f64| (((z + 46.0) / 4.0).clamp(0.0, 22.0) as usize, ((x + 43.0) / 2.0).clamp(0.0, 42.0) as usize);
    let mut rows = [[' '; 43]; 23];
    for wall in WALLS.iter().filter(|wall| wall.min.y < 0.0 && wall.max.y > 0.0) {
        let [(top, left), (bottom, right)] = [wall.min, wall.max].map(|corner| cell(corner.x.into(), corner.z.into()));
        rows[top..=bottom].iter_mut().for_each(|row| row[left..=right].fill('#'));
    }
    let symbols = BTreeMap::from([(PLAYER, 'p'), (TRUCK, 'T'), (ROCKET, '*'), (DOOR, 'D')]);
    let others = client.receiver().poses().filter_map(|(id, pose)| Some((*symbols.get(client.kinds.get(&id)?)?, pose)));
    for (symbol, pose) in others.chain([('@', client.camera)]) {
        let (row, column) = cell(pose.position[0], pose.position[2]);
        rows[row][column] = symbol;
    }
    let picture = rows[1..22].iter().map(|row| format!("\n    {}", String::from_iter(row))).collect::<String>();
    println!("player {}: I (@) see players (p), the truck (T), doors (D) and rockets (*):{picture}", me.id.0);
}
