//! `--timings`: the steps of a run, as a Chrome trace that Perfetto opens.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use magma_build::Event;
use serde_json::json;

struct Step {
    target: String,
    file: String,
    action: String,
    started: SystemTime,
    wall: Duration,
    cpu: Duration,
}

#[derive(Default)]
pub struct Timings(Mutex<Vec<Step>>);

impl Timings {
    pub fn record(&self, target: &str, event: &Event) {
        if let Event::Step { file, action, started, wall, cpu, .. } = event.clone() {
            let step = Step { target: target.to_owned(), file, action, started, wall, cpu };
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(step);
        }
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        let mut steps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        steps.sort_by_key(|step| (step.started, step.wall));
        let origin = steps.first().map_or(SystemTime::UNIX_EPOCH, |step| step.started);
        // When each lane is free again; slices in one lane must not overlap.
        let mut lanes: Vec<u64> = Vec::new();
        let slice = |step: &Step| {
            // The steps are timed in hundredths of a second; finer digits are rounding noise.
            let micros = |time: Duration| (time.as_secs_f64() * 100.0).round() as u64 * 10_000;
            let (start, length) = (micros(step.started.duration_since(origin).unwrap_or_default()), micros(step.wall));
            let lane = lanes.iter().position(|free| *free <= start).unwrap_or(lanes.len());
            lanes.resize(lanes.len().max(lane + 1), 0);
            lanes[lane] = start + length;
            json!({
                "name": format!("{} ({})", step.file, step.action), "cat": step.target, "ph": "X",
                "ts": start, "dur": length, "pid": 1, "tid": lane + 1,
                "args": { "file": step.file, "action": step.action, "cpu_seconds": step.cpu.as_secs_f64() },
            })
        };
        let trace = json!({ "traceEvents": steps.iter().map(slice).collect::<Vec<_>>() });
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(path, trace.to_string())
    }
}
