//! The one normaliser: removes the differences between strings that a caller wants ignored.
//!
//! Idea: decompose, fold case, drop accents, compose again, then tidy punctuation and words. Text
//! that is canonically equivalent therefore folds alike. ASCII skips the Unicode steps.
//! Source: Unicode's normalisation forms (UAX #15) and caseless matching (section 3.13), widened by
//! the capitals of Turkish, Lithuanian and Greek.
//! Cost: linear, apart from sorting words.

use any_ascii::any_ascii_char;
use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::words::{SPACE, is_space, words};
use crate::runtime::{Checkpoint, Run, memory};

const ROWS_PER_TASK: usize = 1 << 12;
const CYCLES_PER_SYMBOL: usize = 40;
/// A long string is normalised in pieces of about this length, so that it can be interrupted.
const PIECE: usize = 1 << 12;
const DOT_ABOVE: char = '\u{307}';

/// Which differences to ignore.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Folding {
    pub case: bool,
    pub accents: bool,
    /// Compatibility forms (NFKC), such as full-width letters and the no-break space.
    pub unicode: bool,
    /// Punctuation, and runs of space.
    pub punctuation: bool,
    pub word_order: bool,
}

impl Folding {
    /// What folding one string may take at once, for each of its symbols.
    pub const PEAK_BYTES_PER_SYMBOL: usize = 24;

    /// Every string, folded. `None` if that is known to change nothing.
    pub fn strings(self, strings: &Strings, run: &Run) -> Result<Option<Strings>> {
        let is_ascii = |row| {
            strings.stored(row).is_none_or(|(narrow, wide)| narrow.is_ascii() && wide.is_empty())
        };
        if !(self.case || self.punctuation || self.word_order) && (0..strings.count()).all(is_ascii)
        {
            return Ok(None);
        }
        // The pieces and their concatenation, and the buffers of the longest string.
        memory::require(
            8 * strings.total_len()
                + 48 * strings.count()
                + Self::PEAK_BYTES_PER_SYMBOL * strings.max_len(),
        )?;
        let tasks = blocks(0..strings.count(), ROWS_PER_TASK);
        let mut pieces: Vec<_> = tasks.clone().map(|_| Strings::default()).collect();
        let threads = run.threads_for((CYCLES_PER_SYMBOL * strings.total_len()) as f64 / 4.0);
        run.each(threads, tasks.len(), tasks.zip(&mut pieces), |(rows, piece), checkpoint| {
            let (mut text, mut spare) = (Vec::new(), Vec::new());
            for row in rows {
                if strings.len_of(row).is_none() {
                    piece.push_missing();
                    continue;
                }
                strings.read(row, &mut text);
                self.apply(&mut text, &mut spare, checkpoint)?;
                piece.push(&text);
            }
            Ok(())
        })?;
        let mut folded = Strings::default();
        for piece in pieces {
            (0..piece.count()).for_each(|row| folded.push_from(&piece, row));
        }
        Ok(Some(folded))
    }

    /// Folds one string in place, unless it is a sequence of tokens.
    pub fn apply(
        self,
        text: &mut Vec<Symbol>,
        spare: &mut Vec<Symbol>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut rewrite = |text: &mut Vec<Symbol>, step: &mut dyn FnMut(&[Symbol], &mut Vec<_>)| {
            spare.clear();
            step(text, spare);
            std::mem::swap(text, spare);
        };
        if text.iter().all(|&symbol| symbol < 0x80) {
            if self.case {
                text.iter_mut()
                    .for_each(|symbol| *symbol = (*symbol as u8).to_ascii_lowercase().into());
            }
        } else if holds_tokens(text) {
            return Ok(());
        } else if self.case || self.accents || self.unicode {
            let mut outcome = Ok(());
            rewrite(text, &mut |text, out| outcome = self.normalize(text, out, checkpoint));
            outcome?;
        }
        if self.punctuation {
            rewrite(text, &mut drop_punctuation);
        }
        if self.word_order {
            rewrite(text, &mut sort_words);
        }
        checkpoint.spend(CYCLES_PER_SYMBOL * (text.len() + 1))
    }

    /// What one symbol becomes within a word, unless that is several.
    pub fn symbol(self, symbol: Symbol) -> Option<Symbol> {
        let (letters, mut text) =
            (Self { punctuation: false, word_order: false, ..self }, vec![symbol]);
        Run::inline()
            .alone(|checkpoint| letters.apply(&mut text, &mut Vec::new(), checkpoint))
            .ok()?;
        (text.len() == 1).then(|| text[0])
    }

    fn normalize(
        self,
        mut text: &[Symbol],
        out: &mut Vec<Symbol>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        while let Some(&first) = text.first() {
            // Nothing combines with what precedes an ASCII character, so a piece may end there.
            let ends = |(at, &symbol): (usize, &Symbol)| {
                char::from_u32(symbol).is_none() || (at >= PIECE && symbol < 0x80)
            };
            let len = text.iter().enumerate().position(ends).unwrap_or(text.len());
            if len == 0 {
                // A lone surrogate is no character, and stays as it is.
                out.push(first);
            }
            self.normalize_characters(text[..len].iter().filter_map(|&s| char::from_u32(s)), out);
            text = &text[len.max(1)..];
            checkpoint.spend(4 * CYCLES_PER_SYMBOL * len)?;
        }
        Ok(())
    }

    fn normalize_characters(self, text: impl Iterator<Item = char>, out: &mut Vec<Symbol>) {
        let mut parts: Vec<char> = text.nfd().collect();
        // Case and compatibility forms each can expose more of the other, as "㎒" does.
        for _ in 0..1 + usize::from(self.case && self.unicode) {
            if self.case {
                parts = parts.into_iter().default_case_fold().collect();
            }
            if self.unicode {
                parts = parts.into_iter().nfkd().collect();
            }
        }
        let (mut kept, mut base) = (String::new(), ' ');
        for part in parts {
            if is_combining_mark(part) {
                kept.extend((!self.drops(part, base)).then_some(part));
                continue;
            }
            base = if self.case && part == 'ı' { 'i' } else { part };
            match plain_spelling(base).filter(|_| self.accents) {
                Some(plain) if self.case => kept.push_str(&plain.to_ascii_lowercase()),
                Some(plain) => kept.push_str(plain),
                None => kept.push(base),
            }
        }
        out.extend(kept.nfc().map(Symbol::from));
    }

    /// Whether a combining mark is dropped from the character that it sits on.
    fn drops(self, mark: char, base: char) -> bool {
        // Only these are accents: in other scripts a mark is often a vowel.
        let is_accent = matches!(mark, '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}');
        // Greek capitals go without accents, and an "i" gains or loses its dot by language.
        let depends_on_case =
            matches!(base, 'α'..='ω') || (mark == DOT_ABOVE && matches!(base, 'i' | 'j'));
        is_accent && base.is_alphabetic() && (self.accents || (self.case && depends_on_case))
    }
}

/// ASCII for the Latin letters that Unicode does not decompose (ø, ł, æ), and for curly quotes.
fn plain_spelling(character: char) -> Option<&'static str> {
    let is_quote = matches!(character, '‘'..='‟' | 'ʼ');
    let is_latin = character.is_alphabetic()
        && matches!(character, 'À'..='ʯ' | 'Ḁ'..='ỿ' | 'Ⱡ'..='Ɀ' | 'Ꜣ'..='ꟿ');
    let plain = (is_quote || is_latin).then(|| any_ascii_char(character))?;
    let is_spelling = !plain.is_empty() && plain.bytes().all(|byte| byte.is_ascii_alphabetic());
    (is_quote || is_spelling).then_some(plain)
}

/// Apostrophes vanish, and so do the stops in "S.A.". Other punctuation parts words, as space does.
fn drop_punctuation(text: &[Symbol], out: &mut Vec<Symbol>) {
    let is = |at: usize, test: fn(char) -> bool| {
        text.get(at).and_then(|&symbol| char::from_u32(symbol)).is_some_and(test)
    };
    let is_initial = |at: usize| {
        is(at, char::is_alphabetic)
            && !is(at.wrapping_sub(1), char::is_alphanumeric)
            && !is(at + 1, char::is_alphanumeric)
    };
    let mut is_parted = false;
    for (at, &symbol) in text.iter().enumerate() {
        match char::from_u32(symbol) {
            Some('\'' | '’' | '‘' | 'ʼ' | '`') => continue,
            Some('.') if is_initial(at.wrapping_sub(1)) && is_initial(at + 1) => continue,
            Some(character) if character.is_ascii_alphanumeric() => {}
            Some(character)
                if is_space(symbol)
                    || character.general_category_group() == GeneralCategoryGroup::Punctuation =>
            {
                is_parted = !out.is_empty();
                continue;
            }
            _ => {}
        }
        out.extend(std::mem::take(&mut is_parted).then_some(SPACE));
        out.push(symbol);
    }
}

fn sort_words(text: &[Symbol], out: &mut Vec<Symbol>) {
    let mut sorted: Vec<_> = words(text).collect();
    sorted.sort_unstable();
    out.extend(sorted.join(&SPACE));
}

/// Tokens are numbered above the code points.
pub fn holds_tokens(symbols: &[Symbol]) -> bool {
    symbols.iter().any(|&symbol| symbol > char::MAX.into())
}

/// Whether a string is missing, or holds only space and invisible formatting characters.
pub fn is_blank(strings: &Strings, row: usize) -> bool {
    let is_invisible = |symbol: Symbol| {
        let is_format = |character: char| character.general_category() == GeneralCategory::Format;
        is_space(symbol) || (symbol >= 0x80 && char::from_u32(symbol).is_some_and(is_format))
    };
    let (narrow, wide) = strings.stored(row).unwrap_or_default();
    narrow.iter().map(|&byte| byte.into()).chain(wide.iter().copied()).all(is_invisible)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Folding =
        Folding { case: true, accents: true, unicode: true, punctuation: true, word_order: true };

    fn folded(folding: Folding, text: &str) -> String {
        let mut symbols = text.chars().map(Symbol::from).collect();
        Run::inline()
            .alone(|checkpoint| folding.apply(&mut symbols, &mut Vec::new(), checkpoint))
            .unwrap();
        symbols.into_iter().filter_map(char::from_u32).collect()
    }

    #[test]
    fn the_steps_combine() {
        assert_eq!(folded(ALL, " Œuvres d’Łódź,\u{a0}Ｓ.Ａ. "), "dlodz oeuvres sa");
    }

    #[test]
    fn every_character_folds_as_its_capital_and_its_decomposition_do() {
        let case = Folding { case: true, ..Folding::default() };
        // Later characters may be newer in the standard library than in the folding tables.
        for character in '\0'..'\u{1c80}' {
            let (text, expected) = (character.to_string(), folded(case, &character.to_string()));
            assert_eq!(folded(case, &text.nfd().to_string()), expected);
            if character.to_uppercase().all(|capital| capital < '\u{1c80}') {
                assert_eq!(folded(case, &text.to_uppercase()), expected, "{character}");
            }
        }
    }

    #[test]
    fn pieces_of_a_long_string_never_split_a_letter() {
        let unicode = Folding { unicode: true, ..Folding::default() };
        assert_eq!(folded(unicode, &"xe\u{301}".repeat(PIECE)), "xé".repeat(PIECE));
    }
}
