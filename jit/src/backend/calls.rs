//! Lowers calls, and the method's own entry.
//!
//! Java methods use Cranelift's `Winch` convention, in which no register survives a call: the callee's `&Method`
//! comes first, then a word for each argument, floats as their bits. So a frame's values are all in its own slots
//! while it waits, and throwing or deoptimizing has no registers to restore.

use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, BlockCall, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;
use vm::compiled::{self, Stub, Symbol, abi};

use super::lower::{Lowering, machine_type};
use super::sites::{Operand, SiteKind};
use crate::ir::{Block, Callee, Guess, Leaf, MethodRef, Node, Op, Reason, Type, Value};

type Arguments = SmallVec<[clif::Value; 8]>;

/// A signature, in a form that is cheap to look up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    convention: CallConv,
    parameters: SmallVec<[clif::Type; 8]>,
    result: Option<clif::Type>,
}

impl Shape {
    /// At most so many of the parameters are passed on the stack.
    pub fn stack_arguments(&self) -> usize {
        self.parameters.iter().filter(|ty| ty.is_int()).count().saturating_sub(6)
    }

    fn signature(&self) -> clif::Signature {
        clif::Signature {
            params: self.parameters.iter().copied().map(AbiParam::new).collect(),
            returns: self.result.map(AbiParam::new).into_iter().collect(),
            call_conv: self.convention,
        }
    }
}

/// The integer type in which Java methods pass a value.
fn passed_as(ty: Type) -> clif::Type {
    machine_type(ty).as_int()
}

impl Lowering<'_, '_> {
    /// Gives the function its signature. An on-stack replacement has one argument, the address of the locals.
    pub(super) fn receive_arguments(&mut self, entry: clif::Block) {
        let graph = self.graph;
        let mut parameters = SmallVec::from_elem(types::I64, if graph.osr_bci.is_some() { 2 } else { 1 });
        for node in graph[graph.entry()].nodes.iter().map(|&value| &graph[value]) {
            if let (Op::Parameter(number), None) = (node.op, graph.osr_bci) {
                let position = usize::from(number) + 1;
                parameters.resize(parameters.len().max(position + 1), types::I64);
                parameters[position] = passed_as(node.ty);
            }
        }
        let mut exits = graph.order.iter().map(|&block| &graph[graph[block].terminator()]);
        let result = exits.find(|exit| exit.op == Op::Return).and_then(|exit| exit.inputs.first());
        let result = result.map(|&result| passed_as(graph[result].ty));
        self.builder.func.signature = Shape { convention: CallConv::Winch, parameters, result }.signature();
        self.builder.append_block_params_for_function_params(entry);
        self.parameters = self.builder.block_params(entry).into();
    }

    pub(super) fn parameter(&mut self, number: u16, ty: Type) -> clif::Value {
        if self.graph.osr_bci.is_some() {
            return self.read(machine_type(ty), self.parameters[1], 8 * usize::from(number));
        }
        self.received(self.parameters[usize::from(number) + 1], ty)
    }

    fn received(&mut self, word: clif::Value, ty: Type) -> clif::Value {
        if ty.is_float() { self.ins().bitcast(machine_type(ty), MemFlagsData::new(), word) } else { word }
    }

    /// A value in the form in which it is passed or returned.
    pub(super) fn argument(&mut self, value: Value) -> clif::Value {
        let (ty, lowered) = (self.graph[value].ty, self.get(value));
        if ty.is_float() { self.ins().bitcast(passed_as(ty), MemFlagsData::new(), lowered) } else { lowered }
    }

    fn signature(
        &mut self,
        convention: CallConv,
        arguments: &[clif::Value],
        result: Option<clif::Type>,
    ) -> clif::SigRef {
        let parameters = arguments.iter().map(|&argument| self.builder.func.dfg.value_type(argument)).collect();
        let shape = self.signatures.entry(Shape { convention, parameters, result });
        *shape.or_insert_with_key(|shape| self.builder.import_signature(shape.signature()))
    }

    /// With no stub, the function stands for the entry of the method that is the first argument.
    fn stub(&mut self, stub: Option<Stub>, signature: clif::SigRef) -> clif::FuncRef {
        *self.stubs.entry((stub, signature)).or_insert_with(|| {
            let number = stub.map_or(u32::MAX, |stub| stub as u32);
            let name = self.builder.func.declare_imported_user_function(clif::UserExternalName::new(0, number));
            let name = clif::ExternalName::user(name);
            self.builder.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }

    pub(super) fn method(&mut self, method: MethodRef) -> clif::Value {
        self.symbol(Symbol::Method(method.0))
    }

    /// Given `targets`, the call ends its block: it goes on in the first, or in the second if it throws.
    pub(super) fn call(&mut self, value: Value, callee: Callee, targets: Option<[Block; 2]>) -> Option<clif::Value> {
        self.release_kept();
        self.calls_out = true;
        let node = &self.graph[value];
        if let Callee::Jni(_) | Callee::Foreign { .. } = callee {
            let (stub, arguments) = self.prepare_c_call(node, callee);
            return self.call_with(value, (Some(stub), None), &arguments, targets);
        }
        let passed = &node.inputs[..node.inputs.len() - usize::from(callee == Callee::Indirect)];
        let mut arguments: Arguments = passed.iter().map(|&input| self.argument(input)).collect();
        let (first, stub) = match callee {
            Callee::Direct(method) => (self.method(method), None),
            Callee::Virtual(method) | Callee::Interface(method) => match method.table_index() {
                None => (self.method(method), None),
                Some(_) if method.class().is_interface() => (self.method(method), Some(Stub::InterfaceCall)),
                Some(slot) if compiled::tables_are_full() => {
                    self.tables.trusts_method_tables = true;
                    (self.select_virtual(arguments[0], slot), None)
                }
                Some(_) => (self.method(method), Some(Stub::Select)),
            },
            Callee::Indirect => (self.get(node.inputs[passed.len()]), None),
            Callee::Runtime(it) => {
                let word = abi::routine_word(it.function, passed.len());
                if super::symbols::NARROW.contains(&(word as u64)) {
                    self.tables.facts.spoil("it has a number that looks like a symbol");
                }
                (self.word(word), Some(Stub::Routine))
            }
            Callee::Jni(_) | Callee::Foreign { .. } => unreachable!("C has been dealt with"),
        };
        let state = &self.graph.states[node.state.expect("a call is a safepoint")];
        let rarity = Guess { method: state.method, bci: state.bci, reason: Reason::RareCall };
        if self.is_rare && targets.is_none() && !(self.has_failed)(rarity) {
            return self.call_in_detour(value, first, stub, &arguments);
        }
        let (first, entry) = match callee {
            Callee::Virtual(method) | Callee::Interface(method)
                if stub == Some(Stub::InterfaceCall) && self.is_busy =>
            {
                let (selected, entry) = self.select_in_interface(arguments[0], method);
                (selected, Some(entry))
            }
            _ => (first, None),
        };
        arguments.insert(0, first);
        self.call_with(value, (stub, entry), &arguments, targets)
    }

    /// Floats are passed as such, and the stub finds the rest in the thread.
    fn prepare_c_call(&mut self, node: &Node, callee: Callee) -> (Stub, Arguments) {
        let (graph, mut arguments) = (self.graph, Arguments::new());
        let (&function, passed) = node.inputs.split_last().expect("the function is an input");
        let mut types = passed.iter().map(|&input| graph[input].ty);
        let (stub, flags) = if let Callee::Jni(method) = callee {
            arguments.push(self.method(method));
            arguments.extend(passed.iter().map(|&input| self.get(input)));
            let are_references = types.by_ref().filter(|ty| !ty.is_float()).map(|ty| ty == Type::Ref);
            let unlocks = if method.is_synchronized() { compiled::NEEDS_FINISHING } else { 0 };
            (Stub::Jni, compiled::c_call_flags(are_references, method.result()) | unlocks)
        } else {
            let mut inputs = passed.iter();
            while let Some(&input) = inputs.next() {
                let offset = (graph[input].ty == Type::Ref).then(|| inputs.next().map(|&it| self.get(it))).flatten();
                let argument = self.get(input);
                arguments.push(offset.map_or(argument, |offset| self.ins().iadd(argument, offset)));
            }
            let stub =
                if callee == (Callee::Foreign { is_critical: true }) { Stub::CriticalCall } else { Stub::Downcall };
            (
                stub,
                compiled::c_call_flags(
                    [].into_iter(),
                    if node.ty.is_float() { vm::Type::Double } else { vm::Type::Long },
                ),
            )
        };
        let (function, flags) = (self.get(function), self.int(flags as i32));
        self.write_thread(function, abi::C_FUNCTION);
        self.write_thread(flags, abi::C_FLAGS);
        (stub, arguments)
    }

    /// Calls the `entry` if there is one, and otherwise the stub.
    fn call_with(
        &mut self,
        value: Value,
        (stub, entry): (Option<Stub>, Option<clif::Value>),
        arguments: &[clif::Value],
        targets: Option<[Block; 2]>,
    ) -> Option<clif::Value> {
        let node = &self.graph[value];
        let result = (node.ty != Type::Void).then(|| passed_as(node.ty));
        let signature = self.signature(CallConv::Winch, arguments, result);

        // The contexts of a `try_call` may lie anywhere, and Cranelift reports where.
        let held = self.liveness.held(value).iter();
        let mut items: SmallVec<[_; 16]> =
            held.map(|&held| clif::ExceptionTableItem::Context(self.get(held))).collect();
        let next = self.new_block();
        let word = result.map(|ty| self.builder.append_block_param(next, ty));
        if let Some([_, handler]) = targets {
            let handler = self.start_of(handler);
            let handler = BlockCall::new(handler, [], &mut self.builder.func.dfg.value_lists);
            items.push(clif::ExceptionTableItem::Default(handler));
        }
        let dfg = &mut self.builder.func.dfg;
        let completed = BlockCall::new(next, word.map(|_| BlockArg::TryCallRet(0)), &mut dfg.value_lists);
        let table = dfg.exception_tables.push(clif::ExceptionTableData::new(signature, completed, items));

        let call = match entry {
            Some(entry) => self.ins().try_call_indirect(entry, arguments, table),
            None => {
                let function = self.stub(stub, signature);
                self.ins().try_call(function, arguments, table)
            }
        };
        self.add_site(call, value, SiteKind::Call);
        self.switch_to(next);
        let result = word.map(|word| self.received(word, node.ty));
        if let Some([completed, _]) = targets {
            let completed = self.start_of(completed);
            self.ins().jump(completed, &[]);
        }
        result
    }

    /// A call that clobbers no register, so that the busy code around it need not spill. It costs about 40 cycles more.
    fn call_in_detour(
        &mut self,
        node: Value,
        first: clif::Value,
        stub: Option<Stub>,
        arguments: &[clif::Value],
    ) -> Option<clif::Value> {
        let mut operands: SmallVec<[_; 8]> = arguments.iter().rev().copied().map(Operand::Value).collect();
        operands.extend([Operand::Value(first), Operand::Immediate(abi::call_word(stub, arguments.len()))]);
        // It is never zero, so the detour is always taken; and Cranelift knows nothing of it, so it can be replaced.
        let word = self.read_thread(types::I64, abi::STACK_LIMIT);
        self.keep(word);
        self.detour(node, word, Stub::Call, &operands, &[word]);
        let ty = Some(self.graph[node].ty).filter(|&ty| ty != Type::Void)?;
        let word = self.narrow(passed_as(ty), word);
        Some(self.received(word, ty))
    }

    pub(super) fn call_leaf(&mut self, node: &Node, leaf: Leaf) -> Option<clif::Value> {
        let arguments: Arguments = node.inputs.iter().map(|&input| self.get(input)).collect();
        let signature =
            self.signature(CallConv::SystemV, &arguments, (node.ty != Type::Void).then(|| machine_type(node.ty)));
        let function = self.symbol(Symbol::Own(leaf.address));
        self.last_index = None;
        let call = self.ins().call_indirect(signature, function, &arguments);
        self.builder.inst_results(call).first().copied()
    }

    /// Leaves the frame, for good.
    pub(super) fn throw(&mut self, exception: Value) {
        let arguments = [self.get(exception)];
        let signature = self.signature(CallConv::PreserveAll, &arguments, None);
        let stub = self.stub(Some(Stub::Throw), signature);
        self.ins().call(stub, &arguments);
    }

    pub(super) fn take_exception(&mut self) -> clif::Value {
        let (exception, none) = (self.read_thread(types::I64, abi::PENDING_EXCEPTION), self.word(0));
        self.write_thread(none, abi::PENDING_EXCEPTION);
        exception
    }
}
