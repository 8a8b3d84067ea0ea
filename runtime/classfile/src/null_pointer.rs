//! The message of a `NullPointerException` that the VM raised: what could not be done, and which expression was null.

use crate::bytecode::{self, Instruction, InvokeKind};
use crate::{Code, ConstantPool, Kind, Name, Type, descriptor, mutf8};

/// How many fields and arrays are followed back from the null value.
const MAX_DETAIL: usize = 5;
/// How many parts an expression may have in all. Array indices nest without using up detail.
const MAX_PARTS: usize = 100;
/// How many slots the search for an operand's source may copy before it gives up.
const MAX_WORK: usize = 4_000_000;

/// `None` if the instruction at `bci` dereferences nothing, as when a program makes the exception itself.
pub fn null_pointer_message(
    code: &Code,
    pool: &ConstantPool,
    descriptor: &Name,
    is_static: bool,
    bci: usize,
) -> Option<String> {
    use Instruction::*;
    let (instruction, _) = bytecode::try_decode(&code.bytecode, bci)?;
    let elements = |element: Type| if element == Type::Byte { "byte/boolean" } else { element.java_name() };
    let mut message = match instruction {
        ArrayLoad(element) => format!("Cannot load from {} array", elements(element)),
        ArrayStore(element) => format!("Cannot store to {} array", elements(element)),
        ArrayLength => "Cannot read the array length".to_owned(),
        Throw => "Cannot throw exception".to_owned(),
        MonitorEnter => "Cannot enter synchronized block".to_owned(),
        MonitorExit => "Cannot exit synchronized block".to_owned(),
        GetField(index) => format!("Cannot read field \"{}\"", member_name(pool, index)),
        PutField(index) => format!("Cannot assign field \"{}\"", member_name(pool, index)),
        Invoke(kind, index) if kind != InvokeKind::Static && pool.member(index).name != "<init>" => {
            format!("Cannot invoke \"{}\"", method_name(pool, index))
        }
        _ => return None,
    };

    let states = trace_sources(code, pool);
    let mut describer = Describer { code, pool, descriptor, is_static, states: &states, parts_left: MAX_PARTS };
    // The null value is the deepest operand.
    let depth = instruction.stack_effect(pool).0 - 1;
    if let Some(expression) = describer.operand(bci, depth, MAX_DETAIL) {
        let is_call = matches!(describer.source(bci, depth), Some((_, Invoke(..))));
        let lead = if is_call { "the return value of " } else { "" };
        message += &format!(" because {lead}\"{expression}\" is null");
    }
    Some(message)
}

fn member_name(pool: &ConstantPool, index: u16) -> String {
    mutf8::to_string(pool.member(index).name)
}

fn qualified_name(pool: &ConstantPool, index: u16) -> String {
    let class = match descriptor::dotted(pool.member(index).class_name).as_str() {
        "java.lang.Object" => "Object".to_owned(),
        "java.lang.String" => "String".to_owned(),
        name => name.to_owned(),
    };
    format!("{class}.{}", member_name(pool, index))
}

fn method_name(pool: &ConstantPool, index: u16) -> String {
    // Among parameters, `java` shortens any name that merely starts like these two.
    let shorten = |name: String| match name.strip_prefix("java.lang.") {
        Some(short) if short.starts_with("Object") || short.starts_with("String") => short.to_owned(),
        _ => name,
    };
    let parameters = descriptor::parameters(pool.member(index).descriptor);
    let parameters: Vec<String> = parameters.map(|parameter| shorten(descriptor::external_name(parameter))).collect();
    format!("{}({})", qualified_name(pool, index), parameters.join(", "))
}

/// What is known before one instruction.
#[derive(Clone, Default)]
struct State {
    /// The bci of the instruction that pushed each stack slot; `None` if that depends on the path.
    sources: Vec<Option<u16>>,
    /// Which of the first 64 locals were assigned on the way here.
    written: u64,
}

impl State {
    fn is_written(&self, local: u16) -> bool {
        local >= 64 || self.written >> local & 1 != 0
    }

    fn execute(&mut self, bci: usize, instruction: Instruction, pool: &ConstantPool) {
        let (popped, pushed) = instruction.stack_effect(pool);
        let operands = self.sources.split_off(self.sources.len().saturating_sub(popped));
        match instruction {
            Instruction::CheckCast(_) => self.sources.extend(operands),
            Instruction::Stack(op) => {
                self.sources.extend(op.shuffle().1.iter().map(|&index| operands.get(index).copied().flatten()));
            }
            Instruction::Store(kind, local) => {
                let slots: u64 = if kind.slots() == 2 { 0b11 } else { 0b1 };
                self.written |= slots.checked_shl(local.into()).unwrap_or(0);
            }
            _ => self.sources.extend(std::iter::repeat_n(Some(bci as u16), pushed.map_or(0, Kind::slots))),
        }
    }

    /// Makes this the state at `target`, forgetting the sources that an earlier path there disagrees with.
    fn flow_into(&self, target: &mut Option<State>) {
        let mut merged = self.clone();
        for (source, earlier) in merged.sources.iter_mut().zip(target.iter().flat_map(|state| &state.sources)) {
            *source = source.filter(|_| source == earlier);
        }
        *target = Some(merged);
    }
}

/// The state before each instruction, by bci. Like `java`, this sweeps the code only until all of it is reached,
/// which is less than a fixed point.
fn trace_sources(code: &Code, pool: &ConstantPool) -> Vec<Option<State>> {
    let mut states = vec![None; code.bytecode.len() + 1];
    states[0] = Some(State::default());
    for entry in &code.handlers {
        states[usize::from(entry.handler)] = Some(State { sources: vec![None], written: 0 });
    }
    let mut work = 0;
    loop {
        let (mut skipped, mut reached_more) = (false, false);
        for (bci, instruction, next) in bytecode::instructions(&code.bytecode) {
            let Some(mut state) = states[bci].clone() else {
                (skipped, work) = (true, work + 1);
                continue;
            };
            state.execute(bci, instruction, pool);
            let mut flow = |target: usize| {
                work += 1 + state.sources.len();
                if work <= MAX_WORK {
                    reached_more |= states[target].is_none();
                    state.flow_into(&mut states[target]);
                }
            };
            if instruction.falls_through() {
                flow(next);
            }
            instruction.for_each_target(|target| flow(target as usize));
        }
        if !skipped || !reached_more || work > MAX_WORK {
            return states;
        }
    }
}

struct Describer<'a> {
    code: &'a Code,
    pool: &'a ConstantPool,
    descriptor: &'a Name,
    is_static: bool,
    states: &'a [Option<State>],
    parts_left: usize,
}

impl<'a> Describer<'a> {
    /// The instruction that pushed the operand `depth` slots below the top of the stack at `bci`, after its own bci.
    fn source(&self, bci: usize, depth: usize) -> Option<(usize, Instruction<'a>)> {
        let source = usize::from((*self.states[bci].as_ref()?.sources.iter().nth_back(depth)?)?);
        Some((source, bytecode::decode(&self.code.bytecode, source).0))
    }

    /// That operand as an expression.
    fn operand(&mut self, bci: usize, depth: usize, detail: usize) -> Option<String> {
        use Instruction::*;
        self.parts_left = self.parts_left.checked_sub(1)?;
        let less_detail = detail.checked_sub(1)?;
        let (source, instruction) = self.source(bci, depth)?;
        Some(match instruction {
            Null => "null".to_owned(),
            Int(value) => value.to_string(),
            Load(Kind::Int | Kind::Reference, local) => {
                self.local_name(source, local, self.states[bci].as_ref()?.is_written(local))
            }
            ArrayLoad(Type::Int | Type::Reference) => {
                let [array, index] = [self.operand(source, 1, less_detail), self.operand(source, 0, detail)];
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            GetStatic(index) => qualified_name(self.pool, index),
            GetField(index) => {
                let object = self.operand(source, 0, less_detail).map_or(String::new(), |object| object + ".");
                object + &member_name(self.pool, index)
            }
            Invoke(_, index) => method_name(self.pool, index),
            _ => return None,
        })
    }

    fn local_name(&self, bci: usize, local: u16, is_written: bool) -> String {
        let named = self.code.local_variables.iter().find(|variable| {
            let start = usize::from(variable.start);
            variable.slot == local && (start..=start + usize::from(variable.length)).contains(&bci)
        });
        if let Some(variable) = named {
            return mutf8::to_string(self.pool.utf8(variable.name));
        }
        if !is_written {
            if !self.is_static && local == 0 {
                return "this".to_owned();
            }
            let mut end = usize::from(!self.is_static);
            let position = descriptor::parameters(self.descriptor).position(|parameter| {
                end += Type::of(parameter).slots();
                usize::from(local) < end
            });
            if let Some(position) = position {
                return format!("<parameter{}>", position + 1);
            }
        }
        format!("<local{local}>")
    }
}
