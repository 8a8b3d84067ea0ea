//! The basic blocks of a method's bytecode, here called spans, and the loops among them.

use classfile::bytecode::{self, Instruction};
use classfile::{Code, ConstantPool, Handler};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The longest loop test that rotation copies, in bytes.
const MAX_ROTATED_BYTES: u32 = 24;

#[derive(Clone)]
pub struct Span {
    pub start: u32,
    /// The bci of the last instruction.
    pub last: u32,
    pub end: u32,
    /// Handlers included.
    pub successors: SmallVec<[usize; 2]>,
}

pub struct Nesting {
    pub spans: Vec<Span>,
    /// For each span, the headers of the loops that it is in, outermost first.
    pub enclosing: Vec<SmallVec<[usize; 2]>>,
    /// The spans that run the first test of a rotated loop.
    first_tests: std::ops::Range<usize>,
}

/// `monitorexit` is left out: compiled code makes sure that it succeeds.
pub fn may_throw(instruction: &Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Binary(kind, bytecode::BinaryOp::Div | bytecode::BinaryOp::Rem) => {
            matches!(kind, classfile::Kind::Int | classfile::Kind::Long)
        }
        Ldc(_) | ArrayLoad(_) | ArrayStore(_) | ArrayLength | Throw | CheckCast(_) | InstanceOf(_) | MonitorEnter => {
            true
        }
        GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) | Invoke(..) | InvokeDynamic(_) => true,
        New(_) | NewArray(_) | NewReferenceArray(_) | NewMultiArray(..) => true,
        _ => false,
    }
}

pub fn catches_all(handler: &Handler, pool: &ConstantPool) -> bool {
    handler.catch_type == 0 || pool.class_name(handler.catch_type) == "java/lang/Throwable"
}

/// The handlers that an exception at `bci` may reach, in order.
pub fn handlers_at<'a>(code: &'a Code, pool: &'a ConstantPool, bci: u32) -> impl Iterator<Item = &'a Handler> {
    let mut is_caught = false;
    let covering = code.handlers.iter().filter(move |handler| handler.covers(bci as usize));
    covering.take_while(move |handler| !std::mem::replace(&mut is_caught, catches_all(handler, pool)))
}

impl Span {
    pub fn instructions<'a>(&self, code: &'a Code) -> impl Iterator<Item = (u32, Instruction<'a>)> + use<'a> {
        let range = self.start as usize..self.end as usize;
        bytecode::instructions_in(&code.bytecode, range).map(|(bci, instruction, _)| (bci as u32, instruction))
    }
}

impl Nesting {
    pub fn new(code: &Code, pool: &ConstantPool) -> Nesting {
        let spans = spans(code, pool);
        let mut nesting =
            Nesting { enclosing: enclosing_loops(&spans, 0), first_tests: spans.len()..spans.len(), spans };
        nesting.rotate(code);
        if !nesting.first_tests.is_empty() {
            nesting.enclosing = enclosing_loops(&nesting.spans, nesting.entry(0));
        }
        nesting
    }

    /// The span by which the code at `bci` is entered from outside.
    pub fn entry(&self, bci: u32) -> usize {
        let first_test = self.first_tests.clone().find(|&span| self.spans[span].start == bci);
        first_test.unwrap_or_else(|| self.spans[..self.first_tests.start].partition_point(|span| span.start < bci))
    }

    pub fn is_in(&self, span: usize, header: usize) -> bool {
        self.enclosing[span].contains(&header)
    }

    /// Loop rotation: a loop that begins with a short test gets a copy of that test in front of it, and so ends with
    /// the original.
    fn rotate(&mut self, code: &Code) {
        let mut entries = vec![0; self.spans.len()];
        self.spans.iter().flat_map(|span| &span.successors).for_each(|&successor| entries[successor] += 1);
        let mut copies = FxHashMap::default();
        for header in 0..entries.len() {
            let Some(test) = self.opening_test(code, header, &entries) else { continue };
            copies.insert(header, self.spans.len());
            for original in header..=test {
                let mut copy = self.spans[original].clone();
                for next in copy.successors.iter_mut().filter(|next| original < test && **next == test) {
                    *next = self.spans.len() + 1;
                }
                self.spans.push(copy);
                let outer = self.enclosing[header].split_last().expect("a header is in its loop").1.into();
                self.enclosing.push(outer);
            }
        }
        self.first_tests.end = self.spans.len();
        for (span, enclosing) in self.spans.iter_mut().zip(&self.enclosing) {
            for successor in span.successors.iter_mut().filter(|successor| !enclosing.contains(successor)) {
                *successor = copies.get(successor).copied().unwrap_or(*successor);
            }
        }
    }

    /// The span that decides, by comparing numbers, whether a loop's body runs: the header, or the next span if the
    /// header ends in a call such as `hasNext`. `entries` counts the ways into each span.
    fn opening_test(&self, code: &Code, header: usize, entries: &[u32]) -> Option<usize> {
        let only_way_on = |span: usize| {
            let mut inside = self.spans[span].successors.iter().copied().filter(|&next| self.is_in(next, header));
            inside.next().filter(|&next| inside.next().is_none() && next != header && entries[next] == 1)
        };
        let last_of = |span: usize| bytecode::decode(&code.bytecode, self.spans[span].last as usize).0;
        let next = only_way_on(header).filter(|_| self.is_in(header, header))?;
        let test = if matches!(last_of(header), Instruction::Invoke(..)) && next == header + 1 { next } else { header };
        let (start, Span { last, end, .. }) = (self.spans[header].start, &self.spans[test]);
        let compares = matches!(last_of(test), Instruction::IfInt(..) | Instruction::IfZero(..)) && *last > start;
        only_way_on(test).filter(|_| compares && end - start <= MAX_ROTATED_BYTES).map(|_| test)
    }
}

/// A span also starts where the result of a call is tested or returned, so that each way in which an inlined method
/// returns can go on by itself.
fn spans(code: &Code, pool: &ConstantPool) -> Vec<Span> {
    use Instruction::*;
    let mut starts = vec![0, code.bytecode.len() as u32];
    let mut after_call = None;
    for (_, instruction, next) in bytecode::instructions(&code.bytecode) {
        let before = starts.len();
        instruction.for_each_target(|target| starts.push(target));
        if starts.len() > before || !instruction.falls_through() {
            starts.push(next as u32);
        }
        match instruction {
            IfZero(..) | IfNull(..) | Return(Some(_)) => starts.extend(after_call.take()),
            Invoke(..) | InstanceOf(_) => after_call = Some(next as u32),
            Load(..) | Store(..) | Stack(bytecode::StackOp::Dup) => {}
            _ => after_call = None,
        }
    }
    starts.extend(code.handlers.iter().map(|handler| u32::from(handler.handler)));
    starts.sort_unstable();
    starts.dedup();

    let span_at = |bci: u32| starts.partition_point(|&start| start < bci);
    let spans = starts.windows(2).enumerate().map(|(index, bounds)| {
        let mut span = Span { start: bounds[0], last: bounds[0], end: bounds[1], successors: SmallVec::new() };
        let mut falls_through = true;
        for (bci, instruction) in span.instructions(code) {
            if !code.handlers.is_empty() && may_throw(&instruction) {
                span.successors.extend(handlers_at(code, pool, bci).map(|handler| span_at(handler.handler.into())));
            }
            instruction.for_each_target(|target| span.successors.push(span_at(target)));
            (span.last, falls_through) = (bci, instruction.falls_through());
        }
        if falls_through && index + 2 < starts.len() {
            span.successors.push(index + 1);
        }
        span.successors.sort_unstable();
        span.successors.dedup();
        span
    });
    spans.collect()
}

/// A loop is a header, with those of its descendants in a depth-first search that lead back to it. It may have other
/// entries too.
fn enclosing_loops(spans: &[Span], entry: usize) -> Vec<SmallVec<[usize; 2]>> {
    const OPEN: usize = usize::MAX;
    let mut enclosing = vec![SmallVec::<[usize; 2]>::new(); spans.len()];
    if spans.iter().enumerate().all(|(index, span)| span.successors.iter().all(|&successor| successor > index)) {
        return enclosing;
    }
    // By span, the pre-order numbers of it and its descendants.
    let mut subtrees = vec![None; spans.len()];
    let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); spans.len()];
    let (mut preorder, mut path) = (vec![entry], vec![(entry, 0)]);
    subtrees[entry] = Some(0..OPEN);
    while let Some((span, visited)) = path.last_mut() {
        let Some(&next) = spans[*span].successors.get(*visited) else {
            subtrees[*span].as_mut().expect("it is on the path").end = preorder.len();
            path.pop();
            continue;
        };
        *visited += 1;
        predecessors[next].push(*span);
        if subtrees[next].is_none() {
            subtrees[next] = Some(preorder.len()..OPEN);
            preorder.push(next);
            path.push((next, 0));
        }
    }
    let subtree = |span: usize| subtrees[span].as_ref().expect("it was reached");
    let mut pending = Vec::new();
    for header in preorder {
        let is_below = |span: &&usize| subtree(header).contains(&subtree(**span).start);
        pending.extend(predecessors[header].iter().filter(is_below));
        if !pending.is_empty() {
            enclosing[header].push(header);
        }
        while let Some(span) = pending.pop() {
            let span: usize = span;
            if enclosing[span].last() != Some(&header) {
                enclosing[span].push(header);
                pending.extend(predecessors[span].iter().filter(is_below));
            }
        }
    }
    enclosing
}
