//! The record of one method's compiled code.

use std::ops::Range;

use vm::compiled::{Assumption, Fact, Image, Question, Stub, Symbol, Task, Term};

use crate::record::{Reader, Writer};

/// A fact's first token has the kind of each of its terms, and then its question.
const TERM_BITS: u32 = 3;

/// `own` is where the VM itself is loaded. `None` if the code names what another run could not find.
pub fn write(image: &Image, own: &Range<usize>) -> Option<Writer> {
    let mut out = Writer::default();
    // The class has been looked up already, but is among those that the code names.
    out.class(image.task.method.class())?;
    let flags = [image.catches, image.trusts_tables].map(u32::from);
    let sizes = [image.body, image.detours, image.frame_bytes, image.bytecode_bytes];
    sizes.into_iter().chain(flags).for_each(|token| out.token(token));
    out.bytes(&image.bytes);
    out.bytes(&image.safepoints);
    out.list(&image.facts, write_fact)?;
    let mut previous = 0;
    out.list(&image.symbols, |out, &(offset, symbol)| {
        out.token(offset - std::mem::replace(&mut previous, offset));
        write_symbol(out, symbol, own)
    })?;
    out.list(&image.assumptions, write_assumption)?;
    out.list(&image.methods, |out, method| out.method(method))?;
    out.list(&image.classes, |out, class| out.class(class))?;
    out.list(&image.objects, |out, &(number, keeper)| out.class(keeper).map(|()| out.token(number)))?;
    Some(out)
}

/// Every class of the record has been found.
pub fn read(from: &mut Reader, task: Task, own: &Range<usize>) -> Option<Image> {
    from.class().filter(|&class| class == task.method.class())?;
    let mut offset = 0u32;
    Some(Image {
        task,
        body: from.token()?,
        detours: from.token()?,
        frame_bytes: from.token()?,
        bytecode_bytes: from.token()?,
        catches: from.flag()?,
        trusts_tables: from.flag()?,
        bytes: from.bytes()?.to_vec(),
        safepoints: from.bytes()?.to_vec(),
        facts: from.list(read_fact)?,
        symbols: from.list(|from| {
            offset = offset.checked_add(from.token()?)?;
            Some((offset, read_symbol(from, own)?))
        })?,
        assumptions: from.list(read_assumption)?,
        methods: from.list(Reader::method)?,
        classes: from.list(Reader::class)?,
        objects: from.list(|from| from.class().and_then(|keeper| Some((from.token()?, keeper))))?,
    })
}

fn write_fact(out: &mut Writer, fact: &Fact) -> Option<()> {
    let terms = || fact.operands.into_iter().chain([fact.answer]);
    let kind_of = |term| match term {
        Term::Nothing => 0,
        Term::Class(_) => 1,
        Term::Method(_) => 2,
        Term::Object(_) => 3,
        Term::Number(number) => 4 + u32::from(number > u32::MAX.into()),
    };
    out.token(terms().rfold(fact.question as u32, |all, term| all << TERM_BITS | kind_of(term)));
    for term in terms() {
        match term {
            Term::Nothing => {}
            Term::Class(class) => out.class(class)?,
            Term::Method(method) => out.method(method)?,
            Term::Object(number) => out.token(number),
            Term::Number(number) if number > u32::MAX.into() => out.word(number),
            Term::Number(number) => out.token(number as u32),
        }
    }
    Some(())
}

fn read_fact(from: &mut Reader) -> Option<Fact> {
    let mut head: usize = from.token()?;
    let mut term = || {
        let kind = head % (1 << TERM_BITS);
        head >>= TERM_BITS;
        Some(match kind {
            0 => Term::Nothing,
            1 => Term::Class(from.class()?),
            2 => Term::Method(from.method()?),
            3 => Term::Object(from.token()?),
            4 => Term::Number(from.token()?),
            _ => Term::Number(from.word()?),
        })
    };
    Some(Fact { operands: [term()?, term()?, term()?], answer: term()?, question: *Question::ALL.get(head)? })
}

fn write_symbol(out: &mut Writer, symbol: Symbol, own: &Range<usize>) -> Option<()> {
    let (kind, small) = match symbol {
        Symbol::ClassId(_, shift) => (0, shift.into()),
        Symbol::Slot(index) => (1, index),
        Symbol::CardTable => (2, 0),
        Symbol::Class(_) => (3, 0),
        Symbol::Method(_) => (4, 0),
        Symbol::Stub(stub) => (5, stub as u32),
        Symbol::Call(stub) => (6, stub as u32),
        Symbol::Own(_) => (7, 0),
    };
    out.token(small << 3 | kind);
    match symbol {
        Symbol::ClassId(class, _) | Symbol::Class(class) => out.class(class),
        Symbol::Method(method) => out.method(method),
        Symbol::Own(address) => own.contains(&address).then(|| out.token((address - own.start) as u32)),
        _ => Some(()),
    }
}

fn read_symbol(from: &mut Reader, own: &Range<usize>) -> Option<Symbol> {
    let head: u32 = from.token()?;
    let stub = || Stub::ALL.get(head as usize >> 3).copied();
    Some(match head & 7 {
        0 => Symbol::ClassId(from.class()?, (head >> 3) as u8),
        1 => Symbol::Slot(head >> 3),
        2 => Symbol::CardTable,
        3 => Symbol::Class(from.class()?),
        4 => Symbol::Method(from.method()?),
        5 => Symbol::Stub(stub()?),
        6 => Symbol::Call(stub()?),
        _ => Symbol::Own(own.start.checked_add(from.token()?)?),
    })
}

fn write_assumption(out: &mut Writer, assumption: &Assumption) -> Option<()> {
    let mut kind = |kind: u32| out.token(kind);
    match *assumption {
        Assumption::NotOverridden(method) => {
            kind(0);
            out.method(method)
        }
        Assumption::NoSubclass(class) | Assumption::NoFinalizer(class) => {
            kind(if let Assumption::NoSubclass(_) = assumption { 1 } else { 2 });
            out.class(class)
        }
        _ => None,
    }
}

fn read_assumption(from: &mut Reader) -> Option<Assumption> {
    match from.token::<u32>()? {
        0 => from.method().map(Assumption::NotOverridden),
        1 => from.class().map(Assumption::NoSubclass),
        _ => from.class().map(Assumption::NoFinalizer),
    }
}
