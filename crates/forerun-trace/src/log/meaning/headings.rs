//! What a column's name says about it.

use super::roles::{Part, Role};
use super::units;
use crate::channels::SORTS;
use crate::{limits, names};

/// Known names, in order of preference, in lower case and with no separators between words.
const ENTITY: [&str; 32] = [
    "entity",
    "entityid",
    "netid",
    "networkid",
    "playerid",
    "actorid",
    "objectid",
    "agentid",
    "avatarid",
    "vehicleid",
    "carid",
    "unitid",
    "userid",
    "clientid",
    "trackid",
    "id",
    "uid",
    "guid",
    "player",
    "actor",
    "object",
    "agent",
    "avatar",
    "character",
    "vehicle",
    "car",
    "gameobject",
    "entityname",
    "playername",
    "actorname",
    "objectname",
    "name",
];
const KIND: [&str; 6] = ["kind", "entitykind", "entitytype", "objecttype", "type", "class"];
const POINT: [&str; 6] = ["point", "joint", "jointname", "bone", "bonename", "tracker"];

const TIME_WORDS: [&str; 9] =
    ["time", "timestamp", "stamp", "datetime", "elapsed", "clock", "epoch", "gametime", "realtime"];
const FRAME_WORDS: [&str; 5] = ["frame", "frames", "tick", "ticks", "step"];
const COUNT_WORDS: [&str; 11] =
    ["number", "num", "no", "count", "index", "id", "server", "game", "sim", "physics", "utc"];
const DURATION_WORDS: [&str; 4] = ["delta", "dt", "scale", "zone"];

const PART_WORDS: [(Part, &[&str]); 4] = [
    (Part::AngularVelocity, &["angular", "ang", "angvel", "angularvelocity", "omega", "spin"]),
    (Part::Velocity, &["velocity", "vel", "linvel", "linearvelocity", "speed"]),
    (
        Part::Rotation,
        &[
            "rotation",
            "rot",
            "orientation",
            "orient",
            "ori",
            "quaternion",
            "quat",
            "q",
            "euler",
            "eulerangles",
            "angles",
            "angle",
            "rotator",
        ],
    ),
    (
        Part::Position,
        &[
            "position",
            "pos",
            "location",
            "loc",
            "translation",
            "coord",
            "coords",
            "coordinate",
            "coordinates",
            "origin",
        ],
    ),
];
const PART_LETTERS: [(&str, Part); 6] = [
    ("p", Part::Position),
    ("t", Part::Position),
    ("q", Part::Rotation),
    ("r", Part::Rotation),
    ("v", Part::Velocity),
    ("w", Part::AngularVelocity),
];
const FILLER_WORDS: [&str; 6] = ["world", "global", "transform", "linear", "pose", "axis"];
/// Vectors with `x`, `y` and `z` that are not where something is.
const OTHER_VECTORS: [&str; 19] = [
    "acceleration",
    "accel",
    "acc",
    "force",
    "torque",
    "scale",
    "size",
    "forward",
    "fwd",
    "up",
    "normal",
    "direction",
    "dir",
    "gaze",
    "gyro",
    "gravity",
    "mouse",
    "stick",
    "thumbstick",
];

/// What was parsed from a column's name.
#[derive(Debug, Default)]
pub(super) struct Heading {
    pub role: Option<Role>,
    /// If several columns could fill a role, the one with the lowest rank is chosen.
    pub rank: usize,
    /// From `x_cm` or `Time (ms)`, in lower case; empty if there is none.
    pub unit: String,
    /// It says "position" or the like, and not only `x`.
    pub names_its_part: bool,
    /// Its axis is a number, as in `pos[0]` or `q3`, and not a letter.
    pub numbered: bool,
    /// It counts frames or ticks.
    pub counts_frames: bool,
    /// A channel's, from after a tilde; zero if there is none.
    pub tolerance: f32,
}

/// Whether `name` is a column name that the reader knows. A line with several of these is probably a header.
pub(in crate::log) fn is_known_heading(name: &str) -> bool {
    name.len() <= limits::NAME_BYTES
        && (Heading::parse(name).role.is_some() || Heading::parse(&format!("{name}.x")).names_its_part)
}

pub(in crate::log) fn is_name_heading(name: &str) -> bool {
    matches!(Heading::parse(name).role, Some(Role::Entity | Role::Kind | Role::Point))
}

impl Heading {
    pub fn parse(name: &str) -> Self {
        if name.len() > 2 * limits::NAME_BYTES {
            return Self::default();
        }
        if let Some(input) = name.strip_prefix("input_").filter(|input| names::check_input(input).is_ok()) {
            return Self { role: Some(Role::Input(input.to_owned())), ..Self::default() };
        }
        if let Some(heading) = extra_or_channel(name) {
            return heading;
        }
        let (mut words, mut unit) = words_and_unit(name);
        let joined = words.concat();
        let rank_in = |names: &[&str]| names.iter().position(|name| *name == joined);
        for (role, names) in [(Role::Entity, &ENTITY[..]), (Role::Kind, &KIND), (Role::Point, &POINT)] {
            if let Some(rank) = rank_in(names) {
                return Self { role: Some(role), rank, ..Self::default() };
            }
        }
        if words.len() > 1 && ["input", "inputs"].contains(&words[0].as_str()) {
            let input = Some(words[1..].join("_")).filter(|input| names::check_input(input).is_ok());
            return Self { role: input.map(Role::Input), ..Self::default() };
        }
        if unit.is_empty() && words.len() > 1 {
            unit = words.pop_if(|last| units::is_unit(last) && last != "foot").unwrap_or_default();
        }
        motion(&words, &unit).or_else(|| time(&words)).map_or_else(Self::default, |heading| Self {
            unit: if heading.unit.is_empty() { unit } else { heading.unit },
            ..heading
        })
    }
}

/// `extra_number_0` or `channel_smooth_scale~0.01`. These take two fixed words, so that a log's own `extra_1` or
/// `channel_id` is not one.
pub(super) fn extra_or_channel(heading: &str) -> Option<Heading> {
    let mut words = heading.splitn(3, ['_', ' ', '-', '.']);
    let (first, second, rest) = (words.next()?, words.next()?, words.next()?);
    if first.eq_ignore_ascii_case("extra") && second.eq_ignore_ascii_case("number") {
        return Some(Heading { role: Some(Role::Extra(rest.parse().ok()?)), ..Heading::default() });
    }
    let is_named = |(word, _): &(&str, _)| first.eq_ignore_ascii_case("channel") && second.eq_ignore_ascii_case(word);
    let sort = SORTS.iter().position(is_named)?;
    let rest = rest.split_once('(').map_or(rest, |(before_unit, _)| before_unit).trim_end();
    let (name, tolerance) = rest.split_once('~').unwrap_or((rest, "0"));
    Some(Heading {
        role: Some(Role::Channel { sort, name: name.to_owned() }),
        // One that is no number is refused later, with the channel's name.
        tolerance: tolerance.parse().unwrap_or(f32::NAN),
        ..Heading::default()
    })
}

/// The lower-case words of `LeftHand_posX (cm)`, and the unit in its brackets.
pub(super) fn words_and_unit(name: &str) -> (Vec<String>, String) {
    let bracketed = name.split_once(['(', '[']).and_then(|(before, rest)| Some((before, rest.split_once([')', ']'])?)));
    let (text, unit) = match bracketed.filter(|(_, (inner, _))| units::is_unit(inner.trim())) {
        Some((before, (inner, after))) => (format!("{before} {after}"), units::in_short(inner.trim())),
        None => (name.to_owned(), String::new()),
    };
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let letters: Vec<char> = run.chars().collect();
        let mut word = String::new();
        for (at, letter) in letters.iter().enumerate() {
            let before_small = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if at > 0 && letter.is_uppercase() && (!letters[at - 1].is_uppercase() || before_small) {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    (words, unit)
}

fn time(words: &[String]) -> Option<Heading> {
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let joined = words.concat();
    let heading =
        |rank, unit: &str| Heading { role: Some(Role::Time), rank, unit: unit.to_owned(), ..Heading::default() };
    // `timems` and `TIMESTAMPMS` show no break between their words.
    let run_together =
        TIME_WORDS.iter().filter_map(|word| joined.strip_prefix(word)).find(|unit| units::time(unit).is_some());
    if joined == "time" {
        Some(heading(0, ""))
    } else if has(&DURATION_WORDS) {
        None
    } else if has(&TIME_WORDS) || joined == "t" || joined == "ts" {
        Some(heading(1, ""))
    } else if let Some(unit) = run_together.or(units::time(&joined).map(|_| joined.as_str())) {
        Some(heading(1, unit))
    } else {
        let counts =
            words.iter().all(|word| FRAME_WORDS.contains(&word.as_str()) || COUNT_WORDS.contains(&word.as_str()));
        (counts && has(&FRAME_WORDS)).then(|| Heading { counts_frames: true, ..heading(2, "") })
    }
}

fn part_of(word: &str) -> Option<Part> {
    PART_WORDS.iter().find(|(_, words)| words.contains(&word)).map(|(part, _)| *part)
}

/// The axis that a word names, with the part if it names that too (`posx`, `vx`, `yaw`), and any number (`x1`).
fn axis_word(word: &str) -> Option<(usize, Option<Part>, &str)> {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &word[stem.len()..];
    let yaw_pitch_roll = [("yaw", 0), ("heading", 0), ("facing", 0), ("pitch", 1), ("roll", 2)];
    if let Some((_, axis)) = yaw_pitch_roll.iter().find(|(name, _)| *name == stem) {
        return Some((*axis, Some(Part::YawPitchRoll), number));
    }
    ['x', 'y', 'z', 'w'].into_iter().enumerate().find_map(|(axis, letter)| {
        let by_letter = |prefix: &str| PART_LETTERS.iter().find(|(name, _)| *name == prefix).map(|(_, part)| *part);
        let part = match stem.strip_suffix(letter) {
            Some("") => None,
            Some(prefix) => Some(part_of(prefix).or_else(|| by_letter(prefix))?),
            None => Some(part_of(stem.strip_prefix(letter)?)?),
        };
        Some((axis, part, number))
    })
}

/// The axis that a last word gives by number, with the part if it names that too (`q0`).
fn axis_number(word: &str) -> Option<(usize, Option<Part>, &str)> {
    let (axis, stem) = ['0', '1', '2', '3']
        .into_iter()
        .enumerate()
        .find_map(|(axis, digit)| Some((axis, word.strip_suffix(digit)?)))?;
    Some((axis, if stem.is_empty() { None } else { Some(part_of(stem)?) }, ""))
}

fn motion(words: &[String], unit: &str) -> Option<Heading> {
    let lettered = words.iter().enumerate().rev().find_map(|(at, word)| Some((at, axis_word(word)?)));
    let numbered =
        words.last().and_then(|last| Some((words.len() - 1, axis_number(last)?))).filter(|_| lettered.is_none());
    let (at, (axis, own_part, number)) = match words {
        // A 2D game logs a single angle, which is the yaw.
        [only] if ["rotation", "angle", "orientation"].contains(&only.as_str()) => {
            (0, (0, Some(Part::YawPitchRoll), ""))
        }
        _ => lettered.or(numbered)?,
    };
    let others = || words.iter().enumerate().filter(|(index, _)| *index != at).map(|(_, word)| word.as_str());
    let named = |part| others().any(|word| part_of(word) == Some(part));
    let worded = PART_WORDS.iter().map(|(part, _)| *part).find(|&part| named(part));
    let part = match (own_part, worded) {
        (Some(Part::YawPitchRoll), Some(Part::AngularVelocity | Part::Velocity)) => return None,
        (None, None) if numbered.is_some() => return None,
        (Some(Part::Velocity), Some(Part::AngularVelocity)) => Some(Part::AngularVelocity),
        (None, None) if unit.ends_with("/s²") => return None,
        (None, None) if unit.ends_with("/s") && units::angle(unit).is_some() => Some(Part::AngularVelocity),
        (None, None) if unit.ends_with("/s") => Some(Part::Velocity),
        _ => own_part.or(worded),
    };
    let prefix = others()
        .chain([number])
        .filter(|word| !word.is_empty() && part_of(word).is_none() && !FILLER_WORDS.contains(word));
    let prefix: Vec<&str> = prefix.collect();
    if prefix.iter().any(|word| OTHER_VECTORS.contains(word)) || (axis == 3 && part != Some(Part::Rotation)) {
        return None;
    }
    // A column with exactly the trace format's name ranks above any other for the same role.
    let exact = words.len() == 1
        && numbered.is_none()
        && (words[0].len() <= 2 || ["yaw", "pitch", "roll"].contains(&words[0].as_str()));
    let role = Role::Motion { prefix: prefix.join("_"), part: part.unwrap_or(Part::Position), axis };
    Some(Heading {
        role: Some(role),
        rank: usize::from(!exact),
        names_its_part: part.is_some(),
        numbered: numbered.is_some(),
        ..Heading::default()
    })
}
