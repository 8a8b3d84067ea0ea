use minijvm_unsigned5::{
    CommonPairs, Error, PairBits, Reader, Transforms, Writer, decode, encode, encoded_len, unzigzag, zigzag,
};
use proptest::collection::vec;
use proptest::prelude::*;

const VECTORS: [(u32, &[u8]); 11] = [
    (0, &[0x01]),
    (190, &[0xBF]),
    (191, &[0xC0, 0x01]),
    (1_000, &[0xE9, 0x0D]),
    (12_414, &[0xFF, 0xBF]),
    (12_415, &[0xC0, 0xC0, 0x01]),
    (794_750, &[0xFF, 0xFF, 0xBF]),
    (794_751, &[0xC0, 0xC0, 0xC0, 0x01]),
    (50_864_254, &[0xFF, 0xFF, 0xFF, 0xBF]),
    (50_864_255, &[0xC0, 0xC0, 0xC0, 0xC0, 0x01]),
    (4_294_967_295, &[0xC0, 0xFE, 0xFD, 0xFD, 0xFD]),
];

#[test]
fn tokens_match_hotspots_encoding() {
    for (value, expected) in VECTORS {
        let mut bytes = Vec::new();
        encode(value, &mut bytes);
        assert_eq!(bytes, expected);
        assert_eq!(encoded_len(value), expected.len());
        assert_eq!(decode(&mut &bytes[..]), Ok(value));
    }
}

#[test]
fn damage_is_named() {
    assert_eq!(decode(&mut &[][..]), Err(Error::Truncated));
    assert_eq!(decode(&mut &[0xC0][..]), Err(Error::Truncated));
    assert_eq!(decode(&mut &[0xC0, 0][..]), Err(Error::ZeroByte));
    assert_eq!(decode(&mut &[0xC1, 0xFE, 0xFD, 0xFD, 0xFD][..]), Err(Error::Overflow));
    assert_eq!(Reader::new(&[1], 2, Transforms::NONE).read(), Err(Error::Truncated));
    let mut reader = Reader::new(&[0xC0, 0x01], 0, Transforms::ZEROS);
    reader.begin_sparse();
    assert_eq!(reader.read(), Err(Error::UnknownCommand));
}

fn sparse(tokens: &[u32], transforms: Transforms) -> Vec<u8> {
    let mut writer = Writer::new(transforms);
    writer.begin_sparse();
    tokens.iter().for_each(|&token| writer.push(token));
    writer.finish()
}

#[test]
fn zeros_cost_a_bit_or_less() {
    assert_eq!(sparse(&[0, 5, 0, 0, 6], Transforms::ZEROS), [1 + 0b01101, 1 + 5, 1 + 6]);
    assert_eq!(sparse(&[0; 38], Transforms::ZEROS).len(), 1);
    assert_eq!(sparse(&[], Transforms::ZEROS), []);
}

#[test]
fn a_small_pair_is_one_token() {
    let mut writer = Writer::new(Transforms::PAIRS);
    writer.push_pair(PairBits::new(2), 2, 10);
    writer.push_pair(PairBits::new(2), 7, 10);
    assert_eq!(writer.finish(), [1 + (10 << 2 | 2), 1 + (10 << 2 | 3), 1 + (7 - 3)]);
}

#[derive(Clone, Debug, PartialEq)]
enum Item {
    Token(u32),
    Pair(u32, (u32, u32)),
    Tagged(u32, Option<(u32, u32)>),
}

impl Item {
    fn write(&self, writer: &mut Writer) {
        match *self {
            Self::Token(token) => writer.push(token),
            Self::Pair(bits, (short, long)) => writer.push_pair(PairBits::new(bits), short, long),
            Self::Tagged(bits, tagged) => writer.push_tagged(PairBits::new(bits), tagged),
        }
    }

    fn read_alike(&self, reader: &mut Reader) -> Result<Self, Error> {
        Ok(match *self {
            Self::Token(_) => Self::Token(reader.read()?),
            Self::Pair(bits, _) => Self::Pair(bits, reader.read_pair(PairBits::new(bits))?),
            Self::Tagged(bits, _) => Self::Tagged(bits, reader.read_tagged(PairBits::new(bits))?),
        })
    }
}

/// A dense head, then a sparse tail.
type Record = (Vec<Item>, Vec<Item>);

fn write(records: &[Record], transforms: Transforms) -> (Vec<u8>, Vec<usize>) {
    let mut writer = Writer::new(transforms);
    let mut offsets = Vec::new();
    for (head, tail) in records {
        offsets.push(writer.begin_record());
        head.iter().for_each(|item| item.write(&mut writer));
        writer.begin_sparse();
        tail.iter().for_each(|item| item.write(&mut writer));
    }
    (writer.finish(), offsets)
}

fn read_alike((head, tail): &Record, reader: &mut Reader) -> Result<Record, Error> {
    reader.begin_record();
    let head = head.iter().map(|item| item.read_alike(reader)).collect::<Result<_, _>>()?;
    reader.begin_sparse();
    Ok((head, tail.iter().map(|item| item.read_alike(reader)).collect::<Result<_, _>>()?))
}

fn token() -> impl Strategy<Value = u32> {
    prop_oneof![Just(0), 0..8u32, (any::<u32>(), 0..32).prop_map(|(v, s)| v >> s), (0..32).prop_map(|s| u32::MAX >> s)]
}

/// Stretches of zeros and of other tokens, long enough to need every command.
fn stretches() -> impl Strategy<Value = Vec<u32>> {
    vec((token(), prop_oneof![1..3usize, 1..90usize]), 0..12)
        .prop_map(|runs| runs.into_iter().flat_map(|(token, len)| vec![token; len]).collect())
}

fn record() -> impl Strategy<Value = Record> {
    let item = || {
        prop_oneof![
            token().prop_map(Item::Token),
            (1..=16u32, (token(), token())).prop_map(|(bits, pair)| Item::Pair(bits, pair)),
            (1..=16u32, token(), token()).prop_map(|(bits, tag, x)| Item::Tagged(bits, (tag != 0).then_some((tag, x)))),
        ]
    };
    let runs = stretches().prop_map(|tokens| tokens.into_iter().map(Item::Token).collect());
    (vec(item(), 0..4), prop_oneof![vec(item(), 0..30), runs])
}

fn transforms() -> impl Strategy<Value = Transforms> {
    any::<(bool, bool)>().prop_map(|(suppress_zeros, pair_ints)| Transforms { suppress_zeros, pair_ints })
}

proptest! {
    #[test]
    fn zigzag_round_trips(value: i32) {
        prop_assert_eq!(unzigzag(zigzag(value)), value);
    }

    #[test]
    fn records_read_back_in_order_and_from_any_start(records in vec(record(), 0..6), transforms in transforms()) {
        let (bytes, offsets) = write(&records, transforms);
        prop_assert!(!bytes.contains(&0));
        let mut in_order = Reader::new(&bytes, 0, transforms);
        for (record, offset) in records.iter().zip(offsets) {
            prop_assert_eq!(&read_alike(record, &mut in_order)?, record);
            prop_assert_eq!(&read_alike(record, &mut Reader::new(&bytes, offset, transforms))?, record);
        }
        prop_assert!(in_order.rest().is_empty());
    }

    #[test]
    fn common_pairs_take_a_byte_and_the_rest_read_back(
        pair in prop_oneof![(0..5u32, 0..130u32), (token(), token())],
        transforms in transforms(),
    ) {
        static COMMON: CommonPairs = CommonPairs::new(3, &[0..100, 0..0, 29..120]);
        let mut writer = Writer::new(transforms);
        writer.push_common(&COMMON, pair.0, pair.1);
        let bytes = writer.finish();
        prop_assert_eq!(Reader::new(&bytes, 0, transforms).read_common(&COMMON), Ok(pair));
        prop_assert_eq!(bytes.len() == 1, transforms.pair_ints && matches!(pair, (0, ..100) | (2, 29..120)));
    }

    #[test]
    fn suppression_costs_a_byte_at_worst(tokens in stretches()) {
        prop_assert!(sparse(&tokens, Transforms::ZEROS).len() <= sparse(&tokens, Transforms::NONE).len() + 1);
    }

    #[test]
    fn pairing_costs_a_token_at_worst(bits in 1..=16u32, pair in (token(), token())) {
        let record = [(vec![Item::Pair(bits, pair)], vec![])];
        let growth = if pair.1 < u32::MAX >> bits { bits.div_ceil(6) as usize + 1 } else { 5 };
        prop_assert!(write(&record, Transforms::PAIRS).0.len() <= write(&record, Transforms::NONE).0.len() + growth);
    }

    #[test]
    fn a_truncated_record_is_an_error(record in record(), transforms in transforms(), cut: prop::sample::Index) {
        let (bytes, _) = write(std::slice::from_ref(&record), transforms);
        prop_assume!(!bytes.is_empty());
        let mut reader = Reader::new(&bytes[..cut.index(bytes.len())], 0, transforms);
        prop_assert_eq!(read_alike(&record, &mut reader), Err(Error::Truncated));
    }

    #[test]
    fn what_is_read_from_any_bytes_is_well_formed(bytes: Vec<u8>, shape in record(), transforms in transforms()) {
        let mut reader = Reader::new(&bytes, 0, transforms);
        if read_alike(&shape, &mut reader).is_ok() {
            prop_assert!(!bytes[..bytes.len() - reader.rest().len()].contains(&0));
        }
    }
}
