//! The program's uniforms and blocks: merged across stages, checked against the limits, and given descriptors.

use super::Rules;
use super::stage::{LinkedStage, Reach, merge};
use super::varying::Path;
use crate::ir::{Bits, Mode, Variable};
use crate::log::{Result, refuse};
use crate::types::{Memory, Type};
use crate::{
    CounterBuffer, Descriptor, DescriptorKind, Limits, STORAGE_SET, Stage, StageLimits, Stages, TEXTURE_SET,
    UNIFORM_SET,
};
use rustc_hash::FxHashMap;

/// A uniform, a uniform block or a storage block.
pub struct Resource {
    pub variable: Variable,
    pub value: Option<Vec<Bits>>,
    /// The stages in which it is active.
    pub stages: Stages,
    pub reached: Vec<Reach>,
    /// Where its data is in the uniform image, if it is loose and has any.
    pub offset: Option<u32>,
    /// The descriptor of each sampler, image or counter in it, by the fields that lead there; or that of the block.
    /// Every array on the way is flattened into the descriptor's array.
    pub descriptors: Vec<(Path, usize)>,
}

impl Resource {
    pub fn is_active(&self) -> bool {
        !self.stages.is_empty()
    }

    pub fn descriptor(&self, fields: &[u32]) -> Option<usize> {
        self.descriptors.iter().find(|(path, _)| path[..] == *fields).map(|&(_, index)| index)
    }
}

pub fn collect(stages: &mut [LinkedStage], rules: Rules) -> Result<Vec<Resource>> {
    let mut resources: Vec<Resource> = Vec::new();
    let mut by_name: FxHashMap<(String, Mode, bool), usize> = FxHashMap::default();
    for stage in stages {
        for global in &mut stage.globals {
            if !matches!(global.variable.mode, Mode::Uniform | Mode::Buffer) {
                continue;
            }
            let mut variable = global.variable.clone();
            // A size that only came from one stage's indices gives way to the other stages'.
            if global.implicitly_sized {
                variable.ty = Type::array(variable.ty.part(0), None);
            }
            let index = *by_name
                .entry((variable.name.clone(), variable.mode, variable.ty.is_block()))
                .or_insert(resources.len());
            if let Some(resource) = resources.get_mut(index) {
                let both_used = variable.used && resource.variable.used || rules.version.number >= 300;
                if !rules.lenient && both_used && !same_precisions(&resource.variable, &variable) {
                    refuse!("`{}` has different precisions in two stages", variable.name);
                }
                merge(&mut resource.variable, &mut resource.value, &variable, global.value.as_deref(), rules.lenient)?;
            } else {
                let (value, stages) = (global.value.clone(), Stages::NONE);
                resources.push(Resource {
                    variable,
                    value,
                    stages,
                    reached: Vec::new(),
                    offset: None,
                    descriptors: Vec::new(),
                });
            }
            if global.active {
                resources[index].stages = resources[index].stages.with(stage.stage);
                resources[index].reached.extend(&global.reached);
            }
            global.resource = Some(index);
        }
    }
    for Resource { variable, .. } in &mut resources {
        if let Some(array) = variable.ty.as_array() {
            let len = array.len.unwrap_or(variable.used_len[0].max(1));
            if variable.used_len[0] > len {
                refuse!("`{}` is indexed past its size", variable.name);
            }
            variable.ty = Type::array(array.element.clone(), Some(len));
        }
    }
    check_member_names(&resources)?;
    check_locations(&resources)?;
    Ok(resources)
}

fn same_precisions(a: &Variable, b: &Variable) -> bool {
    fn same_inside(a: &Type, b: &Type) -> bool {
        a.innermost().as_struct().zip(b.innermost().as_struct()).is_none_or(|(a, b)| {
            let mut pairs = a.fields.iter().zip(&b.fields);
            pairs.all(|(a, b)| a.qualifiers.precision == b.qualifiers.precision && same_inside(&a.ty, &b.ty))
        })
    }
    a.qualifiers.precision == b.qualifiers.precision && (a.instance.is_some() || same_inside(&a.ty, &b.ty))
}

/// The members of blocks without instance names share one name space with loose uniforms, across all stages.
fn check_member_names(resources: &[Resource]) -> Result<()> {
    let mut seen = rustc_hash::FxHashSet::default();
    for variable in resources.iter().map(|resource| &resource.variable).filter(|variable| variable.instance.is_none()) {
        let names: Vec<&str> = match variable.ty.as_struct().filter(|structure| structure.is_block) {
            Some(block) => block.fields.iter().map(|field| field.name.as_str()).collect(),
            None => vec![&variable.name],
        };
        if let Some(name) = names.into_iter().find(|&name| !seen.insert(name)) {
            refuse!("`{name}` is declared in different blocks, or both in and outside one");
        }
    }
    Ok(())
}

/// Explicit uniform locations, and the offsets of atomic counters, must not overlap.
fn check_locations(resources: &[Resource]) -> Result<()> {
    let range = |Resource { variable, .. }: &Resource| match variable.qualifiers {
        crate::types::Qualifiers { binding: Some(binding), offset: Some(offset), .. } => {
            Some((Some(binding), offset, 4 * variable.ty.elements()))
        }
        qualifiers => Some((None, qualifiers.location?, variable.ty.uniform_locations())),
    };
    let mut ranges: Vec<_> = resources.iter().filter_map(|it| Some((range(it)?, &it.variable.name))).collect();
    ranges.sort();
    for pair in ranges.windows(2) {
        let [((space, start, len), first), ((next_space, next, _), second)] = pair else { continue };
        if space == next_space && start + len > *next {
            refuse!("`{first}` and `{second}` overlap in their locations or offsets");
        }
    }
    Ok(())
}

/// Calls `visit` with the fields that lead to each opaque type, and the product of the array sizes on the way.
fn for_each_opaque(ty: &Type, count: u32, path: &mut Path, visit: &mut impl FnMut(&Path, &Type, u32)) {
    let (count, ty) = (count.saturating_mul(ty.elements()), ty.innermost());
    if ty.is_opaque() {
        visit(path, ty, count);
    }
    for (index, field) in (0..).zip(ty.as_struct().iter().flat_map(|structure| &structure.fields)) {
        path.push(index);
        for_each_opaque(&field.ty, count, path, visit);
        path.pop();
    }
}

pub fn next_slot(descriptors: &[Descriptor], kind: DescriptorKind) -> u32 {
    let last = descriptors.iter().rfind(|it| std::mem::discriminant(&it.kind) == std::mem::discriminant(&kind));
    last.map_or(u32::from(kind == DescriptorKind::UniformBuffer), |last| last.first_slot.saturating_add(last.count))
}

pub fn next_binding(descriptors: &[Descriptor], set: u32) -> u32 {
    descriptors.iter().rfind(|it| it.set == set).map_or(u32::from(set == UNIFORM_SET), |last| last.binding + 1)
}

#[derive(Default)]
pub struct Bindings {
    pub descriptors: Vec<Descriptor>,
    pub counter_buffers: Vec<CounterBuffer>,
}

impl Bindings {
    pub fn next_slot(&self, kind: DescriptorKind) -> u32 {
        next_slot(&self.descriptors, kind)
    }

    /// Descriptors must be added in the order of their sets.
    fn add(&mut self, kind: DescriptorKind, count: u32, stages: Stages, written: bool) -> usize {
        let set = match kind {
            DescriptorKind::UniformBuffer => UNIFORM_SET,
            DescriptorKind::Texture(_) => TEXTURE_SET,
            DescriptorKind::StorageBuffer | DescriptorKind::Image(_) => STORAGE_SET,
        };
        let binding = next_binding(&self.descriptors, set);
        self.descriptors.push(Descriptor {
            set,
            binding,
            kind,
            count,
            stages,
            first_slot: self.next_slot(kind),
            written,
        });
        self.descriptors.len() - 1
    }

    fn add_blocks(&mut self, resources: &mut [Resource], mode: Mode, kind: DescriptorKind) {
        for resource in
            resources.iter_mut().filter(|it| it.is_active() && it.variable.mode == mode && it.variable.ty.is_block())
        {
            let index = self.add(kind, resource.variable.ty.elements(), resource.stages, resource.variable.written);
            resource.descriptors.push((Path::new(), index));
        }
    }

    fn add_opaque(&mut self, resources: &mut [Resource], kind_of: fn(&Type) -> Option<DescriptorKind>) {
        for Resource { variable, stages, descriptors, .. } in resources.iter_mut().filter(|it| it.is_active()) {
            for_each_opaque(&variable.ty, 1, &mut Path::new(), &mut |path, ty, count| {
                let written = matches!(ty, Type::Image(_)) && !variable.qualifiers.memory.contains(Memory::READ_ONLY);
                descriptors.extend(kind_of(ty).map(|kind| (path.clone(), self.add(kind, count, *stages, written))));
            });
        }
    }

    fn add_counters(&mut self, resources: &mut [Resource]) {
        let first = self.descriptors.len();
        for resource in
            resources.iter_mut().filter(|it| it.is_active() && *it.variable.ty.innermost() == Type::AtomicCounter)
        {
            let qualifiers = resource.variable.qualifiers;
            let binding = qualifiers.binding.unwrap_or(0);
            let known = self.counter_buffers.iter().position(|buffer| buffer.binding == binding);
            let index = known.unwrap_or_else(|| {
                let descriptor = self.add(DescriptorKind::StorageBuffer, 1, Stages::NONE, true);
                let slot = self.descriptors[descriptor].first_slot;
                self.counter_buffers.push(CounterBuffer { binding, size: 0, slot, stages: Stages::NONE });
                self.counter_buffers.len() - 1
            });
            let buffer = &mut self.counter_buffers[index];
            buffer.size = buffer.size.max(qualifiers.offset.unwrap_or(0) + 4 * resource.variable.ty.elements());
            buffer.stages = buffer.stages.union(resource.stages);
            self.descriptors[first + index].stages = buffer.stages;
            resource.descriptors.push((Path::new(), first + index));
        }
    }

    /// `loose` is the stages that read the loose uniforms' buffer.
    pub fn assign(resources: &mut [Resource], loose: Stages, limits: &Limits) -> Bindings {
        let mut bindings = Bindings::default();
        if !loose.is_empty() {
            let kind = DescriptorKind::UniformBuffer;
            let descriptor = Descriptor {
                set: UNIFORM_SET,
                binding: 0,
                kind,
                count: 1,
                stages: loose,
                first_slot: 0,
                written: false,
            };
            bindings.descriptors.push(descriptor);
        }
        bindings.add_blocks(resources, Mode::Uniform, DescriptorKind::UniformBuffer);
        bindings.add_opaque(resources, |ty| {
            if let Type::Sampler(it) = ty { Some(DescriptorKind::Texture(*it)) } else { None }
        });
        bindings.add_blocks(resources, Mode::Buffer, DescriptorKind::StorageBuffer);
        bindings.add_counters(resources);
        bindings
            .add_opaque(resources, |ty| if let Type::Image(it) = ty { Some(DescriptorKind::Image(*it)) } else { None });
        // GL promises as many blocks as the smallest devices have uniform buffers, which leaves none for this one.
        let buffers = |stage| {
            let own = bindings.descriptors.iter().filter(|it| it.set == UNIFORM_SET && it.stages.contains(stage));
            own.map(|it| it.count).sum::<u32>()
        };
        if Stage::ALL.into_iter().any(|stage| loose.contains(stage) && buffers(stage) > limits.stage_uniform_buffers) {
            bindings.descriptors[0].kind = DescriptorKind::StorageBuffer;
        }
        bindings
    }
}

/// What a limit counts in a resource.
type Count = fn(&Variable) -> u32;

fn opaque_count(variable: &Variable, test: fn(&Type) -> bool) -> u32 {
    let mut total = 0u32;
    for_each_opaque(&variable.ty, 1, &mut Path::new(), &mut |_, ty, count| {
        total = total.saturating_add(if test(ty) { count } else { 0 });
    });
    total
}

fn block_count(variable: &Variable, mode: Mode) -> u32 {
    if variable.mode == mode && variable.ty.is_block() { variable.ty.elements() } else { 0 }
}

pub fn check_limits(resources: &[Resource], limits: &Limits) -> Result<()> {
    type Row = ([&'static str; 2], Count, fn(&StageLimits) -> u32, u32);
    let loose = |it: &Variable| {
        if it.ty.is_block() || !it.ty.has_data() || it.builtin.is_some() { 0 } else { it.ty.components() }
    };
    let rows: [Row; 6] = [
        (["uniform components", "UNIFORM_COMPONENTS"], loose, |stage| stage.uniform_components, u32::MAX),
        (
            ["uniform blocks", "UNIFORM_BLOCKS"],
            |it| block_count(it, Mode::Uniform),
            |stage| stage.uniform_blocks,
            limits.combined_uniform_blocks,
        ),
        (
            ["storage blocks", "SHADER_STORAGE_BLOCKS"],
            |it| block_count(it, Mode::Buffer),
            |stage| stage.storage_blocks,
            limits.combined_storage_blocks,
        ),
        (
            ["samplers", "TEXTURE_IMAGE_UNITS"],
            |it| opaque_count(it, |ty| matches!(ty, Type::Sampler(_))),
            |stage| stage.textures,
            limits.combined_textures,
        ),
        (
            ["images", "IMAGE_UNIFORMS"],
            |it| opaque_count(it, |ty| matches!(ty, Type::Image(_))),
            |stage| stage.images,
            limits.combined_images,
        ),
        (
            ["atomic counters", "ATOMIC_COUNTERS"],
            |it| opaque_count(it, |ty| *ty == Type::AtomicCounter),
            |stage| stage.atomic_counters,
            u32::MAX,
        ),
    ];
    for ([what, name], count, limit_of, combined) in rows {
        let mut total = 0u32;
        for stage in Stage::ALL {
            let active = resources.iter().filter(|resource| resource.stages.contains(stage));
            let used = active.map(|resource| count(&resource.variable)).fold(0, u32::saturating_add);
            let limit = limit_of(limits.stage(stage));
            if used > limit {
                let name = format!("GL_MAX_{stage}_{name}").to_uppercase().replace("FRAGMENT_TEXTURE", "TEXTURE");
                refuse!("the {stage} shader uses {used} {what}, and the limit is {limit} ({name})");
            }
            total = total.saturating_add(used);
        }
        if total > combined {
            refuse!("the stages use {total} {what} together, and the limit is {combined} (GL_MAX_COMBINED_{name})");
        }
    }
    Ok(())
}
