//! Interface blocks, and redeclarations of `gl_PerVertex`.

use super::declaration::completes;
use super::qualifier::Prefix;
use super::specifier::Member;
use super::{Binding, Parser};
use crate::Stage;
use crate::dialect::{Gate, NEVER, since};
use crate::ir::{Mode, Variable, VariableId};
use crate::log::{Result, fail};
use crate::token::{Punct, Symbol};
use crate::types::{Field, Packing, Qualifiers, Type};

impl Parser<'_> {
    /// A block, from its name on.
    pub(super) fn block(&mut self, prefix: &Prefix) -> Result<()> {
        let name = self.expect_name()?;
        let text = self.text(name);
        let mode = self.block_mode(prefix)?;
        let mut members = self.members(!self.dialect.at_least(120, 100))?;
        let instance = self.eat_name();
        let shape = if instance.is_some() { self.dimensions(Type::INT)? } else { Type::INT };
        self.expect(Punct::Semicolon)?;
        if text == "gl_PerVertex" {
            return self.redeclare_per_vertex(mode, &members, instance, &shape);
        }
        self.check_new_name(name)?;
        let taken = |other: &Variable| other.mode == mode && other.name == text && other.ty.is_block();
        if self.unit.variables.iter().any(taken) {
            fail!(self.here(), "the block `{text}` is already declared");
        }
        if self.dialect.strict() {
            self.declare(name, Binding::Block)?;
        }

        let qualifiers = self.block_qualifiers(prefix, mode)?;
        let (count, mut fields) = (members.len(), Vec::new());
        for (index, member) in members.iter_mut().enumerate() {
            fields.push(self.block_field(member, prefix, mode, &qualifiers, index + 1 == count)?);
        }
        let mut ty = self.within_limits(shape.with_innermost(Type::structure(text.to_owned(), fields, true)))?;
        let per_vertex = mode == Mode::In && self.dialect.stage == Stage::Geometry;
        if per_vertex {
            ty = self.vertex_array(text, &ty)?;
        }
        if ty.is_array() && ty.part(0).has_unsized_dimension()
            || ty.has_unsized_dimension() && self.dialect.es() && !per_vertex
        {
            fail!(self.here(), "the array of blocks `{text}` needs a size");
        }
        if ty.has_unsized_dimension() && mode == Mode::Uniform {
            self.tolerate(format_args!("the array of blocks `{text}` needs a size"))?;
        }
        if self.dialect.es() && shape.depth() > 1 {
            fail!(self.here(), "GLSL ES has no arrays of arrays of blocks");
        }
        let mut variable = Variable::new(text.to_owned(), ty, mode);
        variable.qualifiers = qualifiers;
        variable.instance = instance.map(|instance| self.text(instance).to_owned());
        self.check_location(&variable)?;
        self.check_binding(&mut variable)?;
        self.declare_block(variable, instance, &members)
    }

    fn block_mode(&mut self, prefix: &Prefix) -> Result<Mode> {
        use super::keyword::Storage::{Attribute, Varying};
        let mode = self.mode(prefix)?;
        let gate = match (mode, self.dialect.stage) {
            _ if matches!(prefix.storage, Some(Attribute | Varying)) => {
                fail!(self.here(), "a block needs `in` or `out`")
            }
            (Mode::Uniform, _) => Gate::UNIFORM_BLOCKS,
            (Mode::Buffer, _) => Gate::STORAGE_BLOCKS,
            (Mode::In, Stage::Geometry | Stage::Fragment) | (Mode::Out, Stage::Vertex | Stage::Geometry) => {
                Gate::VARYING_BLOCKS
            }
            _ => fail!(self.here(), "a block cannot have this storage here"),
        };
        self.require(gate, "this kind of block")?;
        Ok(mode)
    }

    fn block_qualifiers(&mut self, prefix: &Prefix, mode: Mode) -> Result<Qualifiers> {
        let written = prefix.qualifiers;
        let mut kept = Qualifiers { binding: written.binding, location: written.location, ..Qualifiers::default() };
        if mode == Mode::Buffer {
            kept.memory = written.memory;
        }
        if matches!(mode, Mode::Uniform | Mode::Buffer) {
            (kept.packing, kept.row_major) = (written.packing, written.row_major);
        }
        if mode == Mode::Uniform && written.packing == Some(Packing::Std430) {
            fail!(self.here(), "`std430` is only for storage blocks");
        }
        if kept != written || prefix.has_stage_layout() {
            self.tolerate("the block has a qualifier that does not apply to it")?;
            (kept.interpolation, kept.sampling) = (written.interpolation, written.sampling);
        }
        if matches!(mode, Mode::Uniform | Mode::Buffer) {
            let defaults = self.block_defaults[usize::from(mode == Mode::Buffer)];
            kept.packing = kept.packing.or(defaults.packing).or(Some(Packing::Shared));
            kept.row_major = kept.row_major.or(defaults.row_major).or(Some(false));
        }
        Ok(kept)
    }

    fn block_field(
        &mut self,
        member: &Member,
        prefix: &Prefix,
        mode: Mode,
        block: &Qualifiers,
        is_last: bool,
    ) -> Result<Field> {
        let (name, ty, written) = (self.text(member.name), &member.ty, member.prefix.qualifiers);
        self.check_new_name(member.name)?;
        if member.prefix.is_const || member.prefix.storage.is_some_and(|storage| Some(storage) != prefix.storage) {
            fail!(self.here(), "the storage of `{name}` differs from its block's");
        }
        if ty.contains_opaque() {
            fail!(self.here(), "`{name}` is opaque, so it cannot be in a block");
        }
        let in_memory = matches!(mode, Mode::Uniform | Mode::Buffer);
        let may_be_unsized = if in_memory { mode == Mode::Buffer && is_last } else { !self.dialect.es() };
        if ty.has_unsized_dimension() && (!may_be_unsized || ty.part(0).has_unsized_dimension()) {
            fail!(self.here(), "the array `{name}` needs a size");
        }
        let Qualifiers { precision, interpolation, sampling, invariant, .. } = written;
        let mut kept = Qualifiers { precision, interpolation, sampling, invariant, ..Qualifiers::default() };
        if in_memory {
            kept.row_major = written.row_major;
        }
        if mode == Mode::Buffer {
            kept.memory = written.memory;
        }
        if kept != written || member.prefix.has_stage_layout() {
            fail!(self.here(), "`{name}` has a qualifier that does not apply to a member of this block");
        }
        kept.interpolation = kept.interpolation.or(block.interpolation);
        kept.sampling = kept.sampling.or(block.sampling);
        kept.row_major = kept.row_major.or(block.row_major);
        kept.memory |= block.memory;
        kept.precision = self.precision_of(ty, precision)?;
        self.check_interface(name, ty, mode, &kept)?;
        Ok(Field { name: name.to_owned(), ty: ty.clone(), qualifiers: kept })
    }

    fn declare_block(&mut self, block: Variable, instance: Option<Symbol>, members: &[Member]) -> Result<()> {
        let id = self.add_variable(block.clone());
        let is_split = matches!(block.mode, Mode::In | Mode::Out);
        let fields = block.ty.innermost().as_struct().map_or(&[][..], |structure| &structure.fields);
        // The members' variables follow the block's, which is how an access finds them.
        for field in fields.iter().filter(|_| is_split) {
            let name = format!("{}.{}", block.name, field.name);
            let variable = Variable::new(name, block.ty.with_innermost(field.ty.clone()), block.mode);
            self.add_variable(Variable { qualifiers: field.qualifiers, block: Some(id), ..variable });
        }
        if let Some(instance) = instance {
            if block.mode == Mode::Uniform {
                self.require(since(150, 300), "instance names on blocks")?;
            }
            return self.declare(instance, Binding::Variable(id));
        }
        for (index, member) in (0..).zip(members) {
            let binding =
                if is_split { Binding::Variable(VariableId(id.0 + 1 + index)) } else { Binding::Member(id, index) };
            self.declare(member.name, binding)?;
        }
        Ok(())
    }

    fn redeclare_per_vertex(
        &mut self,
        mode: Mode,
        members: &[Member],
        instance: Option<Symbol>,
        shape: &Type,
    ) -> Result<()> {
        let is_input = mode == Mode::In;
        let well_formed = match (mode, self.dialect.stage) {
            (Mode::In, Stage::Geometry) => {
                instance.is_some_and(|name| self.text(name) == "gl_in") && shape.depth() == 1
            }
            (Mode::Out, _) => instance.is_none(),
            _ => false,
        };
        if !well_formed || self.unit.per_vertex[usize::from(!is_input)].is_some() {
            fail!(self.here(), "`gl_PerVertex` is redeclared twice, or with the wrong storage or instance name");
        }
        self.require(since(150, NEVER), "redeclarations of `gl_PerVertex`")?;
        let is_member =
            |variable: &&Variable| variable.mode == mode && variable.builtin.is_some_and(|it| it.is_per_vertex());
        if self.unit.variables.iter().filter(is_member).any(|member| member.used || member.redeclared) {
            fail!(self.here(), "`gl_PerVertex` is redeclared after its members are used or redeclared");
        }
        let vertices = if is_input { self.vertex_array("gl_in", shape)? } else { Type::INT };
        if is_input && let Some(Binding::Variable(id)) = self.builtin("gl_in") {
            self.unit[id].ty = vertices.with_innermost(self.unit[id].ty.innermost().clone());
        }

        let mut kept = Vec::new();
        for Member { name, ty, prefix } in members {
            let name = self.text(*name);
            let id = match self.builtin(name) {
                _ if is_input => self.vertex_input(name),
                Some(Binding::Variable(id)) => Some(id),
                _ => None,
            };
            let Some((id, builtin)) =
                id.and_then(|id| Some((id, self.unit[id].builtin.filter(|it| it.is_per_vertex())?)))
            else {
                fail!(self.here(), "`{name}` is not a member of `gl_PerVertex`");
            };
            let original = if is_input { self.unit[id].ty.part(0) } else { self.unit[id].ty.clone() };
            if !completes(ty, &original) {
                fail!(self.here(), "`{name}` is redeclared with another type");
            }
            self.check_builtin_len(Some(builtin), ty.array_len().unwrap_or(0))?;
            self.unit[id].ty = vertices.with_innermost(ty.clone());
            self.unit[id].qualifiers = Qualifiers { location: None, ..prefix.qualifiers };
            kept.push(builtin);
        }
        self.unit.per_vertex[usize::from(!is_input)] = Some(kept);
        Ok(())
    }
}
