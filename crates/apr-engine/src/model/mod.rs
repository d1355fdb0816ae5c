//! A language model as a source of hints, through any OpenAI-compatible endpoint.
//!
//! A [`Model`] says where it is, a [`Client`] gets one reply from it, and a [`Consultation`] asks it
//! about a project while a search runs.

mod client;
mod consultation;
mod endpoint;
mod error;
mod key;
mod prompt;
mod refusal;
mod reply;

pub use client::Client;
pub use consultation::Consultation;
pub use endpoint::Model;
pub use error::ModelError;
pub use key::Key;
pub use reply::{Finish, Reply};
