//! `-entry`, and the flags that belong to the one before them.

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::profile::Profile;

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Option<String>,
    /// How many `-specialize` belong to earlier ones.
    pub earlier_arguments: usize,
}

/// Empty if every marked entry point is wanted.
#[derive(Debug)]
pub struct EntryPoints(pub Vec<EntryPoint>);

#[derive(Args)]
struct Written {
    /// Compile only this function, which needs no [shader] attribute [default: every entry point]
    #[arg(long, value_name = "NAME")]
    entry: Vec<String>,

    /// The stage of the entry point before it: compute, vertex or fragment
    #[arg(long, hide_possible_values = true, value_parser = [
        "compute", "vertex", "fragment", "pixel", "geometry", "hull", "tesscontrol", "domain", "tesseval", "mesh",
        "amplification", "task", "raygeneration", "intersection", "anyhit", "closesthit", "miss", "callable",
    ])]
    stage: Vec<String>,
}

impl Args for EntryPoints {
    fn augment_args(command: Command) -> Command {
        Written::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Written::augment_args_for_update(command)
    }
}

impl FromArgMatches for EntryPoints {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let Written { mut entry, stage } = Written::from_arg_matches(matches)?;
        let profiles = matches.get_many::<Profile>("profile").into_iter().flatten();
        let implied =
            places("profile").zip(profiles).filter_map(|(at, profile)| Some((at, profile.stage?.to_owned())));
        let stages: Vec<_> = implied.chain(places("stage").zip(stage)).collect();
        if entry.is_empty() && !stages.is_empty() {
            entry.push("main".into());
        }
        let mut entries: Vec<_> =
            entry.into_iter().map(|name| EntryPoint { name, stage: None, earlier_arguments: 0 }).collect();
        for (entry, start) in entries.iter_mut().zip(places("entry")).skip(1) {
            entry.earlier_arguments = places("specialize").filter(|&at| at < start).count();
        }
        for (at, stage) in stages {
            let owner =
                if entries.len() == 1 { 1 } else { places("entry").filter(|&entry| entry < at).count() };
            let message = "with several entry points, a stage must follow its `-entry`";
            let owner =
                owner.checked_sub(1).ok_or_else(|| clap::Error::raw(ErrorKind::ArgumentConflict, message))?;
            entries[owner].stage = Some(stage);
        }
        Ok(Self(entries))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
