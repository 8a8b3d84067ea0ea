//! From an optimized graph to installed machine code.
//!
//! 1. `liveness` works out what each site must be able to find.
//! 2. `lower` emits Cranelift's instructions, and Cranelift selects, allocates registers and encodes.
//! 3. `locate` reads back where the sites and their values are.
//! 4. `finish` has `assemble` add each site's slow path, and `describe` make its metadata.
//! 5. `machine` replaces the placeholders, and tightens and orders it all.
//! 6. `symbols` finds the addresses and ids in it, and `link` copies it into the code cache.
//!
//! Cranelift's own optimizer is off: the graph's has done its work, and values that it moved could not be found.

mod allocation;
mod arithmetic;
mod assemble;
mod calls;
mod classes;
mod describe;
mod finish;
mod link;
mod liveness;
mod locate;
mod lower;
mod machine;
mod memory;
mod monitors;
pub mod purposes;
mod sites;
mod symbols;
mod tables;
mod vectors;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenResult, CompiledCode, Context};
use cranelift_codegen::{Final, MachSrcLoc};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use purposes::{BytesByPurpose, Purpose};
use streams::compiled::{Metadata, MetadataBuilder};
use vm::compiled::{self, Code, Image, Place, Symbol, Task};
use vm::{Exact, GroupId};

use self::assemble::Assembler;
use self::finish::Finisher;
use self::link::Relocation;
use self::liveness::Liveness;
use self::locate::Locator;
use self::lower::Source;
use self::machine::{Draft, Encoded, Span};
use self::tables::Tables;
use crate::ir::{Assumption, Graph};
use crate::optimize::Request;
use crate::{Failure, Options};

/// The margin below the stack limit has room for this much, so an on-stack replacement need not check.
const MAX_FRAME_BYTES: u32 = 32 << 10;

/// Cranelift's state, which one thread reuses from method to method.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    builder: FunctionBuilderContext,
    generate: Generator,
    post_barrier: bool,
    tightens: bool,
    tells_purposes: bool,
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
    purposes: Option<BytesByPurpose>,
}

impl Backend {
    pub fn new(&Options { post_barrier, tighten_code: tightens, tells_purposes, .. }: &Options) -> Backend {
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
        Backend {
            isa,
            context: Context::new(),
            builder: FunctionBuilderContext::new(),
            generate,
            post_barrier,
            tightens,
            tells_purposes,
        }
    }

    /// Makes code that is ready to be installed, and an image of it or the reason for none. The thread is running, and lets pauses happen meanwhile.
    pub fn compile(
        &mut self,
        thread: &Exact,
        graph: &Graph,
        request: &Request,
        number: u32,
        retained: Vec<GroupId>,
    ) -> Result<(Code, Result<Image, &'static str>), Failure> {
        let liveness = thread.blocking_exact(|| Liveness::new(graph));
        let mut tables = Tables::new(graph, &liveness.objects, request.facts);
        let placed = thread.blocking_exact(|| {
            let source = Source {
                graph,
                liveness: &liveness,
                post_barrier: self.post_barrier,
                tells_purposes: self.tells_purposes,
                has_profile: request.use_profile,
                has_failed: request.has_failed,
                careful: false,
            };
            let mut emitted = match self.emit(source, &mut tables) {
                Err(Failure::Lost) => self.emit(Source { careful: true, ..source }, &mut tables),
                first_try => first_try,
            }?;
            let symbols = tables.symbols.extract(&mut emitted.encoded);
            let (mut bytes, relocations) = (emitted.encoded.bytes.clone(), &emitted.encoded.relocations);
            let block = compiled::allocate(bytes.len()).ok_or(Failure::CacheFull)?;
            symbols.iter().for_each(|&(at, symbol)| symbol.patch(&mut bytes, at, block.address(), &tables.objects));
            link::link(&self.isa, &graph.method.to_string(), &bytes, relocations, &block);
            Ok((emitted, symbols, block))
        });
        let (emitted, symbols, block) = placed.inspect_err(|_| tables.objects.free())?;
        tables.complete(graph, retained);
        emitted.purposes.inspect(|&bytes| _ = crate::jit().purposes.lock().insert(number, bytes));
        let compiled_methods = graph.inlined.iter().chain([&graph.method]);
        let code = Code {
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
            lists_all_methods: false,
            provenance: Default::default(),
            metadata: emitted.metadata,
            objects: tables.objects,
            methods: tables.methods.into(),
            classes: tables.classes.into(),
            groups: tables.groups.into(),
            failures: Default::default(),
            state: Default::default(),
            keeper: Default::default(),
        };
        let image = request
            .facts
            .take_facts()
            .and_then(|facts| image(&code, graph, emitted.encoded, symbols, tables.origins, facts));
        Ok((code, image))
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
        let checks_stack = source.graph.osr_bci.is_none()
            && (lowered.calls_out || source.graph.polls_on_entry || Assembler::has_large_frame(&locator));
        let mut assembler = Assembler::new(&locator, checks_stack);
        let (function, body) = (&self.context.func, assembler.body..assembler.bytes.len() as u32);
        assembler
            .relocations
            .extend(code.buffer.relocs().iter().map(|it| Relocation::in_body(it, function, body.start)));

        let mut finisher =
            Finisher { source, lowered: &lowered, locator: &locator, tables, assembler, records: Vec::new() };
        let mut detours = Vec::new();
        for (site, position) in lowered.sites.iter().zip(locator.positions(&lowered.sites, &lowered.marks)?) {
            detours.extend(self.tells_purposes.then_some((finisher.assembler.bytes.len() as u32, site.purpose)));
            finisher.site(site, &position)?;
        }
        let Finisher { mut assembler, records, .. } = finisher;
        assembler.relocations.sort_unstable_by_key(|relocation| relocation.offset);
        let spans = code.buffer.get_srclocs_sorted().iter().map(|span| Span {
            range: body.start + span.start..body.start + span.end,
            frequency: lowered.marks.get(span.loc.bits() as usize).map(|mark| mark.frequency),
        });
        let mut sites: Vec<_> = records.iter().map(|record| record.uses).collect();
        sites.sort_unstable_by_key(|site| site.origin);
        let outgoing = (0..locator.frame_bytes / 8).rev().take(lowered.stack_arguments);
        let encoded = machine::rewrite(&Draft {
            bytes: &assembler.bytes,
            frame_bytes: locator.frame_bytes,
            constant_alignment: code.buffer.alignment.min(16),
            relocations: &assembler.relocations,
            sites: &sites,
            outgoing: outgoing.fold(0, |all, word| all | machine::locations_of(Place::Frame(word))),
            spans: &spans.collect::<Vec<_>>(),
            body: body.clone(),
            tightens: self.tightens,
        });

        let purposes = self.tells_purposes.then(|| {
            let of_span = |span: &MachSrcLoc<Final>| {
                let mark = lowered.marks.get(span.loc.bits() as usize);
                [
                    (body.start + span.start, mark.map_or(Purpose::Rest, |it| it.purpose)),
                    (body.start + span.end, Purpose::Rest),
                ]
            };
            let in_body = code.buffer.get_srclocs_sorted().iter().flat_map(of_span);
            let runs: Vec<_> = [(0, Purpose::Frames)].into_iter().chain(in_body).chain(detours).collect();
            let purpose_at = |origin| runs[runs.partition_point(|run| run.0 <= origin) - 1].1;
            purposes::divide(
                &encoded.bytes,
                encoded.instructions().map(|(origin, at)| (at, purpose_at(origin))).collect(),
            )
        });
        let mut metadata = MetadataBuilder::new(vm::vm().options.transforms);
        let catches = records.iter().any(|record| record.catches());
        records.into_iter().filter_map(|record| record.settle(&encoded)).for_each(|it| metadata.push_safepoint(it));
        for assumption in source.graph.assumptions.iter().map(|&assumption| for_the_vm(assumption)) {
            tables.depend_on(assumption.class());
            metadata.push_dependency(assumption.encode());
        }
        Ok(Emitted { encoded, frame_bytes: locator.frame_bytes, catches, metadata: metadata.finish(), purposes })
    }
}

fn image(
    code: &Code,
    graph: &Graph,
    encoded: Encoded,
    mut symbols: Vec<(u32, Symbol)>,
    objects: Vec<(u32, &'static vm::Class)>,
    facts: Vec<compiled::Fact>,
) -> Result<Image, &'static str> {
    for relocation in &encoded.relocations {
        symbols.push(relocation.symbol().ok_or("it calls the C library")?);
    }
    symbols.sort_unstable_by_key(|symbol| symbol.0);
    let assumptions = graph.assumptions.iter().filter(|it| !matches!(it, Assumption::CallSiteUnchanged(_)));
    let &Code { method, osr_bci, body, detours, frame_bytes, bytecode_bytes, catches, trusts_tables, .. } = code;
    Ok(Image {
        task: Task { method, osr_bci },
        bytes: encoded.bytes,
        symbols,
        body,
        detours,
        frame_bytes,
        bytecode_bytes,
        catches,
        trusts_tables,
        safepoints: code.metadata.safepoint_bytes().into(),
        assumptions: assumptions.map(|&assumption| for_the_vm(assumption)).collect(),
        methods: code.methods.to_vec(),
        classes: code.classes.to_vec(),
        objects,
        facts,
    })
}

fn for_the_vm(assumption: Assumption) -> compiled::Assumption {
    match assumption {
        Assumption::NotOverridden(method) => compiled::Assumption::NotOverridden(method.0),
        Assumption::NoSubclass(class) => compiled::Assumption::NoSubclass(class.0),
        Assumption::NoFinalizer(class) => compiled::Assumption::NoFinalizer(class.0),
        Assumption::CallSiteUnchanged(version) => compiled::Assumption::CallSiteUnchanged(version),
    }
}
