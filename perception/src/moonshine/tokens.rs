use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::ModelError;

pub(super) type Token = usize;

pub(super) const START: Token = 1;
pub(super) const END: Token = 2;

/// Tokens whose logit is further than this below the best are too unlikely to change any score.
const LOGIT_RANGE: f32 = 12.0;

/// The text of each token. Reading only this from the tokenizer's file spares the time and memory
/// that its merge table would take.
pub(super) struct Tokens {
    texts: HashMap<Token, Box<[u8]>>,
    /// Sorted by text.
    by_text: Vec<Token>,
}

/// The likely next tokens, best first.
pub(super) struct Odds<'a>(Vec<Candidate<'a>>);

struct Candidate<'a> {
    token: Token,
    text: &'a [u8],
    probability: f32,
}

impl Tokens {
    pub fn load(path: &Path) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Tokenizer {
            model: Pieces,
        }
        #[derive(Deserialize)]
        struct Pieces {
            vocab: HashMap<String, Token>,
        }
        let json = fs::read(path).map_err(|error| ModelError::loading(path, error))?;
        let tokenizer: Tokenizer =
            serde_json::from_slice(&json).map_err(|error| ModelError::loading(path, error))?;
        Ok(Self::new(tokenizer.model.vocab))
    }

    pub fn new(pieces: impl IntoIterator<Item = (String, Token)>) -> Self {
        let bytes = |piece: &str| {
            let hex = piece.strip_prefix("<0x").and_then(|rest| rest.strip_suffix('>'));
            match hex.and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
                Some(byte) => [byte].into(),
                None => piece.replace('▁', " ").into_bytes().into(),
            }
        };
        let printed = pieces.into_iter().filter(|&(_, token)| token > END);
        let texts: HashMap<_, _> = printed.map(|(piece, token)| (token, bytes(&piece))).collect();
        let mut by_text = Vec::from_iter(texts.keys().copied());
        // A letter is also a byte, whose token comes first and is never written.
        by_text.sort_by_key(|token| (&texts[token], Reverse(*token)));
        by_text.dedup_by_key(|token| &texts[token]);
        Self { texts, by_text }
    }

    /// The longest tokens that make up a text. They are nearly always those that the decoder wrote.
    pub fn spell(&self, text: &str) -> Vec<Token> {
        let find = |text| self.by_text.binary_search_by_key(&text, |&token| self.text(token)).ok();
        let spaced = Vec::from_iter(text.split_whitespace().map(|word| format!(" {word}")));
        let mut tokens = Vec::new();
        for mut rest in spaced.iter().map(String::as_bytes) {
            while let Some(index) = (1..=rest.len()).rev().find_map(|end| find(&rest[..end])) {
                tokens.push(self.by_text[index]);
                rest = &rest[self.text(self.by_text[index]).len()..];
            }
        }
        tokens
    }

    /// Empty for control tokens.
    pub fn text(&self, token: Token) -> &[u8] {
        self.texts.get(&token).map_or(&[], |text| text)
    }

    pub fn odds(&self, logits: &[f32]) -> Odds<'_> {
        let best = logits.iter().copied().fold(f32::MIN, f32::max);
        let candidate =
            |token, probability| Candidate { token, text: self.text(token), probability };
        let mut likely: Vec<_> = (logits.iter().enumerate())
            .filter(|&(_, logit)| best - logit < LOGIT_RANGE)
            .map(|(token, logit)| candidate(token, (logit - best).exp()))
            .collect();
        let total: f32 = likely.iter().map(|candidate| candidate.probability).sum();
        likely.iter_mut().for_each(|candidate| candidate.probability /= total);
        likely.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        Odds(likely)
    }

    pub fn odds_without_end(&self, mut logits: Vec<f32>) -> Odds<'_> {
        logits[END] = f32::NEG_INFINITY;
        self.odds(&logits)
    }
}

impl Odds<'_> {
    pub fn best(&self) -> Token {
        self.0.first().map_or(END, |best| best.token)
    }

    /// The probability of the best token's letters; `None` if it is only punctuation.
    pub fn of_best_word(&self) -> Option<f32> {
        let best = self.0.first().filter(|best| letters(best.text).next().is_some())?;
        Some(self.total(|candidate| letters(candidate.text).eq(letters(best.text))))
    }

    /// The probability of `word`, in any case and with any punctuation. The empty word stands for
    /// punctuation and the end.
    pub fn of_word(&self, word: &str) -> f32 {
        self.total(|candidate| candidate.spells(word))
    }

    pub fn spelling_of(&self, word: &str) -> Option<Token> {
        self.0.iter().find(|candidate| candidate.spells(word)).map(|candidate| candidate.token)
    }

    pub fn of_sentence_end(&self) -> f32 {
        self.total(|candidate| {
            matches!(candidate.text, [b'.' | b'?' | b'!'] | [b'.' | b'?' | b'!', b'"'])
        })
    }

    fn total(&self, counts: impl Fn(&Candidate) -> bool) -> f32 {
        let counted = self.0.iter().filter(|candidate| counts(candidate));
        counted.fold(0.0, |sum, candidate| sum + candidate.probability).min(1.0)
    }
}

impl Candidate<'_> {
    fn spells(&self, word: &str) -> bool {
        letters(self.text).eq(word.bytes())
    }
}

fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
    let letter = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    text.iter().filter(letter).map(u8::to_ascii_lowercase)
}
