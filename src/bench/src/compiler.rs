//! The time from a program's source to its link status, and on to the end of its first draw.
//!
//! `new` programs are ones that no run has seen. `repeated` ones are the same in every run, so from the second run on
//! they show what the caches save.

use std::time::Instant;

use crate::clock::{milliseconds, unique_number};
use crate::egl::Profile;
use crate::gl::Mode;
use crate::scenes::COVER_VIEWPORT;
use crate::{Figures, Library, Measurement, Progress, Result};

const PROGRAMS: u32 = 16;
const FUNCTIONS: u32 = 100;
/// How many of the generated functions are called. Shader packs include far more functions than they call.
const CALLED: u32 = 10;

fn functions(seed: u32) -> String {
    let function = |index: u32| {
        let inner = index.checked_sub(1).map_or("light".into(), |inner| format!("layer{inner}(light.gbr)"));
        format!(
            "vec3 layer{index}(vec3 light) {{
                vec3 total = {inner};
                for (int tap = 1; tap < 4; tap++) total += exp(-total * float(tap)) * fract(light * {seed}.{index});
                return total / (1.0 + dot(total, vec3(0.3, 0.6, 0.1)));
            }}\n"
        )
    };
    (0..FUNCTIONS).map(function).collect()
}

/// Gives the figures `compiler.KIND.linked.ms` and `compiler.KIND.drawn.ms`, for each program of both kinds.
pub fn measure_compiler(library: &Library, progress: &mut Progress) -> Result<Measurement> {
    let context = library.context(Profile::Core, None)?;
    let (gl, mut figures) = (&context.gl, Figures::new());
    gl.new_vertex_array();
    let link = |seed| {
        let main = format!("out vec4 result; void main() {{ result = vec4(layer{CALLED}(gl_FragCoord.xyz), 1.0); }}");
        gl.new_program(context.api(), COVER_VIEWPORT, &(functions(seed) + &main))
    };
    for (done, (kind, first)) in (0..).zip([("new", unique_number() + PROGRAMS), ("repeated", 0)]) {
        progress.report(done, 2)?;
        let start = Instant::now();
        let mut note = |what| {
            figures.insert(format!("compiler.{kind}.{what}.ms"), milliseconds(start.elapsed()) / f64::from(PROGRAMS));
        };
        let programs: Vec<_> = (first..first + PROGRAMS).map(link).collect::<Result<_>>()?;
        note("linked");
        for program in programs {
            gl.use_program(program);
            // SAFETY: no array is enabled.
            unsafe { gl.draw_arrays(Mode::Triangles, 3) };
        }
        gl.finish();
        note("drawn");
    }
    context.conclude(figures)
}
