//! Programs that use all that GL's limits allow, to which Tuff must still add point sizes, clip planes and emulations.

use super::*;

tests!(on_desktop:
    a_geometry_shader_may_emit_all_its_components,
    a_full_geometry_shader_makes_wide_points,
    the_last_of_a_programs_images_may_be_empty_or_of_any_format,
);
tests!(in_compatibility: a_full_geometry_shader_is_clipped_by_user_planes);

const POINTS: i32 = 204;

/// With `gl_Position` and `number`, 204 vertices have 1,020 of the 1,024 components that every device allows.
/// The first line's points go to the pixels of row 0 in turn, and the second line's to those of row 1.
unsafe fn full_geometry_program() {
    let geometry = format!(
        "layout(lines) in; layout(points, max_vertices = {POINTS}) out; flat out int number;
        void main() {{ for (int i = 0; i < {POINTS}; i++) {{
            gl_Position = vec4((vec2(i % 8, gl_PrimitiveIDIn) + 0.5) / 4.0 - 1.0, 0.0, 1.0);
            number = 1000 * gl_PrimitiveIDIn + i;
            EmitVertex(); }} }}"
    );
    let fragment =
        "flat in int number; out vec4 result; void main() { result = vec4(number % 1000, 0, 0, 255) / 255.0; }";
    capture(stages(&[(VERTEX, NO_WORK), (GEOMETRY, &geometry), (FRAGMENT, fragment)]), "number");
}

unsafe fn query_result(query: u32) -> i32 {
    let mut count = -1;
    gl::GetQueryObjectiv(query, gl::QUERY_RESULT, &mut count);
    count
}

unsafe fn a_geometry_shader_may_emit_all_its_components() {
    full_geometry_program();
    let numbers: Vec<_> = (0..POINTS).chain(1000..1000 + POINTS).collect();
    let last_points = [200, 201, 202, 203, 196, 197, 198, 199].map(|number| [number, 0, 0, 255]);
    for (discards, captures) in [(true, true), (false, true), (true, false), (false, false)] {
        clear(CLEAR);
        let name = buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[-1; 2 * POINTS as usize]);
        gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, name);
        let targets = [gl::PRIMITIVES_GENERATED, gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN];
        let queries = targets.map(|_| generate(gl::GenQueries));
        targets.into_iter().zip(queries).for_each(|(target, query)| gl::BeginQuery(target, query));
        if discards {
            gl::Enable(gl::RASTERIZER_DISCARD);
        }
        if captures {
            gl::BeginTransformFeedback(gl::POINTS);
        }
        gl::DrawArrays(gl::LINES, 0, 4);
        if captures {
            gl::EndTransformFeedback();
            assert_eq!(buffer_contents::<[i32; 2 * POINTS as usize]>(gl::TRANSFORM_FEEDBACK_BUFFER)[..], numbers);
        }
        gl::Disable(gl::RASTERIZER_DISCARD);
        targets.into_iter().for_each(|target| gl::EndQuery(target));
        assert_eq!(queries.map(|query| query_result(query)), [2 * POINTS, if captures { 2 * POINTS } else { 0 }]);
        for y in 0..3 {
            assert_row(y, &if discards || y == 2 { [CLEAR; 8] } else { last_points });
        }
    }
}

unsafe fn a_full_geometry_shader_makes_wide_points() {
    full_geometry_program();
    // One line makes the points of row 0, and those of size 3 reach the next row.
    for (size, covers_next_row) in [(1.0, false), (3.0, true), (1.0, false)] {
        clear(CLEAR);
        gl::PointSize(size);
        gl::DrawArrays(gl::LINES, 0, 2);
        assert_eq!([0, 1, 2].map(|y| row(y, 4)[3] != CLEAR), [true, covers_next_row, false]);
    }
}

#[test]
fn a_full_geometry_shader_stores_once_for_each_primitive() {
    unsafe fn body() {
        let geometry = "#version 430\nlayout(points) in; layout(points, max_vertices = 256) out;
            layout(std430) buffer Runs { uint runs; }; void main() { atomicAdd(runs, 1u); EmitVertex(); }";
        link(&[(VERTEX, &format!("#version 430\n{NO_WORK}")), (GEOMETRY, geometry)]);
        gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, 0, buffer(gl::SHADER_STORAGE_BUFFER, &0u32));
        gl::Enable(gl::RASTERIZER_DISCARD);
        gl::DrawArrays(gl::POINTS, 0, 5);
        gl::MemoryBarrier(gl::BUFFER_UPDATE_BARRIER_BIT);
        assert_eq!(buffer_contents::<u32>(gl::SHADER_STORAGE_BUFFER), 5);
    }
    for hidden in ["", "default_point_size", "geometry_shader"] {
        Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

/// The test reads `TUFF_DUMP_DIR`, which has every module that is given to the driver.
#[test]
fn a_wrapper_shader_runs_a_geometry_shader_whose_point_size_cannot_be_left_out() {
    let folder = tempfile::tempdir().unwrap();
    // This profile has the smallest output limit, and the row adds the point size that exceeds it.
    let child = Child::new().in_apis(&[Api::Core]).env("TUFF_DEVICE_PROFILE", "mali");
    let child = child.env("TUFF_DISABLE", "+geometry_point_size").env("TUFF_DUMP_DIR", folder.path());
    child.run(a_geometry_shader_may_emit_all_its_components).assert_passed();
    let entries = |path: std::path::PathBuf| path.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = entries(folder.path().into()).flat_map(entries).map(|it| it.display().to_string()).collect();
    let has = |suffix| files.iter().any(|file| file.ends_with(suffix));
    assert!(has(".comp.spv") && has(".vert.spv") && !has(".geom.spv"), "{files:?}");
}

/// Keeps the pixels whose centres are right of the middle, with all eight planes.
unsafe fn clip_left_half() {
    for plane in gl::CLIP_PLANE0..gl::CLIP_PLANE0 + 8 {
        gl::ClipPlane(plane, [1.0, 0.0, 0.0, f64::from(gl::CLIP_PLANE0 + 7 - plane)].as_ptr());
        gl::Enable(plane);
    }
}

unsafe fn a_full_geometry_shader_is_clipped_by_user_planes() {
    // The shader fits the device's limit, and so has native transform feedback, until the clip planes are added.
    let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 204) out; flat out int number;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; number = i; EmitVertex(); } }";
    capture(stages(&[(VERTEX, &cover()), (GEOMETRY, geometry), (FRAGMENT, SHOW_COLOR)]), "number");
    set_color(GREEN);
    clear(CLEAR);
    clip_left_half();
    gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[-1; 4]));
    let query = generate(gl::GenQueries);
    gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
    gl::BeginTransformFeedback(gl::TRIANGLES);
    draw();
    gl::EndTransformFeedback();
    draw();
    gl::EndQuery(gl::PRIMITIVES_GENERATED);
    assert_row(0, &[[CLEAR; 4], [GREEN; 4]].concat());
    assert_eq!(buffer_contents::<[i32; 4]>(gl::TRANSFORM_FEEDBACK_BUFFER), [0, 1, 2, -1]);
    assert_eq!(query_result(query), 2);
}

#[test]
fn a_full_geometry_shader_leaves_room_for_a_clamped_depth() {
    unsafe fn body() {
        let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 256) out;
            void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position + vec4(0, 0, 2, 0); EmitVertex(); } }";
        stages(&[(VERTEX, &cover()), (GEOMETRY, geometry), (FRAGMENT, SHOW_COLOR)]);
        set_color(GREEN);
        clear(CLEAR);
        draw_cell(0, 0);
        gl::Enable(gl::DEPTH_CLAMP);
        draw_cell(1, 0);
        assert_row(0, &[CLEAR, GREEN]);
    }
    Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "depth_clamp").run(body).assert_passed();
}

/// Draws green where all `count` vectors arrive, on the front face. The position is beyond the far plane.
unsafe fn program_with_vectors(count: i32) {
    program(
        &format!(
            "out vec4 v[{count}]; void main() {{
                for (int i = 0; i < {count}; i++) v[i] = vec4(i);
                gl_Position = {COVER}; gl_Position.z = 2.0; }}"
        ),
        &format!(
            "in vec4 v[{count}]; out vec4 result; void main() {{
                bool arrived = gl_FrontFacing;
                for (int i = 0; i < {count}; i++) arrived = arrived && distance(v[i], vec4(i)) < 0.1;
                result = vec4(!arrived, arrived, 0, 1); }}"
        ),
    );
    gl::Enable(gl::DEPTH_CLAMP);
}

#[test]
fn the_reported_varyings_leave_room_for_every_emulation() {
    unsafe fn body() {
        program_with_vectors(integer(gl::MAX_VARYING_COMPONENTS) / 4);
        clip_left_half();
        clear(CLEAR);
        draw();
        assert_row(0, &[[CLEAR; 4], [GREEN; 4]].concat());

        // Points take the most room. The triangle's first corner is the viewport's, and covers one pixel inside it.
        (0..8).for_each(|plane| gl::ClipPlane(gl::CLIP_PLANE0 + plane, [0.0, 0.0, 0.0, 1.0].as_ptr()));
        clear(CLEAR);
        gl::Viewport(2, 2, 8, 8);
        gl::PointSize(2.0);
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::POINT);
        draw();
        assert_eq!(row(2, 4)[2..], [GREEN, CLEAR]);
    }
    for hidden in ["", "polygon_modes", "polygon_modes,depth_clamp", "polygon_modes,depth_clamp,clip_distance"] {
        let child = Child::new().in_apis(&[Api::Compatibility]).env("TUFF_DEVICE_PROFILE", "");
        child.env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

/// On this profile, GL's minimum for varyings already takes all the components that the device has.
#[test]
fn a_draw_whose_clip_planes_find_no_room_is_refused() {
    unsafe fn body() {
        assert_eq!(integer(gl::MAX_VARYING_COMPONENTS), 60);
        program_with_vectors(15);
        clear(CLEAR);
        gl::Enable(gl::CLIP_PLANE0);
        for _ in 0..2 {
            draw();
            assert_error(gl::INVALID_OPERATION);
        }
        // The planes have no effect on what is discarded.
        gl::Enable(gl::RASTERIZER_DISCARD);
        draw();
        gl::Disable(gl::RASTERIZER_DISCARD);
        gl::Disable(gl::CLIP_PLANE0);
        draw_cell(1, 0);
        assert_row(0, &[CLEAR, GREEN, CLEAR]);
    }
    let child = Child::new().in_apis(&[Api::Compatibility]).env("TUFF_DEVICE_PROFILE", "powervr");
    let outcome = child.run(body).assert_passed();
    assert!(matches!(outcome.log()[..], [line] if line.contains("varyings leave no room")), "{outcome}");
}

#[test]
fn shaders_that_share_a_stage_link_up_to_its_limit_and_no_further() {
    unsafe fn body() {
        let limit = integer(gl::MAX_VERTEX_TEXTURE_IMAGE_UNITS);
        let sampling = |name: &str, count: i32| {
            let sum: String = (0..count).map(|index| format!(" + texture({name}[{index}], vec2(0))")).collect();
            format!("uniform sampler2D {name}[{count}]; vec4 sum() {{ return vec4(0){sum}; }}")
        };
        let geometry = format!(
            "{} layout(points) in; layout(points, max_vertices = 1) out;
            void main() {{ gl_Position = gl_in[0].gl_Position + sum(); EmitVertex(); }}",
            sampling("g", 1)
        );
        let vertex = |count| format!("{} void main() {{ gl_Position = sum(); }}", sampling("v", count));
        let program = stages(&[(VERTEX, &vertex(limit - 1)), (GEOMETRY, &geometry), (FRAGMENT, SHOW_COLOR)]);
        gl::DrawArrays(gl::POINTS, 0, 1);
        assert_error(gl::NO_ERROR);
        assert_eq!(parameter(program, gl::ACTIVE_UNIFORMS), 3);

        let (program, mut log) = (gl::CreateProgram(), [0u8; 256]);
        for (stage, source) in [(VERTEX, &vertex(limit)[..]), (GEOMETRY, &geometry), (FRAGMENT, SHOW_COLOR)] {
            gl::AttachShader(program, compile(stage, &versioned(source)).unwrap());
        }
        gl::LinkProgram(program);
        assert_eq!(parameter(program, gl::LINK_STATUS), 0);
        gl::GetProgramInfoLog(program, log.len() as i32, null_mut(), log.as_mut_ptr().cast());
        let log = String::from_utf8_lossy(&log);
        assert!(log.contains(&format!("use {} samplers together", limit + 1)), "{log}");
    }
    Child::new().in_apis(&[Api::Core]).env("TUFF_DEVICE_PROFILE", "baseline").run(body).assert_passed();
}

unsafe fn the_last_of_a_programs_images_may_be_empty_or_of_any_format() {
    let limits = [gl::MAX_VERTEX_IMAGE_UNIFORMS, gl::MAX_GEOMETRY_IMAGE_UNIFORMS, gl::MAX_FRAGMENT_IMAGE_UNIFORMS];
    let mut counts = limits.map(|name| integer(name));
    if device_lacks("geometry_shader") {
        // A wrapper shader runs both in the device's vertex stage.
        counts = [counts[0] / 2, counts[1] / 2, counts[2]];
    }
    assert!(counts.iter().sum::<i32>() <= integer(gl::MAX_COMBINED_IMAGE_UNIFORMS));
    let [vertex, geometry, fragment] = counts;
    let common = |name: &str, count: i32| {
        let sum: String = (0..count).map(|index| format!(" + imageLoad({name}[{index}], ivec2(0)).x")).collect();
        let extension = "#version 330\n#extension GL_ARB_shader_image_load_store : require\n";
        format!("{extension}layout(r32ui) uniform readonly uimage2D {name}[{count}]; uint sum() {{ return 0u{sum}; }}")
    };
    let vertex =
        format!("{} flat out uint a; void main() {{ a = sum(); gl_Position = {COVER}; }}", common("v", vertex));
    let geometry = format!(
        "{} layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; flat in uint a[]; flat out uint b;
        void main() {{ for (int i = 0; i < 3; i++) {{ b = a[i] + sum(); gl_Position = gl_in[i].gl_Position; EmitVertex(); }} }}",
        common("g", geometry)
    );
    let fragment = format!(
        "{} layout(r32ui) uniform coherent uimage2D last; flat in uint b; out vec4 result;
        void main() {{ imageStore(last, ivec2(0), uvec4(7)); result = vec4(b + sum(), imageLoad(last, ivec2(0)).x, 0, 255) / 255.0; }}",
        common("f", fragment - 1)
    );
    link(&[(VERTEX, &vertex), (GEOMETRY, &geometry), (FRAGMENT, &fragment)]);
    gl::Uniform1i(uniform("last"), 1);
    let bind = |unit, format, texel: [u8; 4]| {
        let texture = generate(gl::GenTextures);
        gl::BindTexture(gl::TEXTURE_2D, texture);
        gl::TexStorage2D(gl::TEXTURE_2D, 1, gl::RGBA8UI, 1, 1);
        gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_MIN_FILTER, gl::NEAREST as i32);
        gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_MAG_FILTER, gl::NEAREST as i32);
        gl::TexSubImage2D(gl::TEXTURE_2D, 0, 0, 0, 1, 1, gl::RGBA_INTEGER, gl::UNSIGNED_BYTE, pointer(&texel));
        gl::BindImageTexture(unit, texture, 0, gl::FALSE, 0, gl::READ_WRITE, format);
    };
    bind(0, gl::R32UI, [1, 0, 0, 0]);
    draw_cell(0, 0);
    bind(1, gl::RGBA8UI, [0; 4]);
    draw_cell(1, 0);
    let loaded = (counts.iter().sum::<i32>() - 1) as u8;
    assert_row(0, &[[loaded, 0, 0, 255], [loaded, 7, 0, 255]]);
}
