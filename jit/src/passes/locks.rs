//! Lock coarsening: a monitor that is left and at once entered again is held instead.
//!
//! No node between the two may have a state, since that would not list the monitor.

use crate::ir::{Graph, Op, Value};

pub fn run(graph: &mut Graph) {
    let mut needless = Vec::new();
    for &block in &graph.order {
        let mut last_exit = None::<Value>;
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let exit = last_exit.take_if(|_| node.state.is_some());
            match (node.op, exit) {
                (Op::MonitorExit, _) => last_exit = Some(value),
                (Op::MonitorEnter, Some(exit)) if graph[exit].inputs == node.inputs => needless.extend([exit, value]),
                _ => {}
            }
        }
        if !needless.is_empty() {
            graph.blocks[block].nodes.retain(|value| !needless.contains(value));
            needless.clear();
        }
    }
}
