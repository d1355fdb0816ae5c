//! Asking a model about one project, on a thread beside the search.

use std::path::Path;
use std::sync::Mutex;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use apr_exec::Stop;
use apr_mutate::SourceFile;
use rand::Rng;

use super::client::Client;
use super::endpoint::Model;
use super::error::ModelError;
use super::prompt::{Prompt, clip};
use super::reply::{Finish, Reply};
use crate::adviser::Adviser;
use crate::error::Error;
use crate::event::{Event, Listener};
use crate::project::{HintedFiles, PreparedProject};
use crate::settings::Settings;

const POLL: Duration = Duration::from_millis(20);
/// How many texts of one reply are read as a diff.
const MOST_DIFFS: usize = 8;
const FAULT_BYTES: usize = 300;

/// An [`Adviser`] whose hints are a [`Model`]'s replies. What goes wrong is a note, and never an error.
///
/// Dropping it does not wait. A request under way is left to end by itself, and no other follows it.
pub struct Consultation<'a> {
    model: &'a Model,
    dir: &'a Path,
    project: &'a PreparedProject,
    tell: Listener<'a>,
    dropped: Stop,
    state: Mutex<State>,
}

struct State {
    prompt: Option<Prompt>,
    /// A request takes it along, and gives it back unless the endpoint has failed.
    client: Option<Client>,
    request: Option<JoinHandle<Result<(Reply, Client), ModelError>>>,
    asked: u32,
    /// The number of the last reply that was waited for.
    awaited: u32,
}

impl<'a> Consultation<'a> {
    /// It sends nothing until it is asked, and then first tells what it sends, and where.
    pub fn new(
        model: &'a Model,
        settings: &'a Settings,
        project: &'a PreparedProject,
        tell: Listener<'a>,
        rng: &mut dyn Rng,
    ) -> Self {
        let (prompt, client) = (Prompt::new(project), Some(Client::new(model.clone(), rng)));
        if prompt.is_none() {
            tell(Event::Note(
                "the model is not asked: no suspect is in a function that it can be shown".into(),
            ));
        }
        let state = Mutex::new(State { prompt, client, request: None, asked: 0, awaited: 0 });
        Self { model, dir: &settings.project.dir, project, tell, dropped: Stop::default(), state }
    }

    fn note(&self, note: String) {
        (self.tell)(Event::Note(note));
    }

    fn give_up(&self, cause: impl std::fmt::Display) {
        self.note(format!("the search goes on without the model: {cause}"));
    }

    fn start_request(&self, state: &mut State) {
        let Model { name, replies, .. } = self.model;
        let Some(prompt) = state.prompt.as_ref().filter(|_| state.asked < replies.get()) else {
            return;
        };
        let Some(mut client) = state.client.take() else { return };
        state.asked += 1;
        self.note(match state.asked {
            1 => format!("sending to {name} at {}: {}", self.model.origin(), prompt.summary()),
            number => format!(
                "sending the same and its last reply, for reply {number} of at most {replies}"
            ),
        });
        let (prompt, dropped) = (prompt.clone(), self.dropped.clone());
        let request = thread::Builder::new().spawn(move || {
            let reply =
                client.complete(&|it| prompt.text(it), &mut |time| sleep(time, &dropped))?;
            Ok((reply, client))
        });
        state.request = request.map_err(|error| self.give_up(error)).ok();
    }

    /// The reply's hint, or what is wrong with it.
    fn read(&self, reply: &Reply) -> Result<Vec<SourceFile>, String> {
        let mut fault = String::new();
        for diff in reply.diffs().iter().take(MOST_DIFFS) {
            match HintedFiles::read(self.dir, "", diff.as_bytes()) {
                Ok(hinted) => {
                    let files = Some(hinted.sources(self.project, self.tell));
                    let files = files.filter(|it| !it.is_empty());
                    return files.ok_or("changes nothing that may be edited".into());
                }
                Err(Error::Hint { source, .. }) if fault.is_empty() => fault = source.to_string(),
                Err(_) => {}
            }
        }
        Err(match reply.finish {
            Finish::CutOff => "was cut off at its limit on tokens".into(),
            Finish::Withheld => "was withheld".into(),
            Finish::Whole if reply.text.trim().is_empty() => "is empty".into(),
            Finish::Whole => format!("does not apply ({})", clip(&fault, FAULT_BYTES)),
        })
    }
}

impl Adviser for Consultation<'_> {
    fn ask(&self) {
        if let Ok(mut state) = self.state.try_lock() {
            self.start_request(&mut state);
        }
    }

    fn has_reply(&self) -> bool {
        self.state
            .try_lock()
            .is_ok_and(|it| it.request.as_ref().is_some_and(JoinHandle::is_finished))
    }

    fn take(&self) -> Option<Vec<SourceFile>> {
        let mut state = self.state.lock().ok()?;
        let answer = state.request.take_if(|it| it.is_finished())?.join().ok()?;
        let (reply, client) = answer.map_err(|error| self.give_up(error)).ok()?;
        let hint = self.read(&reply);
        let fault = hint.as_ref().err().map(String::as_str);
        self.note(format!(
            "the model's reply {} {}",
            state.asked,
            fault.unwrap_or("is taken as a hint")
        ));
        state.prompt.as_mut()?.earlier =
            Some((reply.text, fault.unwrap_or("did not pass the tests").into()));
        state.client = Some(client);
        hint.ok()
    }

    fn wait(&self, stop: &Stop) -> bool {
        let Ok(mut state) = self.state.lock() else { return false };
        if state.asked > 0 && !stop.is_due() {
            self.start_request(&mut state);
        }
        if state.request.is_none() || state.awaited == state.asked {
            return false;
        }
        state.awaited = state.asked;
        drop(state);
        while !self.has_reply() && sleep(POLL, stop) {}
        !stop.is_due()
    }
}

impl Drop for Consultation<'_> {
    fn drop(&mut self) {
        self.dropped.raise();
    }
}

/// Returns false as soon as `stop` is due.
fn sleep(time: Duration, stop: &Stop) -> bool {
    let started = Instant::now();
    while started.elapsed() < time && !stop.is_due() {
        thread::sleep(POLL);
    }
    !stop.is_due()
}
