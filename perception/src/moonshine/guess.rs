use std::collections::VecDeque;

use super::tokens::Token;

/// How many tokens may have changed before the two transcripts agree again. With more, a common
/// word matches in the wrong place, and what lies between is lost.
const REACH: usize = 6;
/// Checking more at once wastes more on a mistake.
const LONGEST_RUN: usize = 32;

/// What is left of an earlier transcript, as a guess at the tokens to come. The decoder checks many
/// tokens in the time that it takes to write three.
pub(super) struct Guess(VecDeque<Token>);

impl Guess {
    pub fn new(earlier: Vec<Token>) -> Self {
        Self(earlier.into())
    }

    /// The token, and those that followed it before.
    pub fn starting_with(&mut self, token: Token) -> Vec<Token> {
        let Some(at) = self.0.iter().take(REACH).position(|&other| other == token) else {
            return vec![token];
        };
        self.0.drain(..at);
        self.0.iter().take(LONGEST_RUN).copied().collect()
    }

    /// Says that the transcript has taken these tokens.
    pub fn passed(&mut self, tokens: &[Token]) {
        for token in tokens {
            self.0.pop_front_if(|next| next == token);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_taken_up_again_after_a_changed_word() {
        let mut guess = Guess::new(vec![1, 2, 3, 4, 2, 6]);
        assert_eq!(guess.starting_with(1), [1, 2, 3, 4, 2, 6]);
        guess.passed(&[1, 2]);
        assert_eq!(guess.starting_with(9), [9]);
        guess.passed(&[9]);
        assert_eq!(guess.starting_with(4), [4, 2, 6]);
        guess.passed(&[4, 2, 6]);
        assert_eq!(guess.starting_with(2), [2]);
    }
}
