//! Finds the functions that `main` reaches and the globals that they use, which are the *active* ones (OpenGL 4.6,
//! section 7.3.1), and rejects recursion.

use super::loops::CountingLoop;
use super::resource::ImageUse;
use super::stage::{AccessedPart, FunctionRef, GlobalId, LinkedStage};
use super::tables::TableRead;
use crate::ShaderFeatures;
use crate::builtin::{Op, TextureCall, TextureOp, subgroup};
use crate::ir::{Definition, ExprId, ExprKind, FunctionId, Mode, Role, Statement, Unit, Variable, VariableId};
use crate::log::{Result, link_error};
use crate::qualifiers::Memory;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// The limits on a stage's operations: as they are emitted, and once a driver has inlined every call.
const MAX_EMITTED: u64 = 1 << 20;
const MAX_INLINED: u64 = 1 << 24;

pub fn trace(stage: &mut LinkedStage, lenient: bool) -> Result<()> {
    let mut graph = CallGraph::default();
    for (unit, shader) in stage.units.iter().enumerate() {
        for function in callees(stage, unit, &shader.startup, true)? {
            graph.visit(stage, function, true)?;
        }
    }
    graph.visit(stage, stage.main, true)?;
    let reached = std::mem::take(&mut graph.order);
    check_size(stage, &reached)?;
    if !lenient {
        for (unit, shader) in stage.units.iter().enumerate() {
            for function in (0..shader.functions.len() as u32).filter_map(|id| stage.resolve(unit, FunctionId(id))) {
                graph.visit(stage, function, false)?;
            }
        }
    }

    // Desktop drivers keep a uniform that has an initialiser, and programs ask for its location.
    for global in &mut stage.globals {
        global.active =
            global.variable.mode == Mode::Uniform && global.value.is_some() || global.variable.subroutine.is_some();
    }
    let is_image = |ty: &Type| matches!(ty, Type::Image(_));
    let is_formatless =
        |it: &Variable| it.ty.contains_opaque() && it.ty.contains(&is_image) && it.qualifiers.format.is_none();
    let formatless: Vec<_> =
        stage.with_mode(Mode::Uniform).filter(|(_, it)| is_formatless(&it.variable)).map(|(id, _)| id).collect();
    let (units, mut fetched_parameters) = (stage.units.clone(), FxHashSet::default());
    let definitions = reached.iter().filter_map(|it| Some((it.unit, units[it.unit][it.id].definition.as_ref()?)));
    for (index, definition) in definitions.chain(units.iter().map(|unit| &unit.startup).enumerate()) {
        let (unit, fetched_parameters) = (&units[index], &mut fetched_parameters);
        Walk { stage, unit, index, formatless: &formatless, fetched_parameters, loops: Vec::new() }
            .statements(&definition.body);
    }
    Ok(())
}

/// Limits the size of a stage's code. `reached` lists each function after its callees.
fn check_size(stage: &LinkedStage, reached: &[FunctionRef]) -> Result<()> {
    let mut copies: FxHashMap<FunctionRef, u64> = FxHashMap::from_iter([(stage.main, 1)]);
    let (mut emitted, mut inlined) = (0u64, 0u64);
    let starts = stage.units.iter().enumerate().map(|(index, unit)| (index, &unit.startup, None));
    for (unit, definition, function) in
        starts.chain(reached.iter().rev().map(|&it| (it.unit, stage.definition(it), Some(it))))
    {
        let count = function.map_or(1, |function| copies[&function]);
        let (size, parameters) = (u64::from(definition.size) + 1, &definition.parameters);
        // A function is specialised for each sampler or image that is passed to it, so it may be emitted once for each
        // call.
        let is_copied = parameters.iter().any(|&parameter| stage.units[unit][parameter].ty.contains_opaque());
        emitted = emitted.saturating_add(size.saturating_mul(if is_copied { count } else { 1 }));
        inlined = inlined.saturating_add(size.saturating_mul(count));
        for callee in callees(stage, unit, definition, true)? {
            let total = copies.entry(callee).or_default();
            *total = total.saturating_add(count);
        }
    }
    if emitted > MAX_EMITTED || inlined > MAX_INLINED {
        link_error!(
            "the {} shader is larger than the limit of {MAX_EMITTED} operations, or of {MAX_INLINED} with its calls inlined",
            stage.stage
        );
    }
    Ok(())
}

fn callees(stage: &LinkedStage, unit: usize, caller: &Definition, needs_definitions: bool) -> Result<Vec<FunctionRef>> {
    let mut callees = Vec::with_capacity(caller.calls.len());
    for &id in &caller.calls {
        let function = &stage.units[unit][id];
        match stage.resolve(unit, id) {
            Some(function) => callees.push(function),
            None if function.role == Role::SubroutineType => {
                callees.extend(stage.implementations(&function.name).map(|(function, _)| function))
            }
            None if needs_definitions => link_error!("`{}` is called but never defined", function.name),
            None => {}
        }
    }
    Ok(callees)
}

#[derive(Default)]
struct CallGraph {
    /// Whether each visited function is finished. It is false while the function is on the current call path.
    finished: FxHashMap<FunctionRef, bool>,
    /// The visited functions, each after its callees.
    order: Vec<FunctionRef>,
}

impl CallGraph {
    /// Visits the call graph depth first. It keeps an explicit stack, since a chain of calls has no limit on its
    /// length.
    fn visit(&mut self, stage: &LinkedStage, root: FunctionRef, needs_definitions: bool) -> Result<()> {
        if self.finished.contains_key(&root) {
            return Ok(());
        }
        self.finished.insert(root, false);
        let calls_of = |caller: FunctionRef| callees(stage, caller.unit, stage.definition(caller), needs_definitions);
        let mut path = vec![(root, calls_of(root)?)];
        while let Some((caller, calls)) = path.last_mut() {
            let Some(function) = calls.pop() else {
                self.finished.insert(*caller, true);
                self.order.push(*caller);
                path.pop();
                continue;
            };
            match self.finished.get(&function) {
                Some(true) => {}
                Some(false) => link_error!("`{}` is recursive", stage.units[function.unit][function.id].name),
                None => {
                    self.finished.insert(function, false);
                    path.push((function, calls_of(function)?));
                }
            }
        }
        Ok(())
    }
}

struct Walk<'a> {
    stage: &'a mut LinkedStage,
    unit: &'a Unit,
    index: usize,
    /// The image uniforms that have no format qualifier.
    formatless: &'a [GlobalId],
    /// The parameters that reach `texelFetch`, each with its unit. A function is walked before its callers.
    fetched_parameters: &'a mut FxHashSet<(usize, VariableId)>,
    /// The counting loops around the present statement.
    loops: Vec<CountingLoop<'a>>,
}

impl<'a> Walk<'a> {
    fn statements(&mut self, statements: &'a [Statement]) {
        for (position, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Evaluate(value) | Statement::Return(Some(value)) => self.expression(*value, [None; 2]),
                Statement::If { condition, accept, reject } => {
                    self.expression(*condition, [None; 2]);
                    self.statements(accept);
                    self.statements(reject);
                }
                Statement::Loop { condition, step, body, .. } => {
                    condition.iter().chain(step).for_each(|&value| self.expression(value, [None; 2]));
                    let outer = self.loops.len();
                    self.loops.extend(CountingLoop::at_end(self.unit, &statements[..=position]));
                    self.statements(body);
                    self.loops.truncate(outer);
                }
                Statement::Switch { selector, cases } => {
                    self.expression(*selector, [None; 2]);
                    cases.iter().for_each(|case| self.statements(&case.body));
                }
                Statement::Discard => self.stage.discards = true,
                Statement::Break | Statement::Continue | Statement::Return(None) => {}
            }
        }
    }

    fn note_fetch(&mut self, sampler: ExprId) {
        let Some(root) = self.unit.root(sampler) else { return };
        match self.stage.global_id(self.index, root) {
            Some(id) => self.stage.globals[id.0].variable.fetched = true,
            None => _ = self.fetched_parameters.insert((self.index, root)),
        }
    }

    fn note_call(&mut self, callee: FunctionRef, arguments: &[ExprId]) {
        for (position, &argument) in arguments.iter().enumerate() {
            if self.fetched_parameters.contains(&(callee.unit, self.stage.definition(callee).parameters[position])) {
                self.note_fetch(argument);
            }
        }
    }

    fn note_lookup(&mut self, call: TextureCall, texture: ExprId, result: &Type) {
        let (usage, forbids) = match (call.op, &self.unit[texture].ty) {
            (TextureOp::Load, _) => (ImageUse::Load, Memory::WRITE_ONLY),
            (TextureOp::Store, _) => (ImageUse::Store, Memory::READ_ONLY),
            (TextureOp::Atomic(_), _) => (ImageUse::Atomic, Memory::READ_ONLY | Memory::WRITE_ONLY),
            (TextureOp::Fetch, _) => return self.note_fetch(texture),
            (TextureOp::Sample, Type::Sampler(texture)) => {
                return self.stage.shadow_vectors |= texture.shadow && *result == Type::VEC4;
            }
            _ => return,
        };
        // A parameter may stand for any image of its type.
        let named = self.unit.root(texture).and_then(|root| self.stage.global_id(self.index, root));
        for &id in self.formatless.iter().filter(|&&id| named.is_none_or(|named| named == id)) {
            let variable = &self.stage[id].variable;
            if variable.ty.contains(&|ty| *ty == self.unit[texture].ty)
                && !variable.qualifiers.memory.intersects(forbids)
                && !self.stage.formatless_uses.contains(&(id, usage))
            {
                self.stage.formatless_uses.push((id, usage));
            }
        }
    }

    fn note_builtin(&mut self, op: Op, arguments: &[ExprId]) {
        match op {
            Op::EmitVertex | Op::EndPrimitive => {
                self.stage.streams |=
                    1 << arguments.first().and_then(|&stream| self.unit.word(stream)).unwrap_or(0).min(31);
            }
            Op::Interpolate(_) => self.stage.needs |= ShaderFeatures::SAMPLE_SHADING,
            Op::Subgroup(op, how) => {
                let op = if subgroup::becomes_shuffle(op, self.unit, arguments) {
                    spirv::Op::GroupNonUniformShuffle
                } else {
                    op
                };
                self.stage.needs |= subgroup::needs(op, how).1;
                self.stage.uses_subgroups = true;
            }
            Op::SubgroupBarrier | Op::MemoryBarrier(spirv::Scope::Subgroup, _) => self.stage.uses_subgroups = true,
            _ => {}
        }
    }

    /// Marks what an expression uses as active. `accessed` says which part of the expression's value is used.
    fn expression(&mut self, id: ExprId, accessed: AccessedPart) {
        let unit = self.unit;
        match unit[id].kind {
            ExprKind::Variable(variable) => {
                let Some(global) = self.stage.global_id(self.index, variable) else { return };
                let global = &mut self.stage.globals[global.0];
                global.active = true;
                let is_block_array = global.variable.ty.is_block() && global.variable.ty.is_array();
                let accessed = if is_block_array { [accessed[0], None] } else { accessed };
                if (global.variable.builtin.is_some() || is_block_array) && !global.reached.contains(&accessed) {
                    global.reached.push(accessed);
                }
            }
            ExprKind::Field(base, field) => self.expression(base, [Some(field), accessed[0]]),
            ExprKind::Index(base, index) => {
                let read = TableRead::of(self.stage, self.index, base, index, &self.loops);
                self.stage.table_reads.extend(read);
                self.expression(base, [unit.word(index), accessed[0]]);
                self.expression(index, [None; 2]);
            }
            kind => {
                match kind {
                    ExprKind::Texture(call, arguments) => self.note_lookup(call, unit.list(arguments)[0], &unit[id].ty),
                    ExprKind::Builtin(op, arguments) => self.note_builtin(op, unit.list(arguments)),
                    ExprKind::Call(function, arguments) if !self.fetched_parameters.is_empty() => {
                        let callee = self.stage.resolve(self.index, function);
                        callee.into_iter().for_each(|callee| self.note_call(callee, unit.list(arguments)));
                    }
                    ExprKind::Dispatch(signature, arguments) => {
                        let callees: Vec<_> = self.stage.implementations(&unit[signature].name).collect();
                        callees.into_iter().for_each(|(callee, _)| self.note_call(callee, &unit.list(arguments)[1..]));
                    }
                    _ => {}
                }
                unit.for_each_operand(kind, |operand| self.expression(operand, [None; 2]));
            }
        }
    }
}
