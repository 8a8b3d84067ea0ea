//! The optimizations that need the whole graph, in their order.
//!
//! Each pass says why it is legal. All rest on four rules of the graph. Another thread's writes need be seen only at a
//! call, a monitor's entry, a fence or an ordered access (`analysis::effects`). Only a safepoint lets objects move,
//! code be invalidated or classes be unloaded. Initializing a class is a call behind an ordered load, so no access
//! moves over it. And the classes that a graph names are retained until its code is installed, which their unloading
//! then invalidates.

mod barriers;
mod constants;
mod copier;
mod counters;
mod escape;
mod flatten;
mod halves;
mod hoist;
mod locks;
mod overwritten;
mod owners;
mod polls;
mod predicate;
mod preheader;
mod prune;
mod resimplify;
mod selects;
mod strips;
mod unroll;
mod unsigned;
mod unswitch;
mod unused_arrays;
mod vectorize;

use crate::analysis::Loops;
use crate::ir::{self, Graph};
use crate::optimize::Request;
use preheader::Preheader;

/// How deeply nested in one another removed objects can be.
const MAX_ESCAPE_ROUNDS: usize = 4;
const MAX_FLATTENED_DEPTH: usize = 2;
const MAX_UNSWITCHINGS: usize = 3;
/// A loop that runs less than this, for each entry of the method, is left as it is.
const MIN_LOOP_FREQUENCY: f32 = 0.05;
const MIN_UNROLLED_FREQUENCY: f32 = 2.0;
/// How many nodes unrolling may add to a graph.
const MAX_GROWTH: usize = 2000;

pub fn run(graph: &mut Graph, request: &Request) {
    prune::run(graph);
    verify(graph, "building");
    if request.print_ir {
        println!("built {graph}");
    }
    let has_loops = graph.order.iter().any(|&block| graph[block].loop_state.is_some());
    if selects::run(graph) || has_loops {
        simplify_after(graph, "selections");
    }
    for _ in 0..MAX_FLATTENED_DEPTH {
        if !(has_loops && request.use_profile && flatten::run(graph)) {
            break;
        }
        simplify_after(graph, "flattening");
    }
    for _ in 0..MAX_ESCAPE_ROUNDS {
        if !escape::run(graph) {
            break;
        }
        simplify_after(graph, "escape analysis");
    }
    unused_arrays::run(graph, request);
    if has_loops && graph.order.iter().any(|&block| graph[block].loop_state.is_some()) {
        optimize_loops(graph, request);
    }
    locks::run(graph);
    polls::run(graph);
    // No safepoint is added from here on.
    overwritten::run(graph);
    owners::run(graph);
    barriers::run(graph);
    unsigned::run(graph);
    halves::run(graph);
    verify(graph, "the last pass");
    debug_assert_eq!(ir::Polling::of(graph).check_long_steps(), Ok(()), "{graph}");
    if request.print_ir {
        println!("optimized {graph}");
    }
}

/// Whether some loop may have a new counter: one that was made for it, or a field that is now carried round.
fn move_out_of_loops(graph: &mut Graph, request: &Request) -> bool {
    let (loops, mut has_new_counters) = (Loops::new(graph), false);
    for natural in &loops.all {
        if graph[natural.header].frequency >= MIN_LOOP_FREQUENCY {
            let mut before = Preheader::new(graph, natural, request);
            has_new_counters |= hoist::run(&mut before);
            match counters::run(&mut before) {
                true => has_new_counters = true,
                false => predicate::run(&mut before, &loops),
            }
        }
    }
    simplify_after(graph, "hoisting and predication");
    has_new_counters
}

fn optimize_loops(graph: &mut Graph, request: &Request) {
    let mut may_move_more = move_out_of_loops(graph, request);
    for _ in 0..MAX_UNSWITCHINGS {
        if !(request.use_profile && unswitch::run(graph)) {
            break;
        }
        simplify_after(graph, "unswitching");
        may_move_more = move_out_of_loops(graph, request);
    }
    if may_move_more {
        move_out_of_loops(graph, request);
    }
    let (loops, size) = (Loops::new(graph), graph.nodes.len());
    for natural in loops.all.iter().filter(|natural| natural.is_innermost) {
        let may_grow =
            graph.nodes.len() < size + MAX_GROWTH && graph[natural.header].frequency >= MIN_UNROLLED_FREQUENCY;
        let mut before = Preheader::new(graph, natural, request);
        if counters::skip_idle_iterations(&mut before).is_some() {
            continue;
        }
        if !may_grow || vectorize::run(&mut before).or_else(|| unroll::run(&mut before, &loops)).is_none() {
            polls::spare_short_loop(&mut before);
        }
    }
    if graph.nodes.len() > size {
        graph.reorder();
        simplify_after(graph, "unrolling");
    }
    if !graph.objects.is_empty() {
        constants::run(graph);
    }
}

fn simplify_after(graph: &mut Graph, pass: &str) {
    verify(graph, pass);
    resimplify::run(graph);
    verify(graph, "simplifying");
}

fn verify(graph: &Graph, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(problem) = ir::check(graph)
    {
        panic!("after {pass}: {problem}\n{graph}");
    }
}
