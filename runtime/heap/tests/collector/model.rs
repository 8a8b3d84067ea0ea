//! Applies operations both to the heap and to a model graph, and compares the two.
//!
//! An object carries its node's number as its identity hash. Its numeric fields hold what looks like a reference to an
//! object, to tempt the collector into changing them.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use minijvm_heap::*;
use proptest::prelude::*;

use crate::machine::*;

type Id = u32;
type Root = usize;

/// Root 0 holds an array of this length, through which objects live long and die at random.
const TABLE_LENGTH: usize = 1500;
const PINS: usize = 4;
const HUMONGOUS_LENGTH: usize = 140_000;

#[derive(Clone, Copy, Debug)]
pub enum Blueprint {
    Empty,
    Pair,
    Wide,
    References(usize),
    Ints(usize),
    /// A reference to what a root holds.
    Weak(Root),
    /// Alone keeps alive a new group, whose handle holds what a root holds.
    Loader(Root),
    MortalInstance(Root),
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Allocate(Root, Blueprint),
    /// Allocates straight into the table.
    Keep(usize, Blueprint),
    Store {
        into: Root,
        field: usize,
        from: Root,
    },
    Load {
        from: Root,
        field: usize,
        into: Root,
    },
    CopyElements {
        from: Root,
        into: Root,
        at: usize,
        count: usize,
    },
    Duplicate {
        from: Root,
        into: Root,
    },
    Forget(Root),
    /// Leaves a conservative word at some offset in a root's object.
    Pin {
        word: usize,
        root: Root,
        offset: usize,
    },
    /// Leaves a conservative word somewhere near it.
    Stray {
        root: Root,
        distance: usize,
    },
    Litter(usize),
    Collect(Cause),
}

fn blueprints() -> impl Strategy<Value = Blueprint> {
    use Blueprint::*;
    prop_oneof![
        100 => Just(Empty),
        600 => Just(Pair),
        100 => Just(Wide),
        150 => (0..12usize).prop_map(References),
        20 => (0..3000usize).prop_map(References),
        200 => (0..1500usize).prop_map(Ints),
        10 => (0..40_000usize).prop_map(Ints),
        1 => Just(References(HUMONGOUS_LENGTH)),
        1 => (HUMONGOUS_LENGTH..3 * HUMONGOUS_LENGTH).prop_map(Ints),
        100 => (1..ROOTS).prop_map(Weak),
        10 => (1..ROOTS).prop_map(Loader),
        10 => (1..ROOTS).prop_map(MortalInstance),
    ]
}

/// Everything but explicit collections.
pub fn mutations() -> impl Strategy<Value = Operation> {
    use Operation::*;
    let (any_root, own_root, index) = (0..ROOTS, 1..ROOTS, 0..HUMONGOUS_LENGTH);
    prop_oneof![
        20 => (own_root.clone(), blueprints()).prop_map(|(root, blueprint)| Allocate(root, blueprint)),
        20 => (index.clone(), blueprints()).prop_map(|(index, blueprint)| Keep(index, blueprint)),
        30 => (any_root.clone(), index.clone(), own_root.clone()).prop_map(|(into, field, from)| Store { into, field, from }),
        10 => (any_root.clone(), index.clone(), own_root.clone()).prop_map(|(from, field, into)| Load { from, field, into }),
        15 => (index.clone(), own_root.clone()).prop_map(|(field, into)| Load { from: 0, field, into }),
        3 => (any_root.clone(), any_root, index.clone(), 0..300usize)
            .prop_map(|(from, into, at, count)| CopyElements { from, into, at, count }),
        2 => (own_root.clone(), own_root.clone()).prop_map(|(from, into)| Duplicate { from, into }),
        3 => own_root.clone().prop_map(Forget),
        2 => (0..PINS, own_root.clone(), index).prop_map(|(word, root, offset)| Pin { word, root, offset }),
        1 => (own_root, 0..100_000usize).prop_map(|(root, distance)| Stray { root, distance }),
        2 => (0..2000usize).prop_map(Litter),
    ]
}

#[derive(Clone, Default)]
struct Node {
    /// Of the reference fields; empty for an array.
    offsets: &'static [usize],
    /// The fields that are not null, by offset.
    edges: HashMap<usize, Id>,
    /// A numeric field and its value.
    decoy: Option<(usize, u32)>,
    referent: Option<Id>,
    group_handle: Option<(Handle, Option<Id>)>,
}

pub struct Model<'a> {
    thread: &'a Thread,
    nodes: HashMap<Id, Node>,
    roots: [Option<Id>; ROOTS],
    pins: [Option<(Id, ObjRef)>; PINS],
    next_id: Id,
}

fn id_of(object: ObjRef) -> Id {
    (object.header().load(Relaxed) >> header::HASH_SHIFT & header::HASH_MASK) as Id
}

impl<'a> Model<'a> {
    pub fn new(thread: &'a Thread) -> Model<'a> {
        *thread.words.lock() = vec![0; PINS + 1];
        let mut model = Model { thread, nodes: HashMap::new(), roots: [None; ROOTS], pins: [None; PINS], next_id: 0 };
        model.reset();
        model
    }

    /// Lets go of all but the pinned objects.
    pub fn reset(&mut self) {
        (0..ROOTS).for_each(|root| self.set_root(root, None));
        self.apply(Operation::Allocate(0, Blueprint::References(TABLE_LENGTH)));
    }

    pub fn apply(&mut self, operation: Operation) {
        let thread = self.thread;
        match operation {
            Operation::Allocate(root, blueprint) => {
                let object = self.allocate(blueprint);
                self.set_root(root, Some(object));
            }
            Operation::Keep(index, blueprint) => {
                let object = self.allocate(blueprint);
                self.store(0, index, Some(object));
            }
            Operation::Store { into, field, from } => self.store(into, field, thread.root(from)),
            Operation::Load { from, field, into } => self.load(from, field, into),
            Operation::CopyElements { from, into, at, count } => self.copy_elements(from, into, at, count),
            Operation::Duplicate { from, into } => self.duplicate(from, into),
            Operation::Forget(root) => self.set_root(root, None),
            Operation::Pin { word, root, offset } => {
                let object = thread.root(root);
                self.pins[word] = object.map(|object| (id_of(object), object));
                thread.words.lock()[word] =
                    object.map_or(0, |object| object.address() + offset % thread.heap.size_of(object));
            }
            Operation::Stray { root, distance } => {
                thread.words.lock()[PINS] = thread.root(root).map_or(0, ObjRef::address) + distance
            }
            Operation::Litter(count) => (0..count).for_each(|_| _ = thread.instance(PAIR)),
            Operation::Collect(cause) => thread.collect(cause),
        }
        thread.poll();
    }

    fn set_root(&mut self, root: Root, object: Option<ObjRef>) {
        self.thread.set_root(root, object);
        self.roots[root] = object.map(id_of);
    }

    fn register(&mut self, object: ObjRef, node: Node) -> ObjRef {
        self.next_id = self.next_id % header::HASH_MASK as Id + 1;
        object.header().fetch_or(u64::from(self.next_id) << header::HASH_SHIFT, Relaxed);
        self.nodes.insert(self.next_id, node);
        object
    }

    fn allocate(&mut self, blueprint: Blueprint) -> ObjRef {
        let thread = self.thread;
        let instance = |class: Class, decoy_offset| (thread.instance(class), class.references, decoy_offset);
        let (object, offsets, decoy_offset) = match blueprint {
            Blueprint::Empty => instance(EMPTY, None),
            Blueprint::Pair | Blueprint::MortalInstance(_) => instance(PAIR, Some(12)),
            Blueprint::Wide => instance(WIDE, Some(260)),
            Blueprint::Loader(_) => instance(LOADER, None),
            Blueprint::Weak(_) => instance(reference_class(ReferenceKind::Weak), Some(20)),
            Blueprint::References(length) => (thread.array(REFERENCES, length), &[][..], None),
            Blueprint::Ints(length) => (thread.array(INTS, length), &[][..], length.checked_sub(1).map(element)),
        };
        let mut node =
            Node { offsets, decoy: decoy_offset.map(|offset| (offset, compress(Some(object)))), ..Node::default() };
        if let Some((offset, value)) = node.decoy {
            assert_eq!(number(object, offset), 0, "new objects are zeroed");
            set_number(object, offset, value);
        }
        match blueprint {
            Blueprint::Weak(root) => {
                thread.store(object, OFFSETS.referent as usize, thread.root(root));
                node.referent = self.roots[root];
            }
            Blueprint::Loader(root) | Blueprint::MortalInstance(root) => {
                let (group, class) = thread.machine.new_mortal_class();
                node.group_handle = Some((thread.heap.new_group_handle(group, thread.root(root)), self.roots[root]));
                match blueprint {
                    Blueprint::Loader(_) => set_number(object, GROUP_OFFSET, group.0),
                    _ => object.header().store(header::new(class.id), Relaxed),
                }
            }
            _ => {}
        }
        self.register(object, node)
    }

    /// The object in `root`, and the offset of one of its reference fields.
    fn field(&self, root: Root, field: usize) -> Option<(ObjRef, usize)> {
        let object = self.thread.root(root)?;
        let offsets = self.nodes[&id_of(object)].offsets;
        let offset = match object.class_id() {
            REFERENCES => element(field.checked_rem(object.array_length())?),
            _ => offsets[field.checked_rem(offsets.len())?],
        };
        Some((object, offset))
    }

    fn set_edge(&mut self, object: ObjRef, offset: usize, target: Option<Id>) {
        let edges = &mut self.nodes.get_mut(&id_of(object)).unwrap().edges;
        match target {
            Some(target) => edges.insert(offset, target),
            None => edges.remove(&offset),
        };
    }

    fn store(&mut self, into: Root, field: usize, value: Option<ObjRef>) {
        if let Some((object, offset)) = self.field(into, field) {
            self.thread.store(object, offset, value);
            self.set_edge(object, offset, value.map(id_of));
        }
    }

    fn load(&mut self, from: Root, field: usize, into: Root) {
        let Some((object, offset)) = self.field(from, field) else { return };
        let node = &self.nodes[&id_of(object)];
        let (value, expected) = match node.referent.and_then(|_| self.thread.referent(object)) {
            Some(referent) => (Some(referent), node.referent),
            None => (load(object, offset), node.edges.get(&offset).copied()),
        };
        assert_eq!(value.map(id_of), expected);
        self.set_root(into, value);
    }

    fn copy_elements(&mut self, from: Root, into: Root, at: usize, count: usize) {
        let array = |root| self.thread.root(root).filter(|object| object.class_id() == REFERENCES);
        let (Some(source), Some(target)) = (array(from), array(into)) else { return };
        let count = count.min(source.array_length()).min(target.array_length());
        let [first, first_target] =
            [(source, at), (target, at / 3)].map(|(array, at)| at % (array.array_length() - count + 1));
        // SAFETY: both ranges are within their arrays.
        unsafe { self.thread.mutator.copy_refs(source, element(first), target, element(first_target), count) };
        let edges = &self.nodes[&id_of(source)].edges;
        let copied: Vec<_> = (first..first + count).map(|index| edges.get(&element(index)).copied()).collect();
        (first_target..).zip(copied).for_each(|(index, edge)| self.set_edge(target, element(index), edge));
    }

    fn duplicate(&mut self, from: Root, into: Root) {
        let thread = self.thread;
        let copy = match thread.root(from).map(|object| (object.class_id(), object)) {
            Some((class @ (REFERENCES | INTS), original)) => thread.array(class, original.array_length()),
            Some((class, _)) if class == WIDE.id => thread.instance(WIDE),
            _ => return,
        };
        let original = thread.root(from).unwrap();
        // SAFETY: the copy is new, and of the original's class and size.
        unsafe { thread.heap.copy_object(&thread.mutator, original, copy) };
        let copy = self.register(copy, self.nodes[&id_of(original)].clone());
        self.set_root(into, Some(copy));
    }

    /// Compares all that is reachable, forgets the rest, and returns the reachable bytes. `exact` also requires the
    /// referents that are not strongly reachable to be cleared, as after a full collection with no stray word.
    pub fn check(&mut self, exact: bool) -> usize {
        let mut walk = Walk::default();
        (0..ROOTS).for_each(|root| walk.reach(self.thread.root(root), self.roots[root]));
        self.pins.iter().flatten().for_each(|&(id, object)| walk.reach(Some(object), Some(id)));
        walk.finish(self);
        let strong: HashSet<Id> = walk.seen.keys().copied().collect();
        while let Some((reference, referent, in_strong)) = walk.references.pop() {
            match load(reference, OFFSETS.referent as usize) {
                None => assert!(!(in_strong && strong.contains(&referent)), "a reachable referent was cleared"),
                Some(_) if exact => assert!(strong.contains(&referent), "an unreachable referent was kept"),
                Some(object) => {
                    walk.weakly = true;
                    walk.reach(Some(object), Some(referent));
                    walk.finish(self);
                }
            }
        }
        self.nodes.retain(|id, _| walk.seen.contains_key(id));
        walk.seen.values().map(|&object| self.thread.heap.size_of(object)).sum()
    }

    /// A stray word may keep any object, and so any referent.
    pub fn clear_stray_word(&self) {
        self.thread.words.lock()[PINS] = 0;
    }
}

#[derive(Default)]
struct Walk {
    seen: HashMap<Id, ObjRef>,
    unvisited: Vec<ObjRef>,
    /// Each with its referent's number, and whether it is itself strongly reachable.
    references: Vec<(ObjRef, Id, bool)>,
    weakly: bool,
}

impl Walk {
    fn reach(&mut self, object: Option<ObjRef>, expected: Option<Id>) {
        assert_eq!(object.map(id_of), expected, "a reference leads to the wrong object");
        if let Some(object) = object {
            match self.seen.insert(id_of(object), object) {
                Some(before) => assert_eq!(before, object, "an object exists twice"),
                None => self.unvisited.push(object),
            }
        }
    }

    fn finish(&mut self, model: &Model<'_>) {
        while let Some(object) = self.unvisited.pop() {
            let node = &model.nodes[&id_of(object)];
            let length = if object.class_id() == REFERENCES { object.array_length() } else { 0 };
            let offsets = node.offsets.iter().copied().chain((0..length).map(element));
            assert_eq!(offsets.filter_map(|offset| load(object, offset)).count(), node.edges.len());
            node.edges.iter().for_each(|(&offset, &target)| self.reach(load(object, offset), Some(target)));
            node.decoy.inspect(|&(offset, value)| assert_eq!(number(object, offset), value, "a number was changed"));
            node.group_handle.inspect(|(handle, held)| self.reach(handle.get(), *held));
            self.references.extend(node.referent.map(|referent| (object, referent, !self.weakly)));
        }
    }
}
