//! Waiting while Slurm runs the shards.

use std::path::Path;
use std::time::Duration;

use apr_exec::{JobArray, Shard};

use crate::{Error, Event, Settings, out};

const PAUSE: Duration = Duration::from_millis(100);
/// How many pauses lie between two looks at the shared folder.
const PAUSES: usize = 5;

/// Each shard, with its exit status if it came to its end.
pub(crate) type Tasks = Vec<(Shard, Option<u8>)>;

/// Submits `array`, and calls `watch` until that has seen enough or the tasks are over. Any that are
/// left are cancelled. The time in the queue does not count, so the time limit starts anew afterwards.
pub(crate) fn delegate(
    (array, out): (&JobArray, &Path),
    settings: &Settings,
    tell: &dyn Fn(Event),
    mut watch: impl FnMut(&Tasks) -> Result<bool, Error>,
) -> Result<Tasks, Error> {
    let stop = &settings.project.stop;
    let mut job = array.submit(&out.join(out::SLURM))?;
    tell(Event::Note(format!(
        "submitted job {}; its logs are in {}",
        job.id(),
        job.logs().display()
    )));
    loop {
        let is_running = job.poll()?;
        let tasks = Vec::from_iter(job.tasks());
        let done = tasks.iter().filter(|(_, status)| status.is_some()).count();
        tell(Event::Tasks { done, all: tasks.len() });
        if watch(&tasks)? || !is_running {
            job.require_one_done()?;
            stop.set_deadline(std::time::Instant::now().checked_add(settings.time_limit));
            return Ok(tasks);
        }
        for _ in 0..PAUSES {
            std::thread::sleep(PAUSE);
            if stop.is_raised() {
                return Err(apr_exec::Error::Stopped.into());
            }
        }
    }
}
