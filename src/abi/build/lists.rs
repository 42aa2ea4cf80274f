//! How each command behaves while `glBegin` is open or a display list is being compiled.

use crate::registry::Command;

/// Parts of a vertex, the commands around them, and those that unpack their own data.
/// Their methods see to batching and to lists.
/// A `#` stands for a digit or the `P` of a packed form.
const VERTEX: &str = "Vertex# VertexAttrib# VertexAttribI# Color# SecondaryColor# Normal# TexCoord# MultiTexCoord# \
    FogCoordf FogCoordd Indexd Indexf Indexi Indexs Indexub EdgeFlag ArrayElement Begin. End. CallList Rect \
    Bitmap Map# PixelMap PolygonStipple";

/// Allowed inside `glBegin`, and kept in lists.
const VERTEX_LISTED: &str = "Material EvalCoord EvalPoint";

/// Kept in lists. Draws are too, but by their own methods.
const LISTED: &str = "Accum ActiveTexture AlphaFunc BeginConditionalRender BeginQuery BeginTransformFeedback BindSampler \
    BindImageTexture. BindTransformFeedback DispatchCompute. PauseTransformFeedback ResumeTransformFeedback \
    BindTexture. Blend BlitFramebuffer ClampColor Clear. ClearAccum ClearBuffer ClearColor ClearDepth ClearIndex \
    ClearStencil ClipControl ClipPlane ColorMask ColorMaterial CompressedTexImage CompressedTexSubImage CopyPixels \
    CopyTexImage CopyTexSubImage CullFace DepthFunc DepthMask DepthRange. DepthRangef. DepthRangeArrayv DepthRangeIndexed. \
    Disable. Disablei DrawBuffer DrawPixels Enable. Enablei \
    EndConditionalRender EndQuery EndTransformFeedback EvalMesh Fog FrontFace Frustum Hint IndexMask InitNames Light \
    LineStipple LineWidth ListBase Load LogicOp MapGrid MatrixMode MinSampleShading MultMatrix MultTranspose Ortho PassThrough PatchParameter \
    PixelTransfer PixelZoom PointParameter PointSize PolygonMode PolygonOffset PopAttrib PopMatrix PopName \
    PrioritizeTextures ProgramUniform ProvokingVertex PushAttrib PushMatrix PushName QueryCounter RasterPos ReadBuffer \
    Rotate SampleCoverage SamplerParameter Scale Scissor ShadeModel Stencil TexEnv TexGen TexImage1D TexImage2D. \
    TexImage3D. TexParameter TexSubImage Translate Uniform UseProgram VertexAttribL# Viewport WindowPos";

/// Errors while a list is being compiled.
const REFUSED: &str = "DispatchComputeIndirect DrawArraysIndirect DrawArraysInstanced DrawElementsIndirect \
    DrawElementsInstanced MultiDrawArraysIndirect MultiDrawElementsIndirect";

/// Whether `name` starts with one of the patterns, in which a `.` stands for the end.
fn is_among(patterns: &str, name: &str) -> bool {
    let name = format!("{}.", &name["gl".len()..]);
    let matches =
        |(wanted, found): (char, char)| wanted == found || (wanted == '#' && (found.is_numeric() || found == 'P'));
    let fits = |pattern: &str| pattern.len() <= name.len() && pattern.chars().zip(name.chars()).all(matches);
    !name.contains("Pointer") && patterns.split_whitespace().any(fits)
}

/// The statements that keep a listed command's pointers, and those that make it use what was kept.
fn keep_arguments(name: &str, command: &Command, call: &str) -> (String, String) {
    let argument =
        |wanted: &str| command.details.iter().position(|(name, _)| name == wanted).map(|index| format!("a{index}"));
    let named = |wanted: &str| argument(wanted).unwrap_or_else(|| panic!("{name} has no {wanted}"));
    let (mut keep, mut replay) = (String::new(), call.to_owned());
    for (index, kind) in command.parameters.iter().enumerate().filter(|(_, kind)| kind.starts_with('*')) {
        let pointer = format!("a{index}");
        if kind.ends_with("c_void") {
            let kept = argument("imageSize").map(|size| format!("keep_blocks({size}")).unwrap_or_else(|| {
                let sides: Vec<_> = ["width", "height", "depth"].into_iter().filter_map(argument).collect();
                format!("keep_pixels({}, {}, &[{}]", named("format"), named("type"), sides.join(", "))
            });
            keep += &format!("let kept = Arc::new(cx.{kept}, FromRaw::from_raw({pointer})?)?); ");
            replay = format!("kept.replay(cx, |cx, bytes| {{ let {pointer}: {kind} = bytes.cast(); {replay} }})");
            continue;
        }
        let formula =
            command.details[index].1.as_deref().unwrap_or_else(|| panic!("{name} has a pointer of no length"));
        // The registry does not say how many numbers each viewport takes.
        let formula = match formula {
            "COMPSIZE(count)" if name.starts_with("glDepthRange") => "count*2",
            "COMPSIZE(count)" => "count*4",
            _ => formula,
        };
        let length = match formula.strip_prefix("COMPSIZE(").and_then(|rest| rest.strip_suffix(')')) {
            Some(parameter) => format!("parameter_count({})", named(parameter)),
            None => {
                let factor = |factor: &str| {
                    argument(factor).map_or(factor.to_owned(), |count| format!("usize::try_from({count}).unwrap_or(0)"))
                };
                formula.split('*').map(factor).collect::<Vec<_>>().join(" * ")
            }
        };
        keep += &format!("let kept{index} = keep({pointer}, {length})?; ");
        replay =
            format!("let {pointer} = kept{index}.as_ref().map_or(std::ptr::null(), |kept| kept.as_ptr()); {replay}");
    }
    (keep, replay)
}

/// The statements that come before `call` in a command's shim.
pub fn interception(name: &str, command: &Command, call: &str) -> String {
    if is_among(VERTEX, name) {
        return String::new();
    }
    let in_vertex = is_among(VERTEX_LISTED, name);
    let leave = if in_vertex { "" } else { "cx.leave_batch()?; " };
    if !in_vertex && !is_among(LISTED, name) {
        let check = if is_among(REFUSED, name) { "cx.check_not_compiling()?; " } else { "" };
        return format!("if cx.is_intercepted() {{ {check}{leave}}} ");
    }
    let (keep, replay) = keep_arguments(name, command, call);
    let unless_proxy = if name.contains("TexImage") { " && !is_proxy(a0)" } else { "" };
    let record = format!("return cold(move || {{ {keep}cx.listed(\"{name}\", move |cx| {{ {leave}{replay} }}) }});");
    format!("if cx.is_intercepted() {{ if cx.is_compiling(){unless_proxy} {{ {record} }} {leave}}} ")
}
