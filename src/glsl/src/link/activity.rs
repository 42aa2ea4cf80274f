//! Finds the functions that `main` reaches and the globals that they name, and refuses recursion.

use super::stage::{FunctionRef, LinkedStage, Reach};
use crate::builtin::{TextureCall, TextureOp};
use crate::ir::{Definition, ExprId, ExprKind, FunctionId, Mode, Statement, Unit};
use crate::log::{Result, refuse};
use crate::types::Type;
use rustc_hash::FxHashMap;

pub fn trace(stage: &mut LinkedStage, lenient: bool) -> Result<()> {
    let mut graph = CallGraph::default();
    for (unit, shader) in stage.units.iter().enumerate() {
        for &id in &shader.startup.calls {
            graph.visit(stage, callee(stage, unit, id)?, true)?;
        }
    }
    graph.visit(stage, stage.main, true)?;
    let reached: Vec<FunctionRef> = graph.finished.keys().copied().collect();
    if !lenient {
        for (unit, shader) in stage.units.iter().enumerate() {
            for function in (0..shader.functions.len() as u32).filter_map(|id| stage.resolve(unit, FunctionId(id))) {
                graph.visit(stage, function, false)?;
            }
        }
    }

    // Desktop drivers keep a uniform that has an initialiser, and programs ask for its location.
    for global in &mut stage.globals {
        global.active = global.variable.mode == Mode::Uniform && global.value.is_some();
    }
    for (index, unit) in stage.units.clone().iter().enumerate() {
        let own = reached.iter().filter(|function| function.unit == index);
        let definitions = own.filter_map(|function| unit[function.id].definition.as_ref());
        let mut walk = Walk { stage, unit, index };
        definitions.chain([&unit.startup]).for_each(|definition: &Definition| walk.statements(&definition.body));
    }
    Ok(())
}

fn callee(stage: &LinkedStage, unit: usize, id: FunctionId) -> Result<FunctionRef> {
    match stage.resolve(unit, id) {
        Some(function) => Ok(function),
        None => refuse!("`{}` is called but never defined", stage.units[unit][id].name),
    }
}

#[derive(Default)]
struct CallGraph {
    /// False while a function is on the path being followed.
    finished: FxHashMap<FunctionRef, bool>,
}

impl CallGraph {
    /// Depth first, with a stack of its own, since a chain of calls has no limit on its length.
    fn visit(&mut self, stage: &LinkedStage, root: FunctionRef, needs_definitions: bool) -> Result<()> {
        if self.finished.contains_key(&root) {
            return Ok(());
        }
        self.finished.insert(root, false);
        let mut path = vec![(root, stage.definition(root).calls.iter())];
        while let Some((caller, calls)) = path.last_mut() {
            let Some(&id) = calls.next() else {
                self.finished.insert(*caller, true);
                path.pop();
                continue;
            };
            if !needs_definitions && stage.resolve(caller.unit, id).is_none() {
                continue;
            }
            let function = callee(stage, caller.unit, id)?;
            match self.finished.get(&function) {
                Some(true) => {}
                Some(false) => refuse!("`{}` is recursive", stage.units[function.unit][function.id].name),
                None => {
                    self.finished.insert(function, false);
                    path.push((function, stage.definition(function).calls.iter()));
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
}

impl Walk<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Evaluate(value) | Statement::Return(Some(value)) => self.expression(*value, [None; 2]),
                Statement::If { condition, accept, reject } => {
                    self.expression(*condition, [None; 2]);
                    self.statements(accept);
                    self.statements(reject);
                }
                Statement::Loop { condition, step, body, .. } => {
                    condition.iter().chain(step).for_each(|&value| self.expression(value, [None; 2]));
                    self.statements(body);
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

    /// `reach` is the part of the expression's value that is wanted.
    fn expression(&mut self, id: ExprId, reach: Reach) {
        let unit = self.unit;
        match unit[id].kind {
            ExprKind::Variable(variable) => {
                let Some(global) = self.stage.global_id(self.index, variable) else { return };
                let global = &mut self.stage.globals[global.0];
                global.active = true;
                if global.variable.builtin.is_some() && !global.reached.contains(&reach) {
                    global.reached.push(reach);
                }
            }
            ExprKind::Field(base, field) => self.expression(base, [Some(field), reach[0]]),
            ExprKind::Index(base, index) => {
                self.expression(base, [unit.constant(index).map(|bits| bits[0]), reach[0]]);
                self.expression(index, [None; 2]);
            }
            kind => {
                if let ExprKind::Texture(TextureCall { op: TextureOp::Sample, .. }, arguments) = kind
                    && let Type::Sampler(texture) = unit[unit.list(arguments)[0]].ty
                {
                    self.stage.shadow_vectors |= texture.shadow && unit[id].ty == Type::VEC4;
                }
                unit.for_each_operand(kind, |operand| self.expression(operand, [None; 2]));
            }
        }
    }
}
