//! Chooses how much history goes into a prompt.
//!
//! Dropping the oldest exchange changes all that follows it, which then has to be read again. So
//! the window's start stays put while it grows, and jumps forward once it is full.

/// Longer histories slow every token, and confuse a small model more than they help it.
const MAX_TOKENS: usize = 256;

/// How many more tokens may be read, while someone waits, for the sake of a longer history.
const SLACK_TOKENS: usize = 12;

/// Room that a window must have left to be worth continuing.
const EXCHANGE_TOKENS: usize = 40;

const EXCHANGES_AFTER_JUMP: usize = 2;

/// No window has more exchanges than this.
pub const MAX_EXCHANGES: usize = 16;

/// The latest exchanges that cost little more to read than the cheapest choice, and at least one.
pub fn choose(exchanges: &[Vec<u32>], unread: impl Fn(&[u32]) -> usize) -> Vec<u32> {
    let windows = (0..exchanges.len()).map(|first| exchanges[first..].concat());
    let costs = Vec::from_iter(
        windows.filter(|window| window.len() <= MAX_TOKENS).map(|window| (unread(&window), window)),
    );
    let cheapest = costs.iter().map(|(cost, _)| *cost).min().unwrap_or(0);
    let longest = costs.into_iter().find(|(cost, _)| *cost <= cheapest + SLACK_TOKENS);
    longest.map(|(_, window)| window).unwrap_or_default()
}

/// The window to read ahead for the next turn, given this turn's and the exchanges including it.
pub fn following(window: &[u32], exchanges: &[Vec<u32>]) -> Vec<u32> {
    let grown = [window, exchanges.last().map_or(&[], Vec::as_slice)].concat();
    if grown.len() + EXCHANGE_TOKENS <= MAX_TOKENS {
        return grown;
    }
    choose(&exchanges[exchanges.len().saturating_sub(EXCHANGES_AFTER_JUMP)..], |_| 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_read_ahead_is_what_the_next_turn_chooses() {
        let (mut exchanges, mut ahead) = (Vec::new(), Vec::new());
        for turn in 0..40 {
            let unread = |window: &[u32]| window.strip_prefix(&*ahead).unwrap_or(window).len();
            let window = choose(&exchanges, unread);
            assert_eq!(window, ahead, "turn {turn}");
            assert!((exchanges.len().min(2) * 30..=MAX_TOKENS).contains(&window.len()));
            exchanges.push(vec![turn; 30]);
            ahead = following(&window, &exchanges);
        }
    }

    #[test]
    fn an_unread_history_is_cut_to_its_last_exchange() {
        assert_eq!(choose(&[vec![1; 30], vec![2; 30], vec![3; 30]], <[u32]>::len), [3; 30]);
    }
}
