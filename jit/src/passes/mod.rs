//! The optimizations that need the whole graph, in their order.

mod barriers;
mod polls;
mod prune;
mod resimplify;

use crate::ir::{self, Graph};
use crate::optimize::Request;

pub fn run(graph: &mut Graph, request: &Request) {
    let apply = |graph: &mut Graph, name: &str, pass: &dyn Fn(&mut Graph)| {
        pass(graph);
        if cfg!(debug_assertions)
            && let Err(problem) = ir::check(graph)
        {
            panic!("after {name}: {problem}\n{graph}");
        }
    };
    apply(graph, "building", &prune::run);
    if request.print_ir {
        println!("built {graph}");
    }
    if graph.order.iter().any(|&block| graph[block].loop_state.is_some()) {
        apply(graph, "simplifying", &resimplify::run);
    }
    apply(graph, "polls", &polls::run);
    apply(graph, "barriers", &barriers::run);
    if request.print_ir {
        println!("optimized {graph}");
    }
}
