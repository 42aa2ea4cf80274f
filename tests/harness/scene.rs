//! Objects to draw with, in the current context, and checks of what was drawn.
//!
//! Most tests treat the framebuffer as a grid of one-pixel cells, and give each draw a cell.

use std::ffi::{CStr, CString, c_void};

use super::{SIZE, assert_error, gl, has_results, is_es, null, null_mut};

pub type Color = [u8; 4];

pub const CLEAR: Color = [0; 4];
pub const RED: Color = [255, 0, 0, 255];
pub const GREEN: Color = [0, 255, 0, 255];
pub const BLUE: Color = [0, 0, 255, 255];
pub const WHITE: Color = [255; 4];

/// A counter-clockwise triangle that covers the viewport, needing no vertex data.
pub const COVER: &str =
    "vec4(float(gl_VertexID % 3 == 1) * 4.0 - 1.0, float(gl_VertexID % 3 == 2) * 4.0 - 1.0, 0.0, 1.0)";

/// A colour that is different for every small `index`.
pub fn shade(index: i32) -> Color {
    [(index * 7 + 1) as u8, (250 - index * 3) as u8, (index * 29) as u8, 255]
}

pub fn floats(color: Color) -> [f32; 4] {
    color.map(|channel| f32::from(channel) / 255.0)
}

pub fn pointer<T: ?Sized>(data: &T) -> *const c_void {
    std::ptr::from_ref(data).cast()
}

pub fn offset(bytes: usize) -> *const c_void {
    std::ptr::without_provenance(bytes)
}

pub unsafe fn generate(function: unsafe fn(i32, *mut u32)) -> u32 {
    let mut name = 0;
    function(1, &mut name);
    name
}

/// Compiles `source` as it is, and returns the shader or its log.
pub unsafe fn compile(stage: u32, source: &str) -> Result<u32, String> {
    let (shader, mut status, mut log) = (gl::CreateShader(stage), 0, [0u8; 4096]);
    gl::ShaderSource(shader, 1, &source.as_ptr().cast(), &(source.len() as i32));
    gl::CompileShader(shader);
    gl::GetShaderiv(shader, gl::COMPILE_STATUS, &mut status);
    gl::GetShaderInfoLog(shader, log.len() as i32, null_mut(), log.as_mut_ptr().cast());
    if status == 1 { Ok(shader) } else { Err(CStr::from_bytes_until_nul(&log).unwrap().to_string_lossy().into()) }
}

/// Links the sources, and leaves the program in use.
pub unsafe fn link(stages: &[(u32, &str)]) -> u32 {
    let (program, mut status, mut log) = (gl::CreateProgram(), 0, [0u8; 4096]);
    for &(stage, source) in stages {
        let shader = compile(stage, source).unwrap();
        gl::AttachShader(program, shader);
        gl::DeleteShader(shader);
    }
    gl::LinkProgram(program);
    gl::GetProgramiv(program, gl::LINK_STATUS, &mut status);
    gl::GetProgramInfoLog(program, log.len() as i32, null_mut(), log.as_mut_ptr().cast());
    assert_eq!(status, 1, "{:?}", CStr::from_bytes_until_nul(&log));
    gl::UseProgram(program);
    program
}

/// Links sources that lack their `#version`, which is the current API's.
pub unsafe fn program(vertex: &str, fragment: &str) -> u32 {
    let header = if is_es() { "#version 300 es\nprecision highp float;\n" } else { "#version 330\n" };
    link(&[(gl::VERTEX_SHADER, &format!("{header}{vertex}")), (gl::FRAGMENT_SHADER, &format!("{header}{fragment}"))])
}

/// Covers the viewport with `color`, an expression of `declarations`, at the depth in uniform `z`.
pub unsafe fn fill_program(declarations: &str, color: &str) -> u32 {
    let vertex = format!("uniform float z; void main() {{ gl_Position = {COVER}; gl_Position.z = z; }}");
    program(&vertex, &format!("{declarations} out vec4 result; void main() {{ result = {color}; }}"))
}

/// Covers the viewport with the uniform that [`set_color`] sets.
pub unsafe fn color_program() -> u32 {
    fill_program("uniform vec4 color;", "color")
}

/// Covers the viewport with the colour in attribute 0.
pub unsafe fn attribute_program() -> u32 {
    let vertex =
        format!("layout(location = 0) in vec4 a; flat out vec4 v; void main() {{ v = a; gl_Position = {COVER}; }}");
    program(&vertex, "flat in vec4 v; out vec4 result; void main() { result = v; }")
}

/// Stretches the 2D texture of unit 0 over the framebuffer.
pub unsafe fn texture_program() -> u32 {
    fill_program("uniform sampler2D image;", &format!("texture(image, gl_FragCoord.xy / {SIZE}.0)"))
}

pub unsafe fn uniform(name: &str) -> i32 {
    gl::GetUniformLocation(super::integer(gl::CURRENT_PROGRAM) as u32, CString::new(name).unwrap().as_ptr())
}

pub unsafe fn set_color(color: Color) {
    gl::Uniform4fv(uniform("color"), 1, floats(color).as_ptr());
}

/// A new buffer, left bound to `target`.
pub unsafe fn buffer<T: ?Sized>(target: u32, data: &T) -> u32 {
    let name = generate(gl::GenBuffers);
    gl::BindBuffer(target, name);
    gl::BufferData(target, size_of_val(data) as isize, pointer(data), gl::STATIC_DRAW);
    name
}

pub unsafe fn buffer_sub_data<T: ?Sized>(target: u32, at: isize, data: &T) {
    gl::BufferSubData(target, at, size_of_val(data) as isize, pointer(data));
}

/// The start of the buffer bound to `target`.
pub unsafe fn buffer_contents<T: Copy>(target: u32) -> T {
    let mapping = gl::MapBufferRange(target, 0, size_of::<T>() as isize, gl::MAP_READ_BIT);
    assert!(!mapping.is_null());
    let contents = mapping.cast::<T>().read_unaligned();
    assert_eq!(gl::UnmapBuffer(target), gl::TRUE);
    contents
}

/// Points attribute 0 at the `Color`s of the array buffer.
pub unsafe fn color_attribute() {
    gl::VertexAttribPointer(0, 4, gl::UNSIGNED_BYTE, gl::TRUE, 0, null());
    gl::EnableVertexAttribArray(0);
}

pub unsafe fn nearest(target: u32) {
    gl::TexParameteri(target, gl::TEXTURE_MIN_FILTER, gl::NEAREST as i32);
    gl::TexParameteri(target, gl::TEXTURE_MAG_FILTER, gl::NEAREST as i32);
}

/// Defines a square RGBA8 level.
pub unsafe fn define_level(target: u32, level: i32, texels: &[Color]) {
    let side = texels.len().isqrt() as i32;
    gl::TexImage2D(target, level, gl::RGBA8 as i32, side, side, 0, gl::RGBA, gl::UNSIGNED_BYTE, pointer(texels));
}

/// A new square texture, left bound.
pub unsafe fn texture(texels: &[Color]) -> u32 {
    let name = generate(gl::GenTextures);
    gl::BindTexture(gl::TEXTURE_2D, name);
    define_level(gl::TEXTURE_2D, 0, texels);
    nearest(gl::TEXTURE_2D);
    name
}

pub unsafe fn set_texel(x: i32, y: i32, color: Color) {
    gl::TexSubImage2D(gl::TEXTURE_2D, 0, x, y, 1, 1, gl::RGBA, gl::UNSIGNED_BYTE, pointer(&color));
}

/// A new framebuffer on `texture`, left bound.
pub unsafe fn framebuffer(texture: u32) -> u32 {
    let name = generate(gl::GenFramebuffers);
    gl::BindFramebuffer(gl::FRAMEBUFFER, name);
    gl::FramebufferTexture2D(gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0, gl::TEXTURE_2D, texture, 0);
    assert_eq!(gl::CheckFramebufferStatus(gl::FRAMEBUFFER), gl::FRAMEBUFFER_COMPLETE);
    name
}

/// A new, clear framebuffer of the usual size, which keeps its contents across swaps.
pub unsafe fn canvas() -> u32 {
    let name = framebuffer(texture(&[CLEAR; (SIZE * SIZE) as usize]));
    gl::BindTexture(gl::TEXTURE_2D, 0);
    name
}

pub unsafe fn clear(color: Color) {
    let [red, green, blue, alpha] = floats(color);
    gl::ClearColor(red, green, blue, alpha);
    gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT);
}

pub unsafe fn cell(x: i32, y: i32) {
    gl::Viewport(x, y, 1, 1);
}

pub unsafe fn draw() {
    gl::DrawArrays(gl::TRIANGLES, 0, 3);
}

pub unsafe fn draw_cell(x: i32, y: i32) {
    cell(x, y);
    draw();
}

/// Clears, and makes one unit of object space one cell.
pub unsafe fn start_fixed_function() {
    clear(CLEAR);
    gl::Viewport(0, 0, SIZE, SIZE);
    gl::MatrixMode(gl::PROJECTION);
    gl::Ortho(0.0, SIZE.into(), 0.0, SIZE.into(), -1.0, 1.0);
    gl::MatrixMode(gl::MODELVIEW);
}

/// The first `count` pixels of row `y`.
#[track_caller]
pub unsafe fn row(y: i32, count: usize) -> Vec<Color> {
    let mut pixels = vec![[0xEE; 4]; count];
    gl::ReadPixels(0, y, count as i32, 1, gl::RGBA, gl::UNSIGNED_BYTE, pixels.as_mut_ptr().cast());
    assert_error(gl::NO_ERROR);
    pixels
}

#[track_caller]
pub unsafe fn assert_row(y: i32, expected: &[Color]) {
    let actual = row(y, expected.len());
    if has_results() {
        assert_eq!(actual, expected, "in row {y}");
    }
}

/// Like [`assert_row`], for results that drivers may round either way.
#[track_caller]
pub unsafe fn assert_row_near(y: i32, expected: &[Color]) {
    let actual = row(y, expected.len());
    let near = actual.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= 1);
    assert!(near || !has_results(), "row {y} is {actual:?}, not {expected:?}");
}
