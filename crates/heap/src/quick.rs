//! A histogram of all objects, reachable or not, in one pass and with no index.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hprof::{Address, ClassDump, Fetch, IdSize, Item, Outline, Sequential, Span, ValueType, Window, read_entry};
use rustc_hash::FxHashMap;
use source::Input;

use crate::classes::{CLASS, UNKNOWN, UNKNOWN_ARRAY, primitive_array_name};
use crate::jvm::{ClassSizes, LayoutHints, NO_GAP};
use crate::parallel::each_task;
use crate::{ClassId, Classes, Layout, Options, Result, Tally};

/// Padding repeats with the length after at most this many elements.
const LARGEST_ALIGNMENT: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct QuickHistogram {
    pub rows: Vec<QuickRow>,
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct QuickRow {
    pub class: String,
    /// Null for the boot loader.
    pub loader: Address,
    pub instances: Tally,
}

#[derive(Default)]
struct Counts {
    /// By class: how many, and the smallest distance to the next record's address.
    instances: FxHashMap<Address, (u64, u64)>,
    object_arrays: FxHashMap<Address, Lengths>,
    primitive_arrays: [Lengths; 8],
    classes: Vec<ClassDump>,
    hints: Vec<(Span, LayoutHints)>,
    is_damaged: bool,
}

/// Enough about the lengths of arrays to sum their sizes once the layout is known.
struct Lengths {
    elements: u64,
    by_remainder: Box<[u64; LARGEST_ALIGNMENT]>,
}

impl QuickHistogram {
    /// A plain file is read on all cores; anything else as a stream, with no temporary file.
    pub fn count(input: &Input, options: &Options) -> Result<Self> {
        hprof::Header::parse(input.head())?;
        let (outline, parts) =
            if input.is_in_place() { count_file(input, options)? } else { count_stream(input, options)? };
        let mut warnings = [input.warnings(), outline.warnings.clone()].concat();
        if outline.is_cut || parts.iter().any(|part| part.is_damaged) {
            warnings.push("The dump is incomplete: it is cut short or damaged, so the counts are too low.".to_owned());
        }
        Ok(Self { rows: rows(&outline, parts, options)?, warnings })
    }
}

fn count_file(input: &Input, options: &Options) -> Result<(Outline, Vec<Counts>)> {
    let (file, mut spans, done) = (input.stored()?, Vec::new(), AtomicU64::new(0));
    let outline =
        Outline::read(&mut Window::new(&file), Some(file.len()), options.dump, |_, span, _| spans.push(span))?;
    let workers = each_task(
        spans.len(),
        || (Window::new(&file), Counts::default()),
        |(window, counts), task| {
            counts.add_span(window, spans[task], outline.header.id_size);
            options.progress.report("Counting objects", done.fetch_add(1, Relaxed), spans.len() as u64);
        },
    );
    let parts = workers.into_iter().map(|(mut window, counts)| window.check().map(|()| counts));
    Ok((outline, parts.collect::<std::io::Result<_>>()?))
}

fn count_stream(input: &Input, options: &Options) -> Result<(Outline, Vec<Counts>)> {
    let mut counts = Counts::default();
    options.progress.report("Counting objects", 0, 0);
    let outline = Outline::read(
        &mut Window::new(Sequential::new(input.stream()?)),
        None,
        options.dump,
        |window, span, id_size| {
            counts.add_span(window, span, id_size);
        },
    )?;
    Ok((outline, vec![counts]))
}

fn rows(outline: &Outline, mut parts: Vec<Counts>, options: &Options) -> Result<Vec<QuickRow>> {
    let mut dumps: Vec<ClassDump> = parts.iter_mut().flat_map(|part| std::mem::take(&mut part.classes)).collect();
    let classes = Classes::new(outline, &mut dumps)?;
    let ids: FxHashMap<Address, ClassId> =
        classes.iter().take(dumps.len()).map(|(id, class)| (class.address, id)).collect();
    let unknown = (classes.basic(UNKNOWN), classes.basic(UNKNOWN_ARRAY));

    let mut spans: Vec<_> = parts.iter().flat_map(|part| &part.hints).collect();
    spans.sort_by_key(|(span, _)| span.start);
    let mut hints = LayoutHints::default();
    spans.into_iter().for_each(|(_, next)| hints.append(next));
    let layout = Layout::new(options.model, outline.header.id_size, &hints, &classes);

    let (mut tallies, mut gaps) = (vec![Tally::default(); classes.count()], vec![NO_GAP; classes.count()]);
    for (class, (count, gap)) in parts.iter().flat_map(|part| &part.instances) {
        let class = ids.get(class).unwrap_or(&unknown.0).index();
        tallies[class].objects += count;
        gaps[class] = gaps[class].min(if hints.are_addresses() { *gap } else { NO_GAP });
    }
    let sizes = ClassSizes::new(&layout, &classes, &gaps);
    tallies.iter_mut().zip(&sizes.instance).for_each(|(tally, size)| tally.bytes = tally.objects * size);
    let class_objects = Tally { objects: dumps.len() as u64, bytes: sizes.class_object[..dumps.len()].iter().sum() };
    tallies[classes.basic(CLASS).index()].add(class_objects);
    for part in &parts {
        for (class, lengths) in &part.object_arrays {
            tallies[ids.get(class).unwrap_or(&unknown.1).index()].add(lengths.tally(&layout, ValueType::Object));
        }
        for (element, lengths) in ValueType::PRIMITIVES.into_iter().zip(&part.primitive_arrays) {
            tallies[classes.basic(&primitive_array_name(element)).index()].add(lengths.tally(&layout, element));
        }
    }
    let used = classes.iter().zip(tallies).filter(|(_, tally)| tally.objects > 0);
    let rows: Vec<_> = used
        .map(|((_, class), instances)| QuickRow { class: class.name.clone(), loader: class.loader_address, instances })
        .collect();
    if rows.is_empty() { Err(hprof::Error::NoHeap.into()) } else { Ok(rows) }
}

impl Counts {
    fn add_span<F: Fetch>(&mut self, window: &mut Window<F>, span: Span, id_size: IdSize) {
        let (mut at, mut hints) = (span.start, LayoutHints::default());
        // An instance is counted at the next record, whose address bounds its size.
        let mut previous: Option<(Address, Address)> = None;
        while at < span.end {
            let Ok(entry) = read_entry(window, at, span.end, id_size) else {
                self.is_damaged = true;
                break;
            };
            at = entry.end;
            let (address, instance_of) = match entry.item {
                Item::Instance { address, class } => (address, Some(class)),
                Item::ObjectArray { address, class, length } => {
                    hints.see_object_array(address, length);
                    self.object_arrays.entry(class).or_default().add(length);
                    (address, None)
                }
                Item::PrimitiveArray { address, element, length } => {
                    self.primitive_arrays[element as usize - ValueType::Boolean as usize].add(length);
                    (address, None)
                }
                Item::Class(class) => {
                    self.classes.push(*class);
                    continue;
                }
                Item::Root(_) | Item::Marker => continue,
            };
            hints.see(address);
            if let Some((earlier, class)) = std::mem::replace(&mut previous, instance_of.map(|class| (address, class)))
            {
                self.add_instance(class, address.0.wrapping_sub(earlier.0));
            }
        }
        if let Some((_, class)) = previous {
            self.add_instance(class, NO_GAP);
        }
        self.hints.push((span, hints));
    }

    #[inline(always)]
    fn add_instance(&mut self, class: Address, gap: u64) {
        let (count, smallest_gap) = self.instances.entry(class).or_insert((0, NO_GAP));
        *count += 1;
        *smallest_gap = gap.min(*smallest_gap);
    }
}

impl Default for Lengths {
    fn default() -> Self {
        Self { elements: 0, by_remainder: Box::new([0; LARGEST_ALIGNMENT]) }
    }
}

impl Lengths {
    #[inline(always)]
    fn add(&mut self, length: u32) {
        self.elements += u64::from(length);
        self.by_remainder[length as usize % LARGEST_ALIGNMENT] += 1;
    }

    fn tally(&self, layout: &Layout, element: ValueType) -> Tally {
        let width = layout.width(element);
        let overhead = |(length, count): (u64, &u64)| count * (layout.array_size(element, length) - length * width);
        let overheads: u64 = (0..).zip(self.by_remainder.iter()).map(overhead).sum();
        Tally { objects: self.by_remainder.iter().sum(), bytes: self.elements * width + overheads }
    }
}
