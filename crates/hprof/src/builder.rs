//! Writes a tiny dump for a test.
//!
//! ```text
//! let mut dump = DumpBuilder::new();
//! let order = dump.instance("shop.Order", &[("number", Value::Int(7))]);
//! dump.set_static("shop.Till", "last", order.into());
//! ```

use rustc_hash::FxHashMap;

use crate::entry::{CLASS, INSTANCE, OBJECT_ARRAY, PRIMITIVE_ARRAY};
use crate::{Address, Value, ValueType, tag};

impl From<Address> for Value {
    fn from(address: Address) -> Self {
        Self::Object(address)
    }
}

type NamedValues = Vec<(String, Value)>;

struct Class {
    name: String,
    address: Address,
    superclass: Option<usize>,
    loader: Address,
    fields: Vec<(String, ValueType)>,
    statics: NamedValues,
}

/// Builds a 64-bit dump with compressed references. Classes are defined on first use, by the boot loader.
pub struct DumpBuilder {
    pub written_ms: u64,
    top: u64,
    names: FxHashMap<String, u64>,
    /// The latest class of each name.
    by_name: FxHashMap<String, usize>,
    classes: Vec<Class>,
    instances: Vec<(Address, usize, NamedValues)>,
    records: Vec<u8>,
    heap: Vec<u8>,
    serial: u32,
}

impl Default for DumpBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl DumpBuilder {
    pub fn new() -> Self {
        let mut dump = Self {
            written_ms: 1_700_000_000_000,
            top: 0x7_0000_0000,
            names: FxHashMap::default(),
            by_name: FxHashMap::default(),
            classes: Vec::new(),
            instances: Vec::new(),
            records: Vec::new(),
            heap: Vec::new(),
            serial: 0,
        };
        let reference = ValueType::Object;
        dump.class_index("java.lang.Class");
        dump.define("java.lang.ClassLoader", "java.lang.Object", Address::NULL, &[("parent", reference)]);
        let thread_fields = ["name", "target", "contextClassLoader", "threadLocals"].map(|name| (name, reference));
        dump.define("java.lang.Thread", "java.lang.Object", Address::NULL, &thread_fields);
        dump.define("java.lang.ref.Reference", "java.lang.Object", Address::NULL, &[("referent", reference)]);
        for strength in ["Soft", "Weak", "Final", "Phantom"] {
            dump.define(&format!("java.lang.ref.{strength}Reference"), "java.lang.ref.Reference", Address::NULL, &[]);
        }
        dump
    }

    /// Defines a class; from now on its name means this one. Gives the address of the class object.
    pub fn define(&mut self, name: &str, superclass: &str, loader: Address, fields: &[(&str, ValueType)]) -> Address {
        let superclass = (name != superclass).then(|| self.class_index(superclass));
        let address = self.allocate(96);
        let fields = fields.iter().map(|(name, value_type)| ((*name).to_owned(), *value_type)).collect();
        self.by_name.insert(name.to_owned(), self.classes.len());
        self.classes.push(Class { name: name.to_owned(), address, superclass, loader, fields, statics: Vec::new() });
        address
    }

    pub fn set_static(&mut self, class: &str, field: &str, value: Value) {
        let class = self.class_index(class);
        self.classes[class].statics.push((field.to_owned(), value));
    }

    /// Adds an instance. Fields that its class lacks are added to it; fields that are left out are zero.
    pub fn instance(&mut self, class: &str, values: &[(&str, Value)]) -> Address {
        let class = self.class_index(class);
        for (name, value) in values {
            if !self.fields(class).any(|(known, _)| known == name) {
                self.classes[class].fields.push(((*name).to_owned(), value.value_type()));
            }
        }
        let size: usize = self.fields(class).map(|(_, value_type)| value_type.width(crate::IdSize::Four)).sum();
        let address = self.allocate(12 + size as u64);
        self.instances.push((
            address,
            class,
            values.iter().map(|(name, value)| ((*name).to_owned(), *value)).collect(),
        ));
        address
    }

    /// Changes a field of an earlier instance, as a cycle needs.
    pub fn set(&mut self, instance: Address, field: &str, value: Value) {
        if let Ok(at) = self.instances.binary_search_by_key(&instance, |(address, ..)| *address) {
            self.instances[at].2.insert(0, (field.to_owned(), value));
        }
    }

    pub fn array(&mut self, elements: &[Address]) -> Address {
        let class = self.class_index("[Ljava.lang.Object;");
        let address = self.allocate(16 + 4 * elements.len() as u64);
        self.start_object(OBJECT_ARRAY, address);
        self.heap.extend((elements.len() as u32).to_be_bytes());
        self.heap.extend(self.classes[class].address.0.to_be_bytes());
        self.heap.extend(elements.iter().flat_map(|element| element.0.to_be_bytes()));
        address
    }

    /// Adds a primitive array from its big-endian bytes.
    pub fn primitives(&mut self, element: ValueType, data: &[u8]) -> Address {
        self.class_index(&format!("{}[]", element.name()));
        let address = self.allocate(16 + data.len() as u64);
        self.start_object(PRIMITIVE_ARRAY, address);
        self.heap.extend(((data.len() / element.width(crate::IdSize::Eight)) as u32).to_be_bytes());
        self.heap.push(element as u8);
        self.heap.extend(data);
        address
    }

    pub fn zeros(&mut self, length: usize) -> Address {
        self.primitives(ValueType::Byte, &vec![0; length])
    }

    /// Adds a string of ASCII text.
    pub fn string(&mut self, text: &str) -> Address {
        let value = self.primitives(ValueType::Byte, text.as_bytes());
        self.instance("java.lang.String", &[("value", value.into()), ("coder", Value::Byte(0))])
    }

    pub fn list(&mut self, elements: &[Address]) -> Address {
        let array = self.array(elements);
        self.instance(
            "java.util.ArrayList",
            &[("elementData", array.into()), ("size", Value::Int(elements.len() as i32))],
        )
    }

    /// Makes `object` a JNI global root.
    pub fn root(&mut self, object: Address) {
        self.heap.push(0x01);
        self.heap.extend([object.0, 0].iter().flat_map(|id| id.to_be_bytes()));
    }

    /// Adds a live thread. `frames` are `pkg.Class.method` with their locals, the innermost first.
    pub fn thread(&mut self, name: &str, values: &[(&str, Value)], frames: &[(&str, &[Address])]) -> Address {
        let name = self.string(name);
        let thread = self.instance("java.lang.Thread", &[&[("name", name.into())], values].concat());
        self.serial += 1;
        let serial = self.serial;
        self.thread_root(0x08, thread, serial, serial);
        let mut trace = [serial, serial, frames.len() as u32].map(u32::to_be_bytes).concat();
        for (depth, (method, locals)) in (0..).zip(frames) {
            let (class, method) = method.rsplit_once('.').unwrap_or(("java.lang.Object", method));
            let id = u64::from(serial) << 32 | u64::from(depth);
            let ids = [id, self.name(method), self.name("()V"), self.name("Source.java")].map(u64::to_be_bytes);
            let numbers = [self.class_index(class) as u32 + 1, 1].map(u32::to_be_bytes);
            write_record(&mut self.records, tag::FRAME, &[ids.concat(), numbers.concat()].concat());
            trace.extend(id.to_be_bytes());
            for local in *locals {
                self.thread_root(0x03, *local, serial, depth);
            }
        }
        write_record(&mut self.records, tag::TRACE, &trace);
        thread
    }

    /// Leaves a hole in the address space.
    pub fn skip(&mut self, bytes: u64) {
        self.allocate(bytes);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut heap = Vec::new();
        let mut loads = Vec::new();
        for index in 0..self.classes.len() {
            self.write_class(index, &mut loads, &mut heap);
        }
        for (address, class, values) in &self.instances {
            let mut body = Vec::new();
            for (name, value_type) in self.fields(*class) {
                let zero = value_type.read(&[], 0, crate::IdSize::Eight);
                write_value(&mut body, values.iter().find(|(given, _)| given == name).map_or(zero, |given| given.1));
            }
            heap.push(INSTANCE);
            heap.extend(
                [&address.0.to_be_bytes()[..], &[0; 4], &self.classes[*class].address.0.to_be_bytes()].concat(),
            );
            heap.extend((body.len() as u32).to_be_bytes());
            heap.extend(body);
        }
        let mut file = [&b"JAVA PROFILE 1.0.2\0"[..], &8u32.to_be_bytes(), &self.written_ms.to_be_bytes()].concat();
        for (text, id) in &self.names {
            write_record(&mut file, tag::UTF8, &[&id.to_be_bytes(), text.as_bytes()].concat());
        }
        file.extend(loads);
        file.extend(&self.records);
        write_record(&mut file, tag::SEGMENT, &heap);
        write_record(&mut file, tag::SEGMENT, &self.heap);
        write_record(&mut file, tag::HEAP_END, &[]);
        file
    }

    fn write_class(&mut self, index: usize, loads: &mut Vec<u8>, heap: &mut Vec<u8>) {
        let Class { address, superclass, loader, .. } = self.classes[index];
        let name = self.name(&self.classes[index].name.replace('.', "/"));
        let load = [&(index as u32 + 1).to_be_bytes()[..], &address.0.to_be_bytes(), &[0; 4], &name.to_be_bytes()];
        write_record(loads, tag::LOAD_CLASS, &load.concat());

        let superclass = superclass.map_or(0, |superclass| self.classes[superclass].address.0);
        heap.push(CLASS);
        heap.extend(
            [&address.0.to_be_bytes()[..], &[0; 4], &superclass.to_be_bytes(), &loader.0.to_be_bytes()].concat(),
        );
        heap.extend([0; 4 * 8 + 4 + 2]);
        heap.extend((self.classes[index].statics.len() as u16).to_be_bytes());
        for (name, value) in self.classes[index].statics.clone() {
            heap.extend(self.name(&name).to_be_bytes());
            heap.push(value.value_type() as u8);
            write_value(heap, value);
        }
        heap.extend((self.classes[index].fields.len() as u16).to_be_bytes());
        for (name, value_type) in self.classes[index].fields.clone() {
            heap.extend(self.name(&name).to_be_bytes());
            heap.push(value_type as u8);
        }
        if loader.is_null() {
            heap.push(0x05);
            heap.extend(address.0.to_be_bytes());
        }
    }

    fn fields(&self, class: usize) -> impl Iterator<Item = &(String, ValueType)> {
        std::iter::successors(Some(class), |class| self.classes[*class].superclass)
            .flat_map(|class| &self.classes[class].fields)
    }

    fn class_index(&mut self, name: &str) -> usize {
        if !self.by_name.contains_key(name) {
            self.define(name, "java.lang.Object", Address::NULL, &[]);
        }
        self.by_name[name]
    }

    fn name(&mut self, text: &str) -> u64 {
        let next = self.names.len() as u64 + 1;
        *self.names.entry(text.to_owned()).or_insert(next)
    }

    fn allocate(&mut self, size: u64) -> Address {
        let address = Address(self.top);
        self.top += size.next_multiple_of(8);
        address
    }

    fn start_object(&mut self, tag: u8, address: Address) {
        self.heap.push(tag);
        self.heap.extend(address.0.to_be_bytes());
        self.heap.extend([0; 4]);
    }

    fn thread_root(&mut self, tag: u8, object: Address, thread: u32, detail: u32) {
        self.heap.push(tag);
        self.heap.extend([&object.0.to_be_bytes()[..], &thread.to_be_bytes(), &detail.to_be_bytes()].concat());
    }
}

fn write_record(out: &mut Vec<u8>, tag: u8, body: &[u8]) {
    out.extend([tag, 0, 0, 0, 0]);
    out.extend((body.len() as u32).to_be_bytes());
    out.extend(body);
}

fn write_value(out: &mut Vec<u8>, value: Value) {
    let bits = match value {
        Value::Object(address) => address.0,
        Value::Float(number) => number.to_bits().into(),
        Value::Double(number) => number.to_bits(),
        whole => whole.integer().unwrap_or(0).cast_unsigned(),
    };
    out.extend(&bits.to_be_bytes()[8 - value.value_type().width(crate::IdSize::Eight)..]);
}
