//! A graph as text.

use std::fmt::{Display, Formatter, Result, Write};

use super::{Access, Callee, Constant, Graph, Location, OnThrow, Op, Resume, StateId, Type, Value};
use crate::analysis::Loops;

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "graph of {}", self.method.0)?;
        if let Some(bci) = self.osr_bci {
            write!(out, " from {bci}")?;
        }
        writeln!(out)?;
        let (loops, mut last_state) = (Loops::new(self), None);
        for &block in &self.order {
            let data = &self[block];
            write!(out, "{block}:")?;
            if !data.predecessors.is_empty() {
                write!(out, " from {},", list(&data.predecessors))?;
            }
            let is_in_loop = loops.all.iter().any(|natural| loops.contains(natural, block));
            let (place, heat) = (if is_in_loop { ", in a loop" } else { "" }, if data.cold { ", cold" } else { "" });
            let bound = data.max_trips.map_or(String::new(), |trips| format!(", at most {trips} trips"));
            writeln!(out, " frequency {:.3}{place}{bound}{heat}", data.frequency)?;
            for value in data.values() {
                write!(out, "    {}", self.node_text(value))?;
                if Some(&value) == data.nodes.last() && !data.successors.is_empty() {
                    write!(out, " -> {}", list(&data.successors))?;
                }
                if let Some(state) = self[value].state {
                    write!(out, "  @{state}")?;
                    if last_state.replace(state) != Some(state) {
                        self.write_state(out, state)?;
                    }
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl Graph {
    pub(super) fn node_text(&self, value: Value) -> String {
        let node = &self[value];
        let result = if node.ty == Type::Void { String::new() } else { format!("{value}: {:?} = ", node.ty) };
        let inputs = list(node.inputs.iter().map(|&input| self.operand(input)));
        let on_throw = match node.on_throw {
            OnThrow::Deoptimize if node.op.may_throw() => ", deoptimizing if it throws",
            _ => "",
        };
        format!("{result}{} {inputs}", op_text(node.op)).trim_end().to_owned() + on_throw
    }

    fn operand(&self, value: Value) -> String {
        match self.as_constant(value) {
            None => value.to_string(),
            Some(Constant::I32(integer)) => integer.to_string(),
            Some(Constant::I64(integer)) => format!("{integer}L"),
            Some(Constant::F32(bits)) => format!("{:?}f", f32::from_bits(bits)),
            Some(Constant::F64(bits)) => format!("{:?}", f64::from_bits(bits)),
            Some(Constant::Zeros(_)) => "zeros".to_owned(),
            Some(Constant::Null) => "null".to_owned(),
            Some(Constant::Object(object)) => object.to_string(),
            Some(Constant::Class(class)) => class.name().to_string(),
            Some(Constant::ClassAddress(class)) => format!("&{}", class.name()),
            Some(Constant::Method(method)) => format!("&{}", method.0),
        }
    }

    fn write_state(&self, out: &mut Formatter, state: StateId) -> Result {
        let slot = |slot: &Option<Value>| slot.map_or("_".to_owned(), |value| self.operand(value));
        for frame in self.frames(state) {
            let when = if frame.resume == Resume::AfterCall { "in" } else { "at" };
            write!(out, " {{{} {when} {}: {}", frame.method.name(), frame.bci, list(frame.locals().iter().map(slot)))?;
            if !frame.stack().is_empty() {
                write!(out, "; stack {}", list(frame.stack().iter().map(slot)))?;
            }
            for monitor in &frame.monitors {
                write!(out, "; {} {}", if monitor.elided { "elided" } else { "locked" }, self.operand(monitor.object))?;
            }
            for object in &frame.removed {
                let fields =
                    object.fields.iter().map(|field| format!("+{} {}", field.offset, self.operand(field.value)));
                write!(out, "; {} is {}({})", object.identity, object.class.name(), list(fields))?;
            }
            write!(out, "}}")?;
        }
        Ok(())
    }
}

fn op_text(op: Op) -> String {
    let word = match op {
        Op::Parameter(index) => return format!("Parameter {index}"),
        Op::HeldMonitor(depth) => return format!("HeldMonitor {depth}"),
        Op::Binary(op) => return format!("{op:?}"),
        Op::Unary(op) => return format!("{op:?}"),
        Op::Convert(conversion) => return format!("Convert.{conversion:?}"),
        Op::Compare(condition) => return format!("Compare.{condition:?}"),
        Op::Select(condition) => return format!("Select.{condition:?}"),
        Op::Lane(lane) => return format!("Lane.{lane}"),
        Op::Vector(op) => return format!("Vector({op:?})"),
        Op::Load(access) => return format!("Load{}", access_text(access)),
        Op::Store(access, barriers) => {
            let (pre, post) = (if barriers.pre { ".pre" } else { "" }, if barriers.post { ".post" } else { "" });
            return format!("Store{pre}{post}{}", access_text(access));
        }
        Op::Atomic(access, op) => return format!("{op:?}{}", access_text(access)),
        Op::Fence(fence) => return format!("Fence.{fence:?}"),
        Op::New(class) => return format!("New {}", class.name()),
        Op::Call(Callee::Direct(method)) => return format!("Call {}", method.0),
        Op::Call(Callee::Virtual(method)) => return format!("CallVirtual {}", method.0),
        Op::Call(Callee::Interface(method)) => return format!("CallInterface {}", method.0),
        Op::Call(Callee::Jni(method)) => return format!("CallJni {}", method.0),
        Op::Call(Callee::Runtime(routine)) => return format!("CallRuntime {}", routine.name),
        Op::CallLeaf(leaf) => return format!("CallLeaf {}", leaf.name),
        Op::Guard(condition, guess) => return format!("Guard.{condition:?} ({:?} at {})", guess.reason, guess.bci),
        Op::Branch(condition) => return format!("Branch.{condition:?}"),
        Op::Deoptimize(guess) => return format!("Deoptimize ({:?} at {})", guess.reason, guess.bci),
        Op::Constant(_) => "Constant",
        Op::Phi => "Phi",
        Op::Hold => "Hold",
        Op::Removed => "Removed",
        Op::FusedMultiplyAdd => "FusedMultiplyAdd",
        Op::Order { .. } => "Order",
        Op::Splat => "Splat",
        Op::ClassOf => "ClassOf",
        Op::ArrayLength => "ArrayLength",
        Op::ClassAddress => "ClassAddress",
        Op::IsSubtype => "IsSubtype",
        Op::CurrentThread => "CurrentThread",
        Op::LogReferent => "LogReferent",
        Op::KeepAlive => "KeepAlive",
        Op::NewArray(_) => "NewArray",
        Op::MonitorEnter => "MonitorEnter",
        Op::MonitorExit => "MonitorExit",
        Op::Call(Callee::Foreign { is_critical: true }) => "CallCritical",
        Op::Call(Callee::Foreign { .. }) => "CallForeign",
        Op::Call(Callee::Indirect) => "CallIndirect",
        Op::Poll => "Poll",
        Op::TakeException => "TakeException",
        Op::Goto => "Goto",
        Op::Switch(_) => "Switch",
        Op::Catch => "Catch",
        Op::Return => "Return",
        Op::Unwind => "Unwind",
        Op::Unreachable => "Unreachable",
    };
    word.to_owned()
}

fn access_text(access: Access) -> String {
    let location = match access.location {
        Location::Field(_) => "field",
        Location::Final(_) => "final",
        Location::Element(_) => "element",
        Location::Immutable => "immutable",
        Location::Native => "native",
        Location::Any => "any",
    };
    format!("{} ({location} +{})", if access.ordered { ".ordered" } else { "" }, access.offset)
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    let mut text = String::new();
    for item in items {
        let _ = write!(text, "{}{item}", if text.is_empty() { "" } else { " " });
    }
    text
}
