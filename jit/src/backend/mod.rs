//! From an optimized graph to installed machine code.
//!
//! 1. `liveness` works out what each site must be able to find.
//! 2. `lower` emits Cranelift's instructions, and Cranelift selects, allocates registers and encodes.
//! 3. `locate` reads back where the sites and their values are, and `describe` makes the metadata from that.
//! 4. `assemble` adds the stack check and the slow paths, and `machine` tightens and orders it all.
//! 5. `link` copies it into the code cache.
//!
//! Cranelift's own optimizer is off: the graph's has done its work, and values that it moved could not be found.

mod arithmetic;
mod assemble;
mod calls;
mod describe;
mod link;
mod liveness;
mod locate;
mod lower;
mod machine;
mod memory;
mod objects;
mod sites;
mod tables;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenResult, CompiledCode, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use streams::compiled::{Metadata, MetadataBuilder, SafepointInfo};
use vm::Thread;
use vm::compiled::{self, Code, OnThrow, Place};

use self::assemble::Assembler;
use self::describe::Describer;
use self::link::Reference;
use self::liveness::Liveness;
use self::locate::{Locator, Places, Position};
use self::lower::{Lowered, Source};
use self::machine::{Draft, Encoded, SiteUse, Span};
use self::sites::{Site, SiteKind};
use self::tables::Tables;
use crate::Failure;
use crate::ir::{self, Assumption, Graph, Op, Reason};
use crate::optimize::Request;

/// The margin below the stack limit has room for this much, so an on-stack replacement need not check.
const MAX_FRAME_BYTES: u32 = 32 << 10;

/// Cranelift's state, which one thread reuses from method to method.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    builder: FunctionBuilderContext,
    generate: Generator,
    post_barrier: bool,
}

type Generator = Box<dyn FnMut(&mut Context) -> CodegenResult<CompiledCode>>;

/// What `Context::compile` does, less the removal of needless block parameters, which `sites` relies on.
fn generator(isa: OwnedTargetIsa) -> Generator {
    let mut allocator = Default::default();
    Box::new(move |context| {
        context.flowgraph();
        let (function, control) = (&context.func, &mut ControlPlane::default());
        let code = isa.compile_function(function, &context.domtree, &mut allocator, false, control)?;
        Ok(code.apply_params(&function.params))
    })
}

/// Code that has no address yet.
struct Emitted {
    encoded: Encoded,
    frame_bytes: u32,
    catches: bool,
    metadata: Metadata,
}

impl Backend {
    pub fn new(post_barrier: bool) -> Backend {
        let mut flags = settings::builder();
        let choices = [
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("preserve_frame_pointers", "true"),
            ("enable_pinned_reg", "true"),
            ("unwind_info", "false"),
        ];
        choices.into_iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
        let host = cranelift_native::builder().expect("Cranelift supports x86-64");
        let isa = host.finish(settings::Flags::new(flags)).expect("the settings agree");
        let generate = generator(isa.clone());
        Backend { isa, context: Context::new(), builder: FunctionBuilderContext::new(), generate, post_barrier }
    }

    /// Makes code that is ready to be installed. The thread is running, and lets pauses happen meanwhile.
    pub fn compile(&mut self, thread: &Thread, graph: &Graph, request: &Request, number: u32) -> Result<Code, Failure> {
        let liveness = thread.blocking_exact(|| Liveness::new(graph));
        let mut tables = Tables::new(graph, &liveness.objects);
        let placed = thread.blocking_exact(|| {
            let source = Source {
                graph,
                liveness: &liveness,
                post_barrier: self.post_barrier,
                has_profile: request.use_profile,
                has_failed: request.has_failed,
                careful: false,
            };
            let emitted = match self.emit(source, &mut tables) {
                Err(Failure::Lost) => self.emit(Source { careful: true, ..source }, &mut tables),
                first_try => first_try,
            }?;
            let Encoded { bytes, references, .. } = &emitted.encoded;
            let block = compiled::allocate(bytes.len()).ok_or(Failure::CacheFull)?;
            link::link(&self.isa, &graph.method.to_string(), bytes, references, &block);
            Ok((emitted, block))
        });
        let (emitted, block) = placed.inspect_err(|_| tables.free_objects())?;
        let compiled_methods = graph.inlined.iter().chain([&graph.method]);
        Ok(Code {
            method: graph.method.0,
            osr_bci: graph.osr_bci,
            number,
            block,
            code_bytes: emitted.encoded.bytes.len() as u32,
            body: emitted.encoded.body,
            detours: emitted.encoded.detours,
            frame_bytes: emitted.frame_bytes,
            bytecode_bytes: compiled_methods.filter_map(|it| it.code()).map(|code| code.bytecode.len() as u32).sum(),
            catches: emitted.catches,
            trusts_tables: tables.trusts_method_tables,
            metadata: emitted.metadata,
            objects: tables.take_objects(thread),
            methods: tables.methods.into(),
            classes: tables.classes.into(),
            groups: tables.groups.into(),
            failures: Default::default(),
            state: Default::default(),
        })
    }

    fn emit(&mut self, source: Source, tables: &mut Tables) -> Result<Emitted, Failure> {
        self.context.clear();
        let builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let lowered = lower::lower(source, tables, builder, &*self.isa);
        let code = (self.generate)(&mut self.context).map_err(|error| Failure::Cranelift(error.to_string()))?;
        let locator = Locator::new(&code);
        if locator.frame_bytes > MAX_FRAME_BYTES {
            return Err(Failure::Declined("its frame is too large"));
        }
        let checks_stack =
            source.graph.osr_bci.is_none() && (lowered.calls_out || Assembler::has_large_frame(&locator));
        let mut assembler = Assembler::new(&locator, checks_stack);
        let (function, body) = (&self.context.func, assembler.body..assembler.bytes.len() as u32);
        assembler.references.extend(code.buffer.relocs().iter().map(|it| Reference::in_body(it, function, body.start)));

        let mut finisher =
            Finisher { source, lowered: &lowered, locator: &locator, tables, assembler, records: Vec::new() };
        for (site, position) in lowered.sites.iter().zip(locator.positions(&lowered.sites, &lowered.marks)?) {
            finisher.site(site, &position)?;
        }
        let Finisher { mut assembler, records, .. } = finisher;
        assembler.references.sort_unstable_by_key(|reference| reference.offset);
        let spans = code.buffer.get_srclocs_sorted().iter().map(|span| Span {
            range: body.start + span.start..body.start + span.end,
            frequency: lowered.marks.get(span.loc.bits() as usize).map(|mark| mark.frequency),
        });
        let mut sites: Vec<_> = records.iter().map(|record| record.uses).collect();
        sites.sort_unstable_by_key(|site| site.origin);
        let outgoing = (0..locator.frame_bytes / 8).rev().take(lowered.stack_arguments);
        let encoded = machine::tighten(&Draft {
            bytes: &assembler.bytes,
            frame_bytes: locator.frame_bytes,
            constant_alignment: code.buffer.alignment.min(16),
            references: &assembler.references,
            sites: &sites,
            outgoing: outgoing.fold(0, |all, word| all | machine::locations_of(Place::Frame(word))),
            spans: &spans.collect::<Vec<_>>(),
            body: body.clone(),
        });

        let mut metadata = MetadataBuilder::new(vm::vm().options.transforms);
        let catches = records.iter().any(|record| record.catches());
        records.into_iter().filter_map(|record| record.settle(&encoded)).for_each(|it| metadata.push_safepoint(it));
        for assumption in source.graph.assumptions.iter().map(|&assumption| for_the_vm(assumption)) {
            tables.depend_on(assumption.class());
            metadata.push_dependency(assumption.encode());
        }
        Ok(Emitted { encoded, frame_bytes: locator.frame_bytes, catches, metadata: metadata.finish() })
    }
}

fn for_the_vm(assumption: Assumption) -> compiled::Assumption {
    match assumption {
        Assumption::NotOverridden(method) => compiled::Assumption::NotOverridden(method.0),
        Assumption::NoSubclass(class) => compiled::Assumption::NoSubclass(class.0),
        Assumption::CallSiteUnchanged(version) => compiled::Assumption::CallSiteUnchanged(version),
    }
}

/// A site's record, with offsets from before the code was tightened.
struct Record {
    safepoint: SafepointInfo,
    is_trap: bool,
    uses: SiteUse,
}

impl Record {
    fn catches(&self) -> bool {
        self.uses.handler.is_some() || (!self.is_trap && self.safepoint.notes != OnThrow::Unwind.notes())
    }

    /// Gives it the final offsets, unless its site is unreachable.
    fn settle(self, code: &Encoded) -> Option<SafepointInfo> {
        let (start, end) = code.moved(self.uses.origin)?;
        let pc = if self.is_trap { start + 1 } else { end };
        let distance = |handler| code.moved(handler).expect("handlers are kept").0.wrapping_sub(pc) as i32;
        let notes = self.uses.handler.map_or(self.safepoint.notes, |handler| OnThrow::Catch(distance(handler)).notes());
        Some(SafepointInfo { pc, notes, ..self.safepoint })
    }
}

/// Completes the code and the metadata, site by site.
struct Finisher<'a> {
    source: Source<'a>,
    lowered: &'a Lowered,
    locator: &'a Locator<'a>,
    tables: &'a mut Tables,
    assembler: Assembler,
    records: Vec<Record>,
}

impl Finisher<'_> {
    fn site(&mut self, site: &Site, position: &Position) -> Result<(), Failure> {
        let (Source { graph, liveness, .. }, locator) = (self.source, self.locator);
        let (node, held, body) = (&graph[site.node], liveness.held(site.node), self.assembler.body);
        let is_call = matches!(site.kind, SiteKind::Call);
        let instruction = if is_call { position.pc } else { position.instruction }.ok_or(Failure::Lost)?;
        // The site of a trap is one byte into its instruction.
        let pc = match &site.kind {
            SiteKind::Call => body + instruction,
            SiteKind::Guard | SiteKind::Fault => body + position.pc.ok_or(Failure::Lost)? + 1,
            SiteKind::Exit => {
                self.assembler.exit(instruction);
                body + instruction + 1
            }
            SiteKind::Detour(detour) => self.assembler.detour(locator, instruction, detour)?,
        };
        let Some(state) = node.state else { return Ok(()) };

        let values = &self.lowered.values;
        let places = |value| match is_call {
            true => held
                .iter()
                .position(|&it| it == value)
                .and_then(|index| Some(Places::from_slice(position.held.get(index..=index)?)))
                .ok_or(Failure::Lost),
            false => locator.places(values[value].expect("a definition precedes its uses"), instruction),
        };
        let mut describer = Describer {
            graph,
            tables: self.tables,
            state: &graph.states[state],
            places: &places,
            frame_bytes: locator.frame_bytes,
            named: 0,
            references: 0,
        };
        let mut safepoint = describer.describe(pc, held)?;
        if let Op::Guard(_, guess) | Op::Deoptimize(guess) = node.op {
            safepoint.notes = describer.guess_notes(guess);
        } else if matches!(node.op, Op::Call(_)) && node.on_throw == ir::OnThrow::Deoptimize {
            safepoint.notes = OnThrow::Deoptimize { reason: Reason::NoException as u8 }.notes();
        }
        let is_trap = matches!(site.kind, SiteKind::Guard | SiteKind::Fault | SiteKind::Exit);
        let (references, handler) = (describer.references, position.handler.map(|handler| body + handler));
        let uses = SiteUse { origin: pc - 1, named: describer.named | references, references, handler };
        self.records.push(Record { safepoint, is_trap, uses });
        Ok(())
    }
}
