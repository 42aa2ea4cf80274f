//! Which changes of state take a pipeline, and that pictures are right however the state reaches the device.

use crate::harness::driver::{self, driver};
use crate::harness::*;

const STATIC: &str = "dynamic_state,pipeline_libraries";

/// A child with no cache, and without the rows in `hidden`.
fn child(hidden: &str) -> Child {
    Child::new().env("TUFF_CACHE_DIR", "off").env("TUFF_DISABLE", hidden)
}

/// Runs `body` with no device profile, whose emulations would add pipelines to those that it counts.
fn run_without(hidden: &str, body: unsafe fn()) {
    child(hidden).env("TUFF_DEVICE_PROFILE", "").run(body).assert_passed();
}

/// The pipelines that `work` creates, and how many of them are linked from libraries.
unsafe fn pipelines(work: impl FnOnce()) -> [u64; 2] {
    let read = || {
        gl::Finish();
        ["pipelines_created", "pipelines_linked"].map(|name| counter(name))
    };
    let before = read();
    work();
    let after = read();
    [after[0] - before[0], after[1] - before[1]]
}

unsafe fn switch(capability: u32, is_on: bool) {
    if is_on { gl::Enable(capability) } else { gl::Disable(capability) }
}

/// One pixel. Every channel is 0 or 1, so that blending is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Pixel {
    color: [bool; 4],
    depth: u8,
    stencil: u8,
}

/// GL's state, as far as the model follows it. `None` is a stage that is off.
#[derive(Clone, Copy)]
struct Model {
    cull: Option<u32>,
    front: u32,
    depth: Option<u32>,
    writes_depth: bool,
    /// For front and back faces: the comparison, and the operations on failure, on depth failure and on passing.
    stencil: Option<[[u32; 4]; 2]>,
    blend: Option<[u32; 4]>,
    mask: [bool; 4],
    logic_op: Option<u32>,
}

const STENCIL_REFERENCES: [u8; 2] = [2, 5];

fn passes(compare: u32, new: u8, old: u8) -> bool {
    // The three low bits of a comparison stand for less, equal and greater.
    compare >> (new.cmp(&old) as i32 + 1) & 1 != 0
}

impl Model {
    fn change(&mut self, random: &mut fastrand::Rng) {
        let mut pick = |values: &[u32]| *random.choice(values).unwrap();
        let compares = [gl::NEVER, gl::LESS, gl::LEQUAL, gl::NOTEQUAL, gl::GEQUAL, gl::ALWAYS, gl::ALWAYS];
        let operations = [gl::KEEP, gl::KEEP, gl::REPLACE, gl::INCR, gl::INVERT];
        let factors = [gl::ZERO, gl::ONE, gl::SRC_ALPHA, gl::DST_COLOR, gl::ONE_MINUS_DST_COLOR];
        let is_on = pick(&[0, 1]) == 1;
        match pick(&[0, 1, 2, 3, 4, 5, 5, 6, 7]) {
            0 => self.cull = is_on.then(|| pick(&[gl::FRONT, gl::BACK])),
            1 => self.front = pick(&[gl::CW, gl::CCW]),
            2 => self.depth = Some(pick(&compares)).filter(|_| is_on || self.depth.is_none()),
            3 => self.writes_depth = is_on,
            4 => {
                let face = |_| [pick(&compares), pick(&operations), pick(&operations), pick(&operations)];
                self.stencil = is_on.then(|| [0, 1].map(face));
            }
            5 => self.blend = is_on.then(|| [0; 4].map(|_| pick(&factors))),
            6 => self.mask = [0; 4].map(|_| pick(&[0, 1, 1]) == 1),
            _ => self.logic_op = (is_on && self.logic_op.is_none()).then(|| pick(&[gl::COPY, gl::XOR])),
        }
    }

    unsafe fn apply(&self) {
        switch(gl::CULL_FACE, self.cull.inspect(|&face| gl::CullFace(face)).is_some());
        gl::FrontFace(self.front);
        switch(gl::DEPTH_TEST, self.depth.inspect(|&compare| gl::DepthFunc(compare)).is_some());
        gl::DepthMask(self.writes_depth.into());
        switch(gl::STENCIL_TEST, self.stencil.is_some());
        for (side, &[compare, fail, depth_fail, pass]) in self.stencil.iter().flatten().enumerate() {
            gl::StencilFuncSeparate([gl::FRONT, gl::BACK][side], compare, STENCIL_REFERENCES[side].into(), 0xff);
            gl::StencilOpSeparate([gl::FRONT, gl::BACK][side], fail, depth_fail, pass);
        }
        switch(gl::BLEND, self.blend.inspect(|&[a, b, c, d]| gl::BlendFuncSeparate(a, b, c, d)).is_some());
        let [red, green, blue, alpha] = self.mask.map(u8::from);
        gl::ColorMask(red, green, blue, alpha);
        switch(gl::COLOR_LOGIC_OP, self.logic_op.inspect(|&op| gl::LogicOp(op)).is_some());
    }

    /// Draws a fragment by the rules of OpenGL 4.6, chapter 17. `is_front` is `None` for a point.
    fn draw(&self, pixel: &mut Pixel, source: [bool; 4], depth: u8, is_front: Option<bool>) {
        if is_front.is_some_and(|is_front| self.cull == Some(if is_front { gl::FRONT } else { gl::BACK })) {
            return;
        }
        let mut survives = self.depth.is_none_or(|compare| passes(compare, depth, pixel.depth));
        let side = usize::from(is_front == Some(false));
        if let Some([compare, fail, depth_fail, pass]) = self.stencil.map(|faces| faces[side]) {
            let passes_stencil = passes(compare, STENCIL_REFERENCES[side], pixel.stencil);
            pixel.stencil = match [fail, depth_fail, pass][usize::from(passes_stencil) << u8::from(survives)] {
                gl::REPLACE => STENCIL_REFERENCES[side],
                gl::INCR => pixel.stencil.saturating_add(1),
                gl::INVERT => !pixel.stencil,
                _ => pixel.stencil,
            };
            survives &= passes_stencil;
        }
        if !survives {
            return;
        }
        if self.depth.is_some() && self.writes_depth {
            pixel.depth = depth;
        }
        for channel in (0..4).filter(|&channel| self.mask[channel]) {
            let (new, old) = (source[channel], pixel.color[channel]);
            let factor = |factor| match factor {
                gl::SRC_ALPHA => source[3],
                gl::DST_COLOR => old,
                gl::ONE_MINUS_DST_COLOR => !old,
                _ => factor == gl::ONE,
            };
            let first = channel / 3 * 2;
            pixel.color[channel] = match (self.logic_op, self.blend) {
                (Some(gl::XOR), _) => new != old,
                (None, Some(factors)) => new && factor(factors[first]) || old && factor(factors[first + 1]),
                _ => new,
            };
        }
    }
}

/// Draws twice to each cell, with a program, a primitive and a state that keep changing.
unsafe fn draw_random_states() {
    const CELLS: usize = (SIZE * SIZE) as usize;
    Context::current(Api::Core);
    let vertex = "uniform float z; const vec2 corners[] = vec2[](vec2(-1), vec2(3, -1), vec2(-1, 3), vec2(3, -1), \
        vec2(-1), vec2(-1, 3), vec2(0)); void main() { gl_Position = vec4(corners[gl_VertexID], z, 1); }";
    let programs = ["color", "gl_FrontFacing ? color : 1.0 - color"].map(|color| {
        program(vertex, &format!("uniform vec4 color; out vec4 result; void main() {{ result = {color}; }}"))
    });
    gl::ClearDepth(0.5);
    gl::ClearStencil(3);
    clear([255, 0, 255, 0]);
    let mut expected = [Pixel { color: [true, false, true, false], depth: 2, stencil: 3 }; CELLS];
    let (cull, depth, stencil, blend, logic_op) = Default::default();
    let mut model =
        Model { cull, front: gl::CCW, depth, writes_depth: true, stencil, blend, mask: [true; 4], logic_op };
    let mut random = fastrand::Rng::with_seed(3);
    for index in (0..2 * CELLS).map(|step| step / 2) {
        model.change(&mut random);
        model.apply();
        let (shows_facing, color, depth) =
            (random.bool(), [0; 4].map(|_| random.bool()), random.choice([1, 3]).unwrap());
        gl::UseProgram(programs[usize::from(shows_facing)]);
        set_color(color.map(|is_set| 255 * u8::from(is_set)));
        gl::Uniform1f(uniform("z"), f32::from(depth) / 2.0 - 1.0);
        cell(index as i32 % SIZE, index as i32 / SIZE);
        let winding = random.choice([Some(gl::CCW), Some(gl::CW), Some(gl::CCW), Some(gl::CW), None]).unwrap();
        match winding {
            Some(winding) => gl::DrawArrays(gl::TRIANGLES, if winding == gl::CW { 3 } else { 0 }, 3),
            None => gl::DrawArrays(gl::POINTS, 6, 1),
        }
        let is_front = winding.map(|winding| winding == model.front);
        model.draw(
            &mut expected[index],
            color.map(|it| it != (shows_facing && is_front == Some(false))),
            depth,
            is_front,
        );
        // A draw that rasterises nothing unsets the dynamic state.
        if random.u8(..16) == 0 {
            gl::Enable(gl::RASTERIZER_DISCARD);
            draw();
            gl::Disable(gl::RASTERIZER_DISCARD);
        }
    }
    let (mut colors, mut depths, mut stencils) = ([CLEAR; CELLS], [0f32; CELLS], [0u8; CELLS]);
    gl::ReadPixels(0, 0, SIZE, SIZE, gl::RGBA, gl::UNSIGNED_BYTE, colors.as_mut_ptr().cast());
    gl::ReadPixels(0, 0, SIZE, SIZE, gl::DEPTH_COMPONENT, gl::FLOAT, depths.as_mut_ptr().cast());
    gl::ReadPixels(0, 0, SIZE, SIZE, gl::STENCIL_INDEX, gl::UNSIGNED_BYTE, stencils.as_mut_ptr().cast());
    for (index, expected) in expected.into_iter().enumerate() {
        let (color, depth) = (colors[index].map(|it| it > 127), (depths[index] * 4.0).round() as u8);
        assert_eq!(Pixel { color, depth, stencil: stencils[index] }, expected, "in cell {index}");
    }
}

#[test]
fn random_states_draw_rightly_with_each_kind_of_dynamic_state_and_with_none() {
    for hidden in ["", "dynamic_blend,dynamic_state2", "dynamic_state", STATIC] {
        child(hidden).run(draw_random_states).assert_passed();
    }
}

#[test]
fn state_that_cannot_change_a_draw_takes_no_pipeline() {
    unsafe fn body() {
        Context::current(Api::Compatibility);
        let rectangle = || gl::Recti(-1, -1, 1, 1);
        let switches = [gl::NORMALIZE, gl::RESCALE_NORMAL, gl::LINE_SMOOTH, gl::POLYGON_OFFSET_FILL, gl::BLEND];
        let made = pipelines(|| {
            rectangle();
            gl::DepthFunc(gl::ALWAYS);
            gl::DepthMask(gl::FALSE);
            gl::StencilOp(gl::INVERT, gl::INVERT, gl::KEEP);
            gl::FrontFace(gl::CW);
            for capability in switches.into_iter().chain([gl::DEPTH_TEST, gl::STENCIL_TEST, gl::COLOR_LOGIC_OP]) {
                gl::Enable(capability);
                clear(CLEAR);
                rectangle();
                assert_row(0, &[WHITE]);
            }
        });
        assert_eq!((made[0], counter("programs_linked")), (1, 1));

        gl::Disable(gl::COLOR_LOGIC_OP);
        color_program();
        let each = |changes: &[&dyn Fn()], mode| {
            pipelines(|| {
                for change in changes {
                    change();
                    gl::DrawArrays(mode, 0, 3);
                }
            })[0]
        };
        let cull = |front, face| {
            gl::Enable(gl::CULL_FACE);
            gl::FrontFace(front);
            gl::CullFace(face);
        };
        assert_eq!(each(&[&|| cull(gl::CW, gl::FRONT), &|| cull(gl::CCW, gl::BACK)], gl::TRIANGLES), 1);
        let offset = || gl::PolygonOffset(1.0, 1.0);
        assert_eq!(each(&[&|| (), &|| cull(gl::CW, gl::BACK), &offset], gl::POINTS), 1);
        assert_eq!(each(&[&|| ()], gl::TRIANGLES), 1, "an offset that is not zero does count");
        let blend = |alpha| gl::BlendFuncSeparate(gl::ONE, gl::ONE, alpha, gl::ONE);
        gl::ColorMask(1, 1, 1, 0);
        assert_eq!(each(&[&|| blend(gl::ONE), &|| blend(gl::SRC_ALPHA)], gl::TRIANGLES), 1);
        gl::ColorMask(0, 0, 0, 0);
        assert_eq!(each(&[&|| (), &|| gl::Disable(gl::BLEND)], gl::TRIANGLES), 1);
        gl::Enable(gl::RASTERIZER_DISCARD);
        assert_eq!(each(&[&|| (), &|| gl::ColorMask(1, 0, 1, 0), &|| gl::DepthFunc(gl::LESS)], gl::TRIANGLES), 1);
    }
    run_without(STATIC, body);
}

#[test]
fn each_row_of_dynamic_state_saves_its_pipelines() {
    unsafe fn body() {
        Context::current(Api::Core);
        color_program();
        buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16, 1, 2]);
        gl::PolygonOffset(1.0, 1.0);
        gl::PrimitiveRestartIndex(0xffff);
        gl::BlendFunc(gl::ONE, gl::ONE);
        gl::StencilOp(gl::KEEP, gl::KEEP, gl::INCR);
        gl::LogicOp(gl::XOR);
        let strip = || gl::DrawElements(gl::TRIANGLE_STRIP, 3, gl::UNSIGNED_SHORT, null());
        strip();
        for (row, capabilities) in [
            ("dynamic_state", &[gl::CULL_FACE, gl::DEPTH_TEST, gl::STENCIL_TEST][..]),
            ("dynamic_state2", &[gl::POLYGON_OFFSET_FILL, gl::PRIMITIVE_RESTART]),
            ("dynamic_blend", &[gl::BLEND]),
            ("dynamic_logic_op", &[gl::COLOR_LOGIC_OP]),
        ] {
            let is_static = device_lacks(row);
            for &capability in capabilities {
                gl::Enable(capability);
                assert_eq!(pipelines(strip)[0], u64::from(is_static), "{row}, for {capability:#x}");
                gl::Disable(capability);
            }
        }
    }
    for hidden in ["", "dynamic_blend", "dynamic_state2", STATIC] {
        run_without(hidden, body);
    }
}

#[test]
fn a_new_vertex_layout_is_linked_and_a_whole_pipeline_takes_over_after_a_fixed_number_of_frames() {
    unsafe fn body() {
        let is_linked = !device_lacks("pipeline_libraries");
        driver::install();
        Context::current(Api::Core);
        canvas();
        program(
            &format!("layout(location = 0) in vec4 a; out vec4 v; void main() {{ v = a; gl_Position = {COVER}; }}"),
            "in vec4 v; out vec4 result; void main() { result = v; }",
        );
        buffer(gl::ARRAY_BUFFER, &[[GREEN, RED]; 3]);
        color_attribute();
        let draw_with = |stride, color: Color| {
            gl::VertexAttribPointer(
                0,
                4,
                gl::UNSIGNED_BYTE,
                gl::TRUE,
                stride,
                offset(if color == RED { 4 } else { 0 }),
            );
            draw_cell(0, 0);
            assert_row(0, &[color]);
        };
        assert_eq!(pipelines(|| draw_with(8, GREEN)), [1, 0]);
        buffer(gl::ARRAY_BUFFER, &[[GREEN, RED, BLUE]; 3]);
        assert_eq!(pipelines(|| draw_with(12, RED)), [1, is_linked.into()]);
        assert_eq!(pipelines(|| swap()), [is_linked.into(), 0]);

        // Both whole pipelines, and the linked one with its three libraries. So the replacement is ready long before its time.
        let all = if is_linked { 6 } else { 2 };
        while driver().objects["Pipeline"] < all {
            std::thread::yield_now();
        }
        let destroyed_after = |frames| {
            (0..frames).for_each(|_| swap());
            draw_with(12, RED);
            while counter("objects_awaiting_release") > 0 {
                gl::Finish();
            }
            all - driver().objects["Pipeline"]
        };
        assert_eq!(destroyed_after(255), 0);
        // The linked pipeline goes, with its libraries for vertex input and for output.
        assert_eq!(destroyed_after(1), if is_linked { 3 } else { 0 });
    }
    ["", "pipeline_libraries"].into_iter().for_each(|hidden| run_without(hidden, body));
}
