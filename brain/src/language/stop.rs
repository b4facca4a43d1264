use super::{
    wake::leading_name,
    words::{Word, leading_phrase, listed},
};

const DISMISSALS: &str = "stop, stopped, stop it, stop that, stop talking, stop speaking, \
    stop moving, never mind, nevermind, shut up, be quiet, quiet, silence, hush, shush, enough, \
    thats enough, cancel, cancel that, forget it, halt, freeze";
const PAUSES: &str = "wait, hold on, hang on, hold it, hold up, pause, one second, one moment, \
    one sec, one minute, just a second, just a moment, just a minute, just a sec";
/// Words that can surround either without adding a request.
const PADDING: &str = "please, now, right now, okay, ok, oh, hey, no, yeah, just, uh, um, well, \
    alright, all right, thanks, thank you, sorry, actually, can you, could you, will you, \
    would you, i said, i want you to, you can, for a, a, second, moment, minute, sec, there";
/// Up to three words before a final "stop", these make it part of a sentence.
const GRAMMAR: &str = "the a an my your our this that next last first bus train pit full non to \
    not never dont doesnt didnt cant cannot wont wouldnt couldnt will would should must might \
    may can could it they we i he she lets did does do";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stop {
    /// End the reply, and listen.
    Pause,
    /// End everything.
    Dismiss,
}

/// What the words ask for, if they ask for nothing but a stop.
pub(crate) fn stop_intent(said: &[Word], name: &str) -> Option<Stop> {
    only_stops(said, name).or_else(|| stop_after_junk(said, name))
}

/// Whether `word` has the sounds that remain of an unclear "stop": one syllable that starts with
/// "s", has an open or back vowel, and ends in that vowel, a plosive or an "f".
pub(crate) fn resembles_stop(word: &str) -> bool {
    let is_vowel = |letter| "aeiouy".contains(letter);
    let Some((onset, rhyme)) = word.find(is_vowel).map(|index| word.split_at(index)) else {
        return listed("s st", word);
    };
    let coda = rhyme.trim_start_matches(is_vowel);
    let has_silent_e = coda.ends_with('e');
    // Before a silent "e", an "i" starts as an open vowel.
    let has_open_vowel =
        rhyme.starts_with(['a', 'o', 'u']) || rhyme.starts_with('i') && has_silent_e;
    let coda = coda.strip_suffix('e').unwrap_or(coda);
    // Most British accents have no "r" in "start".
    let coda = if onset == "st" { coda.trim_start_matches('r') } else { coda };
    onset.starts_with('s')
        && has_open_vowel
        && !rhyme.starts_with("ay")
        && coda.chars().all(|letter| "pbtdckgfhw".contains(letter))
}

fn only_stops(mut said: &[Word], name: &str) -> Option<Stop> {
    let mut intent = None;
    while !said.is_empty() {
        let (length, meaning) = [
            (leading_phrase(DISMISSALS, said), Some(Stop::Dismiss)),
            (leading_phrase(PAUSES, said), Some(Stop::Pause)),
            (leading_phrase(PADDING, said), None),
            (leading_name(said, name), None),
        ]
        .into_iter()
        .max()?;
        said = &said[length?..];
        intent = intent.max(meaning);
    }
    intent
}

/// Noise or echo often comes out as words in front of a real "stop".
fn stop_after_junk(said: &[Word], name: &str) -> Option<Stop> {
    let last = said.iter().rposition(|word| word.text == "stop")?;
    let first = said[..last].iter().rposition(|word| word.text != "stop").map_or(0, |i| i + 1);
    let clause = said[..=first].iter().rposition(|word| word.set_apart).unwrap_or(0);
    let before = &said[clause.max(first.saturating_sub(3))..first];
    let is_content = first == last && before.iter().any(|word| listed(GRAMMAR, &word.text));
    only_stops(&said[first..], name).filter(|_| !is_content)
}

#[cfg(test)]
mod tests {
    use super::{super::words, Stop::*, *};

    #[test]
    fn only_one_syllable_with_a_similar_vowel_and_ending_resembles_stop() {
        for word in "stuff stoke stock sod side so start star shop soft".split(' ') {
            assert!(resembles_stop(word), "{word}");
        }
        for word in "seven six sixteen sunday sorry sure sam soon see sit say sugar top".split(' ')
        {
            assert!(!resembles_stop(word), "{word}");
        }
    }

    #[test]
    fn a_stop_is_only_a_stop_when_it_asks_for_nothing_else() {
        for (text, expected) in [
            ("Stop.", Some(Dismiss)),
            ("Never mind", Some(Dismiss)),
            ("shut up!", Some(Dismiss)),
            ("Orbit, stop", Some(Dismiss)),
            ("Could you stop talking please, or bit?", Some(Dismiss)),
            ("Stop stop stop stop", Some(Dismiss)),
            ("Wait, stop for a second.", Some(Dismiss)),
            ("grr fzzt blah stop", Some(Dismiss)),
            ("and then the. Stop!", Some(Dismiss)),
            ("in the stop stop", Some(Dismiss)),
            ("Wait", Some(Pause)),
            ("Hold on a second.", Some(Pause)),
            ("No, wait, wait", Some(Pause)),
            ("stop the timer", None),
            ("the bus stop", None),
            ("where is the nearest tram stop", None),
            ("I need to stop for gas", None),
            ("Don't stop", None),
            ("when will the rain stop", None),
            ("wait, tell me a joke instead", None),
            ("be quiet for ten minutes", None),
            ("okay", None),
            ("", None),
        ] {
            assert_eq!(stop_intent(&words(text), "orbit"), expected, "{text}");
        }
    }
}
