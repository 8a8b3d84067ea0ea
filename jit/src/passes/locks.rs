//! Lock coarsening: a monitor that is left and at once entered again is held instead.
//!
//! Another thread cannot tell, since it might always have lost the race for the lock, so long as it gets another
//! chance. So a monitor that is held where a loop goes round is left as the program says. No node between the two may
//! have a state, since that would not list the monitor. The pass comes after all that moves or merges loads, so each
//! entry has ended what was known of memory.

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;

use crate::analysis::Loops;
use crate::ir::{Block, Graph, Op, Value};

pub fn run(graph: &mut Graph) {
    let needless = needless(graph);
    for block in needless.iter().map(|pair| pair.0) {
        graph[block].nodes.retain(|&value| !needless.contains(&(block, value)));
    }
}

fn needless(graph: &Graph) -> Vec<(Block, Value)> {
    let (mut needless, loops) = (Vec::new(), LazyCell::new(|| Loops::new(graph)));
    // How many more monitors are held at the start of each block than at the entry.
    let mut depths = SecondaryMap::<Block, i32>::with_capacity(graph.blocks.len());
    for &block in &graph.order {
        let (mut depth, mut last_exit) = (depths[block], None::<Value>);
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let exit = last_exit.take_if(|_| node.state.is_some());
            match node.op {
                Op::MonitorExit => (depth, last_exit) = (depth - 1, Some(value)),
                Op::MonitorEnter => {
                    depth += 1;
                    if let Some(exit) = exit.filter(|&exit| graph[exit].inputs == node.inputs)
                        && loops.all.iter().all(|it| depths[it.header] < depth || !loops.contains(it, block))
                    {
                        needless.extend([(block, exit), (block, value)]);
                    }
                }
                _ => {}
            }
        }
        graph[block].successors.iter().for_each(|&successor| depths[successor] = depth);
    }
    needless
}
