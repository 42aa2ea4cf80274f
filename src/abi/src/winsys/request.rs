//! What an application asks of a new context, in terms common to EGL and GLX. Plain data.

use tuff_gl::Api;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub api: Api,
    /// The lowest version that will do.
    pub version: (i32, i32),
    pub forward_compatible: bool,
    pub debug: bool,
}

impl Request {
    /// Whether the version was ever specified, and can have the flags.
    pub fn is_defined(self) -> bool {
        match (self.api, self.version) {
            (Api::Es, version) => matches!(version, (1, 0..=1) | (2, 0) | (3, 0..=2)),
            (_, (1, 0..=5) | (2, 0..=1)) => !self.forward_compatible,
            (_, version) => matches!(version, (3, 0..=3) | (4, 0..=6)),
        }
    }

    /// Before 3.2 there are no profiles, and only the flag drops the old features.
    pub fn granted_api(self) -> Api {
        match self.api {
            Api::Es => Api::Es,
            _ if self.forward_compatible && self.version < (3, 2) => Api::Core,
            _ if self.version < (3, 2) => Api::Compatibility,
            profile => profile,
        }
    }
}
