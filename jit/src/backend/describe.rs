//! Turns the state at each site, and the places of its values, into the records of the metadata streams.

use heap::ARRAY_DATA_OFFSET;
use streams::compiled::{self as packed, FrameInfo, SafepointInfo};
use vm::compiled::{Guess, Symbol, instance_fields};

use super::Failure;
use super::locate::Places;
use super::machine::{Locations, locations_of};
use super::tables::Tables;
use crate::ir::{self, Constant, FrameState, Graph, Op, RemovedObject, Resume, Type, Value};

/// Describes one site.
pub struct Describer<'a, 't> {
    pub graph: &'a Graph,
    pub tables: &'a mut Tables<'t>,
    /// The state of the site's node.
    pub state: &'a FrameState,
    /// Finds a value that is neither constant nor removed.
    pub places: &'a dyn Fn(Value) -> Result<Places, Failure>,
    pub frame_bytes: u32,
    /// Gathers the places that the record names, and those of them that the collector updates.
    pub named: Locations,
    pub references: Locations,
}

impl Describer<'_, '_> {
    /// `held` has all the references that the collector must find.
    pub fn describe(&mut self, pc: u32, held: &[Value]) -> Result<SafepointInfo, Failure> {
        let (graph, state) = (self.graph, self.state);
        let frames = std::iter::successors(Some(state), |frame| frame.caller.map(|caller| &graph.states[caller]));
        let mut frames = frames.map(|frame| self.frame(frame)).collect::<Result<Vec<_>, _>>()?;
        frames.reverse();
        let mut reference_slots = Vec::with_capacity(held.len());
        for &reference in held.iter().filter(|&&value| graph[value].ty == Type::Ref) {
            let copies = (self.places)(reference)?;
            copies.iter().for_each(|&place| self.references |= locations_of(place));
            reference_slots.extend(copies.iter().map(|place| place.slot(self.frame_bytes)));
        }
        Ok(SafepointInfo {
            pc,
            notes: [0, 0],
            reference_slots,
            frames,
            removed_objects: state.removed.iter().map(|object| self.removed(object)).collect::<Result<_, _>>()?,
        })
    }

    pub fn guess_notes(&mut self, guess: ir::Guess) -> packed::Notes {
        let scope = (self.tables.method_index(self.state.method), self.state.bci);
        Guess::notes(guess.reason as u8, (self.tables.method_index(guess.method), guess.bci), scope)
    }

    fn frame(&mut self, frame: &FrameState) -> Result<FrameInfo, Failure> {
        let monitors = frame.monitors.iter();
        let monitors = monitors.map(|it| Ok(packed::Monitor { object: self.value(it.object)?, elided: it.elided }));
        Ok(FrameInfo {
            monitors: monitors.collect::<Result<_, _>>()?,
            method: self.tables.method_index(frame.method),
            bci: frame.bci,
            reexecute: frame.resume == Resume::Reexecute,
            locals: self.values(frame.locals())?,
            stack: self.values(frame.stack())?,
        })
    }

    fn values(&mut self, slots: &[Option<Value>]) -> Result<Vec<packed::Value>, Failure> {
        let mut values = Vec::with_capacity(slots.len());
        for slot in slots {
            values.push(slot.map_or(Ok(packed::Value::Dead), |value| self.value(value))?);
        }
        Ok(values)
    }

    fn value(&mut self, value: Value) -> Result<packed::Value, Failure> {
        Ok(match self.graph[value].op {
            Op::Constant(Constant::I32(int)) => packed::Value::Constant(int.into()),
            Op::Constant(Constant::I64(long)) => packed::Value::Constant(long),
            Op::Constant(Constant::F32(bits)) => packed::Value::Constant((bits as i32).into()),
            Op::Constant(Constant::F64(bits)) => packed::Value::Constant(bits as i64),
            Op::Constant(Constant::Class(class)) => self.symbol(Symbol::ClassId(class.0, 0)),
            Op::Constant(Constant::ClassAddress(class)) => self.symbol(Symbol::Class(class.0)),
            Op::Constant(Constant::Method(method)) => self.symbol(Symbol::Method(method.0)),
            Op::Constant(Constant::Null) => packed::Value::Null,
            Op::Constant(Constant::Object(object)) => packed::Value::Object(self.tables.object_index(object)),
            Op::Removed => {
                let index = self.state.removed.iter().position(|object| object.identity == value);
                packed::Value::Removed(index.expect("a state lists the removed objects that it names") as u32)
            }
            _ if self.graph[value].ty == Type::Ref => packed::Value::Reference(self.slot(value)?),
            _ => packed::Value::Slot(self.slot(value)?),
        })
    }

    fn symbol(&mut self, symbol: Symbol) -> packed::Value {
        packed::Value::Constant(self.tables.value_for_this_run(symbol))
    }

    fn slot(&mut self, value: Value) -> Result<u32, Failure> {
        let place = (self.places)(value)?[0];
        self.named |= locations_of(place);
        Ok(place.slot(self.frame_bytes))
    }

    /// An array lists every element, and an instance its fields up to the last that is not zero. An array of primitives
    /// that was written in whole words has null, its length and those words.
    fn removed(&mut self, object: &RemovedObject) -> Result<packed::RemovedObject, Failure> {
        let is_wide = |field: &ir::RemovedField| field.storage.shift() > object.class.element_shift;
        if let Some(length) = object.length.filter(|_| object.fields.iter().any(is_wide)) {
            let head = [packed::Value::Null, packed::Value::Constant(length.into())].map(Ok);
            let fields = head
                .into_iter()
                .chain(object.fields.iter().map(|it| self.value(it.value)))
                .collect::<Result<_, _>>()?;
            return Ok(packed::RemovedObject { class: self.tables.class_index(object.class), fields });
        }
        let mut fields = vec![packed::Value::Dead; object.length.unwrap_or(0) as usize];
        for field in &object.fields {
            let offset = field.offset as usize;
            let index = match object.length {
                Some(_) => Some((offset - ARRAY_DATA_OFFSET) >> object.class.element_shift),
                None => instance_fields(object.class.0).position(|declared| declared.offset() as usize == offset),
            };
            let index = index.ok_or(Failure::Declined("a removed object is written between its fields"))?;
            fields.resize(fields.len().max(index + 1), packed::Value::Dead);
            fields[index] = self.value(field.value)?;
        }
        Ok(packed::RemovedObject { class: self.tables.class_index(object.class), fields })
    }
}
