//! Resolves the names that transform feedback captures.

use super::stage::{GlobalId, LinkedStage};
use super::varying::{Path, Piece, for_each_vector};
use crate::ir::Mode;
use crate::log::{Result, refuse};
use crate::types::Type;
use crate::{Feedback, FeedbackMode, FeedbackVarying, LinkOptions};

/// Follows a leading `[n]` into an array.
fn take_index(rest: &mut &str, ty: &mut Type, path: &mut Path) -> Option<()> {
    let (digits, after) = rest.strip_prefix('[')?.split_once(']')?;
    let index = digits.parse().ok().filter(|&index| Some(index) < ty.array_len())?;
    path.push(index);
    (*rest, *ty) = (after, ty.part(index));
    Some(())
}

/// The part of an output that a name means.
fn resolve(stage: &LinkedStage, id: GlobalId, name: &str) -> Option<(Path, Type)> {
    let variable = &stage[id].variable;
    let (mut path, mut ty) = (Path::new(), variable.ty.clone());
    let mut rest = match stage[id].block.map(|block| &stage[block].variable) {
        None => name.strip_prefix(&variable.name)?,
        Some(block) if block.instance.is_none() => name.strip_prefix(&variable.name[block.name.len() + 1..])?,
        Some(block) => {
            let mut rest = name.strip_prefix(&block.name)?;
            for _ in std::iter::successors(block.ty.as_array(), |array| array.element.as_array()) {
                take_index(&mut rest, &mut ty, &mut path)?;
            }
            rest.strip_prefix(&variable.name[block.name.len()..])?
        }
    };
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('.') {
            let (field, after) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            let index = ty.as_struct()?.field_index(field)?;
            path.push(index);
            (rest, ty) = (after, ty.part(index));
        } else {
            take_index(&mut rest, &mut ty, &mut path)?;
        }
    }
    Some((path, ty))
}

/// Marks the captured pieces, adding those that the next stage does not read.
pub fn capture(stage: Option<&LinkedStage>, pieces: &mut Vec<Piece>, options: &LinkOptions) -> Result<Feedback> {
    let (mode, limits) = (options.feedback_mode, &options.limits);
    let mut feedback = Feedback { mode, ..Feedback::default() };
    for name in &options.feedback_varyings {
        let found = stage.and_then(|stage| {
            let mut outputs = stage.with_mode(Mode::Out).filter(|(_, output)| !output.variable.ty.is_block());
            outputs.find_map(|(id, _)| Some((id, resolve(stage, id, name)?)))
        });
        let Some((output, (mut path, ty))) = found else {
            refuse!("transform feedback names `{name}`, which is not an output")
        };
        let Some(element) = ty.as_array().map_or(&ty, |array| &array.element).numeric() else {
            refuse!("transform feedback cannot capture `{name}`, a `{ty}`, as a whole");
        };
        if mode == FeedbackMode::Separate || feedback.strides.is_empty() {
            feedback.strides.push(0);
            feedback.streams.push(0);
        }
        let buffer = feedback.strides.len() as u32 - 1;
        let stride = &mut feedback.strides[buffer as usize];
        let most = match mode {
            FeedbackMode::Interleaved => limits.feedback_interleaved_components,
            FeedbackMode::Separate => limits.feedback_separate_components,
        };
        if buffer >= limits.feedback_buffers || *stride / 4 + ty.components() > most {
            refuse!("capturing `{name}` passes the limit of {most} components in {} buffers", limits.feedback_buffers);
        }
        feedback.varyings.push(FeedbackVarying {
            name: name.clone(),
            ty: Some(element),
            size: ty.elements(),
            buffer,
            offset: *stride,
        });

        let mut repeated = false;
        for_each_vector(&ty, &mut path, &mut |path, vector| {
            let known = pieces.iter().position(|piece| piece.output == output && piece.path == *path);
            let index = known.unwrap_or_else(|| {
                pieces.push(Piece::new(output, path.clone(), vector));
                pieces.len() - 1
            });
            repeated |= pieces[index].capture.replace((buffer, *stride)).is_some();
            *stride += 4 * vector.components();
        });
        if repeated {
            refuse!("transform feedback captures `{name}` more than once");
        }
    }
    Ok(feedback)
}
