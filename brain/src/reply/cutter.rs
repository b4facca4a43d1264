use std::mem;

use serde::{Deserialize, Serialize};

use super::{
    breaks::{Break, ends_word, get_break_after, is_operand, is_word},
    cue,
    hidden::{Hidden, Shown},
    latex::LatexFilter,
    speakable::speakable,
};

/// The opening is as short as can be spoken naturally, since the listener waits for it. It must
/// last long enough to cover making the next piece.
const OPENING: (usize, usize) = (2, 5);
/// A first clause up to this long is spoken whole, if it has all arrived.
const SHORT_CLAUSE_WORDS: usize = 5;
/// Fewer words than this are not a clause, but an item in a list.
const CLAUSE_WORDS: usize = 3;
const LONGEST_PIECE_WORDS: usize = 24;
/// Bounds the cues that wait for a word.
const MAX_CUES: usize = 32;

/// Cuts streaming text into pieces, only where a speaker could stop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cutter {
    hidden: Hidden,
    #[serde(default)]
    latex: LatexFilter,
    /// The word being written. It is whole only at the next space: "3." may become "3.14".
    partial: String,
    mid_line: bool,
    words: Vec<(String, Break)>,
    /// Each with the index of the word that it comes before.
    cues: Vec<(usize, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub text: String,
    pub ends_clause: bool,
    /// Due as the piece begins. Cues at the very end have a piece with no text.
    pub cues: Vec<String>,
}

impl Cutter {
    pub fn push(&mut self, text: &str) {
        for next in text.chars() {
            match self.hidden.push(next) {
                Shown::Text(shown) => shown.chars().for_each(|next| self.write(next)),
                Shown::Retract => *self = Self::default(),
            }
        }
    }

    /// Ends the text, so that its last words can be cut.
    pub fn finish(&mut self) {
        self.push("\n");
        self.write('\n');
        if self.cues.last().is_some_and(|(before, _)| *before == self.words.len()) {
            self.words.push((String::new(), Break::Sentence));
        }
    }

    /// The first piece of a reply.
    pub fn opening(&mut self) -> Option<Cut> {
        let clause = self.words.iter().position(|(_, after)| *after >= Break::Clause);
        if let Some(last) = clause.filter(|&last| last < SHORT_CLAUSE_WORDS) {
            return Some(self.take(last));
        }
        let (least_words, least_letters) = OPENING;
        let (mut letters, mut weakest_break) = (0, Break::Word);
        let last = self.words.iter().enumerate().position(|(index, (word, after))| {
            letters += word.len();
            // Only English function words are known, so other text is cut at punctuation.
            if word.contains(|c: char| !c.is_ascii() && (c.is_alphabetic() || "¿¡".contains(c))) {
                weakest_break = Break::Clause;
            }
            let enough = index + 1 >= least_words && letters >= least_letters;
            enough && (*after >= weakest_break || index >= LONGEST_PIECE_WORDS)
        });
        last.or(self.before_cue()).map(|last| self.take(last))
    }

    /// The next whole clause.
    pub fn clause(&mut self) -> Option<Cut> {
        let last = self.words.iter().zip(1..).position(|((_, after), count)| match after {
            Break::Sentence => true,
            Break::Clause => count >= CLAUSE_WORDS,
            Break::Word => count >= LONGEST_PIECE_WORDS,
            Break::Bound => count >= 2 * LONGEST_PIECE_WORDS,
        });
        last.or(self.before_cue()).map(|last| self.take(last))
    }

    /// As much of an unfinished clause as can be spoken.
    pub fn fragment(&mut self) -> Option<Cut> {
        let last = self.words.iter().rposition(|(_, after)| *after > Break::Bound)?;
        (last + 1 >= CLAUSE_WORDS).then(|| self.take(last))
    }

    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    /// Bytes held.
    pub fn len(&self) -> usize {
        self.partial.len() + self.words.iter().map(|(word, _)| word.len()).sum::<usize>()
    }

    /// The last word before a cue. A cue starts a piece, which is how its time is known exactly.
    fn before_cue(&self) -> Option<usize> {
        let mut places = self.cues.iter().map(|(before, _)| *before);
        places.find(|before| (1..self.words.len()).contains(before)).map(|before| before - 1)
    }

    fn take(&mut self, last: usize) -> Cut {
        let last = self.before_cue().map_or(last, |before| before.min(last));
        let cues =
            self.cues.extract_if(.., |(before, _)| *before == 0).map(|(_, cue)| cue).collect();
        self.cues.iter_mut().for_each(|(before, _)| *before -= last + 1);
        let ends_clause = self.words[last].1 >= Break::Clause;
        let words: Vec<String> = self.words.drain(..=last).map(|(word, _)| word).collect();
        Cut { text: words.join(" "), ends_clause, cues }
    }

    fn write(&mut self, next: char) {
        if ends_word(&self.partial, next) {
            self.end_word();
        }
        if !next.is_whitespace() || !self.partial.is_empty() {
            self.partial.push(next);
        }
        if next == '\n' {
            self.mid_line = false;
            if let Some((_, after)) = self.words.last_mut() {
                *after = Break::Sentence;
            }
        }
    }

    fn end_word(&mut self) {
        let raw = mem::take(&mut self.partial);
        let mut rest = raw.as_str();
        while let Some((before, name, after)) = cue::split(rest) {
            self.add_word(before);
            if self.cues.len() < MAX_CUES {
                self.cues.push((self.words.len(), name));
            }
            rest = after;
        }
        self.add_word(rest);
    }

    fn add_word(&mut self, raw: &str) {
        let starts_line = !self.mid_line;
        let word = speakable(&self.latex.convert_word(raw), starts_line);
        if word.is_empty() {
            return;
        }
        // A dash before an operand is a minus sign or marks a range. Any other is punctuation.
        let is_dash = |(last, _): &mut (String, Break)| matches!(last.as_str(), "-" | "–");
        let has_cue = self.cues.last().is_some_and(|(index, _)| index + 1 >= self.words.len());
        if !is_operand(&word)
            && !has_cue
            && let Some((_, after)) = self.words.pop_if(is_dash)
        {
            self.append_punctuation("—", after);
        }
        if is_word(&word) {
            let after = get_break_after(&word, starts_line);
            self.words.push((word, after));
            self.mid_line = true;
        } else {
            self.append_punctuation(&word, Break::Bound);
        }
    }

    /// Attaches punctuation that an emoji or a space separated from the last word.
    fn append_punctuation(&mut self, punctuation: &str, weakest_break: Break) {
        if let Some((last, after)) = self.words.last_mut() {
            last.push_str(punctuation);
            *after = get_break_after(last, false).max(*after).max(weakest_break);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn clauses<'a>(chunks: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut cutter = Cutter::default();
        let mut cuts = Vec::new();
        for chunk in chunks {
            cutter.push(chunk);
            cuts.extend(std::iter::from_fn(|| cutter.clause()));
        }
        cutter.finish();
        cuts.extend(std::iter::from_fn(|| cutter.clause()));
        cuts.into_iter().filter(|cut| cut.cues.is_empty()).map(|cut| cut.text).collect()
    }

    const CASES: &[(&str, &[&str])] = &[
        ("Pi is 3.14 or so. Ask Dr. Lee!", &["Pi is 3.14 or so.", "Ask Dr. Lee!"]),
        ("It was in 1980. Next came more.", &["It was in 1980.", "Next came more."]),
        (
            "J. K. Rowling sold 1,000 at 3:05 p.m. today.",
            &["J. K. Rowling sold 1,000 at 3:05 p.m. today."],
        ),
        ("Red, green, and blue, if you like.", &["Red, green, and blue,", "if you like."]),
        ("She said \"go.\" So did I. Then", &["She said \"go.\"", "So did I.", "Then"]),
        ("## Plan\n- **Eat** a `pie`\n* _Nap_ 😴!\n---\n", &["Plan", "Eat a pie", "Nap!"]),
        ("1. Boil it.\n2. Eat it.", &["1. Boil it.", "2. Eat it."]),
        ("See [the docs](https://a.b/c_d) or https://x.io/y?z=1.", &["See the docs or a link."]),
        ("<think>Hmm. Well, no.</think>Yes 👍🏽❤️ it is.", &["Yes it is."]),
        ("Sure.<tool_call>{\"a\": 1}</tool_call>", &["Sure."]),
        ("Run:\n```sh\nrm -r x\n```\nDone.", &["Run:", "Done."]),
        ("so the user wants</think>Hello.", &["Hello."]),
        ("<think>never closed. Ever.", &[]),
        ("3 * 4 = 12, and 1 < 2", &["3 times 4 = 12,", "and 1 < 2"]),
        ("It is -5°C, or $3.50.", &["It is -5°C,", "or $3.50."]),
        ("你好。Привет!", &["你好。", "Привет!"]),
        ("≥ 5 µg ± ¾, or ~2^10 km/h → 5 ₹.", &["≥ 5 µg ± ¾,", "or ~2^10 km/h → 5 ₹."]),
        ("So 10 - 3 = x - y - or not", &["So 10 - 3 = x - y—", "or not"]),
        ("C# is #1: 2**8, a*b, |x| ➕ 5\\%", &["C sharp is number 1:", "2^8, a times b, ∣x∣ + 5%"]),
        ("It is 10\u{202f}000 km.", &["It is 10\u{202f}000 km."]),
        (r"So \(\frac{1}{2} \times \pi\) or $x = 5$ or $5", &["So 1/2 × pi or x = 5 or $5"]),
        ("• A 👨‍👩‍👧 ~~b~~\n━━━\n→ c 1️⃣ 🇫🇷", &["A b", "c 1"]),
        ("नमस्ते। आप कैसे हैं? मैं ठीक हूँ।धन्यवाद॥", &["नमस्ते।", "आप कैसे हैं?", "मैं ठीक हूँ।", "धन्यवाद॥"]),
        ("أنا بخير اليوم، كيف حالك؟ شكرا", &["أنا بخير اليوم،", "كيف حالك؟", "شكرا"]),
        ("من می\u{200c}خواهم. क्\u{200d}ष", &["من می\u{200c}خواهم.", "क्\u{200d}ष"]),
        ("¡Hola, Sra. Paz! ¿Qué tal?", &["¡Hola, Sra. Paz!", "¿Qué tal?"]),
        ("「はい。」１．５です！？ええ", &["「はい。」", "１．５です！？", "ええ"]),
        ("«Это А. С. Пушкин.» Да", &["«Это А. С. Пушкин.»", "Да"]),
        ("[silent]", &[]),
        (".", &[]),
        ("", &[]),
    ];

    #[test]
    fn any_split_gives_the_same_speakable_clauses() {
        for &(text, expected) in CASES {
            for (at, _) in text.char_indices().chain([(text.len(), ' ')]) {
                let (head, tail) = text.split_at(at);
                assert_eq!(clauses([head, tail]), expected, "{head:?} + {tail:?}");
            }
        }
    }

    #[test]
    fn a_cue_is_never_spoken_and_starts_a_piece() {
        let text = "[Happy]Yes, I [nod] agree [face:sad][look-left]. See [docs](x)! [bow]";
        for (at, _) in text.char_indices() {
            let (mut cutter, mut cuts) = (Cutter::default(), Vec::new());
            cutter.push(&text[..at]);
            cuts.extend(std::iter::from_fn(|| cutter.clause()));
            cutter.push(&text[at..]);
            cutter.finish();
            cuts.extend(std::iter::from_fn(|| cutter.clause()));
            let cuts = Vec::from_iter(
                cuts.iter().map(|cut| format!("{}:{}", cut.cues.join("+"), cut.text)),
            );
            assert_eq!(cuts, ["happy:Yes, I", "nod:agree.", "sad+look_left:See docs!", "bow:"]);
        }
    }

    #[test]
    fn the_opening_is_short_and_splits_nothing_that_belongs_together() {
        for (text, expected) in [
            ("Sure, I can ", Some("Sure,")),
            ("Okay Alex I think ", Some("Okay Alex")),
            ("It is the best ", Some("It is the best")),
            ("Please ask Dr. Lee ", Some("Please ask")),
            ("So Dr. Lee says ", Some("So Dr. Lee")),
            ("Roughly 3.14 metres ", Some("Roughly 3.14 metres")),
            ("That would be Paris. It ", Some("That would be Paris.")),
            ("It is the ", None),
            ("मैं आज बहुत ", None),
            ("¿Puedes darme la ", None),
            ("मैं आज बहुत ही ज़्यादा खुश हूँ। और ", Some("मैं आज बहुत ही ज़्यादा खुश हूँ।")),
        ] {
            let mut cutter = Cutter::default();
            cutter.push(text);
            assert_eq!(cutter.opening().map(|cut| cut.text).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn every_symbol_number_mark_and_punctuation_character_reaches_the_voice() {
        let markup_or_decoration =
            r"\p{Emoji}*`\[\]_|\\‘’•‣⁃◦\u{2500}-\u{259f}\u{fe00}-\u{fe0f}\u{20e3}";
        let pattern = format!(r"[\p{{S}}\p{{N}}\p{{M}}\p{{P}}--[{markup_or_decoration}]]");
        let all_characters = String::from_iter('!'..'\u{20000}');
        for found in regex::Regex::new(&pattern).unwrap().find_iter(&all_characters) {
            let character = found.as_str();
            let pieces = clauses(["a ", character, " 7"]);
            assert!(pieces.concat().contains(character), "{character:?}: {pieces:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_piece_of_any_text_is_bounded_and_free_of_markup(
            chunks in prop::collection::vec("([a-c1 .,*#`<>\n😀é]|</?think>|\\PC){0,30}", 0..20),
        ) {
            for piece in clauses(chunks.iter().map(String::as_str)) {
                prop_assert!(!piece.trim().is_empty());
                prop_assert!(!piece.contains(['*', '#', '`', '😀', '\n']), "{piece:?}");
            }
        }
    }
}
