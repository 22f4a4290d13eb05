//! `cargo slang devices`

use slang_runtime::Device;

use crate::failure::{Failure, output};

pub fn run() -> Result<(), Failure> {
    let default = Device::open();
    for name in Device::names() {
        let description = match Device::open_named(name) {
            Ok(device) if device.name() != name => format!("replaced by `{}`", device.name()),
            Ok(device) if default.as_ref() == Ok(&device) => {
                format!("{} (the default)", device.description())
            }
            Ok(device) if device.is_emulated() => {
                format!("{} (software; only used when named)", device.description())
            }
            Ok(device) => device.description(),
            Err(error) => format!("unavailable: {error}"),
        };
        output(format!("{name:<6}{description}\n"))?;
    }
    Ok(default.map(drop)?)
}
