//! Sizes and edges under the JVM's rules and under MAT's.

use hprof::builder::DumpBuilder;
use source::Input;
use whyoom_heap::{Address, Heap, Model, Options, QuickHistogram, Strength, Value, ValueType};

fn open(bytes: &[u8], model: Model) -> Heap {
    Heap::open(&Input::from_bytes("test", bytes.to_vec()), &Options { model, ..Options::default() }).unwrap()
}

fn shallow(heap: &Heap, address: Address) -> u64 {
    heap.shallow(heap.find(address).unwrap())
}

#[test]
fn the_layout_is_the_one_that_unsafe_states() {
    for (array_base, reference, expected) in
        [(12, 4, [16, 24]), (16, 4, [24, 32]), (16, 8, [32, 40]), (24, 8, [32, 48])]
    {
        let mut dump = DumpBuilder::new();
        dump.set_static("jdk.internal.misc.Unsafe", "ARRAY_BYTE_BASE_OFFSET", Value::Long(array_base));
        dump.set_static("jdk.internal.misc.Unsafe", "ARRAY_OBJECT_INDEX_SCALE", Value::Int(reference));
        let pair = dump.instance("shop.Pair", &[("a", Address::NULL.into()), ("b", Address::NULL.into())]);
        dump.skip(1000);
        let array = dump.array(&[pair; 3]);
        let heap = open(&dump.finish(), Model::Jvm);
        assert_eq!([shallow(&heap, pair), shallow(&heap, array)], expected, "{array_base} {reference}");
    }
}

#[test]
fn padding_that_the_dump_omits_is_read_from_the_addresses() {
    let mut dump = DumpBuilder::new();
    let (thread, (), plain, ()) =
        (dump.instance("java.lang.Thread", &[]), dump.skip(256), dump.instance("shop.Plain", &[]), dump.skip(256));
    dump.zeros(1);
    let heap = open(&dump.finish(), Model::Jvm);
    assert_eq!([shallow(&heap, thread), shallow(&heap, plain)], [32 + 256, 16]);
}

#[test]
fn only_mat_lets_a_soft_reference_retain() {
    let mut dump = DumpBuilder::new();
    let data = dump.zeros(1000);
    let soft = dump.instance("java.lang.ref.SoftReference", &[("referent", data.into())]);
    dump.root(soft);
    let bytes = dump.finish();
    let (jvm, mat) = (open(&bytes, Model::Jvm), open(&bytes, Model::Mat));
    let retains = |heap: &Heap| heap.retained(heap.find(soft).unwrap()) - shallow(heap, soft);
    assert_eq!((retains(&jvm), retains(&mat)), (0, shallow(&mat, data)));
    assert_eq!(jvm.strength(jvm.find(data).unwrap()), Strength::Soft);
    assert_eq!(mat.totals().reachable().objects, jvm.totals().reachable().objects + 1, "MAT invents a boot loader");
}

#[test]
fn the_quick_histogram_agrees_with_the_index() {
    let mut dump = DumpBuilder::new();
    for length in 0..300 {
        let bytes = dump.zeros(length);
        dump.array(&vec![bytes; length]);
        dump.instance("shop.Order", &[("lines", bytes.into())]);
    }
    let bytes = dump.finish();
    let heap = open(&bytes, Model::Jvm);
    let quick = QuickHistogram::count(&Input::from_bytes("test", bytes), &Options::default()).unwrap();
    for name in ["byte[]", "java.lang.Object[]", "shop.Order"] {
        let indexed = heap.totals().of(heap.classes().named(name).unwrap()).with(Strength::Unreachable);
        assert_eq!(quick.rows.iter().find(|row| row.class == name).unwrap().instances, indexed, "{name}");
        assert_eq!(indexed.objects, 300);
    }
}

#[test]
fn a_long_array_keeps_its_order() {
    let mut dump = DumpBuilder::new();
    let elements: Vec<Address> = (0..20_000).map(|_| dump.zeros(0)).rev().collect();
    let array = dump.array(&elements);
    let heap = open(&dump.finish(), Model::Jvm);
    assert!(heap.targets(heap.find(array).unwrap()).iter().map(|element| heap.address(*element)).eq(elements));
}

#[test]
fn retained_sizes_pass_32_gibibytes() {
    const LENGTH: u32 = 2_000_000_000;
    let mut dump = DumpBuilder::new();
    let giants = [1, 2, 3].map(|number: u64| Address(number << 40));
    let owner = dump.array(&giants);
    dump.set_static("jdk.internal.misc.Unsafe", "ARRAY_BYTE_BASE_OFFSET", Value::Int(16));
    dump.set_static("jdk.internal.misc.Unsafe", "ARRAY_OBJECT_INDEX_SCALE", Value::Int(4));
    dump.root(owner);
    // Android's record for an array whose data is left out.
    let record = |giant: Address| {
        [&[0xC3][..], &giant.0.to_be_bytes(), &[0; 4], &LENGTH.to_be_bytes(), &[ValueType::Long as u8]].concat()
    };
    let segment = giants.map(record).concat();
    let mut bytes = dump.finish();
    let end = bytes.split_off(bytes.len() - 9);
    bytes.extend(
        [&[hprof::tag::SEGMENT, 0, 0, 0, 0][..], &(segment.len() as u32).to_be_bytes(), &segment, &end].concat(),
    );
    let heap = open(&bytes, Model::Jvm);
    assert_eq!(heap.retained(heap.find(owner).unwrap()), 32 + 3 * (16 + 8 * u64::from(LENGTH)));
}
