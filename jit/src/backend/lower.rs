//! From the graph to Cranelift's instructions: blocks, control flow, and the dispatch on each node's operation.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, Switch};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vm::compiled::{Stub, Symbol, abi};

use super::calls::Shape;
use super::liveness::Liveness;
use super::machine::thread_displacement;
use super::purposes::Purpose;
use super::sites::{Mark, Site, SiteKind};
use super::tables::Tables;
use crate::ir::{Block, Condition, Constant, Fence, Graph, Guess, Lanes, Op, Type, Value};

/// For each entry of the method.
const BUSY_FREQUENCY: f32 = 0.3;
/// A block is rare if it leads back into one that runs so many times as often.
const RARITY: f32 = 40.0;

/// What lowering reads.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub graph: &'a Graph,
    pub liveness: &'a Liveness,
    pub post_barrier: bool,
    pub tells_purposes: bool,
    /// Whether the frequencies were measured.
    pub has_profile: bool,
    pub has_failed: &'a dyn Fn(Guess) -> bool,
    /// Keep every located value alive explicitly, instead of predicting which ones Cranelift will keep.
    pub careful: bool,
}

/// What lowering leaves, besides the function.
pub struct Lowered {
    pub sites: Vec<Site>,
    pub marks: Vec<Mark>,
    pub values: SecondaryMap<Value, PackedOption<clif::Value>>,
    pub calls_out: bool,
    /// The most words that any call passes on the stack.
    pub stack_arguments: usize,
}

pub struct Lowering<'a, 't> {
    pub(super) graph: &'a Graph,
    pub(super) liveness: &'a Liveness,
    pub(super) tables: &'a mut Tables<'t>,
    pub(super) builder: FunctionBuilder<'a>,
    pub(super) barriers: heap::BarrierParameters,
    pub(super) post_barrier: bool,
    pub(super) careful: bool,
    tells_purposes: bool,
    pub(super) values: SecondaryMap<Value, PackedOption<clif::Value>>,
    /// For each subtype test, the id that it found. The comparison is made where the answer is used.
    pub(super) supertypes: SecondaryMap<Value, PackedOption<clif::Value>>,
    blocks: SecondaryMap<Block, PackedOption<clif::Block>>,
    pub(super) signatures: FxHashMap<Shape, clif::SigRef>,
    pub(super) stubs: FxHashMap<(Option<Stub>, clif::SigRef), clif::FuncRef>,
    pub(super) parameters: SmallVec<[clif::Value; 8]>,
    pub(super) calls_out: bool,
    pub(super) sites: Vec<Site>,
    pub(super) labelled: EntitySet<clif::Value>,
    /// Values that a site needed, and that must be used once more.
    pub(super) kept: Vec<clif::Value>,
    pub(super) marks: Vec<Mark>,
    /// The present block runs often enough to be worth longer code.
    pub(super) is_busy: bool,
    /// The present block is a rare way round, back into much busier code.
    pub(super) is_rare: bool,
    pub(super) has_failed: &'a dyn Fn(Guess) -> bool,
    /// An empty slot, whose addresses stand for the thread's.
    thread_slot: clif::StackSlot,
    /// Whether Cranelift's present block has a site that goes by labels.
    pub(super) piece_has_labels: bool,
    /// The index that the last access in Cranelift's present block used, and its 64 bits.
    pub(super) last_index: Option<(Value, clif::Value)>,
    /// A guard against null that the next node's access carries out, by faulting.
    pub(super) implicit_guard: Option<Value>,
}

pub fn machine_type(ty: Type) -> clif::Type {
    match ty {
        Type::I32 => types::I32,
        Type::I64 | Type::Ref => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        Type::Vector(Lanes::I8) => types::I8X16,
        Type::Vector(Lanes::I16) => types::I16X8,
        Type::Vector(Lanes::I32) => types::I32X4,
        Type::Vector(Lanes::I64) => types::I64X2,
        Type::Vector(Lanes::F32) => types::F32X4,
        Type::Vector(Lanes::F64) => types::F64X2,
        Type::Void => unreachable!("void has no values"),
    }
}

pub fn lower<'a>(
    source: Source<'a>,
    tables: &'a mut Tables,
    mut builder: FunctionBuilder<'a>,
    isa: &dyn TargetIsa,
) -> Lowered {
    let Source { graph, liveness, post_barrier, tells_purposes, has_profile, has_failed, careful } = source;
    let thread_slot =
        builder.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 0, 0));
    let mut lowering = Lowering {
        graph,
        liveness,
        tables,
        builder,
        barriers: vm::vm().heap.barrier_parameters(),
        post_barrier,
        careful,
        tells_purposes,
        values: SecondaryMap::with_capacity(graph.nodes.len()),
        supertypes: SecondaryMap::new(),
        blocks: SecondaryMap::with_capacity(graph.blocks.len()),
        signatures: FxHashMap::default(),
        stubs: FxHashMap::default(),
        parameters: SmallVec::new(),
        calls_out: false,
        sites: Vec::new(),
        labelled: EntitySet::new(),
        kept: Vec::new(),
        marks: Vec::new(),
        is_busy: false,
        is_rare: false,
        has_failed,
        thread_slot,
        piece_has_labels: false,
        last_index: None,
        implicit_guard: None,
    };
    let rejoined = rejoined_frequencies(graph);
    for &block in &graph.order {
        let frequency = graph[block].frequency;
        lowering.is_busy = has_profile && frequency >= BUSY_FREQUENCY;
        lowering.is_rare = has_profile && frequency * RARITY < rejoined[block];
        lowering.block(block);
    }
    let Lowering { mut builder, sites, marks, values, calls_out, signatures, .. } = lowering;
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    let stack_arguments = signatures.keys().map(Shape::stack_arguments).max().unwrap_or(0);
    Lowered { sites, marks, values, calls_out, stack_arguments }
}

/// For each block, the frequency of the busiest one that it leads to without entering a loop.
fn rejoined_frequencies(graph: &Graph) -> SecondaryMap<Block, f32> {
    let mut positions = SecondaryMap::with_capacity(graph.blocks.len());
    graph.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut rejoined = SecondaryMap::<Block, f32>::with_capacity(graph.blocks.len());
    for &block in graph.order.iter().rev() {
        let busiest_from = |&next: &Block| {
            let is_header = graph[next].predecessors.iter().any(|&from| positions[from] >= positions[next]);
            if is_header && positions[next] > positions[block] {
                0.0
            } else {
                graph[next].frequency.max(rejoined[next])
            }
        };
        rejoined[block] = graph[block].successors.iter().map(busiest_from).fold(0.0, f32::max);
    }
    rejoined
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.builder.ins()
    }

    pub(super) fn new_block(&mut self) -> clif::Block {
        self.builder.create_block()
    }

    pub(super) fn switch_to(&mut self, piece: clif::Block) {
        self.builder.switch_to_block(piece);
        (self.piece_has_labels, self.last_index) = (false, None);
    }

    pub(super) fn integer(&mut self, ty: clif::Type, integer: i64) -> clif::Value {
        self.ins().iconst(ty, integer & (u64::MAX >> (64 - ty.bits())) as i64)
    }

    pub(super) fn int(&mut self, int: i32) -> clif::Value {
        self.integer(types::I32, int.into())
    }

    pub(super) fn word(&mut self, word: usize) -> clif::Value {
        if super::symbols::ADDRESSES.contains(&(word as u64)) {
            self.tables.facts.spoil("it has an address that is no symbol");
        }
        self.ins().iconst(types::I64, word as i64)
    }

    /// An address or a class's id.
    pub(super) fn symbol(&mut self, symbol: Symbol) -> clif::Value {
        let number = self.tables.symbol(symbol);
        self.integer(if let Symbol::ClassId(..) = symbol { types::I32 } else { types::I64 }, number)
    }

    /// The address of a field of the thread, which ends up as an operand based on `r15`.
    pub(super) fn thread_field(&mut self, offset: usize) -> clif::Value {
        let slot = self.thread_slot;
        self.ins().stack_addr(types::I64, slot, thread_displacement(offset))
    }

    pub(super) fn read_thread(&mut self, ty: clif::Type, offset: usize) -> clif::Value {
        let field = self.thread_field(offset);
        self.read(ty, field, 0)
    }

    pub(super) fn write_thread(&mut self, value: clif::Value, offset: usize) {
        let field = self.thread_field(offset);
        self.write(value, field, 0);
    }

    /// Says how often the instructions from here on run.
    pub(super) fn mark_code(&mut self, frequency: f32) {
        let purpose = self.marks.last().map_or(Purpose::Frames, |last| last.purpose);
        self.set_mark(Mark { frequency, purpose, site: None });
    }

    /// Says what they are for.
    pub(super) fn mark_purpose(&mut self, purpose: Purpose) {
        if self.tells_purposes {
            self.set_mark(Mark { purpose, ..self.present_mark() });
        }
    }

    fn set_mark(&mut self, mark: Mark) {
        self.builder.set_srcloc(clif::SourceLoc::new(self.marks.len() as u32));
        self.marks.push(mark);
    }

    pub(super) fn present_mark(&self) -> Mark {
        self.marks[self.builder.srcloc().bits() as usize]
    }

    /// Reads the runtime's own data.
    pub(super) fn read(&mut self, ty: clif::Type, base: clif::Value, offset: usize) -> clif::Value {
        self.ins().load(ty, MemFlagsData::trusted(), base, offset as i32)
    }

    pub(super) fn write(&mut self, value: clif::Value, base: clif::Value, offset: usize) {
        self.ins().store(MemFlagsData::trusted(), value, base, offset as i32);
    }

    /// The value of a node. A constant is made anew each time; an object is read from its handle.
    pub(super) fn get(&mut self, value: Value) -> clif::Value {
        if let Some(lowered) = self.values[value].expand() {
            return lowered;
        }
        if self.graph[value].op == Op::CurrentThread {
            return self.ins().get_pinned_reg(types::I64);
        }
        if let Some(holds) = self.subtype_condition(value, Condition::Ne) {
            return self.ins().uextend(types::I32, holds);
        }
        match self.graph.as_constant(value).expect("a definition precedes its uses") {
            Constant::I32(int) => self.int(int),
            Constant::I64(long) => self.integer(types::I64, long),
            Constant::F32(bits) => self.ins().f32const(clif::immediates::Ieee32::with_bits(bits)),
            Constant::F64(bits) => self.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            Constant::Zeros(lanes) => self.zeros(machine_type(Type::Vector(lanes))),
            Constant::Null => self.word(0),
            Constant::Class(class) => self.symbol(Symbol::ClassId(class.0, 0)),
            Constant::ClassAddress(class) => self.symbol(Symbol::Class(class.0)),
            Constant::Method(method) => self.symbol(Symbol::Method(method.0)),
            Constant::Object(object) => {
                let slot = self.symbol(Symbol::Slot(self.tables.object_index(object)));
                self.read(types::I64, slot, 0)
            }
        }
    }

    pub(super) fn start_of(&mut self, block: Block) -> clif::Block {
        if let Some(start) = self.blocks[block].expand() {
            return start;
        }
        let start = self.builder.create_block();
        for &phi in &self.graph[block].phis {
            self.values[phi] = self.builder.append_block_param(start, machine_type(self.graph[phi].ty)).into();
        }
        self.blocks[block] = start.into();
        start
    }

    fn block(&mut self, block: Block) {
        let data = &self.graph[block];
        let start = self.start_of(block);
        self.switch_to(start);
        self.mark_code(if data.cold { 0.0 } else { data.frequency.max(f32::MIN_POSITIVE) });
        if block == self.graph.entry() {
            self.receive_arguments(start);
        }
        for (position, &value) in data.body().iter().enumerate() {
            let next = data.nodes[position + 1];
            if self.can_fault_instead(value, next) {
                self.implicit_guard = Some(value);
                continue;
            }
            let targets = (self.graph[next].op == Op::Catch).then(|| [data.successors[0], data.successors[1]]);
            self.mark_purpose(Purpose::of(self.graph[value].op));
            self.values[value] = self.node(value, targets).into();
            self.release_kept_if_many();
        }
        self.mark_purpose(Purpose::of(self.graph[data.terminator()].op));
        self.terminator(block);
    }

    fn node(&mut self, value: Value, targets: Option<[Block; 2]>) -> Option<clif::Value> {
        let node = &self.graph[value];
        let inputs = &node.inputs[..];
        Some(match node.op {
            Op::Parameter(number) => self.parameter(number, node.ty),
            Op::HeldMonitor(depth) => self.held_monitor(depth),
            Op::Hold => self.get(inputs[0]),
            Op::Binary(op) => self.binary(op, node),
            Op::Unary(op) => self.unary(op, node),
            Op::Convert(conversion) => self.convert(conversion, node),
            Op::FusedMultiplyAdd => {
                let [a, b, c] = [0, 1, 2].map(|input| self.get(inputs[input]));
                self.ins().fma(a, b, c)
            }
            Op::Compare(condition) => self.compare(condition, inputs),
            Op::Order { unordered } => self.order(unordered, inputs),
            Op::Select(condition) => {
                let (x, y) = (self.get(inputs[2]), self.get(inputs[3]));
                let holds = self.condition(condition, inputs);
                self.ins().select(holds, x, y)
            }
            Op::Splat => self.splat(node),
            Op::Lane(lane) => self.lane(lane, node),
            Op::Vector(op) => self.on_vectors(op, node),
            Op::ClassOf => {
                let object = self.get(inputs[0]);
                self.class_id_of(object)
            }
            Op::ArrayLength => self.array_length(inputs[0]),
            Op::ClassAddress => self.class_address(inputs[0]),
            Op::IsSubtype => {
                self.supertypes[value] = self.find_supertype(value).into();
                return self.liveness.is_tracked(value).then(|| self.get(value));
            }
            Op::CurrentThread => return None,
            Op::Load(access) => self.load(value, access),
            Op::Atomic(access, op) => self.atomic(value, access, op),
            Op::New(class) => self.new_instance(value, class),
            Op::NewArray(storage) => self.new_array(value, storage),
            Op::Call(callee) => return self.call(value, callee, targets),
            Op::CallLeaf(leaf) => return self.call_leaf(node, leaf),
            Op::TakeException => self.take_exception(),
            _ => {
                self.effect(value);
                return None;
            }
        })
    }

    /// A node without a value.
    fn effect(&mut self, value: Value) {
        let node = &self.graph[value];
        match node.op {
            Op::Store(access, barriers) => self.store(value, access, barriers),
            // Cranelift, told not to optimize, leaves every access where it stands.
            Op::Fence(Fence::Compiler) => {}
            Op::Fence(Fence::Full) => self.full_fence(),
            Op::LogReferent => self.log_referent(value),
            Op::KeepAlive => self.keep_dying(value),
            Op::MonitorEnter => self.monitor_enter(value),
            Op::MonitorExit => self.monitor_exit(value),
            Op::Poll => {
                let requested = self.read_thread(types::I8, abi::STOP_REQUESTED);
                self.detour(value, requested, Stub::Poll, &[], &[]);
            }
            Op::Guard(condition, _) => {
                let holds = self.condition(condition, &node.inputs);
                self.guard(value, holds);
            }
            _ => unreachable!("constants, phis and terminators are not in the body of a block"),
        }
    }

    fn terminator(&mut self, block: Block) {
        let graph = self.graph;
        let value = graph[block].terminator();
        let (node, targets) = (&graph[value], &graph[block].successors);
        match node.op {
            // A call has already jumped to both successors.
            Op::Catch => {}
            Op::Goto => {
                self.keep_dying(value);
                self.release_kept();
                let edge = graph[targets[0]].predecessor_index(block);
                let arguments: SmallVec<[BlockArg; 8]> =
                    graph[targets[0]].phis.iter().map(|&phi| self.get(graph[phi].inputs[edge]).into()).collect();
                let target = self.start_of(targets[0]);
                self.ins().jump(target, &arguments);
            }
            Op::Branch(condition) => {
                // Cranelift lays out the second target first.
                let rank = |block: Block| (!graph[block].cold, graph[block].frequency);
                let (condition, rare, usual) = if rank(targets[0]) >= rank(targets[1]) {
                    (condition.negated(graph[node.inputs[0]].ty), targets[1], targets[0])
                } else {
                    (condition, targets[0], targets[1])
                };
                let (rare, usual) = (self.start_of(rare), self.start_of(usual));
                let holds = self.condition(condition, &node.inputs);
                let kept = self.pass_kept(rare);
                self.ins().brif(holds, rare, &kept, usual, &[]);
            }
            Op::Switch(table) => {
                self.release_kept();
                let mut switch = Switch::new();
                for &(key, successor) in &graph.switches[table as usize] {
                    switch.set_entry((key as u32).into(), self.start_of(targets[successor as usize]));
                }
                let (key, otherwise) = (self.get(node.inputs[0]), self.start_of(targets[0]));
                switch.emit(&mut self.builder, key, otherwise);
            }
            Op::Return => {
                self.release_kept();
                let result = node.inputs.first().map(|&result| self.argument(result));
                self.ins().return_(result.as_slice());
            }
            Op::Unwind => self.end_unreachable(|lowering| lowering.throw(node.inputs[0])),
            Op::Deoptimize(_) => {
                let marker = self.ins().debugtrap();
                self.deoptimization_site(marker, value, SiteKind::Exit);
                self.end_unreachable(|_| {});
            }
            Op::Unreachable => self.end_unreachable(|_| {}),
            _ => unreachable!("a block ends in a terminator"),
        }
    }
}
