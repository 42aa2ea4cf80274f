//! That a function's control flow is structured, which SPIRV-Cross needs in order to finish.
//!
//! Each block is claimed once: by the header that names it as its merge, continue target or case, or else by the one
//! branch that enters it. Every other branch must be an exit of the construct that it is in. So the blocks form a tree.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Block, Function, Instruction},
    spirv::Op,
};

use crate::check::{DEEPEST_NESTING, Verdict, require};

/// Where the blocks of a construct may branch without entering a new one.
#[derive(Clone, Copy, Default)]
struct Exits {
    merge: Option<u32>,
    loop_merge: Option<u32>,
    /// The continue target or, from there on, the loop's header.
    next: Option<u32>,
    switch_merge: Option<u32>,
    /// The case that control may fall into.
    following_case: Option<u32>,
    depth: u32,
}

impl Exits {
    fn has(&self, label: u32) -> bool {
        [self.merge, self.loop_merge, self.next, self.switch_merge, self.following_case].contains(&Some(label))
    }
}

struct Walk<'a> {
    unclaimed: HashMap<u32, &'a Block>,
    waiting: Vec<(u32, &'a Block, Exits)>,
}

fn labels(instruction: &Instruction) -> impl Iterator<Item = u32> {
    let has_selector = matches!(instruction.class.opcode, Op::BranchConditional | Op::Switch);
    let has_labels =
        has_selector || matches!(instruction.class.opcode, Op::Branch | Op::LoopMerge | Op::SelectionMerge);
    instruction.operands.iter().filter(move |_| has_labels).skip(has_selector.into()).filter_map(|it| it.id_ref_any())
}

impl Walk<'_> {
    fn claim(&mut self, label: u32, exits: Exits) -> Verdict {
        let block = self.unclaimed.remove(&label).ok_or("control flow is not structured")?;
        self.waiting.push((label, block, exits));
        require(exits.depth <= DEEPEST_NESTING, "control flow nests too deeply")
    }

    fn visit(&mut self, own: u32, block: &Block, outer: Exits, positions: &HashMap<u32, usize>) -> Verdict {
        let is_merge = |it: &&Instruction| matches!(it.class.opcode, Op::LoopMerge | Op::SelectionMerge);
        let (last, body) = block.instructions.split_last().ok_or("a block is empty")?;
        let header = body.last().filter(is_merge);
        require(body.iter().filter(is_merge).count() == header.iter().count(), "a merge does not end its block")?;
        let named: Vec<u32> = header.into_iter().flat_map(labels).collect();
        let inner = Exits { merge: named.first().copied(), depth: outer.depth + 1, ..outer };
        let exits = match (&named[..], last.class.opcode) {
            ([], op) if op != Op::Switch => outer,
            ([_], Op::BranchConditional) => inner,
            ([_], Op::Switch) => Exits { switch_merge: inner.merge, following_case: None, ..inner },
            (&[merge, next], Op::Branch | Op::BranchConditional) => {
                let exits = Exits { loop_merge: Some(merge), next: Some(next), depth: inner.depth, ..Exits::default() };
                if next != own {
                    self.claim(next, Exits { next: Some(own), ..exits })?;
                }
                exits
            }
            _ => return Err("a merge does not fit its branch".into()),
        };
        named.first().map_or(Ok(()), |&merge| self.claim(merge, outer))?;

        let entered: HashSet<u32> = labels(last).filter(|&label| !exits.has(label)).collect();
        let mut entered: Vec<u32> = entered.into_iter().collect();
        require(entered.len() <= 1 || named.len() == 1, "a selection has no merge")?;
        entered.sort_by_key(|label| positions.get(label));
        for (index, &label) in entered.iter().enumerate() {
            let following_case =
                if last.class.opcode == Op::Switch { entered.get(index + 1).copied() } else { exits.following_case };
            self.claim(label, Exits { following_case, ..exits })?;
        }
        Ok(())
    }
}

pub fn check(function: &Function) -> Verdict {
    let blocks = || function.blocks.iter().filter_map(|block| Some((block.label_id()?, block)));
    let positions = blocks().enumerate().map(|(position, (label, _))| (label, position)).collect();
    let mut walk = Walk { unclaimed: blocks().collect(), waiting: Vec::new() };
    walk.claim(blocks().next().ok_or("a function has no body")?.0, Exits::default())?;
    while let Some((label, block, exits)) = walk.waiting.pop() {
        walk.visit(label, block, exits, &positions)?;
    }
    Ok(())
}
