//! The `cpu` device.

use crate::backend::Backend;
use crate::{Error, ErrorKind};

/// Opens the device, or says why there is none. Called at most once in a process.
pub(crate) fn open() -> Result<Box<dyn Backend>, Error> {
    Err(Error::new(ErrorKind::Device, "this build has no `cpu` back end"))
}
