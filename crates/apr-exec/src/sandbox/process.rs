//! A confined command, seen from outside: its output, its limits and its end.

use std::io::{IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::broker::{Broker, Policy};
use super::{Activity, Bounds, Config, Ending, Finished, OverlayState, supervisor, usage};
use crate::error::{Context, Result};

/// How often the stop flag, memory and tasks are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Why [`Process::wait`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    Ready,
    Ended,
    OutOfBounds,
}

/// Dropping it kills the command and everything that it started, and waits for that.
#[derive(Debug)]
pub(crate) struct Process {
    supervisor: Pid,
    /// Closing this tells the supervisor to kill the command. `None` once that is done.
    lifeline: Option<OwnedFd>,
    pipe: OwnedFd,
    /// It answers calls only during a wait for the command.
    broker: Option<Broker>,
    overlays: Vec<PathBuf>,
    output: Vec<u8>,
    started: Instant,
    printed: Instant,
    watched: Instant,
    activity: Activity,
    config: Arc<Config>,
}

impl Process {
    pub(super) fn start(
        plan: &supervisor::Plan,
        policy: Policy,
        overlays: Vec<PathBuf>,
    ) -> Result<Self> {
        let new_pipe = || pipe_with(PipeFlags::CLOEXEC).during("open a pipe");
        let (pipe, their_pipe) = new_pipe()?;
        let (their_lifeline, lifeline) = new_pipe()?;
        let (faults, their_faults) = UnixStream::pair().during("open a socket")?;
        let their_faults = OwnedFd::from(their_faults);
        let supervisor = supervisor::fork(plan, [&their_pipe, &their_lifeline, &their_faults])
            .during("start a confined process")?;
        drop((their_pipe, their_lifeline, their_faults));
        let started = Instant::now();
        let mut process = Self {
            supervisor,
            lifeline: Some(lifeline),
            pipe,
            broker: None,
            overlays,
            output: Vec::new(),
            started,
            printed: started,
            watched: started,
            activity: Activity::Unknown,
            config: Arc::clone(&policy.config),
        };
        let (listener, fault) = read_start(faults).during("hear from the supervisor")?;
        process.broker = listener.map(|listener| Broker::new(listener, process.id(), policy));
        match fault.split_first_chunk() {
            None => Ok(process),
            Some((errno, step)) => Err(Errno::from_raw_os_error(i32::from_ne_bytes(*errno)))
                .during(&String::from_utf8_lossy(step)),
        }
    }

    pub(super) fn id(&self) -> i32 {
        self.supervisor.as_raw_pid()
    }

    /// Notes its writes outside its copy so far, which [`undo_writes`](Self::undo_writes) spares.
    pub fn keep_writes(&mut self) -> OverlayState {
        self.broker.iter_mut().for_each(|broker| broker.claims.keep());
        OverlayState::read(self.id(), &self.overlays)
    }

    /// Removes what it has added outside its copy since. Returns false if that does not undo all.
    pub fn undo_writes(&mut self, kept: &OverlayState) -> bool {
        self.broker.iter_mut().for_each(|broker| broker.claims.release());
        kept.restore()
    }

    /// Starts the clock and the count of output again, for the next job of a long-lived process.
    pub fn restart_bounds(&mut self) {
        self.output.clear();
        self.started = Instant::now();
        self.printed = self.started;
    }

    /// Collects output until `awaited` is ready, the command ends, or it breaks its bounds.
    /// It also returns once `is_enough` says so of the output.
    pub fn wait(
        &mut self,
        awaited: Option<(BorrowedFd, PollFlags)>,
        bounds: Bounds,
        is_enough: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<Wake> {
        loop {
            self.config.stop.check()?;
            let mut fds = vec![PollFd::new(&self.pipe, PollFlags::IN)];
            fds.extend(awaited.map(|(fd, flags)| PollFd::from_borrowed_fd(fd, flags)));
            let call_index = fds.len();
            fds.extend(self.broker.iter().map(|it| PollFd::new(&it.listener, PollFlags::IN)));
            let interval = Timespec { tv_sec: 0, tv_nsec: WATCH_INTERVAL.as_nanos() as _ };
            retry_on_intr(|| poll(&mut fds, Some(&interval))).during("wait for a command")?;
            let events = |index: usize| fds.get(index).map_or(PollFlags::empty(), PollFd::revents);
            let has_output = !events(0).is_empty();
            let ready = awaited.is_some() && !events(1).is_empty();
            let has_call = events(call_index).contains(PollFlags::IN);
            // A listener whose processes have all ended would wake every poll.
            let has_hung_up = events(call_index).contains(PollFlags::HUP);
            if has_hung_up && !has_output && !ready {
                fds.truncate(call_index);
                retry_on_intr(|| poll(&mut fds, Some(&interval))).during("wait for a command")?;
            }
            let known = self.output.len();
            let is_open = !has_output || self.collect_output()?;
            if has_call {
                let printed = self.job_output()?.len();
                self.broker.iter_mut().for_each(|broker| broker.serve(printed));
            }
            if ready || self.output.len() > known && is_enough(&self.output) {
                return Ok(Wake::Ready);
            }
            if !is_open {
                return Ok(Wake::Ended);
            }
            if self.is_out_of(bounds) {
                return Ok(Wake::OutOfBounds);
            }
        }
    }

    /// Returns whether more can come. The supervisor holds the pipe open until it exits.
    fn collect_output(&mut self) -> Result<bool> {
        self.output.reserve(1 << 16);
        let count = retry_on_intr(|| {
            rustix::io::read(&self.pipe, rustix::buffer::spare_capacity(&mut self.output))
        });
        self.printed = Instant::now();
        Ok(count.during("read a command's output")? > 0)
    }

    fn is_out_of(&mut self, bounds: Bounds) -> bool {
        let now = Instant::now();
        let is_time_to_watch = now - self.watched >= WATCH_INTERVAL;
        if is_time_to_watch {
            self.watched = now;
        }
        if now - self.printed > bounds.silence && self.makes_silent_progress() {
            self.printed = now;
        }
        now - self.started > bounds.total
            || now - self.printed > bounds.silence
            || self.output.len() > bounds.output
            || is_time_to_watch && usage::exceeds(self.id(), &self.config.limits)
    }

    /// Whether the processes of a command that prints nothing show that it is still at work.
    fn makes_silent_progress(&mut self) -> bool {
        let now = (self.config.activity)(&self.members(&[]));
        let before = std::mem::replace(&mut self.activity, now);
        now == Activity::Building || now != Activity::Unknown && now != before
    }

    /// Waits, within `bounds`, until the command is too long silent while it computes.
    /// If it comes to that, returns its output so far. The command runs on.
    pub fn await_spinning(&mut self, bounds: Bounds) -> Result<Option<&[u8]>> {
        let is_spinning = self.wait(None, bounds, &mut |_| false)? == Wake::OutOfBounds
            && self.printed.elapsed() > bounds.silence
            && usage::is_computing(self.id());
        Ok(is_spinning.then_some(&self.output))
    }

    /// Runs the command to its end, or cuts it short once `is_enough` says so of its output.
    pub fn finish(
        mut self,
        bounds: Bounds,
        is_enough: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<Finished> {
        let wake = self.wait(None, bounds, is_enough)?;
        let status = self.reap().during("supervise a command")?;
        let ending = if wake == Wake::Ended { Ending::Exited(status) } else { Ending::CutShort };
        let output = std::mem::take(&mut self.output);
        Ok(Finished { ending, output, busy: self.printed - self.started })
    }

    /// All that was printed since the bounds were restarted, by a job that has ended.
    pub fn job_output(&mut self) -> Result<&[u8]> {
        if rustix::io::ioctl_fionread(&self.pipe).during("read a command's output")? > 0 {
            self.collect_output()?;
        }
        Ok(&self.output)
    }

    /// The ids of the command's processes, but for those under the `daemons`.
    pub fn members(&self, daemons: &[i32]) -> Vec<i32> {
        let under = |pid: &i32| usage::descendants(*pid).map(|(pid, _)| pid);
        let all = Vec::from_iter(under(&self.id()));
        let spared = Vec::from_iter(daemons.iter().flat_map(under));
        all.into_iter().filter(|pid| !spared.contains(pid)).collect()
    }

    /// The ids of the background processes that the supervisor has adopted.
    pub fn daemons(&self) -> Vec<i32> {
        usage::children(self.id()).0.into_iter().skip(1).collect()
    }

    fn reap(&mut self) -> std::io::Result<i32> {
        drop(self.lifeline.take());
        let reaped = retry_on_intr(|| waitpid(Some(self.supervisor), WaitOptions::empty()))?;
        let status = reaped.and_then(|(_, status)| status.exit_status());
        status.ok_or_else(|| std::io::Error::other("the supervisor was killed"))
    }
}

/// Reads what the supervisor sends at the start: the broker's descriptor, if any, and any fault.
fn read_start(mut socket: UnixStream) -> std::io::Result<(Option<OwnedFd>, Vec<u8>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, mut first) = (RecvAncillaryBuffer::new(&mut space), [0]);
    let received = retry_on_intr(|| {
        recvmsg(&socket, &mut [IoSliceMut::new(&mut first)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let listener = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut passed) => passed.next(),
        _ => None,
    });
    let mut fault = if listener.is_some() { Vec::new() } else { first[..received.bytes].to_vec() };
    socket.read_to_end(&mut fault)?;
    Ok((listener, fault))
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.lifeline.is_some() {
            let _ = self.reap();
        }
    }
}
