//! `A;nB;C`: A, later C, and no B between.

use std::str::FromStr;

use super::{Feelings, Moment};

const MAX_TERMS: usize = 64;
/// In the order of [`Feelings::NAMES`].
const LETTERS: [&str; 6] = ["h", "f", "j", "d", "s", "p"];

#[derive(Debug)]
pub struct Pattern {
    /// What must come, in order. Each is a choice of terms.
    wanted: Vec<Vec<Term>>,
    /// What must not come before each of those, and last what must not come after them all.
    banned: Vec<Vec<Term>>,
}

#[derive(Debug)]
enum Term {
    Label(String),
    /// A rise of the signal with this index.
    Rise(usize),
}

/// How a trace fared. The numbers are indices of its moments.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub satisfied: bool,
    /// The witness, or else as much of the pattern as was ever met.
    pub matched: Vec<usize>,
    /// The banned moment that ended that attempt, if one did.
    pub broken_by: Option<usize>,
}

impl Pattern {
    pub fn check(&self, moments: &[Moment]) -> Outcome {
        let all = self.wanted.len();
        // For each count of wanted terms, an attempt that has met that many and is still alive.
        let mut attempts: Vec<Option<Vec<usize>>> = vec![None; all + 1];
        attempts[0] = Some(Vec::new());
        let mut furthest = Outcome { satisfied: false, matched: Vec::new(), broken_by: None };
        for (index, moment) in moments.iter().enumerate() {
            let is_any = |terms: &[Term]| terms.iter().any(|term| term.is(moment));
            // The longest goes first, so that one moment never meets two terms.
            for met in (0..=all).rev() {
                let Some(attempt) = attempts[met].take() else { continue };
                if met < all && attempts[met + 1].is_none() && is_any(&self.wanted[met]) {
                    attempts[met + 1] = Some([&attempt[..], &[index]].concat());
                }
                if !is_any(&self.banned[met]) {
                    attempts[met] = Some(attempt);
                } else if furthest.broken_by.is_none() || met > furthest.matched.len() {
                    (furthest.matched, furthest.broken_by) = (attempt, Some(index));
                }
            }
        }
        match attempts.into_iter().flatten().next_back() {
            Some(matched)
                if matched.len() == all
                    || furthest.broken_by.is_none()
                    || matched.len() > furthest.matched.len() =>
            {
                Outcome { satisfied: matched.len() == all, matched, broken_by: None }
            }
            _ => furthest,
        }
    }

    /// The labels that none of these moments has. They may be misspelt.
    pub fn unseen<'a>(&self, moments: impl Iterator<Item = &'a Moment> + Clone) -> Vec<&str> {
        let terms = self.wanted.iter().chain(&self.banned).flatten();
        let unseen = terms.filter_map(|term| match term {
            Term::Label(label) if !moments.clone().any(|moment| term.is(moment)) => {
                Some(&label[..])
            }
            _ => None,
        });
        unseen.collect()
    }
}

impl Term {
    fn is(&self, moment: &Moment) -> bool {
        match self {
            Self::Label(glob) => moment.mark.is(glob),
            Self::Rise(signal) => moment.pushes.values()[*signal] > 0.0,
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let signal = |names: [&str; 6]| names.iter().position(|name| *name == text);
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || ":-_*".contains(letter);
        match signal(LETTERS).or(signal(Feelings::NAMES)) {
            Some(signal) => Ok(Self::Rise(signal)),
            None if text.chars().all(allowed) && (text.contains([':', '*']) || text == "wake") => {
                Ok(Self::Label(text.into()))
            }
            None => Err(format!(
                "{text:?} is not a term: use an event's label, such as turn:start or skip:*, or \
                 one of the signals H, F, J, D, S and P, with ; between terms"
            )),
        }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.split([';', '|']).count() > MAX_TERMS {
            return Err(format!("a pattern may have at most {MAX_TERMS} terms"));
        }
        let choice = |text: &str| -> Result<Vec<Term>, String> {
            text.split('|').map(|term| Term::parse(term.trim())).collect()
        };
        let (mut wanted, mut banned) = (Vec::new(), vec![Vec::new()]);
        // No label or signal starts with an n.
        for part in text.to_lowercase().split(';').map(str::trim) {
            match part.strip_prefix('n') {
                Some(terms) => banned[wanted.len()].extend(choice(terms)?),
                None => {
                    wanted.push(choice(part)?);
                    banned.push(Vec::new());
                }
            }
        }
        Ok(Self { wanted, banned })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use vocabulary::Time;

    use super::*;
    use crate::trace::{Appraisals, Mark};

    /// One label a second.
    fn check(pattern: &str, labels: &str) -> Outcome {
        let mark = |(label, second): (&str, i64)| Mark {
            at: Time(1000 * second),
            label: label.into(),
            ..Mark::default()
        };
        let moments =
            Appraisals::default().moments(labels.split_whitespace().zip(0..).map(mark).collect());
        pattern.parse::<Pattern>().unwrap().check(&moments)
    }

    #[test]
    fn a_pattern_finds_its_witness_or_what_broke_it() {
        let thinking = "turn:start conv:thinking x:1 x:2 x:3 conv:speaking turn:start";
        for (pattern, labels, satisfied, matched, broken_by) in [
            ("a:1;nb:1;c:1", "a:1 x:1 c:1", true, vec![0, 2], None),
            ("a:1;nb:1;c:1", "a:1 b:1 c:1", false, vec![0], Some(1)),
            ("a:1;nb:1;c:1", "a:1 b:1 a:1 c:1", true, vec![2, 3], None),
            ("a:1;a:1", "a:1", false, vec![0], None),
            ("nb:*", "a:1 b:7", false, vec![], Some(1)),
            ("A:1 ; nb:1|c:1", "b:1 a:1 c:1", false, vec![1], Some(2)),
            ("*:*x*y", "a:xx b:1x2y", true, vec![1], None),
            ("H;nF;H", "input:tap turn:start", true, vec![0, 1], None),
            ("hope;nfear;hope", thinking, false, vec![0], Some(4)),
        ] {
            assert_eq!(
                check(pattern, labels),
                Outcome { satisfied, matched, broken_by },
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_bad_pattern_names_its_term() {
        for (pattern, term) in
            [("", "\"\""), ("H;;F", "\"\""), ("H;X", "\"x\""), ("a:1,b:1", "a:1,b:1")]
        {
            assert!(pattern.parse::<Pattern>().unwrap_err().contains(term), "{pattern}");
        }
    }

    /// Tries every place for each wanted term.
    fn by_brute_force(terms: &[(bool, u8)], labels: &[u8]) -> bool {
        let (banned, rest) = terms.split_at(terms.iter().take_while(|(banned, _)| *banned).count());
        let is_clear = |labels: &[u8]| banned.iter().all(|(_, label)| !labels.contains(label));
        let Some(((_, wanted), rest)) = rest.split_first() else { return is_clear(labels) };
        (0..labels.len()).any(|at| {
            labels[at] == *wanted
                && is_clear(&labels[..at])
                && by_brute_force(rest, &labels[at + 1..])
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn one_pass_agrees_with_brute_force(
            terms in prop::collection::vec((any::<bool>(), 0..3_u8), 1..6),
            labels in prop::collection::vec(0..4_u8, 0..12),
        ) {
            let term = |(banned, label): &(bool, u8)| format!("{}a:{label}", if *banned { "n" } else { "" });
            let pattern = Vec::from_iter(terms.iter().map(term)).join(";");
            let trace = String::from_iter(labels.iter().map(|label| format!("a:{label} ")));
            prop_assert_eq!(check(&pattern, &trace).satisfied, by_brute_force(&terms, &labels));
        }

        #[test]
        fn no_text_makes_the_parser_panic(text in "[nHa:;|* é]{0,12}") {
            text.parse::<Pattern>().ok();
        }
    }
}
