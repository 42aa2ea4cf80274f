//! What Tuff keeps between runs, and how it knows that it is whole.
//!
//! Any thread, and any number of processes, may use a [`Folder`] at once. It holds only what can be made again, so
//! nothing here is ever an error: what is damaged, stale or out of reach counts as absent.

#![forbid(unsafe_code)]

mod folder;

use std::hash::Hash;

pub use folder::Folder;
use xxhash_rust::xxh3::Xxh3Default;

const CHECKSUM_BYTES: usize = size_of::<u128>();

/// Names a thing by all that it was made from, so a stale one is never asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(u128);

impl Digest {
    pub fn of(inputs: impl Hash) -> Self {
        let mut hasher = Xxh3Default::new();
        inputs.hash(&mut hasher);
        Self(hasher.digest128())
    }

    pub fn to_bytes(self) -> [u8; CHECKSUM_BYTES] {
        self.0.to_le_bytes()
    }

    fn checksum(self, data: &[u8]) -> [u8; CHECKSUM_BYTES] {
        Self::of((self, data)).to_bytes()
    }

    /// `data`, followed by a checksum of it and of this name.
    pub fn seal(self, data: &[u8]) -> Vec<u8> {
        [data, &self.checksum(data)].concat()
    }

    /// The data, if it is what was sealed under this name.
    pub fn unseal(self, sealed: &[u8]) -> Option<&[u8]> {
        let (data, checksum) = sealed.split_last_chunk()?;
        (*checksum == self.checksum(data)).then_some(data)
    }
}
