//! One file for each command. The doc comment on its `Args` is its help.

mod compare;
mod completions;
mod convert;
mod decode;
mod demo;
mod fit;
mod inspect;
mod predict;
mod replay;
mod reproduce;
mod simulate;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "only one is ever made")]
pub enum Command {
    Demo(demo::Args),
    Simulate(simulate::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Fit(fit::Args),
    Predict(predict::Args),
    Replay(replay::Args),
    Compare(compare::Args),
    Decode(decode::Args),
    Reproduce(reproduce::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Demo(args) => demo::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Convert(args) => convert::run(args),
            Self::Fit(args) => fit::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Decode(args) => decode::run(args),
            Self::Reproduce(args) => reproduce::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
