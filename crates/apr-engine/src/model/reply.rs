//! What a model wrote, and the diffs that may be in it.

use serde_json::Value;

/// What a model wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// Without its reasoning. It may be empty.
    pub text: String,
    /// Why it ends.
    pub finish: Finish,
}

/// Why a [`Reply`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The model was done.
    Whole,
    /// It reached the limit on tokens, or the end of the context.
    CutOff,
    /// The model refused, or a filter stopped it.
    Withheld,
}

impl Reply {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(body).ok()?;
        let choice = &json["choices"][0];
        let message = choice.get("message").filter(|it| it.is_object())?;
        let text = match &message["content"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            _ => return None,
        };
        let finish = match choice["finish_reason"].as_str() {
            Some("length") => Finish::CutOff,
            Some("content_filter") => Finish::Withheld,
            _ if message["refusal"].as_str().is_some_and(|it| !it.is_empty()) => Finish::Withheld,
            _ => Finish::Whole,
        };
        // Some servers leave the reasoning, with its drafts, in the text.
        let text = match text.trim_start().strip_prefix("<think>") {
            Some(rest) => rest.split_once("</think>").unwrap_or_default().1.into(),
            None => text,
        };
        Some(Self { text, finish })
    }

    /// The texts to read as a diff, best first: all of it, and then each fenced block, last first,
    /// since a model may correct itself. Half a diff can still apply, so an unfinished text is left out.
    pub(super) fn diffs(&self) -> Vec<String> {
        let lines = Vec::from_iter(self.text.split_inclusive('\n'));
        let parts = Vec::from_iter(lines.split(|line| line.starts_with("```")));
        let closed = parts[..parts.len() - 1].iter().skip(1).step_by(2);
        let whole = (self.finish == Finish::Whole).then(|| self.text.clone());
        whole.into_iter().chain(closed.rev().map(|block| block.concat())).collect()
    }
}
