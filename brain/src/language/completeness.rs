use vocabulary::Recognition;

use super::{
    after_name,
    words::{listed, words},
};

/// Words that no sentence ends on.
const NEVER_LAST: &str = "a an the my your our their its and or but because if than whether \
    although unless um uh er erm im ive id youre theyre lets very every";
/// Words that end a sentence now and then: "what is it for?"
const SELDOM_LAST: &str = "to of for with at from about into by in on as like is are was were am \
    be been has have had do does did will would can could should shall may might must i we they \
    he she that this some any so then when where which who what how also just not his her plus \
    minus times whats";
/// Of those, the ones that end commands and questions as a matter of course.
const OFTEN_LAST: &str = "on in that this do like times then not her his so";
/// A full stop is trusted from this probability up. Below it, doubt grows by degrees: Moonshine
/// leaves the stop off nearly half of what people say, mostly by a narrow margin.
const FINISHED: f32 = 0.5;
/// A last comma is believed unless a full stop had this much probability in its place.
const AFTER_COMMA: f32 = 0.2;

/// How likely the speaker is to go on, which sets how long a silence must last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Completeness {
    Wordless,
    /// It could end here. The doubt that it does is from 0 to 1.
    Whole {
        doubt: f32,
    },
    Unfinished,
}

pub(crate) fn completeness(heard: &Recognition, name: &str) -> Completeness {
    let text = heard.text.trim_end();
    let Some(last) = words(text).pop().map(|word| word.text) else { return Completeness::Wordless };
    let dangles = listed(SELDOM_LAST, &last) && !listed(OFTEN_LAST, &last);
    let trails_off = text.ends_with(['…', '-']) || text.ends_with("...");
    let comma = text.ends_with([',', '，', '、']) && heard.finished < FINISHED;
    let bare_name = after_name(text, name) == Some("");
    if listed(NEVER_LAST, &last)
        || trails_off
        || dangles && !text.ends_with('?')
        || comma && (bare_name || heard.finished < AFTER_COMMA)
    {
        Completeness::Unfinished
    } else if dangles || comma || bare_name {
        Completeness::Whole { doubt: 1.0 }
    } else {
        Completeness::Whole { doubt: (1.0 - heard.finished / FINISHED).max(0.0) }
    }
}

/// Whether a speaker would run this lower-case word into the next.
pub(crate) fn leads_on(word: &str) -> bool {
    let word = word.replace('\'', "");
    listed(NEVER_LAST, &word) || listed(SELDOM_LAST, &word)
}

#[cfg(test)]
mod tests {
    use super::{Completeness::*, *};

    #[test]
    fn the_last_word_outweighs_the_punctuation() {
        for (text, finished, expected) in [
            ("What time is it?", 0.9, Whole { doubt: 0.0 }),
            ("Turn the light on.", 0.9, Whole { doubt: 0.0 }),
            ("Turn the light", 0.25, Whole { doubt: 0.5 }),
            ("Turn the light", 0.0, Whole { doubt: 1.0 }),
            ("Add some milk,", 0.4, Whole { doubt: 1.0 }),
            ("What is it for?", 0.9, Whole { doubt: 1.0 }),
            ("Hey Orbit.", 0.9, Whole { doubt: 1.0 }),
            ("Hey Orbit,", 0.4, Unfinished),
            ("I would like to buy the.", 0.9, Unfinished),
            ("Wake me up at.", 0.9, Unfinished),
            ("Well,", 0.1, Unfinished),
            ("", 0.9, Wordless),
        ] {
            let heard = Recognition { text: text.into(), finished, ..Recognition::default() };
            assert_eq!(completeness(&heard, "orbit"), expected, "{text}");
        }
    }
}
