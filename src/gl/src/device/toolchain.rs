//! Compiles and links shaders, on worker threads and through the disk cache.
//!
//! Any thread may use it. Each result is computed once, by whichever thread asks first, so a caller never waits for a
//! job that is still queued. On a cache hit the compiler does not run at all, until a draw needs a variant that the
//! cache lacks. After a link, the worker goes on to emit the variants that the first draw is likely to need.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tuff_cache::{Digest, Folder};
use tuff_glsl::{
    EmittedVariant, Excess, Interface, LinkOptions, Options, Program, Reflection, Shader, Stage, Variant, Wrapping,
};
use tuff_threads::Workers;
use tuff_wire::{Activity, Channel, Counter, Counters};

use super::dump::Dump;

use crate::lock::{Mutex, rank};

const MAX_WORKERS: usize = 4;
const DISK_BYTES: u64 = 256 << 20;

/// A hash of the compiler's source and of the cache's formats. It is part of every cache key.
pub const BUILD: &str = env!("TUFF_COMPILER_DIGEST");

/// The result of a compile or a link. The error is the info log.
type Outcome<T> = Result<T, String>;

/// The disk cache, the folder for shader dumps, and the counters, which all jobs share.
struct Store {
    folder: Option<Folder>,
    dump_dir: Option<PathBuf>,
    counters: Arc<Counters>,
}

impl Store {
    fn dump(&self, name: Digest, write: impl FnOnce(Dump)) {
        if let Some(root) = &self.dump_dir {
            write(Dump::new(root, name));
        }
    }

    fn read<T: DeserializeOwned>(&self, name: Digest) -> Option<T> {
        postcard::from_bytes(&self.folder.as_ref()?.read(name)?).ok()
    }

    fn write(&self, name: Digest, value: &impl Serialize) {
        if let Some(folder) = &self.folder {
            folder.write(name, &encode(value));
        }
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every sequence has a known length")
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Source {
    pub stage: Stage,
    pub text: Vec<u8>,
    /// Whether the text was translated from an application's SPIR-V.
    pub is_translated: bool,
}

/// A shader's compile status and info log, which is all that the disk cache keeps for a shader.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub compiles: bool,
    pub log: String,
}

/// One `glCompileShader`.
pub struct Compilation {
    pub source: Source,
    options: Options,
    name: Digest,
    store: Arc<Store>,
    shader: OnceLock<Outcome<Shader>>,
    verdict: OnceLock<Verdict>,
}

impl Compilation {
    fn shader(&self) -> &Outcome<Shader> {
        self.shader.get_or_init(|| {
            self.store.counters.add(Counter::ShadersCompiled, 1);
            tuff_glsl::compile(self.source.stage, &self.source.text, &self.options).map_err(|log| log.to_string())
        })
    }

    pub fn verdict(&self) -> &Verdict {
        let _span = self.verdict.get().is_none().then(|| self.store.counters.span(Activity::Compile, "compile"));
        self.verdict.get_or_init(|| {
            self.store.read(self.name).unwrap_or_else(|| match self.shader() {
                Ok(shader) => Verdict { compiles: true, log: shader.log().to_string() },
                Err(log) => Verdict { compiles: false, log: log.clone() },
            })
        })
    }

    pub fn is_done(&self) -> bool {
        self.verdict.get().is_some()
    }
}

/// The inputs of a link, from which a program that came from the disk cache can be linked again.
pub struct Recipe {
    pub shaders: Vec<Arc<Compilation>>,
    pub options: LinkOptions,
    pub name: Digest,
    store: Arc<Store>,
    program: OnceLock<Outcome<Program>>,
}

impl Recipe {
    fn program(&self) -> &Outcome<Program> {
        self.program.get_or_init(|| {
            let shaders: Option<Vec<_>> = self.shaders.iter().map(|shader| shader.shader().as_ref().ok()).collect();
            self.store.counters.add(Counter::ProgramsLinked, 1);
            tuff_glsl::link(&shaders.ok_or(NOT_COMPILED)?, &self.options).map_err(|log| log.to_string())
        })
    }
}

pub const NOT_COMPILED: &str = "error: an attached shader is not compiled\n";

/// Identifies emitted code: a variant, and a hash of its wrapper shaders if it runs inside any.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct CodeKey(Variant, Option<[u8; 16]>);

/// The part of a linked program that the disk cache and program binaries store. It is enough to draw without the
/// compiler.
#[derive(Serialize, Deserialize)]
pub struct Product {
    log: String,
    interface: Interface,
    variants: Mutex<EmittedVariants, rank::EmittedVariants>,
}

/// The code of the variants that have been emitted, in this run or an earlier one.
#[derive(Default, Serialize, Deserialize)]
struct EmittedVariants {
    drawn: Vec<(CodeKey, EmittedVariant)>,
    /// Those that a worker emitted ahead, and that no draw has asked for yet.
    predicted: Vec<(CodeKey, EmittedVariant)>,
}

/// A successful link.
pub struct Linked {
    pub recipe: Arc<Recipe>,
    pub product: Product,
    /// The variants that a worker is to emit ahead. Each cell is filled once the product has that variant.
    predictions: Vec<(CodeKey, OnceLock<()>)>,
    /// Held while the cache file is written, so that an older state cannot overwrite a newer one.
    saving: Mutex<(), rank::CacheFile>,
}

impl Linked {
    /// `likely` is the state that first draws are expected to have.
    pub fn new(recipe: Arc<Recipe>, product: Product, likely: &[Variant]) -> Arc<Self> {
        let fits = |variant: &Variant| product.interface.check_outputs(variant, Wrapping::default()).is_ok();
        let outputs = if product.interface.reflection().usage.writes_frag_color { 1 } else { u8::MAX };
        let reduce = |state: &Variant| product.interface.relevant(&Variant { color_attachments: outputs, ..*state });
        let mut keys: Vec<_> = likely.iter().map(reduce).filter(fits).map(|variant| CodeKey(variant, None)).collect();
        keys.dedup();
        let predictions = keys.into_iter().map(|key| (key, OnceLock::new())).collect();
        Arc::new(Self { recipe, product, predictions, saving: Mutex::new(()) })
    }

    #[inline]
    pub fn reflection(&self) -> &Reflection {
        self.product.interface.reflection()
    }

    #[inline]
    pub fn interface(&self) -> &Interface {
        &self.product.interface
    }

    pub fn log(&self) -> &str {
        &self.product.log
    }

    #[inline]
    pub fn relevant(&self, variant: &Variant) -> Variant {
        self.product.interface.relevant(variant)
    }

    /// Whether the outputs of a variant fit the device.
    pub fn check_outputs(&self, variant: &Variant, wrapping: Wrapping) -> Result<(), Excess> {
        self.product.interface.check_outputs(variant, wrapping)
    }

    /// The variants that have been drawn with and need no wrapper shaders, in this run or an earlier one.
    pub fn known_variants(&self) -> Vec<Variant> {
        let variants = self.product.variants.lock();
        variants
            .drawn
            .iter()
            .filter_map(|&(CodeKey(variant, wrappers), _)| wrappers.is_none().then_some(variant))
            .collect()
    }

    /// Returns the SPIR-V of a variant, which must have been reduced by [`Self::relevant`]. A program that came from
    /// the cache is compiled only if the variant is new.
    pub fn emit(
        self: &Arc<Self>,
        toolchain: &Toolchain,
        variant: &Variant,
        wrapping: Wrapping,
        wrappers: [&str; 2],
    ) -> EmittedVariant {
        let key =
            CodeKey(*variant, (wrapping != Wrapping::default()).then(|| Digest::of((wrapping, wrappers)).to_bytes()));
        if !self.has_code(key) {
            self.recipe.store.counters.add(Counter::VariantStalls, 1);
            let emit = || self.add_code(key, wrapping, wrappers);
            match self.predictions.iter().find(|(predicted, _)| *predicted == key) {
                Some((_, emitted)) => _ = emitted.get_or_init(emit),
                None => emit(),
            }
        }
        let EmittedVariants { drawn, predicted } = &mut *self.product.variants.lock();
        if let Some(index) = predicted.iter().position(|(known, _)| *known == key) {
            drawn.push(predicted.swap_remove(index));
            let linked = self.clone();
            toolchain.workers.start(move || linked.save());
        }
        let index = drawn.iter().position(|(known, _)| *known == key).expect("the variant has been emitted");
        self.recipe.store.dump(self.recipe.name, |dump| dump.variant(index, &drawn[index].1.modules));
        drawn[index].1.clone()
    }

    fn has_code(&self, key: CodeKey) -> bool {
        let variants = self.product.variants.lock();
        variants.drawn.iter().chain(&variants.predicted).any(|(known, _)| *known == key)
    }

    /// Emits a variant, and keeps it with those that no draw has taken yet.
    fn add_code(&self, key: CodeKey, wrapping: Wrapping, wrappers: [&str; 2]) {
        let program = self.recipe.program().as_ref().expect("the same compiler has linked the same sources before");
        let code = program.emit_wrapped(&key.0, wrapping, wrappers);
        self.product.variants.lock().predicted.push((key, code));
        self.recipe.store.counters.add(Counter::VariantsEmitted, 1);
    }

    fn emit_predictions(&self) {
        for &(key, ref emitted) in &self.predictions {
            emitted.get_or_init(|| self.add_code(key, Wrapping::default(), [""; 2]));
        }
    }

    fn save(&self) {
        let _guard = self.saving.lock();
        self.recipe.store.write(self.recipe.name, &self.product);
    }
}

/// One `glLinkProgram`.
pub struct Linking {
    recipe: Arc<Recipe>,
    likely: Vec<Variant>,
    outcome: OnceLock<Outcome<Arc<Linked>>>,
}

impl Linking {
    pub fn outcome(&self) -> &Outcome<Arc<Linked>> {
        let make = || {
            let program = self.recipe.program().as_ref().map_err(String::clone)?;
            Ok(Product { log: program.log().to_string(), interface: program.interface(), variants: Mutex::default() })
        };
        let _span = self.outcome.get().is_none().then(|| self.recipe.store.counters.span(Activity::Compile, "link"));
        self.outcome.get_or_init(|| {
            let Recipe { store, name, shaders, .. } = &*self.recipe;
            let product: Outcome<Product> = store.read(*name).map_or_else(make, Ok);
            let log = product.as_ref().map_or_else(|log| log, |product| &product.log);
            store.dump(*name, |dump| dump.sources(shaders.iter().map(|shader| &shader.source), log));
            // A program from the cache comes with the predictions of the run that linked it.
            let likely = if self.recipe.program.get().is_some() { &self.likely[..] } else { &[] };
            Ok(Linked::new(self.recipe.clone(), product?, likely))
        })
    }

    pub fn is_done(&self) -> bool {
        self.outcome.get().is_some()
    }
}

pub struct Toolchain {
    pub workers: Workers,
    /// The state of the latest draw that needed a program's first variant.
    pub last_first_draw: Mutex<Option<Variant>, rank::LastFirstDraw>,
    store: Arc<Store>,
}

impl Toolchain {
    pub fn new(channel: &Channel) -> Self {
        let folder = channel.settings.cache_dir.as_ref().map(|path| Folder::new(path.join("shaders"), DISK_BYTES));
        let store =
            Arc::new(Store { folder, dump_dir: channel.settings.dump_dir.clone(), counters: channel.counters.clone() });
        Self { workers: Workers::new("tuff-compile", MAX_WORKERS), last_first_draw: Mutex::default(), store }
    }

    /// Prepares a compilation, which runs only when its result is asked for.
    pub fn compilation(&self, source: Source, options: Options) -> Arc<Compilation> {
        let (name, store) = (Digest::of((BUILD, &source, &options)), self.store.clone());
        Arc::new(Compilation { source, options, name, store, shader: OnceLock::new(), verdict: OnceLock::new() })
    }

    pub fn start_compiling(&self, source: Source, options: Options) -> Arc<Compilation> {
        let compilation = self.compilation(source, options);
        let job = compilation.clone();
        self.workers.start(move || {
            let verdict = job.verdict();
            if job.shader.get().is_some() {
                job.store.write(job.name, verdict);
            }
            if !verdict.compiles {
                job.store.dump(job.name, |dump| dump.sources([&job.source], &verdict.log));
            }
        });
        compilation
    }

    pub fn recipe(&self, shaders: Vec<Arc<Compilation>>, options: LinkOptions) -> Arc<Recipe> {
        let name = Digest::of((BUILD, shaders.iter().map(|shader| shader.name).collect::<Vec<_>>(), &options));
        Arc::new(Recipe { shaders, options, name, store: self.store.clone(), program: OnceLock::new() })
    }

    /// `likely` is the state that first draws are expected to have.
    pub fn start_linking(
        &self,
        shaders: Vec<Arc<Compilation>>,
        options: LinkOptions,
        likely: Vec<Variant>,
    ) -> Arc<Linking> {
        let linking = Arc::new(Linking { recipe: self.recipe(shaders, options), likely, outcome: OnceLock::new() });
        let job = linking.clone();
        self.workers.start(move || {
            if let (Ok(linked), Some(_)) = (job.outcome(), job.recipe.program.get()) {
                linked.emit_predictions();
                linked.save();
            }
        });
        linking
    }
}
