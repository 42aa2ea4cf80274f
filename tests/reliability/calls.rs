//! Calls every command that Tuff offers with invalid arguments.
//!
//! For each command a search finds arguments that raise no error. Each argument is then made invalid in turn, which
//! must raise the error of OpenGL 4.6, section 2.3.1, and change nothing. Last, extreme values in any order must never
//! crash.

use fastrand::Rng;

use super::registry::{Command, Kind, Parameter, Registry};
use super::rounds;
use crate::harness::*;

const NO_SUCH: u64 = 0x0BAD_0BAD;
/// The size of an arena, which is larger than any read or write that a valid call can make.
const ARENA_BYTES: usize = 1 << 38;
const WATCHED_BYTES: usize = 256;

/// What the parameters that name objects are called.
const NAMES: [&str; 19] = [
    "buffer",
    "readBuffer",
    "writeBuffer",
    "texture",
    "origtexture",
    "framebuffer",
    "readFramebuffer",
    "drawFramebuffer",
    "renderbuffer",
    "sampler",
    "program",
    "shader",
    "pipeline",
    "vaobj",
    "array",
    "xfb",
    "srcName",
    "dstName",
    "id",
];

const USUAL_ENUMS: [u32; 24] = {
    use gl::*;
    [
        TEXTURE_2D,
        TEXTURE_1D,
        TEXTURE_3D,
        TEXTURE_2D_MULTISAMPLE,
        TEXTURE_2D_MULTISAMPLE_ARRAY,
        TEXTURE_BUFFER,
        ARRAY_BUFFER,
        UNIFORM_BUFFER,
        FRAMEBUFFER,
        RENDERBUFFER,
        COLOR_ATTACHMENT0,
        COLOR,
        RGBA,
        RGBA8,
        FLOAT,
        UNSIGNED_BYTE,
        UNSIGNED_INT,
        UNSIGNED_INT_2_10_10_10_REV,
        TRIANGLES,
        TEXTURE0,
        VERTEX_SHADER,
        UNIFORM,
        SAMPLES_PASSED,
        DONT_CARE,
    ]
};

fn is_name(parameter: &Parameter) -> bool {
    parameter.kind == Kind::Integer && NAMES.contains(&parameter.name.as_str())
}

/// Memory that reads as zeros and takes any write, at no cost until it is touched.
struct Arenas {
    input: *mut u8,
    output: *mut u8,
    /// Pointers to the input.
    inputs: Vec<*mut u8>,
    fence: u64,
}

impl Arenas {
    unsafe fn new() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let map = |access| libc::mmap(null_mut(), ARENA_BYTES, access, flags, -1, 0).cast::<u8>();
        let (input, output) = (map(libc::PROT_READ), map(libc::PROT_READ | libc::PROT_WRITE));
        assert!(input as isize != -1 && output as isize != -1);
        Self { input, output, inputs: vec![input; 1 << 17], fence: 0 }
    }

    /// A context in which the small names are objects of every kind, bound and ready to draw.
    unsafe fn populate(&mut self, api: Api) -> Context {
        let context = Context::current(api);
        let types = "uniform float a; uniform ivec2 b; uniform mat3 c; uniform sampler2D d; uniform Block { vec4 e; };";
        fill_program(types, "vec4(c * vec3(a, b), 1.0) + texture(d, e.xy)");
        compile(gl::VERTEX_SHADER, "#version 100\nvoid main() {}").unwrap();
        let name = buffer(gl::ARRAY_BUFFER, &[CLEAR; 256]);
        for target in [gl::ELEMENT_ARRAY_BUFFER, gl::UNIFORM_BUFFER, gl::DRAW_INDIRECT_BUFFER, gl::TEXTURE_BUFFER] {
            gl::BindBuffer(target, name);
        }
        framebuffer(texture(&[CLEAR; 64]));
        texture(&[WHITE; 64]);
        gl::BindTexture(gl::TEXTURE_3D, generate(gl::GenTextures));
        gl::TexImage3D(gl::TEXTURE_3D, 0, gl::RGBA8 as i32, 4, 4, 4, 0, gl::RGBA, gl::UNSIGNED_BYTE, self.input.cast());
        gl::BindTexture(gl::TEXTURE_1D, generate(gl::GenTextures));
        gl::TexImage1D(gl::TEXTURE_1D, 0, gl::RGBA8 as i32, 4, 0, gl::RGBA, gl::UNSIGNED_BYTE, self.input.cast());
        gl::BindRenderbuffer(gl::RENDERBUFFER, generate(gl::GenRenderbuffers));
        gl::RenderbufferStorage(gl::RENDERBUFFER, gl::RGBA8, 8, 8);
        gl::BindSampler(3, generate(gl::GenSamplers));
        gl::BindProgramPipeline(generate(gl::GenProgramPipelines));
        gl::BindTransformFeedback(gl::TRANSFORM_FEEDBACK, generate(gl::GenTransformFeedbacks));
        gl::BeginQuery(gl::ANY_SAMPLES_PASSED, generate(gl::GenQueries));
        gl::EndQuery(gl::ANY_SAMPLES_PASSED);
        self.fence = gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0) as u64;
        // ES lacks some of that.
        assert!(take_errors().is_empty() || api == Api::Es);
        context
    }

    fn plausible(&self, parameter: &Parameter, registry: &Registry, random: &mut Rng) -> u64 {
        let is_enum = parameter.kind == Kind::Enum || parameter.name.contains("format");
        match parameter.kind {
            Kind::Input if parameter.name.starts_with("indi") => 0,
            Kind::Input => self.input as u64,
            Kind::Inputs => self.inputs.as_ptr() as u64,
            Kind::Output => self.output as u64,
            Kind::Sync => self.fence,
            Kind::Callback => 0,
            // GL takes a descriptor over, and would close one of this process's own.
            _ if parameter.name == "fd" => u64::MAX,
            Kind::Float | Kind::Double => f64::from(random.u8(..3)).to_bits(),
            _ if is_enum => {
                let pools = [&parameter.group[..], &parameter.group, &USUAL_ENUMS, &USUAL_ENUMS, &registry.enums];
                let pool = random.choice(pools).unwrap();
                random.choice(pool).map_or(0, |&value| value.into())
            }
            // With no object, other arguments may be ignored.
            _ if is_name(parameter) => random.u64(1..=4),
            _ => random.choice([0, 0, 0, 1, 1, 1, 2, 3, 4]).unwrap(),
        }
    }

    /// All the state that has a name, and the start of what a command can write to.
    unsafe fn snapshot(&self, names: &[u32]) -> Vec<u64> {
        let state = names.iter().flat_map(|&name| {
            let mut values = [0.0f32; 128];
            gl::GetFloatv(name, values.as_mut_ptr());
            [0, 1, 2, 3].map(|index| values[index].to_bits().into())
        });
        state.chain((0..WATCHED_BYTES / 8).map(|index| *self.output.cast::<u64>().add(index))).collect()
    }
}

/// A wrong value for a parameter, and the errors that GL allows for it. `None` if every value is valid.
fn invalid_value(command: &str, parameter: &Parameter) -> Option<(u64, &'static [u32])> {
    use gl::{INVALID_ENUM as ENUM, INVALID_OPERATION as OPERATION, INVALID_VALUE as VALUE};
    let name = parameter.name.as_str();
    let is_among = |parts: &str| parts.split_whitespace().any(|part| command.contains(part));
    // The compatibility profile makes an object of any name that is bound.
    let takes_any_name = "glIs glBindBuffer glBindTexture glBindFramebuffer glBindRenderbuffer VertexBuffer Debug \
        glBeginQuery glQueryCounter";
    Some(match parameter.kind {
        // For a format that is not supported, the answer says so.
        Kind::Enum if command.starts_with("glGetInternalformat") && name == "internalformat" => return None,
        Kind::Enum if name.eq_ignore_ascii_case("internalformat") => (NO_SUCH, &[ENUM, VALUE]),
        Kind::Enum if command == "glBindImageTexture" => (NO_SUCH, &[VALUE]),
        Kind::Enum if command.starts_with("glClear") && matches!(name, "format" | "type") => (NO_SUCH, &[ENUM, VALUE]),
        Kind::Integer if is_among("glClearTex") && name == "level" => (NO_SUCH, &[OPERATION, VALUE]),
        // For an empty attachment point, every query but two raises `GL_INVALID_OPERATION`.
        Kind::Enum if is_among("AttachmentParameter") => (NO_SUCH, &[ENUM, OPERATION]),
        Kind::Enum => (NO_SUCH, &[ENUM]),
        // A negative length means that the string is terminated.
        Kind::Size if name == "length" && (command.contains("Label") || command.contains("Debug")) => return None,
        Kind::Size => (u64::MAX, &[VALUE]),
        Kind::Sync if command != "glIsSync" => (NO_SUCH, &[VALUE]),
        // So does `EXT_direct_state_access`, of any name that is used.
        _ if is_name(parameter) && command.ends_with("EXT") && is_among("Named Texture Framebuffer Offset") => {
            return None;
        }
        _ if is_name(parameter) && !is_among(takes_any_name) => (NO_SUCH, &[OPERATION, VALUE]),
        Kind::Integer if is_among("glIndex glPrimitiveRestartIndex glBindImageTexture") => return None,
        Kind::Integer if matches!(name, "index" | "level" | "attribindex" | "bindingindex" | "unit") => {
            (NO_SUCH, &[VALUE])
        }
        _ => return None,
    })
}

/// Inside `glBegin` even `glGetError` is an error, and a list keeps its errors for later.
fn opens_a_mode(command: &Command) -> bool {
    matches!(&*command.name, "glBegin" | "glNewList" | "glGetError")
}

unsafe fn spoil_each_argument() {
    let (registry, mut arenas, mut random) = (Registry::load(), Arenas::new(), Rng::with_seed(1));
    let context = arenas.populate(Api::Compatibility);
    let is_state = |&name: &u32| {
        gl::GetFloatv(name, [0.0; 128].as_mut_ptr());
        // The time, and the free memory of `ATI_meminfo` and `NVX_gpu_memory_info`, change by themselves.
        take_errors().is_empty() && !matches!(name, gl::TIMESTAMP | 0x87FB..=0x87FD | 0x9049)
    };
    let state: Vec<u32> = registry.enums.iter().copied().filter(is_state).collect();
    context.destroy();
    let (mut faults, mut solved, mut checked) = (Vec::new(), 0, 0);
    for command in registry.commands.iter().filter(|command| !opens_a_mode(command)) {
        if command.parameters.iter().all(|parameter| invalid_value(&command.name, parameter).is_none()) {
            continue;
        }
        let context = arenas.populate(Api::Compatibility);
        let mut arguments = Vec::new();
        let is_valid = (0..3000).any(|_| {
            arguments = command.parameters.iter().map(|it| arenas.plausible(it, &registry, &mut random)).collect();
            command.call(&arguments);
            take_errors().is_empty()
        });
        solved += u32::from(is_valid);
        checked += 1;
        context.destroy();

        let context = arenas.populate(Api::Compatibility);
        arenas.output.write_bytes(0x5A, WATCHED_BYTES);
        let before = arenas.snapshot(&state);
        for (index, parameter) in command.parameters.iter().enumerate() {
            let Some((wrong, allowed)) = invalid_value(&command.name, parameter) else { continue };
            let mut arguments = arguments.clone();
            arguments[index] = wrong;
            command.call(&arguments);
            let errors = take_errors();
            // Without valid arguments to start from, another error may come first.
            if !matches!(errors[..], [error] if allowed.contains(&error) || !is_valid) {
                faults.push(format!("{}{arguments:x?} with a bad {} raised {errors:x?}", command.name, parameter.name));
            }
        }
        if arenas.snapshot(&state) != before {
            faults.push(format!("{} changed something", command.name));
        }
        context.destroy();
    }
    println!("found valid arguments for {solved} of {checked} commands");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(solved > checked * 7 / 10 && state.len() > 400);
}

#[test]
fn each_wrong_argument_raises_its_error_and_changes_nothing() {
    let outcome = Child::new().run(spoil_each_argument).assert_passed();
    println!("{}", outcome.output.lines().rfind(|line| line.contains("found valid")).unwrap());
}

unsafe fn call_without_a_context() {
    for command in Registry::load().commands {
        for value in [0, 1, u64::MAX] {
            command.call(&[value; 15]);
        }
    }
    Context::current(Api::Core);
    clear(GREEN);
    assert_row(0, &[GREEN]);
}

#[test]
fn with_no_context_no_command_touches_its_arguments() {
    Child::new().run(call_without_a_context).assert_passed();
}

fn extreme(command: &Command, parameter: &Parameter, random: &mut Rng) -> Option<u64> {
    const INTEGERS: [i64; 9] = [-1, -4, 255, 0x1_0000, 0x7fff_fffc, 0x7fff_ffff, -0x8000_0000, 1 << 32, i64::MAX];
    const FLOATS: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.0, 1e30, 1e-40];
    // A count of two billion is valid for these parameters, and would only be slow.
    let is_work = [
        "Draw",
        "Dispatch",
        "Delete",
        "Prioritize",
        "Resident",
        "Control",
        "Uniformsiv",
        "Resourceiv",
        "EvalMesh",
        "CallLists",
        "ShaderSource",
        "Varyings",
        "Indices",
        "Programv",
    ];
    let is_work = is_work.iter().any(|part| command.name.contains(part));
    match parameter.kind {
        Kind::Float | Kind::Double => random.choice(FLOATS).map(f64::to_bits),
        Kind::Output | Kind::Input | Kind::Inputs => Some(0),
        Kind::Callback => None,
        _ if parameter.name == "fd" => None,
        _ if is_work => (parameter.kind == Kind::Size).then_some(u64::MAX),
        _ => random.choice(INTEGERS).map(|value| value as u64),
    }
}

unsafe fn call_with_extremes() {
    let (registry, mut arenas) = (Registry::load(), Arenas::new());
    let first = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + rounds(30) {
        let mut random = Rng::with_seed(seed);
        let context = arenas.populate([Api::Compatibility, Api::Core, Api::Es][seed as usize % 3]);
        for _ in 0..2000 {
            let command = random.choice(&registry.commands).unwrap();
            let argument = |parameter| {
                let odd = (random.u8(..5) == 0).then(|| extreme(command, parameter, &mut random)).flatten();
                odd.unwrap_or_else(|| arenas.plausible(parameter, &registry, &mut random))
            };
            let arguments: Vec<_> = command.parameters.iter().map(argument).collect();
            if std::env::var_os("SHOW_CALLS").is_some() {
                println!("seed {seed}: {}{arguments:x?}", command.name);
            }
            command.call(&arguments);
            if random.u8(..16) == 0 {
                gl::End();
                gl::EndList();
            }
        }
        gl::Finish();
        context.destroy();
        libc::madvise(arenas.output.cast(), ARENA_BYTES, libc::MADV_DONTNEED);
    }
    Context::current(Api::Core);
    clear(GREEN);
    gl::Finish();
    take_errors();
    assert_row(0, &[GREEN]);
}

#[test]
fn extreme_arguments_never_fault() {
    Child::new().env("TUFF_MEMORY_MB", "128").run(call_with_extremes).assert_passed();
}
