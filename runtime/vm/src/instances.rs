//! Finding the instances of a class, for diagnostics. It traces the heap itself, so that it finds no dead object.

use heap::{GroupId, OBJECT_ALIGNMENT, RootVisitor};
use rustc_hash::FxHashMap;

use crate::{Class, ObjRef, Offset, ReferenceArray, Stopped, Type, classes};

/// How much of the heap one word of `Search::seen` covers.
const BYTES_IN_WORD: usize = OBJECT_ALIGNMENT * u64::BITS as usize;

#[derive(Default)]
struct Search {
    seen: FxHashMap<usize, u64>,
    pending: Vec<ObjRef>,
}

impl Search {
    fn reach(&mut self, object: Option<ObjRef>) {
        let Some(object) = object else { return };
        let bit = 1 << (object.address() % BYTES_IN_WORD / OBJECT_ALIGNMENT);
        let word = self.seen.entry(object.address() / BYTES_IN_WORD).or_default();
        if std::mem::replace(word, *word | bit) & bit == 0 {
            self.pending.push(object);
        }
    }
}

impl RootVisitor for Search {
    fn slot(&mut self, slot: *mut u64) {
        // SAFETY: a root's slot holds null or an object.
        self.reach(unsafe { ObjRef::from_word(*slot) });
    }

    fn group(&mut self, _: GroupId) {}
}

fn strong_fields(class: &'static Class, are_static: bool) -> impl Iterator<Item = Offset<Option<ObjRef>>> {
    let fields = class.fields().filter(move |it| it.is_static() == are_static && it.value_type() == Type::Reference);
    fields.filter(|field| !field.is_referent()).map(|field| Offset::new(field.offset()))
}

impl Stopped {
    /// The instances of `wanted` that threads or classes refer to, however indirectly.
    pub fn instances_of(&self, wanted: &Class) -> Vec<ObjRef> {
        let (mut search, mut found) = (Search::default(), Vec::new());
        self.threads().iter().for_each(|thread| thread.visit_roots(&mut search));
        Class::all().into_iter().for_each(|class| search.reach(class.mirror.get()));
        let mut layouts = FxHashMap::<_, Vec<_>>::default();
        while let Some(object) = search.pending.pop() {
            let class = Class::of(object);
            // SAFETY: the fields below are those of the object's class, or the statics of the class that it mirrors.
            let load = |field: Offset<Option<ObjRef>>| unsafe { field.get(object) };
            if class.element_type() == Some(Type::Reference) {
                ReferenceArray::of(object).iter().for_each(|element| search.reach(element));
            } else if classes::CLASS.is(class) && crate::fields::CLASS_RECORD.get(object) != 0 {
                strong_fields(Class::of_mirror(object), true).for_each(|field| search.reach(load(field)));
            }
            let layout = || class.ancestors().flat_map(|class| strong_fields(class, false)).collect();
            layouts.entry(class).or_insert_with(layout).iter().for_each(|field| search.reach(load(*field)));
            if class.is_subtype_of(wanted) {
                found.push(object);
            }
        }
        found
    }
}
