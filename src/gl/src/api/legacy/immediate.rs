//! Immediate mode: `glBegin`, `glEnd` and what comes between them (OpenGL 4.6 compatibility, section 10.7).
//!
//! Primitives are gathered in a batch, which is drawn when a command comes that is not part of a vertex. The entry points
//! here offer each command to the display list that is being compiled, and then execute it if the list's mode says so.

use tuff_glsl::Stage;

use super::{drawing, list::compile};
use crate::{
    Context, Error, Result,
    draw::DrawCall,
    edge::{GlEnum, In},
    error::require,
    legacy::{
        Intercepts,
        geometry::{Joining, Remainder, fetch_doubles, fetch_vertices, vector},
    },
    objects::vertex::{COLOR, Given, POSITION},
    state::{Dirty, Enables, Mode, set_bits},
};

pub fn is_inside_primitive(context: &Context) -> bool {
    context.legacy.batch.open.is_some()
}

pub(super) fn check_outside_primitive(context: &Context) -> Result {
    require(
        !is_inside_primitive(context),
        error!(InvalidOperation, "the command is not allowed between glBegin and glEnd"),
    )
}

/// Executes a command that sets an attribute. Setting the position makes a vertex.
#[inline(always)]
pub(super) fn apply_value(context: &mut Context, attribute: usize, value: [u32; 4]) {
    let (batch, arrays) = (&mut context.legacy.batch, &mut context.bindings.vertices);
    if attribute == POSITION {
        if batch.open.is_some() {
            batch.push_at(value, &arrays.values);
        }
        return;
    }
    let previous = std::mem::replace(&mut arrays.values[attribute], value);
    if context.intercepts.contains(Intercepts::BATCH) && !batch.stores(attribute) && previous != value {
        batch.widen(attribute, previous);
    }
    note_value(context, attribute, previous != value);
}

#[inline(always)]
fn note_value(context: &mut Context, attribute: usize, has_changed: bool) {
    if context.bindings.vertices.read_values >> attribute & 1 != 0 && has_changed {
        context.dirty |= Dirty::CURRENT_VALUES;
    }
    // Generated code reads the tracked colour as an attribute, but an application's shader sees it in the material.
    if attribute == COLOR
        && context.pipeline.enabled.contains(Enables::COLOR_MATERIAL)
        && context.bindings.program.own().is_some()
    {
        context.dirty |= Dirty::STATE_UNIFORMS;
    }
}

/// Executes `glVertexAttribL*`. Inside `glBegin`, attribute 0 makes a vertex.
pub fn apply_doubles(context: &mut Context, index: usize, value: [f64; 4]) {
    let attribute = if index == 0 && is_inside_primitive(context) { POSITION } else { index };
    if !is_inside_primitive(context) {
        flush_batch(context);
    } else if has_vertex_shader(context) {
        if context.legacy.doubles.is_empty() {
            let open = context.legacy.batch.take_open(&context.bindings.vertices.values);
            flush_and_resume(context, open);
            context.legacy.batch.isolate();
        }
        drawing(context).vary_doubles(attribute);
    }
    let [lower, upper] = bytemuck::cast(value);
    context.bindings.vertices.upper_values[index] = upper;
    context.dirty |= Dirty::CURRENT_VALUES;
    apply_value(context, attribute, lower);
}

fn has_vertex_shader(context: &Context) -> bool {
    context.bindings.program.own().is_some_and(|it| it.reflection().stages.contains(Stage::Vertex))
}

/// What every command that gives part of a vertex does.
#[inline(always)]
pub fn give_value(context: &mut Context, attribute: usize, value: [u32; 4]) {
    #[inline(never)]
    fn give_any(context: &mut Context, attribute: usize, first: u32, second: u32, third: u32, fourth: u32) {
        let value = [first, second, third, fourth];
        if compile(context, |list, recorder| list.add_value(attribute, value, recorder)) {
            apply_value(context, attribute, value);
        }
    }
    // The usual cases call nothing, and the words are passed apart so that those cases need not store them.
    if !context.is_compiling() {
        let (batch, values) = (&mut context.legacy.batch, &mut context.bindings.vertices.values);
        if attribute == POSITION {
            if batch.try_push_at(value, values) {
                return;
            }
        } else if batch.stores(attribute) {
            // One wide store, since the next vertex reads the value with one wide load, which narrower ones would stall.
            *bytemuck::cast_mut::<_, [f32; 4]>(&mut values[attribute]) = vector(value).to_array();
            return note_value(context, attribute, true);
        }
    }
    give_any(context, attribute, value[0], value[1], value[2], value[3]);
}

/// Executes `glBegin`.
#[inline(always)]
pub(super) fn open_primitive(context: &mut Context, mode: Mode) -> Result {
    check_outside_primitive(context)?;
    // While a batch is waiting, no command has come that could make the state invalid.
    if !context.intercepts.contains(Intercepts::BATCH) {
        start_batch(context, mode)?;
    }
    context.legacy.batch.begin(mode);
    context.intercepts |= Intercepts::BATCH;
    Ok(())
}

#[inline(never)]
fn start_batch(context: &mut Context, mode: Mode) -> Result {
    drawing(context).check(mode)?;
    let program = context.bindings.program.own().map(|it| &**it);
    context.legacy.batch.joining = Joining::allowed(&context.pipeline, program, context.legacy.selection.renders());
    Ok(())
}

/// Executes `glEnd`.
#[inline]
pub(super) fn close_primitive(context: &mut Context) -> Result {
    require(is_inside_primitive(context), error!(InvalidOperation, "no glBegin is open"))?;
    context.legacy.batch.end();
    if context.legacy.batch.is_full() {
        flush_batch(context);
    }
    Ok(())
}

/// Draws the finished primitives, and ends that call. A primitive that is still open is dropped.
pub fn flush_batch(context: &mut Context) {
    if context.intercepts.contains(Intercepts::BATCH) {
        context.intercepts -= Intercepts::BATCH;
        if let Err(error) = drawing(context).flush_batch() {
            context.raise(error, "glEnd");
        }
        context.recorder.end_call();
    }
}

/// Must come before a change of material, which is a uniform. The vertices that were given under the old one are drawn,
/// or else lit if their primitive goes on. A vertex shader need not see a change before `glEnd` (section 12.2.2).
pub(super) fn finish_material(context: &mut Context) {
    let has_shader = has_vertex_shader(context) || context.pipeline.enabled.contains(Enables::VERTEX_PROGRAM_ARB);
    let lights = context.pipeline.enabled.contains(Enables::LIGHTING) && !has_shader;
    if context.legacy.prelit.is_empty() && context.legacy.doubles.is_empty() {
        let remainder = context.legacy.batch.cut(&context.bindings.vertices.values, !lights);
        flush_and_resume(context, remainder);
    }
    if lights && context.legacy.batch.has_vertices() {
        context.legacy.batch.isolate();
        drawing(context).light_batch();
    }
}

/// Draws the batch, and carries on the open primitive whose `remainder` was taken from it.
fn flush_and_resume(context: &mut Context, remainder: Option<Remainder>) {
    flush_batch(context);
    if let Some(remainder) = remainder {
        context.legacy.batch.resume(remainder);
        context.intercepts |= Intercepts::BATCH;
    }
}

/// Gives these elements of the vertex arrays as if by one command for each attribute, with the position last.
fn give_elements(context: &mut Context, indices: &[u32]) -> Result {
    for part in indices.chunks(256) {
        let (from_arrays, vertices) = fetch_vertices(&context.bindings.vertices, part, &mut context.recorder)?;
        let order = set_bits(from_arrays & !(1 << POSITION)).chain(set_bits(from_arrays & 1 << POSITION));
        let doubles = fetch_doubles(context.bindings.vertices.current(), part, &mut context.recorder)?;
        for (number, vertex) in vertices.iter().enumerate() {
            for attribute in order.clone() {
                let generic = if attribute == POSITION { 0 } else { attribute };
                match doubles.iter().find(|(index, _)| *index == generic).map(|(_, values)| values[number]) {
                    Some(value) => context.compile_or_execute("glArrayElement", move |context| {
                        apply_doubles(context, generic, value);
                        Ok(())
                    })?,
                    None => give_value(context, attribute, vertex[attribute]),
                }
            }
        }
    }
    Ok(())
}

/// Whether a draw must be given to [`divert_draw`] rather than to the device.
#[inline(always)]
pub fn diverts(context: &Context) -> bool {
    context.intercepts.intersects(Intercepts::COMPILING | Intercepts::REPORTING)
}

/// Compiles a draw into the display list as immediate-mode vertices, or reports it for selection or feedback. `runs` are
/// its vertices between restarts.
#[cold]
pub fn divert_draw(context: &mut Context, call: DrawCall, runs: &[Vec<u32>]) -> Result {
    if !context.is_compiling() {
        return drawing(context).report_call(call, runs);
    }
    require(
        call.instances.count == 1,
        error!(
            InvalidOperation,
            "an instanced draw is not possible in a display list, or in selection or feedback mode"
        ),
    )?;
    if ![0, POSITION].into_iter().any(|index| context.bindings.vertices.current().is_enabled(index)) {
        // The draw has no vertices, but calling the list inside `glBegin` is still an error.
        return context.compile_or_execute("glDrawArrays", |context| check_outside_primitive(context));
    }
    runs.iter().try_for_each(|run| {
        begin_primitive(context, call.mode)?;
        let given = give_elements(context, run);
        context.end().and(given)
    })
}

#[inline(always)]
fn begin_primitive(context: &mut Context, mode: Mode) -> Result {
    #[inline(never)]
    fn begin_any(context: &mut Context, mode: Mode) -> Result {
        if compile(context, |list, recorder| list.add_begin(mode, recorder)) {
            open_primitive(context, mode)
        } else {
            Ok(())
        }
    }
    let is_batched = context.intercepts == Intercepts::BATCH && !is_inside_primitive(context);
    if is_batched { open_primitive(context, mode) } else { begin_any(context, mode) }
}

fn rectangle(context: &mut Context, [left, bottom, right, top]: [f32; 4]) -> Result {
    begin_primitive(context, Mode::Quads)?;
    for (x, y) in [(left, bottom), (right, bottom), (right, top), (left, top)] {
        context.vertex_2f(x, y);
    }
    context.end()
}

impl Context {
    /// Whether a shim must do more than call its entry point, for any of the `reasons` that apply to its command.
    #[inline(always)]
    pub fn is_intercepted(&self, reasons: Intercepts) -> bool {
        self.intercepts.intersects(reasons)
    }

    /// Comes before any command that is not allowed inside `glBegin`. It fails there, and elsewhere draws the batch.
    #[cold]
    pub fn leave_batch(&mut self) -> Result {
        check_outside_primitive(self)?;
        flush_batch(self);
        Ok(())
    }

    #[inline]
    pub fn begin(&mut self, mode: u32) -> Result {
        /// A display list keeps the error for when it is called (OpenGL 4.6 compatibility, section 21.4).
        #[cold]
        #[inline(never)]
        fn refuse(context: &mut Context, error: Error) -> Result {
            context.compile_or_execute("glBegin", move |_| Err(error))
        }
        match Mode::parse(mode) {
            Ok(mode) => begin_primitive(self, mode),
            Err(error) => refuse(self, error),
        }
    }

    pub fn end(&mut self) -> Result {
        if compile(self, |list, recorder| list.add_end(recorder)) { close_primitive(self) } else { Ok(()) }
    }

    pub fn array_element(&mut self, index: u32) -> Result {
        let restarts =
            self.pipeline.enabled.contains(Enables::PRIMITIVE_RESTART) && index == self.pipeline.restart_index;
        if restarts && is_inside_primitive(self) { self.primitive_restart_nv() } else { give_elements(self, &[index]) }
    }

    pub fn primitive_restart_nv(&mut self) -> Result {
        let compiled = self.lists.compiler.as_ref().filter(|_| self.is_compiling()).and_then(|it| it.open_mode());
        match compiled.or(self.legacy.batch.open.map(|(mode, _)| mode)) {
            Some(mode) => self.end().and_then(|()| begin_primitive(self, mode)),
            None => Err(error!(InvalidOperation, "no glBegin is open")),
        }
    }
}

macro_rules! rectangle_commands {
    ($($type:ty: $plain:ident $array:ident;)*) => {
        impl Context {$(
            pub fn $plain(&mut self, left: $type, bottom: $type, right: $type, top: $type) -> Result {
                rectangle(self, [left, bottom, right, top].map(Given::float))
            }

            pub fn $array(&mut self, first: In<$type>, second: In<$type>) -> Result {
                let ([left, bottom], [right, top]) = (first.array()?, second.array()?);
                self.$plain(left, bottom, right, top)
            }
        )*}
    };
}

rectangle_commands! {
    f32: rectf rectfv;
    f64: rectd rectdv;
    i32: recti rectiv;
    i16: rects rectsv;
}
