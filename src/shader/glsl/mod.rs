//! GLSL 1.10 and 1.20: from source to checked shaders, and from those to a linked program.

mod library;
mod link;
mod lower;
mod macros;
mod merge;
mod parse;
mod preprocess;
mod token;
mod tree;
mod types;
mod variables;

use std::fmt;

pub use link::{Attribute, Linked, Uniform, link};
pub use tree::Unit;
pub use types::{Scalar, Shape, Type};

use super::interface::Stage;
use super::limits::MAX_SOURCE;

/// Why a shader does not compile or a program does not link. It displays as a line of the info log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    location: Option<token::Location>,
    cause: String,
}

fn refuse<T>(cause: impl Into<String>) -> Result<T, Error> {
    Err(Error { location: None, cause: cause.into() })
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(token::Location { string, line }) = self.location {
            write!(out, "{string}:{line}: ")?;
        }
        write!(out, "error: {}", self.cause)
    }
}

/// Runs the compiler on a stack of its own: the deepest nesting that is allowed needs more than the
/// caller may have.
fn on_large_stack<T: Send>(job: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let job = || {
            let _mode = crate::fpu::Mode::enter();
            job()
        };
        match std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, job) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => refuse(format!("the compiler could not start: {error}")),
        }
    })
}

pub fn compile(source: &[u8], stage: Stage) -> Result<Unit, Error> {
    if source.len() > MAX_SOURCE {
        return refuse(format!("the source is longer than {MAX_SOURCE} bytes"));
    }
    on_large_stack(|| {
        let (source, arena) = (token::join_lines(source), typed_arena::Arena::new());
        let (tokens, dialect) = preprocess::preprocess(&source, &arena)?;
        parse::parse(&tokens, dialect, stage)
    })
}
