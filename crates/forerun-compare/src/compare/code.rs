//! A setting as code, in each language that forerun has.

use std::collections::BTreeSet;

use forerun::Channel;
use forerun_lab::values::{Declarations, Place};

use super::ForerunSetting;

const FIT: &str = "Write game.profile with: forerun fit TRACE... --out game.profile";
const AXES: &str = "Name your game's axes. If its unit is not the metre, give that too, and convert the tolerances.";
const BONES: &str = "Declare any bones, or take a preset: see docs/rigs.md.";

/// Everything that a config is built from.
pub(crate) struct Code<'a> {
    setting: ForerunSetting,
    kinds: Vec<Kind<'a>>,
}

/// A kind that has more than a pose.
struct Kind<'a> {
    name: &'a str,
    /// The tolerance of each extra number, or `None` for a stepped one.
    extras: Vec<Option<f32>>,
    channels: Vec<(&'a str, Channel)>,
    joints: Option<usize>,
}

pub(super) fn load_profile() -> String {
    format!("// {FIT}\nlet profile = forerun::Profile::from_bytes(&std::fs::read(\"game.profile\")?)?;\n")
}

/// A string literal of C# or JavaScript.
fn quoted(text: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some(plain @ ' '..='~') if !"\"\\".contains(plain) => plain.to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}

/// A string literal of C, where two question marks may begin a trigraph.
fn quoted_in_c(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// A channel's sort as Rust names it, and its tolerance if it has one.
fn sort_of(channel: Channel) -> (String, Option<f32>) {
    let name = format!("{channel:?}").split('(').next().unwrap_or_default().to_owned();
    match channel {
        Channel::Smooth(tolerance) | Channel::Angle(tolerance) => (name, Some(tolerance)),
        _ => (name, None),
    }
}

/// Each item on a line of its own, between `before` and `after`.
fn lines(before: &str, items: impl IntoIterator<Item = String>, after: &str) -> String {
    items.into_iter().map(|item| format!("{before}{item}{after}\n")).collect()
}

impl<'a> Code<'a> {
    pub fn new(setting: &ForerunSetting, declared: &'a Declarations) -> Self {
        let rigs = || declared.rigs().filter(|_| setting.sends_rigs());
        let names: BTreeSet<&str> = declared.kinds().chain(rigs().map(|(name, _)| name)).collect();
        let kind = |name: &'a str| {
            let (extras, channels): (Vec<_>, Vec<_>) =
                declared.of_kind(name).iter().partition(|value| matches!(value.place, Place::Extra(_)));
            Kind {
                name,
                extras: extras.iter().map(|value| sort_of(value.sort).1).collect(),
                channels: channels.iter().map(|value| (value.name.as_str(), value.sort)).collect(),
                joints: rigs().find(|(kind, _)| *kind == name).map(|(_, rig)| rig.joints().len()),
            }
        };
        Self { setting: *setting, kinds: names.into_iter().map(kind).collect() }
    }

    /// Each language's name, and the code in it.
    pub fn in_each_language(&self) -> [(&'static str, String); 4] {
        [("Rust", self.rust()), ("C and C++", self.c()), ("C#", self.csharp()), ("JavaScript", self.javascript())]
    }

    /// The tick is no part of a config, but matters as much.
    fn tick(&self) -> String {
        format!("Tick the sender {} times a second.", self.setting.tick_hz)
    }

    /// The calls that set the usual replication, which `spell` makes from a setting's name and its value. `per_second`
    /// is the unit of time.
    fn settings(&self, pi: &str, per_second: f64, spell: impl Fn(&str, String) -> String) -> Vec<String> {
        let ours = &self.setting;
        let time = |ms: u64| (ms as f64 * per_second / 1e3).to_string();
        let settings = [
            ("tolerance", Some(ours.tolerance_m.to_string())),
            ("angle_tolerance", Some(format!("{} * {pi} / 180", ours.angle_tolerance_deg))),
            ("predictor", ours.predictor.map(quoted)),
            ("blender", ours.blender.map(quoted)),
            ("interval", ours.interval_ms.map(time)),
            ("delay", (ours.delay_ms > 0).then(|| time(ours.delay_ms))),
        ];
        settings.into_iter().filter_map(|(name, value)| Some(spell(name, value?))).collect()
    }

    pub fn rust(&self) -> String {
        let (ours, tick) = (&self.setting, self.tick());
        let millis = |ms: u64| format!("std::time::Duration::from_millis({ms})");
        let calls = [
            Some(format!("tolerance({:?})", ours.tolerance_m)),
            Some(format!("angle_tolerance({}_f32.to_radians())", ours.angle_tolerance_deg)),
            ours.predictor.map(|name| format!("predictor_named({name:?})")),
            ours.blender.map(|name| format!("blender_named({name:?})")),
            ours.interval_ms.map(|ms| format!("interval({})", millis(ms))),
            (ours.delay_ms > 0).then(|| format!("delay(forerun::Delay::Fixed({}))", millis(ours.delay_ms))),
        ];
        let calls: String = calls.into_iter().flatten().map(|call| format!("\n    .{call}")).collect();
        let of_kind = |kind: &Kind| {
            let extras = kind.extras.iter().map(|extra| match extra {
                Some(tolerance) => format!(".extra(forerun::Extra::Smooth({tolerance:?}))"),
                None => ".extra(forerun::Extra::Stepped)".to_owned(),
            });
            let channels =
                kind.channels.iter().map(|(name, sort)| format!(".channel({name:?}, forerun::Channel::{sort:?})"));
            let rig = kind.joints.into_iter().flat_map(|count| {
                let joints = format!("(0..{count}).map(|joint| forerun::Joint::free(&joint.to_string()))");
                [format!("// {BONES}"), format!(".rig(forerun::Rig::new({joints})?)")]
            });
            let calls: String = extras.chain(channels).chain(rig).map(|call| format!("\n        {call}")).collect();
            format!("\n    .kind_named({:?}, replication.clone(){calls})", kind.name)
        };
        let mut kinds: String = self.kinds.iter().map(of_kind).collect();
        kinds.extend((!kinds.is_empty()).then_some("\n    "));
        let (load, with) = if ours.profile { (load_profile(), ".profile(&profile)") } else { Default::default() };
        format!(
            "{load}// {tick}\n\
             let replication = forerun::Replication::default(){calls};\n\
             let config = forerun::Config::builder(){with}{kinds}.replication(replication).build()?;"
        )
    }

    fn c(&self) -> String {
        let tick = self.tick();
        let usual = self.settings("3.14159265", 1.0, |name, value| format!("set_{name}(replication, {value})"));
        let of_kind = |kind: &Kind| {
            let extras = kind.extras.iter().map(|extra| match extra {
                Some(tolerance) => format!("add_smooth_extra(replication, {tolerance})"),
                None => "add_stepped_extra(replication)".to_owned(),
            });
            let channels = kind.channels.iter().map(|&(name, sort)| {
                let (sort, tolerance) = sort_of(sort);
                let (name, sort, tolerance) = (quoted_in_c(name), sort.to_uppercase(), tolerance.unwrap_or(0.0));
                format!("add_channel(replication, {name}, FORERUN_CHANNEL_{sort}, {tolerance})")
            });
            let rig = kind.joints.map_or_else(String::new, |count| {
                format!(
                    "    {{
        /* {BONES} */
        forerun_rig *rig = NULL;
        forerun_rig_new(&rig);
        for (int joint = 0; joint < {count}; joint++) {{
            char name[12];
            snprintf(name, sizeof name, \"%d\", joint);
            forerun_rig_add_joint(rig, name, FORERUN_NO_PARENT, 0);
        }}
        forerun_replication_set_rig(replication, rig);
        forerun_rig_free(rig);
    }}\n"
                )
            });
            let (values, name) =
                (lines("    forerun_replication_", extras.chain(channels), ";"), quoted_in_c(kind.name));
            format!(
                "\n    replication = usual_replication();\n{values}{rig}    \
                 forerun_config_set_kind_named(*config, {name}, replication);\n    \
                 forerun_replication_free(replication);\n"
            )
        };
        let (about, parameters, load) = match self.setting.profile {
            true => (
                format!("/* {FIT} */\n"),
                "const uint8_t *profile, size_t size, ",
                "    if (status == FORERUN_OK) status = forerun_config_set_profile(*config, profile, size);\n",
            ),
            false => Default::default(),
        };
        format!(
            "#include <forerun.h>
#include <stdio.h>

static forerun_replication *usual_replication(void) {{
    forerun_replication *replication = NULL;
    forerun_replication_new(&replication);
{}    return replication;
}}

/* {tick} */
{about}forerun_status new_config({parameters}forerun_config **config) {{
    /* {AXES} */
    forerun_status status = forerun_config_new(FORERUN_AXES_Y_UP, 1, config);
{load}    if (status != FORERUN_OK) return status;

    forerun_replication *replication = usual_replication();
    forerun_config_set_replication(*config, replication);
    forerun_replication_free(replication);
{}    return forerun_config_check(*config);
}}",
            lines("    forerun_replication_", usual, ";"),
            self.kinds.iter().map(of_kind).collect::<String>()
        )
    }

    fn csharp(&self) -> String {
        let tick = self.tick();
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let usual = self.settings("System.Math.PI", 1.0, |name, value| {
            format!("{} = {value}", name.split('_').map(capitalised).collect::<String>())
        });
        let of_kind = |(index, kind): (usize, &Kind)| {
            let extras = kind.extras.iter().map(|extra| match extra {
                Some(tolerance) => format!("Extras.Add(Extra.Smooth({tolerance}))"),
                None => "Extras.Add(Extra.Stepped)".to_owned(),
            });
            let channels = kind.channels.iter().map(|&(name, sort)| {
                let (sort, tolerance) = sort_of(sort);
                let tolerance = tolerance.map_or_else(String::new, |tolerance| format!(", {tolerance}"));
                format!("Channels.Add(EntityChannel.{sort}({}{tolerance}))", quoted(name))
            });
            let rig = kind.joints.map_or_else(String::new, |count| {
                format!(
                    "        // {BONES}
        using Rig rig{index} = kind{index}.Rig = new Rig();
        for (int joint = 0; joint < {count}; joint++) rig{index}.AddFree($\"{{joint}}\");\n"
                )
            });
            let values = lines(&format!("        kind{index}."), extras.chain(channels), ";");
            format!("        Replication kind{index} = options.Kinds[{}] = Usual();\n{values}{rig}", quoted(kind.name))
        };
        let (about, parameter, load) = match self.setting.profile {
            true => (format!("    // {FIT}\n"), "byte[] profile", ", Profile = profile"),
            false => Default::default(),
        };
        format!(
            "using Forerun;

public static class ForerunSettings
{{
    private static Replication Usual() => new Replication
    {{
{}    }};

    // {tick}
{about}    public static Config NewConfig({parameter})
    {{
        // {AXES}
        var options = new ConfigOptions(Axes.Unity) {{ Replication = Usual(){load} }};
{}        return new Config(options);
    }}
}}",
            lines("        ", usual, ","),
            self.kinds.iter().enumerate().map(of_kind).collect::<String>()
        )
    }

    fn javascript(&self) -> String {
        let tick = self.tick();
        let usual = self.settings("Math.PI", 1e3, |name, value| format!("{}: {value}", name.replace("_t", "T")));
        let of_kind = |kind: &Kind| {
            let extras = kind.extras.iter().map(|extra| match extra {
                Some(tolerance) => format!("{{ tolerance: {tolerance} }}"),
                None => quoted("stepped"),
            });
            let channels = kind.channels.iter().map(|&(name, sort)| match sort_of(sort) {
                (sort, Some(tolerance)) => format!("{}: {{ {}: {tolerance} }}", quoted(name), sort.to_lowercase()),
                (sort, None) => format!("{}: {}", quoted(name), quoted(&sort.to_lowercase())),
            });
            let (extras, channels) = (extras.collect::<Vec<_>>().join(", "), lines("          ", channels, ","));
            let rig = |count| {
                format!(
                    "// {BONES}\n        rig: Array.from({{ length: {count} }}, (_, joint) => ({{ name: String(joint) }}))"
                )
            };
            let parts = [
                (!extras.is_empty()).then(|| format!("extras: [{extras}]")),
                (!channels.is_empty()).then(|| format!("channels: {{\n{channels}        }}")),
                kind.joints.map(rig),
            ];
            format!("{}: {{\n{}      }}", quoted(kind.name), lines("        ", parts.into_iter().flatten(), ","))
        };
        let kinds = lines("      ", self.kinds.iter().map(of_kind), ",");
        let kinds = (!kinds.is_empty()).then(|| format!("kinds: {{\n{kinds}    }}"));
        let (imports, init) = match self.kinds.iter().any(|kind| kind.joints.is_some()) {
            true => ("{ Config } from \"forerun\";\nimport { initWithRigs } from \"forerun/rigs\"", "initWithRigs"),
            false => ("{ Config, init } from \"forerun\"", "init"),
        };
        let (about, profile) =
            if self.setting.profile { (format!("// {FIT}\n"), "profile") } else { Default::default() };
        let options = self.setting.profile.then(|| profile.to_owned()).into_iter().chain(usual).chain(kinds);
        format!(
            "import {imports};

// {tick}
{about}export async function newConfig({profile}) {{
  await {init}();
  return new Config({{
    // {AXES}
    axes: \"y-up\",
{}  }});
}}",
            lines("    ", options, ",")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fixtures are compiled: Rust's by `tests/compare`, and the others by the checks of each binding.
    /// `UPDATE_FIXTURES=1` rewrites them.
    #[test]
    fn the_code_of_a_setting_with_every_part_is_the_code_that_is_compiled() {
        let setting = ForerunSetting {
            blender: Some("snapshot"),
            interval_ms: Some(50),
            delay_ms: 150,
            ..ForerunSetting::new(true, Some("hold"))
        };
        let sorts = [Channel::Smooth(0.01), Channel::Angle(0.02), Channel::Integer, Channel::Flag, Channel::Pulse];
        let channels = ["fuel", "aim", "gear", "lights", "horn"].into_iter().zip(sorts).collect();
        let kinds = vec![
            Kind { name: "a \"café\" car??/", extras: vec![Some(0.5), None], channels, joints: None },
            Kind { name: "user", extras: vec![None], channels: Vec::new(), joints: Some(3) },
        ];
        let languages = Code { setting, kinds }.in_each_language();
        for ((_, code), extension) in languages.into_iter().zip(["rs", "c", "cs", "mjs"]) {
            let path = format!("{}/tests/fixtures/setting.{extension}", env!("CARGO_MANIFEST_DIR"));
            let code = if extension == "rs" { format!("{{\n{code}\nOk(config)\n}}\n") } else { code + "\n" };
            if std::env::var_os("UPDATE_FIXTURES").is_some() {
                std::fs::write(&path, &code).unwrap();
            }
            assert_eq!(code, std::fs::read_to_string(&path).unwrap().replace('\r', ""));
        }
    }
}
