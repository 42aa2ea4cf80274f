//! The APIs in which a switch, a hint or an extension exists.

use tuff_glsl::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Desktop,
    Compatibility,
    Es,
}

impl Scope {
    #[inline]
    pub fn includes(self, api: Api) -> bool {
        match self {
            Self::All => true,
            Self::Desktop => api != Api::Es,
            Self::Compatibility => api == Api::Compatibility,
            Self::Es => api == Api::Es,
        }
    }
}
