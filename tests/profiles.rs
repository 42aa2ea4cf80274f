//! Device profiles, the fallbacks for formats and memory, and the passes that a tiler is given.

use crate::harness::*;

#[test]
fn each_profile_reports_gl_3_3_and_its_own_limits() {
    unsafe fn body() {
        assert!(string(gl::VERSION).starts_with("3.3 (Compatibility Profile)"));
        assert!(integer(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS) >= 48);
        assert!(integer(gl::MAX_VERTEX_UNIFORM_BLOCKS) >= 12);
        assert_eq!([gl::MAX_DRAW_BUFFERS, gl::MAX_CLIP_DISTANCES].map(|name| integer(name)), [8, 8]);
        let limits = [gl::MAX_TEXTURE_SIZE, gl::MAX_TEXTURE_BUFFER_SIZE, gl::MAX_UNIFORM_BLOCK_SIZE];
        let limits = limits.map(|name| integer(name));
        match profile().unwrap().as_str() {
            "baseline" => {
                assert_eq!(limits, [4096, 65536, 16384]);
                assert_eq!(integer(gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT), 256);
                assert_eq!(integer(gl::MAX_TEXTURE_IMAGE_UNITS), 16);
            }
            "powervr" => assert_eq!(limits[..2], [4096, 65536]),
            _ => assert!(limits[0] <= 16384),
        }
        color_program();
        set_color(RED);
        draw_cell(0, 0);
        assert_row(0, &[RED]);
    }
    for name in PROFILES {
        let child = Child::new().in_apis(&[Api::Compatibility]).env("TUFF_DEVICE_PROFILE", name);
        let outcome = child.env("TUFF_LOG", "info").run(body).assert_passed();
        for hidden in ["without multi_draw:", "without bc:", "without rare_vertices:"] {
            assert_eq!(outcome.output.matches(hidden).count(), 1, "{outcome}");
        }
    }
}

#[test]
fn an_unknown_profile_gets_one_warning() {
    unsafe fn body() {
        assert!(integer(gl::MAX_TEXTURE_SIZE) >= 4096);
    }
    let outcome = Child::new().in_each_api().env("TUFF_DEVICE_PROFILE", "toaster").run(body).assert_passed();
    let expected = "TUFF_DEVICE_PROFILE=toaster is ignored: it takes baseline or adreno6 or mali or powervr";
    assert!(matches!(outcome.log()[..], [line] if line.contains(expected)), "{outcome}");
}
