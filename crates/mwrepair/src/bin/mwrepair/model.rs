//! The options that turn a language model on. `mwrepair.toml` has none of them.

use std::env;
use std::num::NonZeroU32;

use mwrepair::apr_engine::model::{Key, Model};
use mwrepair::{Settings, StrategyKind};

use crate::advice::Failure;

/// A variable of our own, so that a key that is set for another program goes nowhere by surprise.
const KEY_VARIABLE: &str = "MWREPAIR_MODEL_KEY";

#[derive(clap::Args)]
#[command(next_help_heading = "A language model (command line only)")]
pub struct ModelOptions {
    /// Send the failure and the most suspect functions to this OpenAI-compatible endpoint, such as
    /// http://localhost:8080/v1, and take its replies as hints. Put any key in MWREPAIR_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model", conflicts_with = "slurm")]
    model_url: Option<String>,
    /// The model's name at that endpoint
    #[arg(long, value_name = "NAME", requires = "model_url")]
    model: Option<String>,
    /// The most replies to ask for [default: 3]
    #[arg(long, value_name = "N", requires = "model_url")]
    model_replies: Option<NonZeroU32>,
    /// The most tokens in one reply, with its reasoning [default: 8192]
    #[arg(long, value_name = "N", requires = "model_url")]
    model_tokens: Option<NonZeroU32>,
}

impl ModelOptions {
    pub fn apply(self, settings: &mut Settings) -> Result<(), Failure> {
        let Some((url, name)) = self.model_url.zip(self.model) else { return Ok(()) };
        if settings.search.strategy != StrategyKind::Mwu {
            return Err(Failure::new(
                "only the default strategy asks a model",
                "pass --strategy mwu",
            ));
        }
        let mut model = Model::new(&url, name, key()).map_err(|error| {
            let next = "give --model-url a URL such as https://HOST/v1, and put any key in MWREPAIR_MODEL_KEY";
            Failure::new(error.to_string(), next)
        })?;
        model.replies = self.model_replies.unwrap_or(model.replies);
        model.tokens = self.model_tokens.unwrap_or(model.tokens);
        settings.consult(model);
        Ok(())
    }
}

pub fn key() -> Option<Key> {
    Key::new(&env::var_os(KEY_VARIABLE)?.to_string_lossy())
}
