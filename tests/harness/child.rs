//! Runs a test's body in a child process, and judges what that process printed.
//!
//! The child is this executable, told to run only the current test. When that test reaches
//! [`Child::run`] there, the body runs instead of a grandchild; so a test has only one body.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::x11::Server;
use super::{Api, Context, assert_error, bindings, gl, runner, validation};

const IS_CHILD: &str = "TUFF_TEST_CHILD";
const BODY_RETURNED: &str = "the body returned";
const SKIPPED: &str = "the test is skipped: ";
/// How long a child may run. It only turns a hang into a failure; no test depends on how long anything takes.
const TIMEOUT: Duration = Duration::from_secs(300);

/// How many times longer than usual the seeded checks are to run.
pub fn effort() -> u64 {
    env::var("TUFF_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("TUFF_TEST_EFFORT is a whole number"))
}

/// Reports the test as skipped, from the test's thread or from a body in its child process. The caller then returns.
///
/// Where the reason is a missing device feature, use [`skip_for_lack_of`](super::skip_for_lack_of), which checks it.
pub fn skip(reason: &str) {
    if env::var_os(IS_CHILD).is_some() { println!("\n{SKIPPED}{reason}") } else { runner::record_skip(reason) }
}

/// A file of the build under test: from `TUFF_BUILD_DIR`, or else built now with the tests' own profile.
pub fn built(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(folder) = env::var_os("TUFF_BUILD_DIR") {
            return Path::new(&folder).canonicalize().expect("TUFF_BUILD_DIR exists");
        }
        let folder = env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
        let profile = folder.file_name().filter(|name| *name != "debug").unwrap_or("dev".as_ref());
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "-p", "tuff-abi", "-p", "tuff-cli", "--profile"]).arg(profile);
        assert!(cargo.status().unwrap().success(), "the library does not build");
        folder
    });
    FOLDER.join(name)
}

pub struct Child {
    command: Command,
    validate: bool,
    x11: bool,
    expects_dropped_commands: bool,
    /// The body runs once in a context of each API. If the list is empty, it runs once with no context.
    apis: &'static [Api],
}

pub struct Outcome {
    pub status: ExitStatus,
    /// Standard output and standard error, interleaved.
    pub output: String,
    validated: bool,
    expects_dropped_commands: bool,
    description: String,
}

impl Child {
    /// A child that runs the current test.
    pub fn new() -> Self {
        // qemu-user does not emulate the processes that its program starts, so the child names the runner again.
        Self::through(env::var("TUFF_TEST_RUNNER").ok().as_deref().as_slice())
    }

    /// A child that runs the current test under another command, such as `tuff run`.
    pub fn through(command: &[&str]) -> Self {
        let executable = env::current_exe().unwrap();
        let words = [command, &[executable.to_str().unwrap()]].concat();
        let mut child = Self::of(words[0]).args(&words[1..]);
        let test = thread::current().name().expect("the runner names each test's thread").to_owned();
        child.command.args([&test, "--exact", "--nocapture", "--include-ignored"]).env(IS_CHILD, "1");
        child
    }

    /// A child that runs another program.
    pub fn of(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command.env_remove("DISPLAY").env("TUFF_CACHE_DIR", "off").stdin(Stdio::null());
        if env::var_os(IS_CHILD).is_none() {
            command.env("LD_PRELOAD", built("libtuff.so"));
        }
        Self {
            command,
            validate: env::var_os("TUFF_TEST_VALIDATE").is_some(),
            x11: false,
            expects_dropped_commands: false,
            apis: &[],
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn with_x11(self) -> Self {
        Self { x11: true, ..self }
    }

    pub fn in_each_api(self) -> Self {
        self.in_apis(&[Api::Core, Api::Compatibility, Api::Es])
    }

    pub fn in_apis(self, apis: &'static [Api]) -> Self {
        Self { apis, ..self }
    }

    /// Leaves out the validation layer, for a child that never starts Vulkan or that the layer would disturb.
    pub fn without_validation(self) -> Self {
        Self { validate: false, ..self }
    }

    /// Runs on the machine's own llvmpipe in place of Tuff.
    pub fn on_mesa(self) -> Self {
        let software = self.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GALLIUM_DRIVER", "llvmpipe");
        software.env("LD_PRELOAD", "libEGL.so.1").without_validation()
    }

    /// Allows the server to drop commands, for a test that makes it do so on purpose. Any other child fails if that
    /// happens.
    pub fn expecting_dropped_commands(self) -> Self {
        Self { expects_dropped_commands: true, ..self }
    }

    pub fn with_validation(self) -> Self {
        Self { validate: true, ..self }
    }

    pub fn run(self, body: unsafe fn()) -> Outcome {
        if env::var_os(IS_CHILD).is_none() {
            let outcome = self.output();
            assert!(!outcome.status.success() || outcome.output.contains(BODY_RETURNED), "the body did not run");
            return outcome;
        }
        // SAFETY: this is the process of its own that bodies require, and the library is preloaded.
        unsafe {
            bindings::load();
            if !self.apis.is_empty() {
                for &api in self.apis {
                    println!("in {api:?}");
                    let context = Context::current(api);
                    body();
                    assert_error(gl::NO_ERROR);
                    context.destroy();
                }
            } else {
                body();
            }
        }
        println!("{BODY_RETURNED}");
        std::process::exit(0)
    }

    pub fn output(mut self) -> Outcome {
        let server = self.x11.then(Server::start);
        self.command.envs(server.as_ref().map(|server| ("DISPLAY", &server.name)));
        if self.validate {
            self.command.envs([
                ("VK_INSTANCE_LAYERS", validation::LAYER),
                ("VK_LOADER_DEBUG", "error,layer"),
                ("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG"),
            ]);
            // The layer warns if it is given both the present name of a setting and the old one.
            if env::var_os("VK_LAYER_ENABLES").is_none() {
                self.command.env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
            }
        }
        let mut log = tempfile::tempfile().unwrap();
        let mut process =
            self.command.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap()).spawn().unwrap();
        let deadline = Instant::now() + TIMEOUT * effort() as u32;
        while process.try_wait().unwrap().is_none() {
            if Instant::now() > deadline {
                process.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(5));
        }
        let mut bytes = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut bytes)).unwrap();
        let output = String::from_utf8_lossy(&bytes).into_owned();
        output.lines().filter_map(|line| line.strip_prefix(SKIPPED)).for_each(runner::record_skip);
        let description = format!("{:?}", self.command);
        Outcome {
            status: process.wait().unwrap(),
            output,
            validated: self.validate,
            expects_dropped_commands: self.expects_dropped_commands,
            description,
        }
    }
}

impl Outcome {
    /// Why the validation lane rejects this run, if it does.
    pub fn validation_error(&self) -> Option<&str> {
        let inserts_layer = |line: &str| line.contains("Insert instance layer") && line.contains(validation::LAYER);
        let missing =
            (!self.output.lines().any(inserts_layer)).then_some("the loader did not insert the validation layer");
        self.output.lines().find(|line| validation::is_error(line)).or(missing).filter(|_| self.validated)
    }

    /// Why the child counts as failed, if it does.
    pub fn fault(&self) -> Option<String> {
        if !self.status.success() {
            Some(self.status.to_string())
        } else if let Some(error) = self.validation_error() {
            Some(error.to_owned())
        } else if self.output.contains("panicked") {
            Some("the library caught a panic".to_owned())
        } else if !self.expects_dropped_commands && !self.dropped_commands().is_empty() {
            Some("the server dropped a command".to_owned())
        } else {
            None
        }
    }

    #[track_caller]
    pub fn assert_passed(self) -> Self {
        if let Some(fault) = self.fault() {
            panic!("{fault}\n{self}");
        }
        self
    }

    /// The lines in which the server says why it dropped commands. It logs each reason once for each device.
    pub fn dropped_commands(&self) -> Vec<&str> {
        self.log().into_iter().filter(|line| line.contains("a command is skipped (skips_")).collect()
    }

    /// The lines that Tuff logged.
    pub fn log(&self) -> Vec<&str> {
        self.output.lines().filter(|line| line.contains("WARN tuff") || line.contains("ERROR tuff")).collect()
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(f, "{}", self.description)?;
        let is_loader_chatter = |line: &&str| line.contains("LAYER:") && !line.contains("ERROR");
        self.output.lines().filter(|line| !is_loader_chatter(line)).try_for_each(|line| writeln!(f, "| {line}"))
    }
}
