//! The commands of OpenGL, OpenGL ES and the extensions on offer, as the registry describes them, and a way to call any of them.

use std::collections::{BTreeSet, HashMap};
use std::ffi::c_void;

use roxmltree::{Document, Node};

use crate::harness::{Api, Context, gl, string, symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Enum,
    Bits,
    /// A count, length or offset, which may not be negative.
    Size,
    Integer,
    Float,
    Double,
    Sync,
    Input,
    /// A pointer to pointers.
    Inputs,
    Output,
    Callback,
}

pub struct Parameter {
    pub name: String,
    pub kind: Kind,
    /// The values of its group, if it has one.
    pub group: Vec<u32>,
}

pub struct Command {
    pub name: String,
    pub parameters: Vec<Parameter>,
    address: *const c_void,
}

pub struct Registry {
    pub commands: Vec<Command>,
    pub enums: Vec<u32>,
}

fn named<'a, 'text>(node: Node<'a, 'text>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'text>> {
    node.descendants().filter(move |node| node.has_tag_name(tag))
}

fn kind_of(parameter: Node) -> Kind {
    let text: String = parameter.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect();
    match (text.matches('*').count(), named(parameter, "ptype").next().and_then(|kind| kind.text())) {
        (1.., _) if !text.starts_with("const") => Kind::Output,
        (1, _) => Kind::Input,
        (2.., _) => Kind::Inputs,
        (_, Some("GLenum")) => Kind::Enum,
        (_, Some("GLbitfield")) => Kind::Bits,
        (_, Some("GLsizei" | "GLsizeiptr" | "GLintptr")) => Kind::Size,
        (_, Some("GLfloat" | "GLclampf")) => Kind::Float,
        (_, Some("GLdouble" | "GLclampd")) => Kind::Double,
        (_, Some("GLsync")) => Kind::Sync,
        (_, Some("GLDEBUGPROC")) => Kind::Callback,
        _ => Kind::Integer,
    }
}

impl Registry {
    pub unsafe fn load() -> Self {
        let offered = [Api::Compatibility, Api::Es].map(|api| {
            let context = Context::current(api);
            (string(gl::EXTENSIONS), context.destroy()).0
        });
        let offered: BTreeSet<_> = offered.iter().flat_map(|list| list.split(' ')).collect();
        let text = std::str::from_utf8(khronos_api::GL_XML).unwrap();
        let document = Document::parse(text.trim_start_matches('\u{feff}')).unwrap();
        let root = document.root();
        let is_wanted = |it: &Node| it.attribute("name").is_some_and(|name| offered.contains(name));
        let versions = || {
            let versions = named(root, "feature").filter(|it| matches!(it.attribute("api"), Some("gl" | "gles2")));
            versions.chain(named(root, "extension").filter(is_wanted))
        };
        let required = |tag| versions().flat_map(move |it| named(it, tag)).filter_map(|it| it.attribute("name"));
        let value = |node: Node| u32::from_str_radix(node.attribute("value")?.strip_prefix("0x")?, 16).ok();
        let values: HashMap<_, _> = named(root, "enum").filter_map(|it| it.attribute("name").zip(value(it))).collect();
        let value_of = |name: &str| values.get(name).copied();
        let members = |group| named(group, "enum").filter_map(|it| value_of(it.attribute("name")?)).collect::<Vec<_>>();
        let groups: HashMap<_, _> = named(root, "group").map(|it| (it.attribute("name"), members(it))).collect();
        let name_in = |node| named(node, "name").next().and_then(|name| name.text()).map(String::from);
        let wanted: BTreeSet<_> = required("command").collect();
        let parameter = |node: Node<'_, '_>| Parameter {
            name: named(node, "name").next().and_then(|name| name.text()).unwrap().into(),
            kind: kind_of(node),
            group: groups.get(&node.attribute("group")).cloned().unwrap_or_default(),
        };
        let command = |node| {
            let name = name_in(node).filter(|name| wanted.contains(name.as_str()))?;
            Some(Command { address: symbol(&name), name, parameters: named(node, "param").map(parameter).collect() })
        };
        let enums: BTreeSet<_> = required("enum").filter_map(value_of).collect();
        Self { commands: named(root, "command").filter_map(command).collect(), enums: enums.into_iter().collect() }
    }
}

impl Command {
    /// Floating-point arguments are given as the bits of doubles.
    ///
    /// The 64-bit ABIs pass integers and floats each in their own order, and a function ignores those it lacks.
    pub unsafe fn call(&self, arguments: &[u64]) {
        let (mut integers, mut floats) = (Vec::new(), Vec::new());
        for (parameter, &bits) in self.parameters.iter().zip(arguments) {
            match parameter.kind {
                Kind::Double => floats.push(f64::from_bits(bits)),
                Kind::Float => floats.push(f64::from_bits((f64::from_bits(bits) as f32).to_bits().into())),
                _ => integers.push(bits),
            }
        }
        integers.resize(15, 0);
        floats.resize(8, 0.0);
        macro_rules! call {
            ($($integer:literal)*; $($float:literal)*) => {{
                type Function = unsafe extern "C" fn($(call!($integer: u64),)* $(call!($float: f64)),*);
                std::mem::transmute::<*const c_void, Function>(self.address)($(integers[$integer],)* $(floats[$float]),*)
            }};
            ($index:literal: $kind:ty) => { $kind };
        }
        call!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14; 0 1 2 3 4 5 6 7);
    }
}
