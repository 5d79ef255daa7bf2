//! From a dump to its index, in two passes over the file.

mod assemble;
mod edges;
mod link;
mod plans;
mod survey;

use hprof::{Address, Damage, Header, Outline, ValueType};

use self::survey::{Found, Survey};
use crate::addresses::{AddressMap, AddressSet, Inserter};
use crate::cache::Writer;
use crate::classes::{CLASS, LOADER};
use crate::dominators::{Referrers, Search};
use crate::graph::Graph;
use crate::index::Index;
use crate::roots::Roots;
use crate::{
    Bits, ClassKind, Classes, Cuts, Error, Layout, MAX_OBJECTS, Model, Options, Paths, Result, Root, RootKind, Totals,
};

const PEAK_BYTES_PER_OBJECT: u64 = 40;

/// An index between the passes.
struct Draft<'a> {
    file: &'a source::Stored,
    options: &'a Options,
    header: Header,
    dumps_in_file: usize,
    is_cut: bool,
    warnings: Vec<String>,
    found: Found,
    classes: Classes,
    layout: Layout,
    addresses: AddressMap,
    roots: Roots,
}

/// Each part goes to `cache` once it is final, and from then on takes no memory of the process's own.
pub(crate) fn index(file: &source::Stored, options: &Options, cache: &mut Writer) -> Result<Index> {
    let mut draft = Draft::survey(file, options)?;
    let (mut graph, mut anchors) = draft.assemble(cache)?;
    let referrers = Referrers::count(&graph)?;
    let warnings = draft.make_up_for_damage(&graph, &referrers.some);
    let Draft { header, dumps_in_file, classes, layout, addresses, mut roots, .. } = draft;
    roots.settle();
    cache.move_out(&mut anchors);
    cache.move_out(&mut graph.details);

    // Neither search can use a second core, so they run side by side.
    options.progress.report("Following references", 0, 0);
    let search = Search::prepare(&graph, &roots.roots, referrers)?;
    let find_paths = || -> Result<Paths> {
        let mut paths = Paths::search(&graph, &roots, &Cuts::default())?;
        cache.move_out(&mut paths);
        Ok(paths)
    };
    let (search, paths) = rayon::join(|| search.run(&graph, &roots.roots), find_paths);
    let (search, paths, objects) = (search?, paths?, graph.count());

    options.progress.report("Finding dominators", 0, 0);
    let ((), tree) = rayon::join(|| cache.move_out(&mut graph), || search.into_tree(objects));
    let mut dominators = tree?.unfold(&graph)?;
    crate::memory::rest();
    cache.move_out(&mut dominators);
    let totals = Totals::count(&graph, &classes, &dominators)?;
    Ok(Index {
        header,
        dumps_in_file,
        layout,
        warnings,
        classes,
        roots,
        totals,
        addresses,
        anchors,
        graph,
        paths,
        dominators,
    })
}

impl<'a> Draft<'a> {
    fn survey(file: &'a source::Stored, options: &'a Options) -> Result<Self> {
        let Survey { outline, mut addresses, mut found } = Survey::take(file, options)?;
        if found.objects == 0 && found.classes.is_empty() {
            return Err(hprof::Error::NoHeap.into());
        }
        if found.objects > MAX_OBJECTS {
            return Err(Error::TooManyObjects);
        }
        crate::memory::expect(found.objects * PEAK_BYTES_PER_OBJECT);
        let mut classes = Classes::new(&outline, &mut found.classes)?;
        let layout = Layout::new(options.model, outline.header.id_size, &found.hints, &classes);
        if options.model == Model::Mat {
            invent_objects_as_mat_does(&mut classes, &mut addresses, &found, layout.alignment)?;
        }
        let addresses = addresses.into_map()?;
        for class in classes.iter_mut() {
            (class.object, class.loader) = (addresses.resolve(class.address), addresses.resolve(class.loader_address));
        }
        let roots = Roots::new(options.model, &found.roots, &outline, &classes, &addresses);
        let Outline { header, dumps_in_file, is_cut, warnings, .. } = outline;
        Ok(Self { file, options, header, dumps_in_file, is_cut, warnings, found, classes, layout, addresses, roots })
    }

    /// In a cut dump, roots and referrers are lost: what nothing refers to becomes a root. Gives the warnings.
    fn make_up_for_damage(&mut self, graph: &Graph, referred_to: &Bits) -> Vec<String> {
        let mut warnings = std::mem::take(&mut self.warnings);
        let cause = match self.found.damage {
            Some((at, damage)) if damage != Damage::Cut => format!("it is damaged at byte {}, where {damage}", at.0),
            Some(_) => "it is cut short".to_owned(),
            None if self.is_cut => "it is cut short".to_owned(),
            None if self.found.roots.is_empty() => "it names no GC roots".to_owned(),
            None => return warnings,
        };
        let weakly_held = graph.referents.iter().map(|pair| pair.target).collect::<rustc_hash::FxHashSet<_>>();
        let orphans = (0..graph.count()).map(crate::ObjectId::from_index).filter(|object| {
            graph.as_class(*object).is_some() || !(referred_to.contains(*object) || weakly_held.contains(object))
        });
        self.roots.roots.extend(orphans.map(|object| Root { object, kind: RootKind::Orphan }));
        warnings.push(format!(
            "The dump is incomplete: {cause}. Objects that nothing refers to count as roots, so holders may be missing \
             and garbage may look alive."
        ));
        warnings
    }
}

/// A boot loader at address 0, and the basic classes that the dump lacks at the lowest free addresses.
fn invent_objects_as_mat_does(
    classes: &mut Classes,
    addresses: &mut AddressSet,
    found: &Found,
    alignment: u64,
) -> Result<()> {
    let mut invented = vec![Address::NULL];
    let mut free = (1..).map(|multiple| Address(multiple * alignment)).filter(|address| !addresses.contains(*address));
    for class in classes.iter_mut().filter(|class| class.address.is_null()) {
        let is_needed = match class.kind {
            ClassKind::Array(element) => {
                element != ValueType::Object && found.primitive_types >> element as u8 & 1 != 0
            }
            ClassKind::Instance => [CLASS, LOADER].contains(&class.name.as_str()),
        };
        if is_needed {
            class.address = free.next().unwrap_or_default();
            invented.push(class.address);
        }
    }
    let shared = addresses.shared();
    let mut inserter = Inserter::new(&shared);
    invented.into_iter().for_each(|address| inserter.insert(address));
    inserter.flush();
    if inserter.has_overflowed {
        Err(Error::Implausible("its addresses leave no room for MAT's boot loader"))
    } else {
        Ok(())
    }
}
