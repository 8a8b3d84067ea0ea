//! Finding the instances of a class, for diagnostics. It traces the heap itself, so that it finds no dead object.

use heap::{GroupId, OBJECT_ALIGNMENT, RootVisitor};
use rustc_hash::FxHashMap;

use crate::{Class, ObjRef, Offset, ReferenceArray, Stopped, Thread, Type, classes};

/// How much of the heap one word of `Search::seen` covers.
const BYTES_IN_WORD: usize = OBJECT_ALIGNMENT * u64::BITS as usize;

/// A trace of the heap in a pause. It gives each object that has been reached, once.
#[derive(Default)]
pub struct Search {
    seen: FxHashMap<usize, u64>,
    pending: Vec<ObjRef>,
}

impl Search {
    #[inline]
    pub fn reach(&mut self, object: Option<ObjRef>) {
        let Some(object) = object else { return };
        let bit = 1 << (object.address() % BYTES_IN_WORD / OBJECT_ALIGNMENT);
        let word = self.seen.entry(object.address() / BYTES_IN_WORD).or_default();
        if std::mem::replace(word, *word | bit) & bit == 0 {
            self.pending.push(object);
        }
    }
}

impl Iterator for Search {
    type Item = ObjRef;

    fn next(&mut self) -> Option<ObjRef> {
        self.pending.pop()
    }
}

/// The slots that `visit` shows.
pub(crate) fn slots_of(visit: impl FnOnce(&mut dyn RootVisitor)) -> Vec<*mut u64> {
    struct Slots(Vec<*mut u64>);
    impl RootVisitor for Slots {
        fn slot(&mut self, slot: *mut u64) {
            self.0.push(slot);
        }

        fn group(&mut self, _: GroupId) {}
    }
    let mut slots = Slots(Vec::new());
    visit(&mut slots);
    slots.0
}

fn strong_fields(class: &'static Class, are_static: bool) -> impl Iterator<Item = Offset<Option<ObjRef>>> {
    let fields = class.fields().filter(move |it| it.is_static() == are_static && it.value_type() == Type::Reference);
    fields.filter(|field| !field.is_referent()).map(|field| Offset::new(field.offset()))
}

impl Stopped {
    /// What a thread keeps alive, each with the depth of the frame that holds it, if one does.
    pub fn references_of(&self, thread: &Thread) -> Vec<(ObjRef, Option<usize>)> {
        let depths: FxHashMap<_, _> = thread.slots_by_depth().into_iter().collect();
        // SAFETY: a root's slot holds null or an object.
        let read = |slot: *mut u64| Some((unsafe { ObjRef::from_word(*slot) }?, depths.get(&slot).copied()));
        slots_of(|visitor| thread.visit_roots(visitor)).into_iter().filter_map(read).collect()
    }

    /// The instances of `wanted` that threads or classes refer to, however indirectly.
    pub fn instances_of(&self, wanted: &Class) -> Vec<ObjRef> {
        let (mut search, mut found) = (Search::default(), Vec::new());
        self.threads().iter().flat_map(|it| self.references_of(it)).for_each(|root| search.reach(Some(root.0)));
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
