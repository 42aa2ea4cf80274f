//! Compiling the C programs in `tests/programs`.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles `source` to `name` in `folder`, which is also where libraries are linked from and found at run time.
pub fn compile(source: &str, folder: &Path, name: &str, flags: &[&str]) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut cc = Command::new("cc");
    cc.current_dir(folder).arg(tests.join("programs").join(source)).arg("-I").arg(tests.join("../include"));
    cc.args(["-Wall", "-Werror", "-o", name, "-L.", "-Wl,--enable-new-dtags,-rpath,$ORIGIN"]).args(flags).arg("-ldl");
    assert!(cc.status().expect("a C compiler is installed").success(), "{cc:?}");
    folder.join(name)
}
