//! What each instruction requires of a frame, and what it makes of it (JVMS 4.10.1.9).

use super::frame::Frame;
use super::types::Value;
use super::{Checked, Hierarchy, Method, Rejection, Verified, Verifier};
use crate::bytecode::{self, Instruction, InvokeKind};
use crate::pool::Tag;
use crate::{Kind, MemberRef, Type};

const BAD_OPERAND: &str = "Bad type on operand stack";

/// Pops an index and an array of `element`, and returns the type of what the array holds.
fn pop_array_element(frame: &mut Frame, element: Type) -> Checked<Value> {
    frame.pop(Kind::Int)?;
    let array = frame.pop(Kind::Reference)?;
    let component = match element.kind() {
        Some(Kind::Reference) if array == Value::Null => Some(Value::Null),
        Some(Kind::Reference) => array.reference_component(),
        kind => {
            let fits = [Value::Null, Value::primitive_array(element)].contains(&array)
                || (element == Type::Byte && array == Value::primitive_array(Type::Boolean));
            kind.filter(|_| fits).map(Value::of)
        }
    };
    component.ok_or_else(|| Rejection::because(BAD_OPERAND, format!("Expected an array of {}", element.java_name())))
}

/// Pops operands, last first, and pushes a primitive result if there is one.
#[inline]
fn operate(frame: &mut Frame, operands: &[Kind], result: Option<Kind>) -> Checked {
    operands.iter().rev().try_for_each(|&kind| frame.pop(kind).map(drop))?;
    result.map_or(Ok(()), |kind| frame.push(Value::of(kind)))
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Whether the instruction is a constructor call, which changes the locals even if it throws.
    pub(super) fn initializes(&self, instruction: Instruction) -> bool {
        let Instruction::Invoke(InvokeKind::Special, index) = instruction else { return false };
        self.pool.name_and_type(index).0 == "<init>"
    }

    pub(super) fn execute(&mut self, instruction: Instruction, method: &Method, frame: &mut Frame) -> Verified<H> {
        use Instruction::*;
        const INT: Kind = Kind::Int;
        const REFERENCE: Kind = Kind::Reference;
        self.charge(1)?;
        match instruction {
            Nop | Goto(_) => {}
            Jsr(_) | Ret(_) => return Err(Rejection::new("Bad instruction: subroutines have no stack maps").into()),
            Null => frame.push(Value::Null)?,
            Int(_) => frame.push(Value::Int)?,
            Long(_) => frame.push(Value::Long)?,
            Float(_) => frame.push(Value::Float)?,
            Double(_) => frame.push(Value::Double)?,
            Ldc(index) => frame.push(self.constant(index))?,
            Load(kind, index) => frame.push(frame.load(kind, index)?)?,
            Store(kind, index) => {
                let value = frame.pop(kind)?;
                self.charge(usize::from(index).saturating_sub(frame.locals.len()))?;
                frame.store(index, value);
            }
            Increment(index, _) => drop(frame.load(INT, index)?),
            ArrayLoad(element) => pop_array_element(frame, element).and_then(|value| frame.push(value))?,
            ArrayStore(element) => {
                self.pop_assignable(frame, element.kind().map_or(Value::Top, Value::of))?;
                pop_array_element(frame, element)?;
            }
            Stack(op) => frame.shuffle(op)?,
            Binary(kind, op) => operate(frame, &[kind, if op.is_shift() { INT } else { kind }], Some(kind))?,
            Negate(kind) => operate(frame, &[kind], Some(kind))?,
            Convert(from, to) => operate(frame, &[from], to.kind())?,
            CompareLong => operate(frame, &[Kind::Long; 2], Some(INT))?,
            CompareFloat { kind, .. } => operate(frame, &[kind; 2], Some(INT))?,
            IfZero(..) | Switch(_) => operate(frame, &[INT], None)?,
            IfInt(..) => operate(frame, &[INT; 2], None)?,
            IfNull(..) | MonitorEnter | MonitorExit => operate(frame, &[REFERENCE], None)?,
            IfReference(..) => operate(frame, &[REFERENCE; 2], None)?,
            Return(kind) => self.execute_return(kind, method, frame)?,
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.access_field(instruction, index, frame)?;
            }
            Invoke(kind, index) => self.invoke(kind, index, method, frame)?,
            InvokeDynamic(index) => {
                let result = self.pop_arguments(self.pool.descriptor_index(index), frame)?;
                result.map_or(Ok(()), |result| frame.push(result))?;
            }
            New(_) => {
                // An object from an earlier turn of a loop must not pass for this one.
                let object = Value::Uninitialized(self.bci as u16);
                self.charge(frame.view().slots())?;
                ensure!(!frame.stack.contains(&object), "Uninitialized object exists on backward branch");
                frame.replace(object, Value::Top);
                frame.push(object)?;
            }
            NewArray(element) => frame.pop(INT).and_then(|_| frame.push(Value::primitive_array(element)))?,
            NewReferenceArray(index) => {
                frame.pop(INT)?;
                frame.push(self.names.class_at(index).array())?;
            }
            NewMultiArray(index, count) => {
                (0..count).try_for_each(|_| frame.pop(INT).map(drop))?;
                frame.push(self.names.class_at(index))?;
            }
            ArrayLength => {
                let array = frame.pop(REFERENCE)?;
                ensure!(array == Value::Null || array.is_array(), "{BAD_OPERAND} in arraylength");
                frame.push(Value::Int)?;
            }
            Throw => drop(self.pop_assignable(frame, Value::THROWABLE)?),
            CheckCast(index) => {
                self.pop_assignable(frame, Value::OBJECT)?;
                frame.push(self.names.class_at(index))?;
            }
            InstanceOf(_) => {
                self.pop_assignable(frame, Value::OBJECT)?;
                frame.push(Value::Int)?;
            }
        }
        Ok(())
    }

    fn pop_assignable(&mut self, frame: &mut Frame, expected: Value) -> Verified<H, Value> {
        let value = frame.pop(expected.kind().expect("an operand's type is usable"))?;
        self.require_assignable(value, expected, BAD_OPERAND)?;
        Ok(value)
    }

    fn constant(&mut self, index: u16) -> Value {
        match self.pool.tag(index) {
            Tag::String => Value::STRING,
            Tag::Class => Value::CLASS,
            Tag::MethodHandle => Value::METHOD_HANDLE,
            Tag::MethodType => Value::METHOD_TYPE,
            Tag::Dynamic => self.names.field_at(self.pool.descriptor_index(index)),
            _ => self.pool.loadable_kind(index).map_or(Value::Top, Value::of),
        }
    }

    fn execute_return(&mut self, kind: Option<Kind>, method: &Method, frame: &mut Frame) -> Verified<H> {
        match (kind, method.signature.result) {
            (Some(kind), Some(result)) => self.require_assignable(frame.pop(kind)?, result, "Bad return type")?,
            (Some(_), None) => return Err(Rejection::new("Method does not expect a return value").into()),
            (None, Some(_)) => return Err(Rejection::new("Method expects a return value").into()),
            (None, None) => {
                let may_return = !frame.this_is_uninitialized || method.name != "<init>";
                ensure!(may_return, "Constructor must call super() or this() before return");
            }
        }
        Ok(())
    }

    fn access_field(&mut self, instruction: Instruction, index: u16, frame: &mut Frame) -> Verified<H> {
        let value = self.names.field_at(self.pool.descriptor_index(index));
        let is_store = matches!(instruction, Instruction::PutField(_) | Instruction::PutStatic(_));
        if is_store {
            self.pop_assignable(frame, value)?;
        }
        if let Instruction::GetField(_) | Instruction::PutField(_) = instruction {
            let field = &self.pool.member(index);
            let holder = self.names.class_at(field.class_index);
            let object = frame.pop(Kind::Reference)?;
            // A constructor may set its class's own fields before it calls another.
            let is_early_store = is_store
                && object == Value::UninitializedThis
                && holder == self.this
                && self.hierarchy.declares_field(field.name, field.descriptor);
            if !is_early_store {
                self.require_assignable(object, holder, BAD_OPERAND)?;
                self.check_protected(field, object)?;
            }
        }
        if !is_store {
            frame.push(value)?;
        }
        Ok(())
    }

    /// Returns the type of the call's result.
    fn pop_arguments(&mut self, descriptor: u16, frame: &mut Frame) -> Verified<H, Option<Value>> {
        let signature = self.names.signature(descriptor);
        self.charge(signature.parameters().len())?;
        for place in signature.parameters().rev() {
            self.pop_assignable(frame, self.names.parameter(place))?;
        }
        Ok(signature.result)
    }

    fn invoke(&mut self, kind: InvokeKind, index: u16, method: &Method, frame: &mut Frame) -> Verified<H> {
        let result = self.pop_arguments(self.pool.descriptor_index(index), frame)?;
        let callee = &self.pool.member(index);
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if callee.name == "<init>" => self.initialize(callee, method, frame)?,
            InvokeKind::Special => {
                self.check_special_holder(callee)?;
                self.pop_assignable(frame, self.this)?;
            }
            InvokeKind::Virtual | InvokeKind::Interface => {
                let holder = self.names.class_at(callee.class_index);
                let receiver = self.pop_assignable(frame, holder)?;
                if kind == InvokeKind::Virtual {
                    self.check_protected(callee, receiver)?;
                }
            }
        }
        Ok(result.map_or(Ok(()), |result| frame.push(result))?)
    }

    /// `invokespecial` reaches only the current class, its superclasses and its direct superinterfaces.
    fn check_special_holder(&mut self, callee: &MemberRef) -> Verified<H> {
        let class = self.class;
        self.charge(class.interfaces.len())?;
        let mut direct = [&class.this_class, &class.super_class].into_iter().chain(&class.interfaces);
        if direct.any(|&index| index != 0 && class.pool.class_name(index) == callee.class_name) {
            return Ok(());
        }
        let holder = self.names.class_at(callee.class_index);
        let is_supertype = self.is_assignable(self.this, holder)?;
        ensure!(is_supertype, "Bad invokespecial instruction: current class isn't assignable to reference class.");
        ensure!(
            !callee.is_interface,
            "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
        );
        Ok(())
    }

    fn initialize(&mut self, constructor: &MemberRef, method: &Method, frame: &mut Frame) -> Verified<H> {
        let holder = self.names.class_at(constructor.class_index);
        let object = frame.pop(Kind::Reference)?;
        let initialized = match object {
            Value::UninitializedThis => {
                let is_near = holder == self.this || self.class.super_name() == Some(constructor.class_name);
                ensure!(is_near, "Bad <init> method call");
                frame.this_is_uninitialized = false;
                self.this
            }
            Value::Uninitialized(bci) => {
                let Instruction::New(index) = bytecode::decode(&method.code.bytecode, bci.into()).0 else {
                    unreachable!("an uninitialized type names a `new`")
                };
                ensure!(self.names.class_at(index) == holder, "Call to wrong <init> method");
                self.check_protected(constructor, holder)?;
                holder
            }
            _ => return Err(Rejection::new("Bad operand type when invoking <init>").into()),
        };
        self.charge(frame.view().slots())?;
        frame.replace(object, initialized);
        Ok(())
    }
}
