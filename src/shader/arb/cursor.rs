//! Reads the tokens of an ARB program, and says where an error is.

use super::Error;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    source: &'a [u8],
    /// Where the last token began, and where it ended.
    last: usize,
    at: usize,
}

fn in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The length of the number that opens `text`. The `..` of a range is no part of it.
fn number_length(text: &[u8]) -> usize {
    let digits = |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(0);
    if text[end..].starts_with(b".") && !text[end..].starts_with(b"..") {
        end = digits(end + 1);
    }
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8], at: usize) -> Self {
        Self { source, last: at, at }
    }

    /// Takes the next token, which is empty at the end and for a byte that is not ASCII.
    pub fn next(&mut self) -> &'a str {
        let rest = loop {
            match &self.source[self.at..] {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => self.at += 1,
                rest @ [b'#', ..] => {
                    self.at += rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()
                }
                rest => break rest,
            }
        };
        let length = match rest {
            [] => 0,
            [b'1'..=b'3', b'D', ..] | [b'.', b'.', ..] => 2,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(rest),
            _ => rest.iter().take_while(|byte| in_word(byte)).count().max(1),
        };
        (self.last, self.at) = (self.at, self.at + length);
        str::from_utf8(&rest[..length]).unwrap_or("")
    }

    pub fn peek(&self) -> &'a str {
        { *self }.next()
    }

    pub fn sees(&self, token: &str) -> bool {
        self.peek() == token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.next();
        }
        seen
    }

    /// Takes `.word`, but leaves a swizzle or another member alone.
    pub fn eat_member(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let seen = ahead.eat(".") && ahead.eat(word);
        if seen {
            *self = ahead;
        }
        seen
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.next() == token { Ok(()) } else { self.error(format!("expected `{token}`")) }
    }

    pub fn word(&mut self) -> Result<&'a str, Error> {
        let word = self.next();
        self.require(
            word.bytes().next().is_some_and(|first| in_word(&first) && !first.is_ascii_digit()),
            "expected a name",
        )?;
        Ok(word)
    }

    pub fn member(&mut self) -> Result<&'a str, Error> {
        self.expect(".")?;
        self.word()
    }

    /// A whole number less than `limit`.
    pub fn integer(&mut self, limit: usize) -> Result<usize, Error> {
        match self.next().parse() {
            Ok(value) if value < limit => Ok(value),
            _ => self.error(format!("expected a whole number less than {limit}")),
        }
    }

    pub fn index(&mut self, limit: usize) -> Result<u8, Error> {
        self.expect("[")?;
        let index = self.integer(limit)?;
        self.expect("]")?;
        Ok(index as u8)
    }

    /// An index that is 0 if it is left out.
    pub fn optional_index(&mut self, limit: usize) -> Result<u8, Error> {
        if self.sees("[") { self.index(limit) } else { Ok(0) }
    }

    /// Takes a sign if there is one, and says whether it was a minus.
    pub fn is_negative(&mut self) -> bool {
        !self.eat("+") && self.eat("-")
    }

    pub fn sees_number(&self) -> bool {
        matches!(self.peek().as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
    }

    pub fn signed_number(&mut self) -> Result<f32, Error> {
        let sign = if self.is_negative() { -1.0 } else { 1.0 };
        match (self.sees_number(), self.next().parse::<f32>()) {
            (true, Ok(value)) => Ok(sign * value),
            _ => self.error("expected a number"),
        }
    }

    pub fn error_at<T>(&self, position: usize, cause: impl AsRef<str>) -> Result<T, Error> {
        let line = 1 + self.source[..position].iter().filter(|&&byte| byte == b'\n').count();
        Err(Error { position, message: format!("line {line}: {}", cause.as_ref()) })
    }

    /// An error in the last token.
    pub fn error<T>(&self, cause: impl AsRef<str>) -> Result<T, Error> {
        self.error_at(self.last, cause)
    }

    /// An error of the program as a whole, whose position is its length.
    pub fn error_at_end<T>(&self, cause: impl AsRef<str>) -> Result<T, Error> {
        self.error(cause).map_err(|error| Error { position: self.source.len(), ..error })
    }

    pub fn require(&self, holds: bool, cause: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { self.error(cause) }
    }
}
