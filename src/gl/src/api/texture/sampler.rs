//! The commands of sampler objects (OpenGL 4.6, sections 8.2 and 8.3).

use super::parameter::parameter_commands;
use crate::{
    Context, Result,
    edge::{Argument, FromNumber, In, Out},
    error::index_below,
    lock::Mutex,
    objects::{
        names::{bind_each, unbind},
        texture::{SamplerState, sampler::BorderAs},
    },
    state::Dirty,
};

impl Context {
    pub fn gen_samplers(&mut self, count: u32, names: Out<u32>) {
        names.fill((0..count).map(|_| self.shared.samplers.add(Mutex::new(SamplerState::INITIAL))));
    }

    pub fn create_samplers(&mut self, count: u32, names: Out<u32>) {
        self.gen_samplers(count, names);
    }

    pub fn is_sampler(&mut self, name: u32) -> bool {
        self.shared.samplers.get(name).is_some()
    }

    pub fn delete_samplers(&mut self, count: u32, names: In<u32>) -> Result {
        for &name in names.slice(count as usize)?.iter() {
            let Some(sampler) = self.shared.samplers.remove(name) else { continue };
            self.bindings.textures.units.iter_mut().for_each(|unit| unbind(&mut unit.sampler, &sampler));
            self.dirty |= Dirty::SAMPLING;
            self.recorder.member.announce_sampling();
        }
        Ok(())
    }

    pub fn bind_sampler(&mut self, unit: u32, name: u32) -> Result {
        let unit = index_below(unit, self.bindings.textures.unit_count())?;
        self.bindings.textures.units[unit].sampler =
            if name == 0 { None } else { Some(self.shared.samplers.existing(name)?) };
        self.dirty |= Dirty::TEXTURES;
        Ok(())
    }

    pub fn bind_samplers(&mut self, first: u32, count: u32, names: In<u32>) -> Result {
        bind_each(first, count, self.bindings.textures.unit_count(), names, |unit, name| self.bind_sampler(unit, name))
    }
}

parameter_commands! {
    u32, set_sampler_parameter, query_sampler_parameter:
    sampler_parameteri sampler_parameterf sampler_parameteriv sampler_parameterfv sampler_parameter_iiv
    sampler_parameter_iuiv get_sampler_parameteriv get_sampler_parameterfv get_sampler_parameter_iiv
    get_sampler_parameter_iuiv
}

fn set_sampler_parameter(context: &mut Context, sampler: u32, name: u32, value: Argument) -> Result {
    let sampler = context.shared.samplers.existing(sampler)?;
    let mut state = sampler.lock();
    *state = state.with(context.recorder.device(), context.api(), name, value)?;
    context.dirty |= Dirty::SAMPLING;
    context.recorder.member.announce_sampling();
    Ok(())
}

fn query_sampler_parameter<T: FromNumber>(
    context: &mut Context,
    sampler: u32,
    name: u32,
    border: BorderAs,
    out: Out<T>,
) -> Result {
    out.put(context.shared.samplers.existing(sampler)?.lock().get(name, border)?)
}
