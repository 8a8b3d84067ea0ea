use minijvm_streams::compiled::{
    Dependency, FrameInfo, Metadata, MetadataBuilder, Monitor, RemovedObject, SafepointInfo, Value,
};
use minijvm_streams::{FieldRecord, FieldTable, LineTables, LineTablesBuilder, Transforms};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;

fn transforms() -> impl Strategy<Value = Transforms> {
    any::<(bool, bool)>().prop_map(|(suppress_zeros, pair_ints)| Transforms { suppress_zeros, pair_ints })
}

fn number() -> impl Strategy<Value = u32> {
    prop_oneof![4 => 0..3u32, 1 => 0..300u32, 1 => any::<u32>()]
}

fn short() -> impl Strategy<Value = u16> {
    number().prop_map(|number| number as u16)
}

fn line_table() -> impl Strategy<Value = Vec<(u16, u16)>> {
    (vec((short(), short()), 0..12), any::<bool>()).prop_map(|(mut entries, regular)| {
        if regular && !entries.is_empty() {
            entries.sort_unstable();
            entries[0].0 = 0;
        }
        entries
    })
}

fn pack_lines(methods: &[Vec<(u16, u16)>], transforms: Transforms) -> LineTables {
    let mut builder = LineTablesBuilder::new(transforms);
    methods.iter().for_each(|entries| builder.push_method(entries));
    builder.finish()
}

fn expected_line(entries: &[(u16, u16)], bci: u16) -> Option<u32> {
    let exact = entries.iter().find(|entry| entry.0 == bci);
    let nearest = entries.iter().filter(|entry| entry.0 < bci).max_by_key(|entry| entry.0);
    exact.or(nearest).map(|entry| entry.1.into())
}

fn field() -> impl Strategy<Value = FieldRecord> {
    (short(), short(), short(), number(), short(), short(), any::<(bool, bool)>()).prop_map(
        |(name, descriptor, access, offset, constant_value, signature, (stable, injected))| FieldRecord {
            name,
            descriptor,
            access,
            offset,
            constant_value,
            signature,
            stable,
            injected,
        },
    )
}

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        6 => Just(Value::Dead),
        6 => Just(Value::Reference(1)),
        1 => Just(Value::Null),
        1 => (number(), 0..4usize).prop_map(|(n, kind)| [Value::Reference, Value::Slot, Value::Object, Value::Removed][kind](n)),
        1 => (any::<i64>(), 0..64).prop_map(|(bits, shift)| Value::Constant(bits >> shift)),
    ]
}

fn frame() -> impl Strategy<Value = FrameInfo> {
    let monitor = (value(), any::<bool>()).prop_map(|(object, elided)| Monitor { object, elided });
    (number(), number(), any::<bool>(), vec(value(), 0..6), vec(value(), 0..3), vec(monitor, 0..2)).prop_map(
        |(method, bci, reexecute, mut locals, stack, monitors)| {
            while locals.pop_if(|value| *value == Value::Dead).is_some() {}
            FrameInfo { method, bci, reexecute, locals, stack, monitors }
        },
    )
}

fn safepoints() -> impl Strategy<Value = Vec<SafepointInfo>> {
    let object = (number(), vec(value(), 0..9)).prop_map(|(class, fields)| RemovedObject { class, fields });
    let slots = btree_set(prop_oneof![0..4u32, 0..200u32], 0..5);
    let notes = (number(), number()).prop_map(<[u32; 2]>::from);
    btree_map(0..5000u32, (notes, slots, vec(frame(), 1..4), vec(object, 0..2)), 0..50).prop_map(|by_pc| {
        let safepoint = |(pc, (notes, slots, frames, removed_objects))| SafepointInfo {
            pc,
            notes,
            reference_slots: Vec::from_iter(slots),
            frames,
            removed_objects,
        };
        by_pc.into_iter().map(safepoint).collect()
    })
}

fn pack(safepoints: &[SafepointInfo], dependencies: &[Dependency], transforms: Transforms) -> Metadata {
    let mut builder = MetadataBuilder::new(transforms);
    safepoints.iter().rev().for_each(|safepoint| builder.push_safepoint(safepoint.clone()));
    dependencies.iter().for_each(|&dependency| builder.push_dependency(dependency));
    builder.finish()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn lines_are_those_of_the_unpacked_tables(methods in vec(line_table(), 0..40), transforms in transforms()) {
        let tables = pack_lines(&methods, transforms);
        for (index, entries) in methods.iter().enumerate() {
            for bci in entries.iter().flat_map(|entry| [entry.0, entry.0.wrapping_add(1)]).chain([0]) {
                prop_assert_eq!(tables.line(index, bci.into()), expected_line(entries, bci));
            }
        }
        prop_assert_eq!(tables.line(methods.len(), 0), None);
        prop_assert_eq!(tables.sizes().plain, pack_lines(&methods, Transforms::NONE).sizes().packed);
    }

    #[test]
    fn fields_round_trip(fields in vec(field(), 0..20), transforms in transforms()) {
        let table = FieldTable::pack(&fields, transforms);
        prop_assert_eq!(table.len(), fields.len());
        prop_assert_eq!(table.sizes().plain, FieldTable::pack(&fields, Transforms::NONE).sizes().packed);
        prop_assert_eq!(table.iter().collect::<Vec<_>>(), fields);
    }

    #[test]
    fn safepoints_round_trip(safepoints in safepoints(), transforms in transforms()) {
        let metadata = pack(&safepoints, &[], transforms);
        prop_assert_eq!(&metadata.safepoints().map(|found| found.unpack()).collect::<Vec<_>>(), &safepoints);
        for pc in safepoints.iter().flat_map(|safepoint| [safepoint.pc, safepoint.pc + 1]).chain([0]) {
            let found = metadata.find(pc).map(|found| found.unpack());
            prop_assert_eq!(found.as_ref(), safepoints.iter().find(|safepoint| safepoint.pc == pc));
        }
        let sizes = metadata.sizes();
        let streams = [sizes.scopes, sizes.pc_table, sizes.reference_maps, sizes.dependencies];
        prop_assert_eq!(streams.iter().map(|stream| stream.packed).sum::<usize>(), metadata.packed_len());
        let plain = pack(&safepoints, &[], Transforms::NONE).packed_len();
        prop_assert_eq!(streams.iter().map(|stream| stream.plain).sum::<usize>(), plain);
    }

    #[test]
    fn dependencies_come_back_sorted_and_once(triples in vec((number(), number(), number()), 0..20), transforms in transforms()) {
        let mut given: Vec<_> = triples.into_iter().map(|(class, kind, member)| Dependency { class, kind, member }).collect();
        let read: Vec<_> = pack(&[], &given, transforms).dependencies().collect();
        given.sort_unstable();
        given.dedup();
        prop_assert_eq!(read, given);
    }
}

#[test]
fn equal_frames_locals_and_maps_are_stored_once() {
    let frame = |bci| FrameInfo { bci, locals: (0..50).map(Value::Slot).collect(), ..FrameInfo::default() };
    let at = |pc, frames| SafepointInfo { pc, frames, reference_slots: vec![3, 40], ..SafepointInfo::default() };
    let sizes = |safepoints: &[SafepointInfo]| pack(safepoints, &[], Transforms::BOTH).sizes();
    let one = sizes(&[at(1, vec![frame(1), frame(2)])]);
    let same = sizes(&[at(1, vec![frame(1), frame(2)]), at(2, vec![frame(1), frame(2)]), at(3, vec![frame(1)])]);
    assert_eq!((same.scopes, same.reference_maps), (one.scopes, one.reference_maps));
    let other_bci = sizes(&[at(1, vec![frame(1), frame(2)]), at(2, vec![frame(1), frame(3)])]);
    assert!(other_bci.scopes.packed <= one.scopes.packed + 9);
}

/// Each state differs a little from the last, and lists shrink and grow again, so chains of bases form and end.
#[test]
fn slowly_changing_states_round_trip_and_are_cheap() {
    let mut frame = FrameInfo { locals: (0..30).map(Value::Slot).collect(), ..FrameInfo::default() };
    let step = |pc: u32| {
        frame.bci = pc;
        frame.locals[pc as usize * 7 % 29] = if pc.is_multiple_of(3) { Value::Dead } else { Value::Reference(pc % 40) };
        frame.stack.truncate(pc as usize * 5 % 11);
        frame.stack.extend([Value::Dead, Value::Constant(pc.into())]);
        SafepointInfo { pc, frames: vec![frame.clone()], ..SafepointInfo::default() }
    };
    let safepoints: Vec<_> = (0..200).map(step).collect();
    for transforms in [Transforms::NONE, Transforms::ZEROS, Transforms::PAIRS, Transforms::BOTH] {
        let metadata = pack(&safepoints, &[], transforms);
        assert_eq!(metadata.safepoints().map(|found| found.unpack()).collect::<Vec<_>>(), safepoints);
        assert!(metadata.sizes().scopes.both < 200 * 25, "each has over 30 values: {:?}", metadata.sizes().scopes);
    }
}
