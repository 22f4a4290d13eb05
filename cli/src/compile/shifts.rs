//! `-fvk-b-shift` and its kin.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use slang_compiler::gpu::{RegisterClass, Shift};

const FLAGS: [(&str, RegisterClass); 4] = [
    ("fvk-b-shift", RegisterClass::ConstantBuffer),
    ("fvk-t-shift", RegisterClass::ShaderResource),
    ("fvk-u-shift", RegisterClass::UnorderedAccess),
    ("fvk-s-shift", RegisterClass::Sampler),
];

#[derive(Debug)]
pub struct Shifts(pub Vec<Shift>);

impl Args for Shifts {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.map(|(name, _)| {
            let help =
                "For Vulkan, number this class of register as Direct3D does, plus N, in a set or in `all`";
            Arg::new(name)
                .long(name)
                .num_args(2)
                .value_names(["N", "SET"])
                .action(ArgAction::Append)
                .help(help)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Shifts {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut shifts = Vec::new();
        for (name, class) in FLAGS {
            let invalid = |_| {
                clap::Error::raw(
                    ErrorKind::InvalidValue,
                    format!("`-{name}` takes a number, and a set or `all`"),
                )
            };
            let words: Vec<&String> = matches.get_many(name).into_iter().flatten().collect();
            for &[amount, set] in words.as_chunks().0 {
                let set = (set != "all").then(|| set.parse()).transpose().map_err(invalid)?;
                shifts.push(Shift { class, amount: amount.parse().map_err(invalid)?, set });
            }
        }
        Ok(Self(shifts))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
