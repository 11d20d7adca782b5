//! Recognises a replay, and converts it to a trace.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::mem::{Discriminant, discriminant};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use forerun::{Channel, ChannelId, EntityId, Kind};
use forerun_replay::{MAGIC, Player};
use forerun_trace::{OutputFile, Recorder, RecorderBuilder, limits};

use crate::trace_args::TraceArgs;
use crate::{output, progress};

/// The most pulses that a trace's row holds.
const MOST_PULSES: f64 = 255.0;

/// The name of the column for each channel and sort.
type ChannelColumns = HashMap<(ChannelId, Discriminant<Channel>), String>;

/// Only a regular file is looked into, since reading a pipe would use up its start.
pub fn is_replay(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

/// For the commands that read traces.
pub fn refuse(path: &Path) -> anyhow::Result<()> {
    let name = path.display();
    ensure!(
        !is_replay(path),
        "{name} is a replay; make a trace of it with `forerun convert {name} --out trace.csv.gz`"
    );
    Ok(())
}

pub fn convert(path: &Path, out: &Path, flags: &TraceArgs) -> anyhow::Result<()> {
    let name = path.display();
    ensure!(
        *flags == TraceArgs::default(),
        "{name} is a replay, so the flags for reading a log do not apply; give only --out"
    );
    let mut player = Player::open(path).with_context(|| name.to_string())?;
    let (builder, columns) = declare_channels(&player).with_context(|| name.to_string())?;
    let file = OutputFile::create(out)?;
    let rows = {
        let _spinner = progress::spinner(format!("converting {name}"));
        write_trace(&mut player, builder, &columns, file).with_context(|| format!("cannot convert {name}"))?
    };
    if let Some(damage) = player.damage() {
        let (start, end) = player.span();
        output::warn(format_args!("{name}: {damage}; the first {:.1} s were converted", end.secs_since(start)));
    }
    if player.is_from_viewer() {
        output::warn(format_args!(
            "{name} holds what a viewer drew, which is not the true motion; fit profiles to a sender's replays"
        ));
    }
    output::wrote_rows(rows, out);
    Ok(())
}

/// A channel whose name is unknown, or cannot head a column, is named after its hash.
fn declare_channels(player: &Player) -> anyhow::Result<(RecorderBuilder, ChannelColumns)> {
    let (mut builder, mut columns) = (Recorder::builder(), ChannelColumns::new());
    for (id, name, channel) in player.declared_channels() {
        let count = columns.len();
        let column = columns.entry((id, discriminant(&channel))).or_insert_with(|| {
            if !name.is_empty() && builder.clone().channels([(name, channel)]).start(io::sink()).is_ok() {
                return name.to_owned();
            }
            let column = format!("{:08x}_{count}", id.to_bits());
            output::warn(format_args!("a channel's name, {name:?}, is unknown or unusable, so it is called {column}"));
            column
        });
        builder = builder.channels([(column.as_str(), channel)]);
        ensure!(columns.len() <= limits::CHANNELS, "a trace holds at most {} channels", limits::CHANNELS);
    }
    Ok((builder, columns))
}

/// Returns the number of rows.
fn write_trace(
    player: &mut Player,
    builder: RecorderBuilder,
    columns: &ChannelColumns,
    file: OutputFile,
) -> anyhow::Result<u64> {
    // The header needs the number of inputs, which only the states tell.
    let (mut inputs, mut kinds) = (player.input_names().to_vec(), HashMap::new());
    player.visit_rows(|row| {
        kinds.entry(row.kind).or_insert_with(String::new);
        inputs.extend((inputs.len()..row.state.inputs().len()).map(|index| format!("unnamed_{}", index + 1)));
        anyhow::Ok(())
    })?;
    for (&kind, name) in &mut kinds {
        *name = kind_name(player, kind);
    }

    let mut recorder = builder.inputs(inputs).flush_interval(Duration::MAX).start(file)?;
    let (mut lives, mut values, mut rows, mut lost_pulses) = (Lives::default(), Vec::new(), 0, 0.0);
    player.visit_rows(|row| {
        values.clear();
        for &(id, channel, value) in row.channels {
            let kept = if channel == Channel::Pulse { value.min(MOST_PULSES) } else { value };
            lost_pulses += value - kept;
            values.push((ChannelId::named(&columns[&(id, discriminant(&channel))]), kept));
        }
        rows += 1;
        let entity = lives.name(row.entity, row.life)?;
        anyhow::Ok(recorder.record_with_channels(row.time, entity, &kinds[&row.kind], &row.state, &values)?)
    })?;
    recorder.finish()?.commit()?;
    if lost_pulses > 0.0 {
        output::warn(format_args!("{lost_pulses} pulses were left out, as a row holds at most {MOST_PULSES}"));
    }
    Ok(rows)
}

fn kind_name(player: &Player, kind: Kind) -> String {
    let unknown = || {
        let name = format!("{:08x}", kind.to_bits());
        output::warn(format_args!(
            "the game's config did not name a kind, so it is called {name}; a profile will not match it to the game's \
             kind until you rename it in the trace, or record with `kind_named`"
        ));
        name
    };
    if kind == Kind::UNNAMED { String::new() } else { player.kind_name(kind).map_or_else(unknown, str::to_owned) }
}

/// Each id's latest life, and how many it has had. A trace has no despawns, so a later life needs a name of its own.
#[derive(Default)]
struct Lives {
    latest: HashMap<EntityId, (u64, u32)>,
}

impl Lives {
    fn name(&mut self, entity: EntityId, life: u64) -> anyhow::Result<String> {
        ensure!(self.latest.len() <= limits::TRACKS, "a trace holds at most {} entities", limits::TRACKS);
        let (latest, count) = self.latest.entry(entity).or_insert((life, 1));
        *count += u32::from(std::mem::replace(latest, life) != life);
        Ok(if *count == 1 { entity.0.to_string() } else { format!("{}#{count}", entity.0) })
    }
}
