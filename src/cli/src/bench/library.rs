//! The libraries to measure, as each `--on NAME [KEY=VALUE...]` describes one.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use tuff_bench::{Api, Platform};

use crate::Result;
use crate::library::{DeviceOptions, NAME, folder};

#[derive(Clone, Default)]
pub struct Library {
    pub name: String,
    /// The EGL library's path, or a name for the loader to search for. Until it is resolved, empty means Tuff.
    pub path: PathBuf,
    pub api: Api,
    pub platform: Platform,
    /// Text that `GL_RENDERER` must hold, in lower case. Mesa falls back to another driver without failing.
    pub renderer: String,
    pub variables: Vec<(String, String)>,
}

impl Library {
    fn parse<'a>(mut words: impl Iterator<Item = &'a String>) -> std::result::Result<Self, String> {
        let name = words.next().cloned().unwrap_or_default();
        if name.is_empty() || name.contains(['=', '/']) {
            return Err(format!("--on starts with a name for the results, such as `zink`, and '{name}' cannot be one"));
        }
        let mut library = Self { name, ..Self::default() };
        for word in words {
            match word.split_once('=') {
                None | Some(("", _)) => {
                    return Err(format!(
                        "'{word}' after --on {} is not KEY=VALUE; workloads go before --on",
                        library.name
                    ));
                }
                Some(("library", "")) => return Err("library= needs the path or name of an EGL library".into()),
                Some(("library", path)) => library.path = path.into(),
                Some(("api", "gl")) => library.api = Api::Desktop,
                Some(("api", "es")) => library.api = Api::Es,
                Some(("api", other)) => return Err(format!("api is gl or es, not '{other}'")),
                Some(("platform", "default")) => library.platform = Platform::Default,
                Some(("platform", "angle-vulkan")) => library.platform = Platform::AngleVulkan,
                Some(("platform", other)) => return Err(format!("platform is default or angle-vulkan, not '{other}'")),
                Some(("renderer", text)) => library.renderer = text.to_lowercase(),
                Some((variable, value)) => library.variables.push((variable.into(), value.into())),
            }
        }
        Ok(library)
    }
}

/// The `--on` options. Clap's derived parsers cannot tell which occurrence of an option a value belongs to.
pub struct Libraries(Vec<Library>);

impl Libraries {
    /// The libraries with their defaults filled in. With no `--on`, that is Tuff alone.
    pub fn resolve(&self, device: &DeviceOptions) -> Result<Vec<Library>> {
        let mut libraries = self.0.clone();
        if libraries.is_empty() {
            libraries.push(Library { name: "tuff".into(), ..Library::default() });
        }
        for library in &mut libraries {
            if library.path.as_os_str().is_empty() {
                library.path = folder()?.join(NAME);
            }
            library.variables.splice(0..0, device.variables().map(|(name, value)| (name.into(), value.into())));
        }
        Ok(libraries)
    }
}

impl clap::FromArgMatches for Libraries {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let invalid = |message| clap::Error::raw(ErrorKind::InvalidValue, message);
        let mut libraries: Vec<Library> = Vec::new();
        for words in matches.get_occurrences("on").into_iter().flatten() {
            let library = Library::parse(words).map_err(invalid)?;
            if libraries.iter().any(|earlier| earlier.name == library.name) {
                return Err(invalid(format!("two libraries are named {}", library.name)));
            }
            libraries.push(library);
        }
        Ok(Self(libraries))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|libraries| *self = libraries)
    }
}

impl clap::Args for Libraries {
    fn augment_args(command: Command) -> Command {
        let help = "A library to measure; repeat it for more [default: Tuff]\n\
            library=FILE           its EGL library [default: Tuff's]\n\
            api=es                 uses OpenGL ES\n\
            platform=angle-vulkan  uses ANGLE's Vulkan back end\n\
            renderer=TEXT          fails unless GL_RENDERER holds this\n\
            Any other KEY=VALUE is an environment variable";
        let names = ["NAME", "KEY=VALUE"];
        command.arg(Arg::new("on").long("on").value_names(names).num_args(1..).action(ArgAction::Append).help(help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
