//! A demangled symbol with gaps, which serves every symbol that differs from it only there.
//!
//! The grammar of mangled names never looks inside an identifier or a literal's value, and a
//! library's thousand kernels are mostly a few templates with other such arguments. The demangler
//! copies both straight from the symbol, so what it writes shows where they lie.

use std::fmt;

use cpp_demangle::{DemangleNodeType, DemangleOptions, DemangleWrite, Symbol};

use super::spelling::Spelling;
use crate::Demangled;
use crate::scan::ByteSet;

/// How many times longer than its symbol a demangled name may be. Substitutions let a short symbol
/// spell an exponentially long one.
const MAX_EXPANSION: usize = 64;

static DIGITS: ByteSet = ByteSet::of(b"0123456789");

/// `_Z□I□Li□EEvPT_`, which is spelled `□<□, □>(□*)`.
pub(super) struct Form {
    symbol: Gapped<Gap>,
    /// These refer to the symbol's gaps by their order.
    name: Gapped<usize>,
    params: Vec<Gapped<usize>>,
}

/// Each gap with the text before it, and the text after the last.
struct Gapped<G> {
    gaps: Vec<(String, G)>,
    end: String,
}

#[derive(Clone, Copy)]
enum Gap {
    /// With its length before it: `5Pixel`.
    Identifier,
    Number,
}

impl Form {
    /// The form of an ASCII symbol, unless it is malformed.
    pub(super) fn of(symbol: &str) -> Option<Self> {
        let mut output = Marking {
            symbol,
            copies: vec![None; symbol.len()],
            spelling: Spelling::with_limit(symbol.len() * MAX_EXPANSION),
        };
        let options = DemangleOptions::new().no_return_type();
        Symbol::new(symbol)
            .ok()?
            .structured_demangle(&mut output, &options)
            .ok()?;

        let (mut gaps, mut starts, mut end) = (Vec::new(), Vec::new(), 0);
        for (start, copy) in output.copies.iter().enumerate() {
            if let Some(copy) = copy {
                gaps.push((symbol.get(end..start)?.to_owned(), copy.gap));
                starts.push(start);
                end = copy.end;
            }
        }
        let Demangled { name, params } = output.spelling.finish();
        Some(Self {
            symbol: Gapped {
                gaps,
                end: symbol[end..].to_owned(),
            },
            name: Gapped::of_marked(&name, &starts),
            params: params
                .iter()
                .map(|param| Gapped::of_marked(param, &starts))
                .collect(),
        })
    }

    /// Whether an ASCII symbol has this form. If so, `fillers` is what it has in the gaps.
    pub(super) fn fits<'s>(&self, mut symbol: &'s str, fillers: &mut Vec<&'s str>) -> bool {
        fillers.clear();
        for (before, gap) in &self.symbol.gaps {
            let Some((filler, rest)) = symbol
                .strip_prefix(&**before)
                .and_then(|text| gap.split(text))
            else {
                return false;
            };
            fillers.push(filler);
            symbol = rest;
        }
        symbol == self.symbol.end
    }

    /// How C++ spells a symbol of this form and length, unless that is too long.
    pub(super) fn fill(&self, fillers: &[&str], length: usize) -> Option<Demangled> {
        let mut room = length * MAX_EXPANSION;
        let mut fill = |text: &Gapped<usize>| {
            let length = text
                .gaps
                .iter()
                .map(|(before, gap)| before.len() + fillers[*gap].len());
            let length = length.sum::<usize>() + text.end.len();
            room = room.checked_sub(length)?;
            let mut filled = String::with_capacity(length);
            for (before, gap) in &text.gaps {
                filled.push_str(before);
                filled.push_str(fillers[*gap]);
            }
            Some(filled + &text.end)
        };
        Some(Demangled {
            name: fill(&self.name)?,
            params: self.params.iter().map(fill).collect::<Option<_>>()?,
        })
    }
}

impl Gap {
    /// What `text` starts with that can fill this gap, and the rest of it.
    fn split(self, text: &str) -> Option<(&str, &str)> {
        let (digits, rest) = text.split_at(text.len() - DIGITS.trim(text.as_bytes()).len());
        match (self, digits.as_bytes()) {
            (Self::Number, [_, ..]) => Some((digits, rest)),
            // An anonymous namespace has an identifier, but is spelled otherwise.
            (Self::Identifier, [b'1'..=b'9', ..]) if !rest.starts_with("_GLOBAL_") => {
                rest.split_at_checked(digits.parse().ok()?)
            }
            _ => None,
        }
    }
}

/// The gap at offset `n` of the symbol is marked by the character `FIRST_MARK + n`, past ASCII.
const FIRST_MARK: u32 = 0x80;

impl Gapped<usize> {
    /// Cuts a spelling at its marks. `starts` has the offset of each gap.
    fn of_marked(marked: &str, starts: &[usize]) -> Self {
        let (mut gaps, mut end) = (Vec::new(), 0);
        for (position, mark) in marked.char_indices().filter(|(_, mark)| !mark.is_ascii()) {
            let start = (mark as u32 - FIRST_MARK) as usize;
            gaps.push((
                marked[end..position].to_owned(),
                starts.partition_point(|&other| other < start),
            ));
            end = position + mark.len_utf8();
        }
        Self {
            gaps,
            end: marked[end..].to_owned(),
        }
    }
}

/// Passes on what the demangler writes, with a mark in place of each copy from the symbol.
struct Marking<'s> {
    symbol: &'s str,
    /// By the offset of the gap.
    copies: Vec<Option<Copied>>,
    spelling: Spelling,
}

#[derive(Clone, Copy)]
struct Copied {
    gap: Gap,
    end: usize,
}

impl Marking<'_> {
    /// Where `text` leaves a gap, if it is an identifier or a number in the symbol itself.
    fn gap_of(&self, text: &str) -> Option<(usize, Copied)> {
        let offset = text
            .as_ptr()
            .addr()
            .checked_sub(self.symbol.as_ptr().addr())?;
        let (before, end) = (self.symbol.get(..offset)?, offset + text.len());
        let (start, gap) = match text.as_bytes() {
            _ if end > self.symbol.len() => return None,
            // Most values of a `bool` are spelled as words.
            [b'0'..=b'9', ..] if before.ends_with("Lb") => return None,
            [b'0'..=b'9', ..] => (offset, Gap::Number),
            _ => (
                before.strip_suffix(&text.len().to_string())?.len(),
                Gap::Identifier,
            ),
        };
        let (filler, _) = gap.split(&self.symbol[start..])?;
        (filler == text).then_some((start, Copied { gap, end }))
    }
}

impl DemangleWrite for Marking<'_> {
    fn push_demangle_node(&mut self, node: DemangleNodeType) {
        self.spelling.push_demangle_node(node);
    }

    fn pop_demangle_node(&mut self) {
        self.spelling.pop_demangle_node();
    }

    fn write_string(&mut self, text: &str) -> fmt::Result {
        let Some((start, copied)) = self.gap_of(text) else {
            return self.spelling.write_string(text);
        };
        self.copies[start] = Some(copied);
        let mark = char::from_u32(FIRST_MARK + start as u32).ok_or(fmt::Error)?;
        self.spelling.write_string(mark.encode_utf8(&mut [0; 4]))
    }
}

#[cfg(test)]
mod tests {
    use super::Form;

    /// If the demangler stopped lending out the symbol's own text, forms would stay right but have
    /// no gaps, and only the benchmark would show it.
    #[test]
    fn identifiers_and_numbers_leave_gaps() {
        let (form, mut fillers) = (Form::of("_Z5scaleI5PixelLi4EEvPT_").unwrap(), Vec::new());
        assert!(form.fits("_Z6invertI6__halfLi128EEvPT_", &mut fillers));
        assert_eq!(fillers, ["invert", "__half", "128"]);
    }
}
