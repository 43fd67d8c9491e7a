//! Splits PTX into tokens.
//!
//! The macro runs this unoptimised, where every call costs as much as several bytes of input. So the
//! loops are plain, a [`Lexeme`] is a pair of offsets, and a fault is a kind of token.

use crate::MAX_NESTING;

/// The class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or an opcode, with its dotted suffixes: `%r1`, `%tid.x`, `ld.shared::cta.f32`.
    Word,
    /// A dot and one name: `.param`.
    Directive,
    /// An integer or float literal, without a sign.
    Number,
    /// A string, with its quotes.
    String,
    /// Any other printable character.
    Punctuation(u8),
    /// Text that is no token. [`parse`](super::parse) refuses a file that has any.
    Invalid,
    /// The end of the text.
    End,
}

/// A token and its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Its class.
    pub kind: TokenKind,
    /// Its text. For a string that is not UTF-8, this is empty.
    pub text: &'a str,
}

/// The tokens of a stretch of PTX.
#[derive(Clone, Debug)]
pub struct Tokens<'a>(pub(super) Lexer<'a>);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let lexeme = self.0.current;
        self.0.advance();
        (lexeme.kind != TokenKind::End).then(|| self.0.token(lexeme))
    }
}

/// A token by its place in the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub(crate) kind: TokenKind,
    pub(crate) line: u32,
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// For a word, its [`key`], which spares a second pass over its bytes.
    pub(crate) key: u64,
}

/// A word's bytes folded into an integer. Up to eight bytes, that is the word itself.
pub(crate) fn key(word: &str) -> u64 {
    word.bytes()
        .fold(0, |key, byte| key.rotate_left(8) ^ byte as u64)
}

/// A cursor that rests on one token at a time.
#[derive(Clone, Debug)]
pub(crate) struct Lexer<'a> {
    pub(crate) source: &'a [u8],
    pub(crate) current: Lexeme,
    pub(super) limit: usize,
}

const fn byte_set(members: &[u8], alphanumeric: bool) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < 256 {
        set[index] = alphanumeric && (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static BLANK: [bool; 256] = byte_set(b" \t\n\r\x0b\x0c", false);
static IN_NAME: [bool; 256] = byte_set(b"_$", true);
static IN_WORD: [bool; 256] = byte_set(b"_$.", true);
/// Bytes that can neither close a block, hide a brace nor be a fault.
static INERT: [bool; 256] = byte_set(b" \t\n\r_$%.,;:[]()<>+-*&|^~!?=@", true);

impl<'a> Lexer<'a> {
    /// A cursor on the first token of `source[start..limit]`, where `start` lies on `line`.
    pub(super) fn new(source: &'a [u8], start: usize, limit: usize, line: u32) -> Self {
        let current = Lexeme {
            kind: TokenKind::End,
            line,
            start,
            end: start,
            key: 0,
        };
        let mut lexer = Self {
            source,
            current,
            limit,
        };
        lexer.advance();
        lexer
    }

    /// A cursor on `first` that ends before the current token.
    pub(super) fn since(&self, first: Lexeme) -> Self {
        Self::new(self.source, first.start, self.current.start, first.line)
    }

    pub(crate) fn text(&self, lexeme: Lexeme) -> &'a str {
        str::from_utf8(&self.source[lexeme.start..lexeme.end]).unwrap_or_default()
    }

    pub(crate) fn token(&self, lexeme: Lexeme) -> Token<'a> {
        Token {
            kind: lexeme.kind,
            text: self.text(lexeme),
        }
    }

    /// Moves to the next token.
    pub(crate) fn advance(&mut self) {
        let (source, limit) = (self.source, self.limit);
        let (mut start, mut line) = (self.current.end, self.current.line);
        let mut end;
        let kind = loop {
            while start < limit && BLANK[source[start] as usize] {
                line += (source[start] == b'\n') as u32;
                start += 1;
            }
            if start >= limit {
                end = start;
                break TokenKind::End;
            }
            let first = source[start];
            end = start + 1;
            match first {
                b'%' | b'a'..=b'z' | b'$' | b'_' | b'A'..=b'Z' => {
                    let mut key = first as u64;
                    while end < limit && IN_WORD[source[end] as usize] {
                        key = key.rotate_left(8) ^ source[end] as u64;
                        end += 1;
                    }
                    self.current.key = key;
                    if end < limit && source[end] == b':' {
                        end = self.end_of_qualifiers(end, &IN_WORD);
                    }
                    if first == b'%' && end == start + 1 {
                        break TokenKind::Punctuation(first);
                    }
                    break TokenKind::Word;
                }
                b'0'..=b'9' => {
                    end = self.end_of_number(start);
                    break TokenKind::Number;
                }
                b'.' if end < limit && source[end] <= b'9' && self.is_fraction(end) => {
                    end = self.end_of_number(start);
                    break TokenKind::Number;
                }
                b'.' => {
                    end = self.end_of_qualifiers(self.end_of(end, &IN_NAME), &IN_NAME);
                    break TokenKind::Directive;
                }
                b'"' => {
                    // A string has no escapes.
                    end = self.find(end, b'"');
                    if self.byte(end) != b'"' {
                        break TokenKind::Invalid;
                    }
                    end += 1;
                    break TokenKind::String;
                }
                b'/' if self.byte(end) == b'/' => end = self.find(end, b'\n'),
                b'/' if self.byte(end) == b'*' => match self.skip_block_comment(end + 1) {
                    Some((after, lines)) => (end, line) = (after, line + lines),
                    None => break TokenKind::Invalid,
                },
                b'#' if self.is_line_marker(end) => end = self.find(end, b'\n'),
                b'!'..=b'~' if first != b'#' => break TokenKind::Punctuation(first),
                _ => break TokenKind::Invalid,
            }
            start = end;
        };
        self.current.kind = kind;
        self.current.line = line;
        self.current.start = start;
        self.current.end = end;
    }

    /// From a `{`, moves to its `}`; or else to the end, an invalid token or a `{` nested too deep.
    pub(super) fn skip_block(&mut self) {
        let (source, limit) = (self.source, self.limit);
        let mut depth = 1;
        loop {
            let (mut position, mut line) = (self.current.end, self.current.line);
            while position < limit && INERT[source[position] as usize] {
                line += (source[position] == b'\n') as u32;
                position += 1;
            }
            (self.current.end, self.current.line) = (position, line);
            self.advance();
            match self.current.kind {
                TokenKind::Punctuation(b'{') if depth < MAX_NESTING => depth += 1,
                TokenKind::Punctuation(b'}') if depth > 1 => depth -= 1,
                TokenKind::Punctuation(b'{' | b'}') | TokenKind::Invalid | TokenKind::End => return,
                _ => {}
            }
        }
    }

    /// The byte at `position`, or NUL past the end.
    fn byte(&self, position: usize) -> u8 {
        if position < self.limit {
            self.source[position]
        } else {
            0
        }
    }

    fn end_of(&self, mut position: usize, set: &[bool; 256]) -> usize {
        while position < self.limit && set[self.source[position] as usize] {
            position += 1;
        }
        position
    }

    /// The position of `wanted`, or of a line break, a NUL or the end if that comes first.
    fn find(&self, mut position: usize, wanted: u8) -> usize {
        while position < self.limit {
            let byte = self.source[position];
            if byte == wanted || byte == b'\n' || byte == 0 {
                break;
            }
            position += 1;
        }
        position
    }

    /// Steps over the `::cta` of `.shared::cta`.
    fn end_of_qualifiers(&self, mut position: usize, set: &[bool; 256]) -> usize {
        while self.byte(position) == b':' && self.byte(position + 1) == b':' {
            position = self.end_of(position + 2, set);
        }
        position
    }

    /// Whether what follows a dot makes a float, as in `.5e3`, and not a modifier, as in `.2d`.
    fn is_fraction(&self, start: usize) -> bool {
        let mut end = start;
        while self.byte(end).is_ascii_digit() {
            end += 1;
        }
        end > start && (matches!(self.byte(end), b'e' | b'E') || !IN_NAME[self.byte(end) as usize])
    }

    fn end_of_number(&self, start: usize) -> usize {
        let end = self.end_of(start, &IN_WORD);
        let has_signed_exponent = matches!(self.source[end - 1], b'e' | b'E')
            && matches!(self.byte(end), b'+' | b'-')
            && matches!(self.source[start + 1], b'0'..=b'9' | b'.' | b'e' | b'E');
        if has_signed_exponent {
            self.end_of(end + 1, &IN_NAME)
        } else {
            end
        }
    }

    /// The position after the comment, and the line breaks in it.
    fn skip_block_comment(&self, mut position: usize) -> Option<(usize, u32)> {
        let mut lines = 0;
        loop {
            position = self.find(position, b'*');
            match self.byte(position) {
                b'*' if self.byte(position + 1) == b'/' => break,
                b'\n' => lines += 1,
                0 => return None,
                _ => {}
            }
            position += 1;
        }
        Some((position + 2, lines))
    }

    /// Whether a `#` starts `#line 1 "k.ptx"` or `# 1 "k.ptx"`, which the C preprocessor leaves.
    fn is_line_marker(&self, mut position: usize) -> bool {
        while matches!(self.byte(position), b' ' | b'\t') {
            position += 1;
        }
        self.byte(position).is_ascii_digit() || self.source[position..].starts_with(b"line")
    }
}
