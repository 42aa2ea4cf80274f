//! Info logs, in the form that tools and mods parse: `0:LINE(COLUMN): error: text`.

use std::fmt;

/// The text of `glGetShaderInfoLog` or `glGetProgramInfoLog`: one message on each line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log(String);

impl Log {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn link_error(text: impl fmt::Display) -> Log {
        Log(format!("error: {text}\n"))
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Log {}
