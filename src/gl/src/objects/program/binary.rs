//! Program binaries (OpenGL 4.6, section 7.5): a link's product, with the sources from which any other variant can be made.
//!
//! A binary is sealed with a digest of the compiler's build, and its product with a digest of all that it was made from.
//! So one that is damaged, or comes from another build, device or kind of context, fails to link. That is how GL tells an
//! application to start again from source.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tuff_cache::Digest;
use tuff_glsl::{LinkOptions, Options};

use super::{ProgramState, link::link_options, shader::options_for};
use crate::{
    Device,
    device::toolchain::{BUILD, Linked, Product, Source, encode},
};

/// The one binary format, which spells TUFF in ASCII. The Khronos registry has allocated no range that includes it.
pub const BINARY_FORMAT: u32 = 0x5455_4646;

#[derive(Serialize, Deserialize)]
struct Binary<Made> {
    sources: Vec<Source>,
    options: LinkOptions,
    /// Sealed under the recipe's name.
    product: Made,
}

fn seal(linked: &Linked) -> Vec<u8> {
    let sources = linked.recipe.shaders.iter().map(|shader| shader.source.clone()).collect();
    let product = linked.recipe.name.seal(&encode(&linked.product));
    Digest::of(BUILD).seal(&encode(&Binary { sources, options: linked.recipe.options.clone(), product }))
}

fn unseal(bytes: &[u8], device: &Device, options: &Options) -> Option<Arc<Linked>> {
    let binary: Binary<&[u8]> = postcard::from_bytes(Digest::of(BUILD).unseal(bytes)?).ok()?;
    let compilation = |source: Source| {
        let options = options_for(&source, options.clone());
        device.toolchain.compilation(source, options)
    };
    let shaders = binary.sources.into_iter().map(compilation).collect();
    let recipe = device.toolchain.recipe(shaders, link_options(device, &binary.options));
    let product: Product = postcard::from_bytes(recipe.name.unseal(binary.product)?).ok()?;
    Some(Linked::new(recipe, product, &[]))
}

impl ProgramState {
    /// The same bytes until [`Self::forget_binary`] or the next link. `None` if the program is not linked.
    pub fn binary(&mut self) -> Option<&[u8]> {
        let executable = self.executable.as_ref()?;
        Some(self.binary.get_or_insert_with(|| seal(&executable.linked)))
    }

    pub fn forget_binary(&mut self) {
        self.binary = None;
    }

    /// Takes the place of a link. `options` are those that the context compiles shaders with.
    pub fn load_binary(&mut self, bytes: &[u8], device: &Device, options: &Options) {
        let refusal = "error: the binary is damaged, or was made by another version of Tuff or for another device\n";
        self.set_link_result(unseal(bytes, device, options).ok_or(refusal.into()));
        self.options.separable = self.executable.as_ref().map_or(self.options.separable, |it| it.is_separable());
        self.linked_binary_hint = self.binary_hint;
    }
}
