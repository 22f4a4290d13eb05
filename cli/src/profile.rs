//! What `run --profile` writes.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use slang_runtime::profile::LaunchTime;

use crate::failure::Failure;
use crate::table::columns;

pub fn write_json(launches: &[LaunchTime], path: &Path) -> Result<(), Failure> {
    let row = |LaunchTime { kernel, source, device, time }: &LaunchTime| json!({ "kernel": kernel, "device": device, "seconds": time.as_secs_f64(), "source": source });
    let json = format!("{:#}\n", json!({ "launches": launches.iter().map(row).collect::<Vec<_>>() }));
    Ok(std::fs::write(path, json).map_err(slang_build::Error::io("write", path))?)
}

/// One row for each kernel and device, the costliest first.
pub fn table(launches: &[LaunchTime]) -> String {
    if launches.is_empty() {
        return "the program launched no kernel\n".into();
    }
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for launch in launches {
        groups
            .entry((launch.kernel.as_str(), launch.device, launch.source.as_str()))
            .or_default()
            .push(launch.time);
    }
    let mut groups: Vec<_> =
        groups.into_iter().map(|(key, times)| (times.iter().sum::<Duration>(), key, times)).collect();
    groups.sort_by_key(|&(total, ..)| std::cmp::Reverse(total));
    let all = groups.iter().map(|(total, ..)| *total).sum::<Duration>().max(Duration::from_nanos(1));
    let milliseconds = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);
    let rows = groups.into_iter().map(|(total, (kernel, device, source), mut times)| {
        times.sort();
        let share = format!("{:.0}%", 100.0 * total.div_duration_f64(all));
        let [total, median, longest] =
            [total, times[times.len() / 2], times[times.len() - 1]].map(milliseconds);
        [kernel.into(), device.into(), times.len().to_string(), total, median, longest, share, source.into()]
    });
    let heading = ["kernel", "device", "launches", "total ms", "median ms", "longest ms", "share", "source"]
        .map(String::from);
    columns(0, &[heading].into_iter().chain(rows).collect::<Vec<_>>())
}
