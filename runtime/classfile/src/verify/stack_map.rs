//! Expanding the `StackMapTable` attribute (JVMS 4.7.4) into whole frames.

use std::ops::Range;

use super::frame::{Frame, FrameView};
use super::structure::Structure;
use super::types::Value;
use super::{Checked, Fault, Hierarchy, Rejection, Verifier};
use crate::Code;
use crate::bytecode::{self, Instruction};
use crate::parse::reader::{Reader, Truncated};
use crate::pool::Tag;

// The kinds of entry. Those below the reserved ones also give the offset; the distance from `SAME_FAR` is the number of
// locals to chop or to append.
const ONE_ON_STACK: u8 = 64;
const FIRST_RESERVED: u8 = 128;
const ONE_ON_STACK_FAR: u8 = 247;
const FIRST_CHOP: u8 = 248;
const SAME_FAR: u8 = 251;
const FULL: u8 = 255;

#[derive(Default)]
pub(super) struct StackMap {
    /// By ascending bci.
    entries: Vec<Entry>,
    /// An entry that leaves the locals as they were shares them with the one before.
    values: Vec<Value>,
}

struct Entry {
    bci: usize,
    locals: Range<usize>,
    stack: Range<usize>,
    this_is_uninitialized: bool,
}

impl StackMap {
    pub fn bcis(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.bci)
    }

    pub fn at(&self, bci: usize) -> Option<FrameView<'_>> {
        let entry = &self.entries[self.entries.binary_search_by_key(&bci, |entry| entry.bci).ok()?];
        Some(FrameView {
            locals: &self.values[entry.locals.clone()],
            stack: &self.values[entry.stack.clone()],
            this_is_uninitialized: entry.this_is_uninitialized,
        })
    }

    fn keep(&mut self, values: &[Value]) -> Range<usize> {
        self.values.extend_from_slice(values);
        self.values.len() - values.len()..self.values.len()
    }
}

fn malformed(problem: &str) -> Box<Rejection> {
    Rejection::of(Fault::UnreadableStackMap, format_args!("StackMapTable format error: {problem}"))
}

fn unfitting(problem: &str) -> Box<Rejection> {
    Rejection::format_error(format_args!("StackMapTable format error: {problem}"))
}

impl From<Truncated> for Box<Rejection> {
    fn from(_: Truncated) -> Box<Rejection> {
        malformed("access beyond the end of attribute")
    }
}

/// Removes the last local, which may take two slots.
fn chop(locals: &mut Vec<Value>) -> Checked {
    locals.pop().ok_or_else(|| unfitting("bad chop"))?;
    locals.pop_if(|previous| previous.is_wide());
    Ok(())
}

struct Input<'a> {
    reader: Reader<'a>,
    code: &'a Code,
    structure: &'a Structure,
}

impl<H: Hierarchy> Verifier<'_, H> {
    pub(super) fn read_stack_map(&mut self, code: &Code, structure: &Structure, entry: &Frame) -> Checked<StackMap> {
        let mut map = StackMap::default();
        let Some(bytes) = code.stack_map.as_deref().filter(|bytes| !bytes.is_empty()) else { return Ok(map) };
        let mut input = Input { reader: Reader::new(bytes), code, structure };
        let mut frame = entry.clone();
        let mut earliest = 0;
        for _ in 0..input.reader.u16()? {
            let (offset, same_locals) = self.read_frame(&mut input, &mut frame)?;
            if frame.locals.len() > code.max_locals.into() || frame.stack.len() > code.max_stack.into() {
                return Err(unfitting("bad type array size"));
            }
            self.bci = earliest + usize::from(offset);
            ensure!(structure.starts_instruction(self.bci), "StackMapTable error: bad offset");
            earliest = self.bci + 1;

            let kept = map.values.len();
            let (locals, uninitialized_local) = match map.entries.last() {
                Some(last) if same_locals => (last.locals.clone(), frame.this_is_uninitialized),
                _ => (map.keep(&frame.locals), frame.locals.contains(&Value::UninitializedThis)),
            };
            frame.this_is_uninitialized = uninitialized_local;
            let stack = map.keep(&frame.stack);
            self.charge_for_keeping(map.values.len() - kept)?;
            let this_is_uninitialized = uninitialized_local || frame.stack.contains(&Value::UninitializedThis);
            map.entries.push(Entry { bci: self.bci, locals, stack, this_is_uninitialized });
        }
        if input.reader.is_empty() { Ok(map) } else { Err(malformed("wrong attribute size")) }
    }

    /// Applies one entry to the previous `frame`. Returns its offset, and whether it left the locals alone.
    fn read_frame(&mut self, input: &mut Input, frame: &mut Frame) -> Checked<(u16, bool)> {
        let kind = input.reader.u8()?;
        let offset = match kind {
            ..FIRST_RESERVED => u16::from(kind % ONE_ON_STACK),
            FIRST_RESERVED..ONE_ON_STACK_FAR => return Err(malformed("reserved frame type")),
            _ => input.reader.u16()?,
        };
        let (new_locals, mut stack_values) = match kind {
            ..ONE_ON_STACK => (0, 0),
            ONE_ON_STACK..=ONE_ON_STACK_FAR => (0, 1),
            FIRST_CHOP..SAME_FAR => (kind..SAME_FAR).try_for_each(|_| chop(&mut frame.locals)).map(|()| (0, 0))?,
            SAME_FAR..FULL => (u16::from(kind - SAME_FAR), 0),
            FULL => {
                frame.locals.clear();
                (input.reader.u16()?, 0)
            }
        };
        for _ in 0..new_locals {
            frame.append_local(self.read_value(input)?);
        }
        if kind == FULL {
            stack_values = input.reader.u16()?;
        }
        frame.stack.clear();
        for _ in 0..stack_values {
            let value = self.read_value(input)?;
            frame.push(value).map_err(|_| unfitting("bad type array size"))?;
        }
        Ok((offset, kind < FIRST_CHOP || kind == SAME_FAR))
    }

    fn read_value(&mut self, input: &mut Input) -> Checked<Value> {
        Ok(match input.reader.u8()? {
            0 => Value::Top,
            1 => Value::Int,
            2 => Value::Float,
            3 => Value::Double,
            4 => Value::Long,
            5 => Value::Null,
            6 => Value::UninitializedThis,
            7 => match input.reader.u16()? {
                index if self.pool.tag(index) == Tag::Class => self.names.class_at(index),
                _ => return Err(malformed("bad class index")),
            },
            8 => {
                let bci = input.reader.u16()?;
                let starts = input.structure.starts_instruction(bci.into());
                let Some((Instruction::New(index), _)) =
                    starts.then(|| bytecode::decode(&input.code.bytecode, bci.into()))
                else {
                    return Err(unfitting("bad offset for Uninitialized"));
                };
                // The constructor's call may come before the `new` is checked.
                self.check_constant(index, &[Tag::Class])?;
                Value::Uninitialized(bci)
            }
            _ => return Err(malformed("bad verification type")),
        })
    }
}
