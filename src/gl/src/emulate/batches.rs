//! Sorts the primitives of an emulated draw into batches that the device can draw with one command each.
//!
//! A primitive that reads the framebuffer needs a barrier only after the earlier ones that it overlaps. So each goes into
//! the first batch after all of theirs, which keeps GL's order at every pixel. Overlaps are judged by bounding boxes on
//! a grid, which is as fine as it can be while the work stays in proportion to the number of primitives.

use std::ops::Range;

use tuff_wire::Rect;

/// The grid has at most this many cells for each primitive, and the primitives cover at most this many each on average.
const CELLS_EACH: u64 = 64;

/// Where one point, line or triangle may be drawn.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Empty if it draws nothing.
    pub area: Rect,
    pub layer: u32,
}

#[derive(Debug, PartialEq)]
pub struct Batch {
    /// Its part of [`Batches::order`].
    pub primitives: Range<u32>,
    /// Holds the areas of all its primitives.
    pub area: Rect,
    pub layer: u32,
}

pub struct Batches {
    /// The numbers of the primitives that draw anything, batch by batch.
    pub order: Vec<u32>,
    /// In the order in which they are to be drawn. Those of one layer are together.
    pub batches: Vec<Batch>,
}

fn enclose(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    let (right, top) =
        ((a.x + a.width as i32).max(b.x + b.width as i32), (a.y + a.height as i32).max(b.y + b.height as i32));
    Rect { x, y, width: (right - x) as u32, height: (top - y) as u32 }
}

/// Square cells of `1 << shift` pixels over `area`.
#[derive(Clone, Copy)]
struct Grid {
    area: Rect,
    shift: u32,
}

impl Grid {
    /// The columns and the rows that `part` touches. It is inside the grid's area, and is not empty.
    fn cells(self, part: Rect) -> [Range<usize>; 2] {
        let span = |start: i32, length: u32| {
            (start as usize >> self.shift)..((start as usize + length as usize - 1) >> self.shift) + 1
        };
        [span(part.x - self.area.x, part.width), span(part.y - self.area.y, part.height)]
    }

    fn cell_count(self, part: Rect) -> u64 {
        let [columns, rows] = self.cells(part);
        (columns.len() * rows.len()) as u64
    }
}

/// For each area, how many barriers must come before it: one more than for any earlier area that it overlaps.
fn depths(areas: &[Rect]) -> Vec<u32> {
    let Some(area) = areas.iter().copied().reduce(enclose) else { return Vec::new() };
    let (mut grid, budget) = (Grid { area, shift: 0 }, CELLS_EACH * areas.len() as u64);
    while grid.cell_count(area) > budget || areas.iter().map(|&it| grid.cell_count(it)).sum::<u64>() > budget {
        grid.shift += 1;
    }
    // Each cell holds the least depth that a later area over it may have.
    let (mut cells, width) = (vec![0u32; grid.cell_count(area) as usize], grid.cells(area)[0].len());
    let place = |&area: &Rect| {
        let [columns, rows] = grid.cells(area);
        let rows = rows.map(|row| row * width + columns.start..row * width + columns.end);
        let depth = rows.clone().flat_map(|row| &cells[row]).copied().max().unwrap_or(0);
        rows.for_each(|row| cells[row].fill(depth + 1));
        depth
    };
    areas.iter().map(place).collect()
}

impl Batches {
    /// Without `separates_overlaps`, there is one batch for each layer that is drawn to.
    pub fn new(bounds: &[Bounds], separates_overlaps: bool) -> Self {
        let (numbers, areas): (Vec<u32>, Vec<Rect>) =
            (0..).zip(bounds).filter(|(_, it)| !it.area.is_empty()).map(|(number, it)| (number, it.area)).unzip();
        let depths = if separates_overlaps { depths(&areas) } else { vec![0; areas.len()] };
        let mut sorted: Vec<_> = numbers
            .into_iter()
            .zip(depths)
            .map(|(number, depth)| (bounds[number as usize].layer, depth, number))
            .collect();
        sorted.sort_unstable();
        let mut end = 0;
        let batch = |members: &[(u32, u32, u32)]| {
            let start = end;
            end += members.len() as u32;
            let area = members.iter().map(|&(.., number)| bounds[number as usize].area).reduce(enclose);
            Batch { primitives: start..end, area: area.unwrap_or_default(), layer: members[0].0 }
        };
        let batches = sorted.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(batch).collect();
        Self { order: sorted.into_iter().map(|(.., number)| number).collect(), batches }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square(x: i32, y: i32, side: u32, layer: u32) -> Bounds {
        Bounds { area: Rect { x, y, width: side, height: side }, layer }
    }

    #[test]
    fn neighbours_share_a_batch_and_an_overlap_waits_for_the_next() {
        let bounds =
            [square(4, 4, 2, 0), square(5, 5, 2, 0), square(0, 0, 0, 0), square(7, 4, 2, 0), square(6, 5, 2, 0)];
        let Batches { order, batches } = Batches::new(&bounds, true);
        assert_eq!(order, [0, 3, 1, 4]);
        assert_eq!(batches.iter().map(|it| it.primitives.clone()).collect::<Vec<_>>(), [0..2, 2..3, 3..4]);
        assert_eq!(batches[0].area, Rect { x: 4, y: 4, width: 5, height: 2 });
    }

    #[test]
    fn only_the_layers_that_are_drawn_to_get_a_batch() {
        let Batches { order, batches } =
            Batches::new(&[square(0, 0, 9, 700), square(0, 0, 9, 3), square(0, 0, 9, 700)], false);
        assert_eq!((order, batches.iter().map(|it| it.layer).collect()), (vec![1, 0, 2], vec![3, 700]));
    }

    #[test]
    fn overlaps_keep_their_order_on_a_grid_of_any_size() {
        for largest in [3, 40, 4000] {
            let scatter = |number: u32, step: u32| (number * step % 997 * largest / 100) as i32;
            let areas: Vec<_> =
                (0..300).map(|it| square(scatter(it, 389), scatter(it, 641), it % largest + 1, 0).area).collect();
            let depths = depths(&areas);
            for (later, earlier) in (0..300).flat_map(|later| (0..later).map(move |earlier| (later, earlier))) {
                assert!(areas[later].intersect(areas[earlier]).is_empty() || depths[later] > depths[earlier]);
            }
        }
    }
}
