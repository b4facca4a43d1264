use candle_core::quantized::{gguf_file::Content, tokenizer::TokenizerFromGguf};
use tokenizers::{
    Tokenizer,
    pre_tokenizers::{byte_level::ByteLevel, digits::Digits, sequence::Sequence},
};
use vocabulary::Message;

use crate::{EngineError, error::AnyError};

/// A small model copies the length and tone of these far better than it follows instructions.
const EXAMPLES: [(&str, &str); 3] = [
    ("How are you?", "I'm doing well, thanks for asking."),
    ("What is the capital of Italy?", "The capital of Italy is Rome."),
    ("I had a long day.", "That sounds tiring. I hope you can rest now."),
];

/// Every token read delays the answer, so longer texts lose their start, and a persona its end.
const MAX_MESSAGE_TOKENS: usize = 80;
const MAX_PERSONA_TOKENS: usize = 200;

/// Spares the tokenizer text that could never fit.
const MAX_CHARS: usize = 2000;

/// Writes conversations as ChatML tokens. Markers come only from here, never from the text.
pub struct Template {
    tokenizer: Tokenizer,
    start: u32,
    end: u32,
    /// Tokens that are not text.
    special: Vec<u32>,
}

/// A user's message and the answer to it.
#[derive(Debug, Default, PartialEq)]
pub struct Exchange {
    pub question: String,
    pub answer: String,
}

impl Template {
    pub fn from_gguf(content: &Content) -> Result<Self, AnyError> {
        let mut tokenizer = Tokenizer::from_gguf(content)?;
        let splitting = content.metadata.get("tokenizer.ggml.pre").and_then(|v| v.to_string().ok());
        if splitting.is_some_and(|name| name == "smollm") {
            // candle does not know this one, and would put a space before every text.
            let steps = vec![Digits::new(true).into(), ByteLevel::new(false, true, true).into()];
            tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
        }
        tokenizer.set_encode_special_tokens(true);
        let marker = |text| tokenizer.token_to_id(text).ok_or("it is not a ChatML chat model");
        let (start, end) = (marker("<|im_start|>")?, marker("<|im_end|>")?);
        let special =
            tokenizer.get_added_tokens_decoder().into_keys().chain([start, end]).collect();
        Ok(Self { tokenizer, start, end, special })
    }

    /// The persona and the examples, up to where the user's first words go.
    pub fn opening(&self, persona: &str) -> Result<Vec<u32>, EngineError> {
        let mut persona = self.encode(&persona[..persona.floor_char_boundary(MAX_CHARS)])?;
        persona.truncate(MAX_PERSONA_TOKENS);
        let mut tokens =
            [vec![self.start], self.encode("system\n")?, persona, self.hand_to("user")?].concat();
        for (question, answer) in EXAMPLES {
            tokens.extend(self.exchange(question, answer)?);
        }
        Ok(tokens)
    }

    /// From the user's first word to where the answer goes.
    pub fn question(&self, text: &str) -> Result<Vec<u32>, EngineError> {
        Ok([self.message(text)?, self.hand_to("assistant")?].concat())
    }

    /// From the user's first word to where their next message goes.
    pub fn exchange(&self, question: &str, answer: &str) -> Result<Vec<u32>, EngineError> {
        Ok([self.question(question)?, self.message(answer)?, self.hand_to("user")?].concat())
    }

    pub fn is_special(&self, token: u32) -> bool {
        self.special.contains(&token)
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String, EngineError> {
        self.tokenizer.decode(tokens, true).map_err(EngineError::inference)
    }

    fn hand_to(&self, role: &str) -> Result<Vec<u32>, EngineError> {
        let role = self.encode(&format!("{role}\n"))?;
        Ok([vec![self.end], self.encode("\n")?, vec![self.start], role].concat())
    }

    fn message(&self, text: &str) -> Result<Vec<u32>, EngineError> {
        let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_CHARS))..];
        let mut tokens = self.encode(tail.trim())?;
        Ok(tokens.split_off(tokens.len().saturating_sub(MAX_MESSAGE_TOKENS)))
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>, EngineError> {
        let encoding = self.tokenizer.encode_fast(text, false).map_err(EngineError::inference)?;
        Ok(encoding.get_ids().iter().copied().filter(|&token| !self.is_special(token)).collect())
    }
}

/// What was said aloud, without the tools. The last exchange is the one to be answered.
pub fn exchanges(messages: Vec<Message>) -> Vec<Exchange> {
    let mut exchanges = Vec::<Exchange>::new();
    for message in messages {
        match (message, exchanges.last_mut()) {
            (Message::User { text }, _) => {
                exchanges.pop_if(|last| last.answer.is_empty());
                exchanges.push(Exchange { question: text, answer: String::new() });
            }
            (Message::Assistant { text, .. }, Some(last)) => {
                last.answer = format!("{} {text}", last.answer).trim().into();
            }
            _ => {}
        }
    }
    exchanges
}
