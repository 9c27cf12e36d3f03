//! Runs the preprocessor's directives (GLSL 1.20 section 3.3).

use typed_arena::Arena;

use super::Error;
use super::macros::Macros;
use super::token::{Kind, Lexer, Location, Token};
use crate::shader::limits::MAX_NESTING;

/// The token for a pragma that may only stand between declarations.
pub const PRAGMA: &str = "#pragma";
const RECTANGLES: &str = "GL_ARB_texture_rectangle";
const EXTENSIONS: [&str; 2] = [RECTANGLES, "GL_ARB_draw_buffers"];

/// What the directives say of the language that the shader is in.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub version: u32,
    pub rectangles: bool,
    pub all_invariant: bool,
}

struct Conditional {
    live: bool,
    /// No later branch can be live.
    settled: bool,
    after_else: bool,
}

struct Preprocessor<'a> {
    lexer: Lexer<'a>,
    macros: Macros<'a>,
    conditionals: Vec<Conditional>,
    dialect: Dialect,
    started: bool,
}

/// The tokens that the parser sees, the last of them `Kind::End`.
pub fn preprocess<'a>(source: &'a str, arena: &'a Arena<u8>) -> Result<(Vec<Token<'a>>, Dialect), Error> {
    let mut this = Preprocessor {
        lexer: Lexer::new(source),
        macros: Macros::new(arena),
        conditionals: Vec::new(),
        dialect: Dialect { version: 110, rectangles: true, all_invariant: false },
        started: false,
    };
    this.macros.predefine("__VERSION__", 110);
    for name in EXTENSIONS {
        this.macros.predefine(name, 1);
    }
    let (mut line, mut text, mut output) = (Vec::new(), Vec::new(), Vec::new());
    while this.lexer.next_line(&mut line)? {
        match line.as_slice() {
            [] => continue,
            [Token { text: "#", .. }] => {}
            [Token { text: "#", .. }, name, rest @ ..] => {
                this.macros.expand(&text, &mut output, false)?;
                text.clear();
                this.directive(name, rest)?;
                if this.is_live() && name.text == "pragma" && is_standard_pragma(rest, name.location)? {
                    output.push(Token::new(PRAGMA, Kind::Symbol, name.location));
                }
            }
            _ if this.is_live() => text.append(&mut line),
            _ => {}
        }
        this.started = true;
    }
    if !this.conditionals.is_empty() {
        return this.lexer.location.error("an #if has no #endif");
    }
    this.macros.expand(&text, &mut output, false)?;
    output.push(Token::new("the end of the source", Kind::End, this.lexer.location));
    Ok((output, this.dialect))
}

impl<'a> Preprocessor<'a> {
    fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.live)
    }

    fn directive(&mut self, name: &Token<'a>, rest: &[Token<'a>]) -> Result<(), Error> {
        let location = name.location;
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                if self.conditionals.len() >= MAX_NESTING {
                    return location.error(format!("#if nests deeper than {MAX_NESTING}"));
                }
                let outer = self.is_live();
                let live = outer && self.condition(name, rest)?;
                self.conditionals.push(Conditional { live, settled: live || !outer, after_else: false });
                Ok(())
            }
            "elif" | "else" => {
                let Some(Conditional { settled, after_else: false, .. }) = self.conditionals.pop() else {
                    return location.error(format!("#{} has no #if", name.text));
                };
                let after_else = name.text == "else";
                let live = !settled && (after_else || self.condition(name, rest)?);
                self.conditionals.push(Conditional { live, settled: settled || live, after_else });
                Ok(())
            }
            "endif" => {
                self.conditionals.pop().map_or_else(|| location.error("#endif has no #if"), |_| Ok(()))
            }
            _ if !self.is_live() => Ok(()),
            "define" => self.macros.define(rest, location),
            "undef" => self.macros.undefine(rest, location),
            "error" => {
                let words: Vec<_> = rest.iter().map(|token| token.text).collect();
                location.error(format!("#error {}", words.join(" ")))
            }
            "pragma" => {
                self.dialect.all_invariant |=
                    rest.iter().map(|token| token.text).eq(["STDGL", "invariant", "(", "all", ")"]);
                Ok(())
            }
            "version" => self.version(rest, location),
            "extension" => self.extension(rest, location),
            "line" => self.line(rest, location),
            unknown => location.error(format!("unknown directive #{unknown}")),
        }
    }

    fn version(&mut self, rest: &[Token], location: Location) -> Result<(), Error> {
        if self.started {
            return location.error("#version must come before anything else");
        }
        self.dialect.version = match rest {
            [Token { text: "110", .. }] => 110,
            [Token { text: "120", .. }] => 120,
            _ => return location.error("this version is not supported: the choices are 110 and 120"),
        };
        self.macros.predefine("__VERSION__", self.dialect.version);
        Ok(())
    }

    fn extension(&mut self, rest: &[Token], location: Location) -> Result<(), Error> {
        let [name @ Token { kind: Kind::Word, .. }, Token { text: ":", .. }, behavior] = rest else {
            return location.error("expected `#extension name : behavior`");
        };
        match (name.text, behavior.text) {
            ("all", "require" | "enable") => location.error("`all` can only be `warn` or `disable`"),
            (name, "require") if !EXTENSIONS.contains(&name) => {
                location.error(format!("the extension {name} is not supported"))
            }
            (name, behavior @ ("require" | "enable" | "warn" | "disable")) => {
                if matches!(name, "all" | RECTANGLES) {
                    self.dialect.rectangles = behavior != "disable";
                }
                Ok(())
            }
            (_, unknown) => location.error(format!("unknown extension behavior `{unknown}`")),
        }
    }

    fn line(&mut self, rest: &[Token<'a>], location: Location) -> Result<(), Error> {
        let mut tokens = Vec::new();
        self.macros.expand(rest, &mut tokens, false)?;
        let mut expression = Expression { tokens: &tokens, location };
        self.lexer.location.line = (expression.binary(0, true, 0)? as u32).wrapping_add(1);
        if !expression.tokens.is_empty() {
            self.lexer.location.string = expression.whole()? as u32;
        }
        Ok(())
    }

    fn condition(&mut self, name: &Token, rest: &[Token<'a>]) -> Result<bool, Error> {
        match (name.text, rest) {
            ("if" | "elif", _) => {
                let mut tokens = Vec::new();
                self.macros.expand(rest, &mut tokens, true)?;
                Ok(Expression { tokens: &tokens, location: name.location }.whole()? != 0)
            }
            (test, [Token { kind: Kind::Word, text, .. }, ..]) => {
                Ok(self.macros.is_defined(text) == (test == "ifdef"))
            }
            _ => name.location.error("expected a macro name"),
        }
    }
}

/// `optimize` and `debug` change nothing here, but they have a syntax and a place.
fn is_standard_pragma(rest: &[Token], location: Location) -> Result<bool, Error> {
    let words: Vec<_> = rest.iter().map(|token| token.text).collect();
    match words[..] {
        ["optimize" | "debug", "(", "on" | "off", ")"] => Ok(true),
        [name @ ("optimize" | "debug"), "(", ..] => {
            location.error(format!("#pragma {name} takes (on) or (off)"))
        }
        _ => Ok(false),
    }
}

/// The integer expression of a directive.
struct Expression<'t, 'a> {
    tokens: &'t [Token<'a>],
    location: Location,
}

impl Expression<'_, '_> {
    fn whole(mut self) -> Result<i64, Error> {
        let value = self.binary(0, true, 0)?;
        match self.tokens.first() {
            None => Ok(value),
            Some(extra) => self.location.error(format!("unexpected `{}` in the directive", extra.text)),
        }
    }

    /// `needed` is false on the side of `&&` or `||` that is not evaluated.
    fn binary(&mut self, lowest: usize, needed: bool, depth: usize) -> Result<i64, Error> {
        const LEVELS: [&[&str]; 10] = [
            &["||"],
            &["&&"],
            &["|"],
            &["^"],
            &["&"],
            &["==", "!="],
            &["<", ">", "<=", ">="],
            &["<<", ">>"],
            &["+", "-"],
            &["*", "/", "%"],
        ];
        let mut left = self.unary(needed, depth)?;
        while let [Token { text: operator, .. }, rest @ ..] = self.tokens
            && let Some(level) = LEVELS.iter().position(|level| level.contains(operator))
            && level >= lowest
        {
            self.tokens = rest;
            let decided = (*operator == "||" && left != 0) || (*operator == "&&" && left == 0);
            let right = self.binary(level + 1, needed && !decided, depth)?;
            left = match *operator {
                "||" => (left != 0 || right != 0).into(),
                "&&" => (left != 0 && right != 0).into(),
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "==" => (left == right).into(),
                "!=" => (left != right).into(),
                "<" => (left < right).into(),
                ">" => (left > right).into(),
                "<=" => (left <= right).into(),
                ">=" => (left >= right).into(),
                "<<" => left.wrapping_shl(right as u32),
                ">>" => left.wrapping_shr(right as u32),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                _ if !needed => 0,
                _ if right == 0 => return self.location.error("division by zero in the directive"),
                "/" => left.wrapping_div(right),
                _ => left.wrapping_rem(right),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, needed: bool, depth: usize) -> Result<i64, Error> {
        if depth > MAX_NESTING {
            return self.location.error(format!("the directive nests deeper than {MAX_NESTING}"));
        }
        let Some(token) = self.tokens.split_off_first() else {
            return self.location.error("the directive lacks an operand");
        };
        Ok(match (token.text, token.integer()) {
            (_, Some(value)) => value as i64,
            ("+", _) => self.unary(needed, depth + 1)?,
            ("-", _) => self.unary(needed, depth + 1)?.wrapping_neg(),
            ("~", _) => !self.unary(needed, depth + 1)?,
            ("!", _) => (self.unary(needed, depth + 1)? == 0).into(),
            ("(", _) => {
                let value = self.binary(0, needed, depth + 1)?;
                if self.tokens.split_off_first().is_none_or(|token| token.text != ")") {
                    return self.location.error("the directive lacks a `)`");
                }
                value
            }
            // As in C. The specification leaves it open, and shaders in the wild count on it.
            _ if token.kind == Kind::Word => 0,
            (text, _) => return self.location.error(format!("unexpected `{text}` in the directive")),
        })
    }
}
