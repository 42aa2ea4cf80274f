//! Writes the registry's 32-bit GL enums as constants, without their `GL_` prefix.

use std::{collections::BTreeMap, env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let registry = roxmltree::Document::parse(str::from_utf8(khronos_api::GL_XML)?)?;
    let constants: BTreeMap<_, _> = registry
        .descendants()
        .filter(|node| node.has_tag_name("enum") && node.attribute("type") != Some("ull"))
        .filter_map(|node| Some((node.attribute("name")?.strip_prefix("GL_")?, node.attribute("value")?)))
        .filter(|(_, value)| !value.starts_with('-'))
        .collect();
    let lines = constants.iter().map(|(name, value)| {
        let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        format!("pub const {lead}{name}: u32 = {value};\n")
    });
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("enums.rs"), lines.collect::<String>())?)
}
