//! Heap dumps, and saved diagnoses that stand in for earlier ones, as a series.

use std::io::Read;

use finding::{Bytes, Category, Census, Diagnosis, Evidence, SCHEMA, counted};
use heap::cache::Key;
use heap::{Header, Heap};
use leaks::Mismatch;
use source::Input;

use crate::{Error, Options};

/// A saved diagnosis is some tens of KiB.
const LARGEST_SAVED: u64 = 64 << 20;

enum Snapshot<'a> {
    Dump(&'a Input),
    Saved(&'a Input, Box<Diagnosis>),
}

pub fn is_dump(head: &[u8]) -> bool {
    heap::is_hprof(head) && source::describe(head).is_none()
}

pub fn is_saved_diagnosis(head: &[u8]) -> bool {
    let text = decode(&head[..head.len().min(4096)]);
    text.trim_start().starts_with('{') && ["\"schema\"", "\"verdict\""].iter().all(|key| text.contains(key))
        || is_sorted_diagnosis(&decode(head))
}

/// Tools such as `jq -S` sort the keys, which puts `cleared` and `dominators` first.
fn is_sorted_diagnosis(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && ["\"cleared\"", "\"dominators\"", "\"dumps\""].iter().all(|key| text.contains(key))
}

/// Diagnoses the latest of `inputs`, by what grew since the others.
pub fn diagnose(inputs: &[Input], options: &Options) -> Result<Diagnosis, Error> {
    let mut snapshots = inputs.iter().map(Snapshot::open).collect::<Result<Vec<_>, _>>()?;
    snapshots.sort_by_key(Snapshot::written_ms);
    let Some(latest) = snapshots.pop() else { return Err(unusable("the evidence", "holds no heap dump")) };

    let (mut earlier, mut warnings) = (Vec::new(), Vec::new());
    for snapshot in &snapshots {
        match snapshot.censuses(options) {
            Ok((censuses, theirs)) => {
                earlier.extend(censuses);
                warnings.extend(theirs.into_iter().map(|warning| format!("{}: {warning}", snapshot.input().name())));
            }
            Err(error) => warnings.push(format!("Left out of the verdict: {error}")),
        }
    }
    earlier.sort_by_key(|census| census.written_ms);
    let mut diagnosis = match latest {
        Snapshot::Dump(input) if earlier.is_empty() => alone(input, options)?,
        Snapshot::Dump(input) => after(input, earlier, options)?,
        Snapshot::Saved(input, saved) => replay(input, *saved, !snapshots.is_empty()),
    };
    diagnosis.warnings.extend(warnings);
    Ok(diagnosis)
}

/// The counts of a dump, or of the latest dump in a saved diagnosis, with the warnings about them.
pub fn census(input: &Input, options: &Options) -> Result<(Census, Vec<String>), Error> {
    let (mut censuses, warnings) = Snapshot::open(input)?.censuses(options)?;
    let latest = censuses.pop().map(|census| (census, warnings));
    latest.ok_or_else(|| unusable(input.name(), "is a diagnosis that was made without a heap dump"))
}

impl<'a> Snapshot<'a> {
    fn open(input: &'a Input) -> Result<Self, Error> {
        if !is_saved_diagnosis(input.head()) {
            return Ok(Self::Dump(input));
        }
        let mut bytes = Vec::new();
        let cannot_read = |cause| Error::Io { path: input.name().into(), cause };
        input.stream()?.take(LARGEST_SAVED).read_to_end(&mut bytes).map_err(cannot_read)?;
        match serde_json::from_str::<Diagnosis>(&decode(&bytes)) {
            Ok(saved) if saved.schema <= SCHEMA => Ok(Self::Saved(input, Box::new(saved))),
            Ok(saved) => Err(unusable(input.name(), &format!("has schema {}, and needs a newer whyoom", saved.schema))),
            Err(cause) => Err(unusable(input.name(), &format!("is a saved diagnosis that cannot be read: {cause}"))),
        }
    }

    fn input(&self) -> &'a Input {
        match self {
            Self::Dump(input) | Self::Saved(input, _) => input,
        }
    }

    /// Of equals a dump is the later, since only it can name a holder.
    fn written_ms(&self) -> (u64, bool) {
        match self {
            Self::Dump(input) => (Header::parse(input.head()).map_or(0, |header| header.written_ms), true),
            Self::Saved(_, saved) => (saved.dumps.last().map_or(0, |census| census.written_ms), false),
        }
    }

    /// With the warnings about them. Only one heap is in memory at a time.
    fn censuses(&self, options: &Options) -> Result<(Vec<Census>, Vec<String>), Error> {
        match self {
            Self::Saved(input, saved) if saved.dumps.is_empty() => {
                Err(unusable(input.name(), "is a diagnosis that was made without a heap dump"))
            }
            Self::Saved(_, saved) => Ok((saved.dumps.clone(), Vec::new())),
            Self::Dump(input) => match remembered(input, options) {
                Some(diagnosis) => Ok((diagnosis.dumps, diagnosis.warnings)),
                None => with_heap(input, options, |heap| Ok((vec![leaks::census(heap)?], heap.warnings().to_vec()))),
            },
        }
    }
}

fn alone(input: &Input, options: &Options) -> Result<Diagnosis, Error> {
    if let Some(diagnosis) = remembered(input, options) {
        return Ok(diagnosis);
    }
    let diagnosis = with_evidence(with_heap(input, options, |heap| leaks::diagnose(heap, |_| Vec::new()))?);
    if let (Some(key), Ok(json)) = (Key::of(input, &options.heap), serde_json::to_string(&diagnosis)) {
        key.save_note(&json, input.name());
    }
    Ok(diagnosis)
}

/// The diagnosis quotes the file's name, so one that was made under another name will not do.
fn remembered(input: &Input, options: &Options) -> Option<Diagnosis> {
    let json: String = Key::of(input, &options.heap)?.load_note()?;
    let diagnosis: Diagnosis = serde_json::from_str(&json).ok()?;
    diagnosis.dumps.first().is_some_and(|census| census.file == input.name()).then_some(diagnosis)
}

fn after(input: &Input, earlier: Vec<Census>, options: &Options) -> Result<Diagnosis, Error> {
    let mut warnings = Vec::new();
    let comparable = |latest: &Census| {
        let mut kept: Vec<Census> = Vec::new();
        for census in earlier {
            let is_repeat = kept.iter().any(|known| leaks::mismatch(known, &census) == Some(Mismatch::SameDump));
            let (theirs, ours) = (&census.file, &latest.file);
            match leaks::mismatch(&census, latest) {
                Some(Mismatch::SameDump) => {
                    warnings.push(format!("{theirs} and {ours} are the same dump, so they show no growth."))
                }
                Some(Mismatch::OtherProgram) => {
                    warnings.push(format!(
                        "{theirs} is of another program than {ours}, so it was left out. Diagnose it by itself."
                    ));
                }
                None if is_repeat => {}
                None => kept.push(census),
            }
        }
        kept
    };
    let mut diagnosis = with_evidence(with_heap(input, options, |heap| leaks::diagnose(heap, comparable))?);
    // Whoever gives two dumps asks about growth, and "healthy" would answer that.
    if diagnosis.dumps.len() == 1 && diagnosis.verdict.category == Category::Healthy {
        diagnosis.verdict.category = Category::Undetermined;
        diagnosis.verdict.next_steps.push("Give two dumps of one process, taken some time apart.".to_owned());
    }
    diagnosis.warnings.splice(0..0, warnings);
    Ok(diagnosis)
}

fn replay(input: &Input, mut saved: Diagnosis, has_others: bool) -> Diagnosis {
    if has_others {
        saved.warnings.push(format!(
            "The latest evidence, {}, is a saved diagnosis, and is shown as it was. Judging growth needs the latest dump \
             itself; `whyoom diff` compares saved diagnoses.",
            input.name()
        ));
    }
    saved
}

fn with_heap<T>(input: &Input, options: &Options, work: impl FnOnce(&Heap) -> heap::Result<T>) -> Result<T, Error> {
    let result = Heap::open(input, &options.heap).and_then(|heap| {
        options.heap.progress.report("Looking for holders", 0, 0);
        work(&heap)
    });
    result.map_err(|cause| Error::Dump { name: input.name().to_owned(), cause })
}

fn with_evidence(mut diagnosis: Diagnosis) -> Diagnosis {
    let describe = |census: &Census| Evidence {
        file: census.file.clone(),
        kind: "heap-dump".to_owned(),
        summary: format!(
            "{}, {} strongly held, {} unreachable, {}",
            counted(census.objects, "reachable object"),
            Bytes(census.strong_bytes),
            Bytes(census.unreachable_bytes),
            counted(census.threads, "thread")
        ),
    };
    diagnosis.evidence = diagnosis.dumps.iter().map(describe).collect();
    diagnosis
}

/// PowerShell's `>` saves JSON as UTF-16, and editors add a byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    match bytes {
        [0xFF, 0xFE, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xFE, 0xFF, units @ ..] => utf16(units, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, text @ ..] | text => String::from_utf8_lossy(text).into_owned(),
    }
}

fn unusable(name: &str, why: &str) -> Error {
    Error::Unusable { name: name.to_owned(), why: why.to_owned() }
}
