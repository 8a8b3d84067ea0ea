//! Orders the blocks, so that the most frequent edges fall through and cold code comes last.

use super::{BlockIndex, Draft, Exit, Listing};

/// The blocks that are reached, traps aside: hot ones, cold ones, and then the detours.
pub(super) fn order(listing: &mut Listing, draft: &Draft) -> Vec<BlockIndex> {
    skip_empty_blocks(listing);
    let predecessors = count_predecessors(listing, draft);
    let frequencies = frequencies(listing, &predecessors, draft);
    let count = listing.blocks.len();
    let is_placed = |block: usize| predecessors[block] > 0 && !listing.blocks[block].is_trap();

    // Only forward edges are joined, so no chain is a cycle.
    let mut edges = Vec::with_capacity(2 * count);
    for from in (0..count).filter(|&from| is_placed(from) && listing.blocks[from].origin < draft.body.end) {
        let mut add = |to: BlockIndex, weight: f32| {
            let to = to as usize;
            let is_alike = (frequencies[from] == 0.0) == (frequencies[to] == 0.0);
            if to > from && is_alike && is_placed(to) && listing.blocks[to].origin < draft.body.end {
                edges.push((weight, from, to));
            }
        };
        match listing.blocks[from].exit {
            Exit::Jump(to) => add(to, frequencies[from]),
            Exit::Branch { taken, other, .. } => {
                for (to, sibling) in [(other, taken as usize), (taken, other as usize)] {
                    let rest = frequencies[from] - if predecessors[sibling] == 1 { frequencies[sibling] } else { 0.0 };
                    let arrivals = frequencies[to as usize];
                    add(to, if predecessors[to as usize] == 1 { arrivals } else { arrivals.min(rest) });
                }
            }
            _ => {}
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut next, mut follows) = (vec![None; count], vec![false; count]);
    for (_, from, to) in edges {
        if next[from].is_none() && !follows[to] {
            (next[from], follows[to]) = (Some(to), true);
        }
    }

    let mut heads: Vec<_> = (0..count).filter(|&block| is_placed(block) && !follows[block]).collect();
    heads.sort_by_key(|&head| (listing.blocks[head].origin >= draft.body.end, head != 0 && frequencies[head] == 0.0));
    let chains = heads.into_iter().flat_map(|head| std::iter::successors(Some(head), |&block| next[block]));
    chains.map(|block| block as BlockIndex).collect()
}

fn skip_empty_blocks(listing: &mut Listing) {
    let mut destinations: Vec<_> = (0..listing.blocks.len() as BlockIndex).collect();
    for block in (0..listing.blocks.len()).rev() {
        if let Exit::Jump(target) = listing.blocks[block].exit
            && listing.instructions_of(block as BlockIndex).next().is_none()
        {
            destinations[block] = destinations[target as usize];
        }
    }
    listing.blocks.iter_mut().for_each(|block| block.exit.retarget(|target| destinations[target as usize]));
}

/// The entry and the handlers count one more, and a block that is no longer reached has none.
fn count_predecessors(listing: &Listing, draft: &Draft) -> Vec<u32> {
    let mut counts = vec![0; listing.blocks.len()];
    let mut pending: Vec<_> = draft.handlers().chain([0]).map(|origin| listing.block_at(origin)).collect();
    while let Some(block) = pending.pop() {
        counts[block as usize] += 1;
        if counts[block as usize] == 1 {
            pending.extend(listing.blocks[block as usize].exit.targets());
        }
    }
    counts
}

/// A block of moves on an edge gets what its sibling leaves of their predecessor's frequency.
fn frequencies(listing: &Listing, predecessors: &[u32], draft: &Draft) -> Vec<f32> {
    let is_rare = |block: &super::Block| block.origin >= draft.body.end || block.is_trap();
    let mut known: Vec<_> =
        listing.blocks.iter().map(|it| if is_rare(it) { Some(0.0) } else { it.frequency }).collect();
    known[0].get_or_insert(1.0);
    for (from, block) in listing.blocks.iter().enumerate().filter(|&(from, _)| predecessors[from] > 0) {
        let frequency = known[from].unwrap_or(0.0);
        let alone = block.exit.targets().filter(|&to| predecessors[to as usize] == 1);
        let claimed: f32 = alone.filter_map(|to| known[to as usize]).sum();
        for to in block.exit.targets() {
            let beyond = match listing.blocks[to as usize].exit {
                Exit::Jump(beyond) => known[beyond as usize],
                _ => None,
            };
            let share = (frequency - claimed).max(frequency / 100.0);
            known[to as usize].get_or_insert(share.min(beyond.unwrap_or(share)));
        }
    }
    known.into_iter().map(|frequency| frequency.unwrap_or(0.0)).collect()
}
