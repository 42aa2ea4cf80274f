//! The APK that `scripts/build-apk` makes, read as Android and each launcher read it.
//!
//! `scripts/test-apk` builds it and runs these with `--ignored`. `TUFF_APK` names the file, and `TUFF_TEST_ABIS` the ABIs
//! that it was built for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const LIBRARY: &str = "lib/arm64-v8a/libtuff.so";
/// Stands for the folder that Android unpacks the plugin's libraries into.
const FOLDER: &str = "lib/arm64-v8a";

fn run(program: &str, arguments: &[&str], file: &str) -> String {
    let output = Command::new(program).args(arguments).arg(file).output().expect(program);
    assert!(output.status.success(), "{program}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn on_apk(program: &str, arguments: &[&str]) -> String {
    run(program, arguments, &std::env::var("TUFF_APK").expect("TUFF_APK names the plugin"))
}

fn abis() -> Vec<String> {
    std::env::var("TUFF_TEST_ABIS").expect("TUFF_TEST_ABIS names the ABIs").split(' ').map(String::from).collect()
}

/// An attribute's value as compiled: `getString` and `getBoolean` each find nothing in one of another type.
#[derive(Debug, PartialEq)]
enum Typed {
    Text(String),
    Resource(String),
    Plain(String),
}

fn text(value: &str) -> Typed {
    Typed::Text(value.into())
}

fn plain(value: &str) -> Typed {
    Typed::Plain(value.into())
}

type Attributes = BTreeMap<String, Typed>;

/// The attributes of each element of the manifest at a path such as `manifest/application`.
fn elements(wanted: &str) -> Vec<Attributes> {
    let (mut path, mut found) = (Vec::<(usize, String)>::new(), Vec::<Attributes>::new());
    for line in on_apk("aapt2", &["dump", "xmltree", "--file", "AndroidManifest.xml"]).lines() {
        let (depth, line) = (line.len() - line.trim_start().len(), line.trim());
        if let Some(element) = line.strip_prefix("E: ") {
            path.retain(|(outer, _)| *outer < depth);
            path.push((depth, element.split(' ').next().unwrap().into()));
        }
        if !path.iter().map(|(_, name)| name).eq(wanted.split('/')) {
            continue;
        }
        let Some((name, value)) = line.strip_prefix("A: ").and_then(|attribute| attribute.split_once('=')) else {
            found.push(Attributes::new());
            continue;
        };
        let value = match value.split_at(1) {
            ("\"", rest) => text(rest.split('"').next().unwrap()),
            ("@", id) => Typed::Resource(id.into()),
            _ => plain(value),
        };
        let name = name.rsplit(':').next().unwrap().split('(').next().unwrap();
        found.last_mut().unwrap().insert(name.into(), value);
    }
    found
}

/// The application's meta-data, with the getters that launchers use.
struct MetaData(Vec<Attributes>);

impl MetaData {
    fn read() -> Self {
        Self(elements("manifest/application/meta-data"))
    }

    fn get(&self, name: &str, attribute: &str) -> Option<&Typed> {
        self.0.iter().find(|entry| entry["name"] == text(name))?.get(attribute)
    }

    fn flag(&self, name: &str) -> bool {
        self.get(name, "value") == Some(&plain("true"))
    }

    fn string(&self, name: &str) -> &str {
        let Some(Typed::Text(value)) = self.get(name, "value") else { panic!("{name} is not a string") };
        value
    }

    fn resource(&self, name: &str) -> String {
        let Some(Typed::Resource(id)) = self.get(name, "resource") else { panic!("{name} is not a resource") };
        let table = on_apk("aapt2", &["dump", "resources"]);
        let mut lines = table.lines().skip_while(|line| !line.contains(&format!("resource {id} string/")));
        lines.nth(1).unwrap().trim().strip_prefix("() \"").unwrap().strip_suffix('"').unwrap().into()
    }

    /// The name, and the paths of the GL and EGL libraries, in the first format.
    fn renderer(&self) -> [String; 3] {
        let [name, gl, egl] = Vec::from_iter(self.string("renderer").split(':'))[..] else { panic!("not three parts") };
        [
            name.into(),
            format!("{FOLDER}/{gl}"),
            if egl.starts_with('/') { format!("{FOLDER}{egl}") } else { egl.into() },
        ]
    }

    /// The environment variables that the plugin sets. Launchers split at every `=`, so no value may hold one.
    fn variables(&self) -> BTreeMap<String, String> {
        let pairs = self.string("pojavEnv").split(':').map(|pair| Vec::from_iter(pair.split('=')));
        pairs.map(|pair| (pair[0].into(), pair[1].into())).collect()
    }
}

/// Checks that a launcher's EGL bridge has what it needs to reach Tuff and get desktop GL from it.
fn assert_launches(gl: &str, egl: &str, variables: &BTreeMap<String, String>) {
    assert_eq!([gl, egl], [LIBRARY; 2]);
    assert!(variables["POJAV_RENDERER"].starts_with("opengles") && !variables["POJAV_RENDERER"].contains("zink"));
    assert_eq!([&variables["LIBGL_ES"], &variables["TUFF_API"]], ["3", "gl"]);
}

#[test]
#[ignore = "needs the APK"]
fn android_installs_it_and_launchers_can_see_it() {
    assert!(on_apk("apksigner", &["verify", "--verbose"]).contains("(APK Signature Scheme v3): true"));
    on_apk("zipalign", &["-c", "4"]);
    // From API 30 on, a compressed table is refused.
    assert!(on_apk("zipinfo", &[]).lines().any(|line| line.ends_with("resources.arsc") && line.contains(" stor ")));
    let [manifest, sdk, application, activity, action] = [
        "manifest",
        "manifest/uses-sdk",
        "manifest/application",
        "manifest/application/activity",
        "manifest/application/activity/intent-filter/action",
    ]
    .map(|path| elements(path).remove(0));
    assert!(matches!(&manifest["package"], Typed::Text(name) if name.contains("plugin")));
    assert_eq!(manifest["versionName"], text(env!("CARGO_PKG_VERSION")));
    assert_eq!(sdk["minSdkVersion"], plain("28"));
    assert_eq!([&application["extractNativeLibs"], &application["hasCode"]], [&plain("true"), &plain("false")]);
    assert_eq!([&activity["exported"], &action["name"]], [&plain("true"), &text("android.intent.action.MAIN")]);
}

#[test]
#[ignore = "needs the APK"]
fn it_is_an_app_with_an_icon_in_two_languages_and_no_permission() {
    let badging = on_apk("aapt", &["dump", "badging"]);
    for line in [
        "launchable-activity: name='android.app.NativeActivity'",
        "icon='res/mipmap",
        &format!("native-code: '{}'", abis().join("' '")),
        "'zh'",
    ] {
        assert!(badging.contains(line), "{line} is not in {badging}");
    }
    assert!(elements("manifest/uses-permission").is_empty() && !badging.contains("uses-permission"), "{badging}");
    assert_eq!(elements("manifest/queries/package").len(), 6);
    assert_eq!(elements("manifest/application/activity/meta-data")[0]["value"], text("tuff_app"));
    let table = on_apk("aapt2", &["dump", "resources"]);
    // Only the second format's JSON is the same in both.
    assert_eq!(table.matches("(zh) \"").count() + 1, table.matches(" string/").count(), "a title is not translated");
}

#[test]
#[ignore = "needs the APK"]
fn fold_craft_launcher_reads_the_first_format() {
    let data = MetaData::read();
    assert!(data.flag("fclPlugin") && !data.string("des").is_empty() && !data.string("boatEnv").is_empty());
    // With this key it would be listed as a Vulkan driver too.
    assert_eq!(data.get("driver", "value"), None);
    let [_, gl, egl] = data.renderer();
    assert_launches(&gl, &egl, &data.variables());
}

#[test]
#[ignore = "needs the APK"]
fn zalith_1_and_2_read_the_first_format() {
    let data = MetaData::read();
    assert!((data.flag("fclPlugin") || data.flag("zalithRendererPlugin")) && !data.string("des").is_empty());
    let ([name, gl, egl], mut variables) = (data.renderer(), data.variables());
    variables.entry("POJAV_RENDERER".into()).or_insert(name);
    assert_launches(&gl, &egl, &variables);
}

#[test]
#[ignore = "needs the APK"]
fn newer_launchers_read_the_second_format_and_its_settings() {
    let data = MetaData::read();
    let config: Value = serde_json::from_str(&data.resource("fclPlugin_V2")).unwrap();
    let string = |value: &Value| value.as_str().unwrap().to_owned();
    assert!(config["displayName"].is_string() && config["dlopenLibPaths"].is_array());
    // These may be null, but Zalith's parser has no default for them.
    assert!(config.get("minMCVer").is_some() && config.get("maxMCVer").is_some());
    let mut variables = BTreeMap::from([("POJAV_RENDERER".into(), string(&config["rendererId"]))]);
    let mut settings = BTreeSet::new();
    for entry in config["env"].as_array().unwrap() {
        let default = match entry["type"].as_str().unwrap() {
            "NormalEnv" => Some(string(&entry["value"])),
            "CustomizableEnv" => entry["defaultValue"].as_str().map(String::from),
            "SelectableEnv" => {
                // The launcher puts the default at the head of the list itself.
                assert!(!entry["items"]["values"].as_array().unwrap().contains(&entry["items"]["defaultValue"]));
                Some(string(&entry["items"]["defaultValue"]))
            }
            other => panic!("{other} is not checked here"),
        };
        variables.extend(default.map(|value| (string(&entry["key"]), value)));
        if entry["type"] != "NormalEnv" {
            assert!(!data.resource(&string(&entry["title"]["key"])).is_empty());
            settings.insert(string(&entry["key"]));
        }
    }
    let path = |key| string(&config[key]).replacen("**|", &format!("{FOLDER}/"), 1);
    assert_launches(&path("rendererGLPath"), &path("rendererEGLPath"), &variables);
    assert!(settings.iter().eq([
        "TUFF_CAPTURE",
        "TUFF_DRIVER",
        "TUFF_FRAME_CAP",
        "TUFF_GL_VERSION",
        "TUFF_HUD",
        "TUFF_LOG",
        "TUFF_MEMORY_MB",
        "TUFF_PERFORMANCE_HINTS",
        "TUFF_PRESENT_CREDITS",
        "TUFF_RUN_AHEAD",
        "TUFF_UPSCALE"
    ]));
}

/// Checks a library by the rules of Android's linker, and returns its exports.
fn check_library(file: &Path, machine: &str, may_need: &[&str]) -> BTreeSet<String> {
    let read = |option| run("readelf", &["--wide", option], file.to_str().unwrap());
    let table = |option| {
        Vec::from_iter(read(option).lines().map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>()))
    };
    assert!(read("--file-header").contains(machine));

    let segments = table("--segments");
    let of_kind = |kind: &str| Vec::from_iter(segments.iter().filter(|row| row.first().is_some_and(|it| it == kind)));
    assert!(!of_kind("LOAD").is_empty() && of_kind("LOAD").iter().all(|row| row.last().unwrap() == "0x4000"));
    assert!(of_kind("TLS").is_empty(), "ELF thread-locals need API 29");
    assert!(!of_kind("GNU_EH_FRAME").is_empty(), "a panic could not be caught");

    let dynamic = read("--dynamic");
    let needed =
        dynamic.lines().filter(|line| line.contains("(NEEDED)")).flat_map(|line| line.split(['[', ']']).nth(1));
    let needed = BTreeSet::from_iter(needed);
    assert!(needed.contains("libc.so") && needed.iter().all(|name| may_need.contains(name)), "{needed:?}");
    assert!(dynamic.contains(&format!("soname: [{}]", file.file_name().unwrap().display())), "{dynamic}");
    assert!(!dynamic.contains("TEXTREL") && !dynamic.contains("RELR"), "{dynamic}");
    assert!(!read("--version-info").contains("GLIBC"));

    let symbols = table("--dyn-syms");
    let named = |imported: bool| {
        let strong = symbols.iter().filter(|row| row.len() >= 8 && row[4] == "GLOBAL" && (row[6] == "UND") == imported);
        BTreeSet::from_iter(strong.map(|row| row[7].split('@').next().unwrap()))
    };
    let allowed = include_str!("../android/imports.txt").lines().filter(|line| !line.starts_with('#'));
    let allowed = BTreeSet::from_iter(allowed.flat_map(|line| line.split([' ', '*'])));
    assert!(
        named(true).contains("dlopen") && named(true).is_subset(&allowed),
        "{:?}",
        named(true).difference(&allowed)
    );
    named(false).into_iter().map(String::from).collect()
}

#[test]
#[ignore = "needs the APK"]
fn the_libraries_suit_androids_linker() {
    let folder = tempfile::tempdir().unwrap();
    on_apk("unzip", &["-d", folder.path().to_str().unwrap()]);
    let runtime = ["libc.so", "libdl.so", "liblog.so", "libm.so"];
    for abi in &abis() {
        let machine = if abi == "x86_64" { "X86-64" } else { "AArch64" };
        let [tuff, app] = ["libtuff.so", "libtuff_app.so"].map(|name| folder.path().join("lib").join(abi).join(name));
        let exports = check_library(&app, machine, &[&runtime[..], &["libandroid.so"]].concat());
        assert!(exports.contains("ANativeActivity_onCreate"), "{exports:?}");

        let exports = check_library(&tuff, machine, &runtime);
        assert!(
            ["eglGetProcAddress", "glXGetProcAddress", "glBegin", "tuff_selftest"]
                .into_iter()
                .all(|it| exports.contains(it))
        );
        assert_eq!(
            exports.iter().find(|name| !["gl", "egl", "tuff_"].iter().any(|prefix| name.starts_with(prefix))),
            None
        );
        assert!(run("readelf", &["--dynamic"], tuff.to_str().unwrap()).contains("NODELETE"));
        let strings = run("strings", &[], tuff.to_str().unwrap());
        assert!(strings.contains("EGL_KHR_platform_android"));
        for desktop in ["EGL_KHR_platform_x11", "EGL_KHR_platform_wayland", "libvulkan1", "mesa-vulkan-drivers"] {
            assert!(!strings.contains(desktop), "the library for a phone speaks of {desktop}");
        }
    }
    let locals = run("readelf", &["--wide", "--syms"], folder.path().join(LIBRARY).to_str().unwrap());
    assert!(
        locals.contains("__aarch64_ldadd8_rel") && locals.contains("init_have_lse_atomics"),
        "atomics would not use LSE"
    );
}
