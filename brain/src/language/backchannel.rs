use super::words::{Word, leading_phrase, listed};

const ACKNOWLEDGEMENTS: &str = "yeah, yea, ya, yah, yes, yep, yup, ok, okay, kay, right, alright, \
    all right, sure, i see, i know, got it, gotcha, cool, nice, wow, good, great, true, exactly, \
    indeed, really, interesting, go on, of course, makes sense, thats right, oh, aha, huh, uhhuh, \
    thanks, thank you";
const HESITATIONS: &str = "uh um er erm ah eh ugh ahem";
/// What the recogniser makes of the first half of "mm-hm". Over a reply they ask for nothing.
const MUMBLES: &str = "a an and am the em im";
/// Longer than this is something to answer, even if every word agrees.
const MAX_WORDS: usize = 6;

/// Whether the words only show that the listener is following.
pub(crate) fn is_backchannel(mut said: &[Word]) -> bool {
    if said.is_empty() || said.len() > MAX_WORDS {
        return is_laugh_or_hum(said);
    }
    while let Some(first) = said.first() {
        let noise = [HESITATIONS, MUMBLES].iter().any(|list| listed(list, &first.text))
            || is_laugh_or_hum(&said[..1]);
        match leading_phrase(ACKNOWLEDGEMENTS, said).or(noise.then_some(1)) {
            Some(length) => said = &said[length..],
            None => return false,
        }
    }
    true
}

/// Whether there is nothing but hesitation or laughter. "Mm-hm" and "uh-huh" are answers.
pub(crate) fn is_wordless(said: &[Word]) -> bool {
    said.iter().all(|word| listed(HESITATIONS, &word.text) || is_laugh(&word.text))
}

fn is_laugh_or_hum(said: &[Word]) -> bool {
    // The lips stay closed after a hum's "m". In "mum" they open.
    let is_hum = |word: &str| {
        word.len() > 1 && word.chars().all(|letter| "mhu".contains(letter)) && !word.contains("mu")
    };
    !said.is_empty() && said.iter().all(|word| is_laugh(&word.text) || is_hum(&word.text))
}

fn is_laugh(word: &str) -> bool {
    word.contains("ha") && word.chars().all(|letter| "ha".contains(letter)) && word != "aha"
}

#[cfg(test)]
mod tests {
    use super::{super::words, *};

    #[test]
    fn backchannels_only_acknowledge() {
        for (text, expected) in [
            ("Mm-hm.", true),
            ("Mhmm", true),
            ("Uh huh.", true),
            ("And hum,", true),
            ("Thank you.", true),
            ("And the time?", false),
            ("Yeah, yeah, okay.", true),
            ("Oh, I see.", true),
            ("Ha ha ha ha ha ha ha!", true),
            ("Yeah, but why?", false),
            ("No.", false),
            ("Mum!", false),
            ("Um, mum?", false),
            ("I", false),
            ("", false),
        ] {
            assert_eq!(is_backchannel(&words(text)), expected, "{text}");
        }
    }

    #[test]
    fn any_script_and_digits_are_words() {
        for (text, wordless) in [
            ("Привет", false),
            ("你好", false),
            ("42", false),
            ("Mm-hm", false),
            ("Uh-huh", false),
            ("Uh, um...", true),
            ("Haha!", true),
            ("... ?!", true),
        ] {
            assert_eq!(is_wordless(&words(text)), wordless, "{text}");
        }
    }
}
