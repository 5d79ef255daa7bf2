//! A copy of a dump without its data: the same objects and references, with zeros for values.
//!
//! Everything is blanked or dropped unless `policy` names it. A first pass checks every record and cuts the file
//! into pieces; the second rewrites the pieces on all cores. Memory holds the classes and a few pieces.

mod classes;
mod exceptions;
mod policy;
mod rewrite;
mod survey;

use std::collections::BTreeSet;
use std::io;

use rayon::prelude::*;
use source::Stored;

use crate::FileOffset;
use classes::Classes;
use exceptions::Exceptions;
use survey::{Piece, Survey};

const PIECES_PER_BATCH: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Format(#[from] crate::Error),
    #[error("{why} at byte {}, and what cannot be parsed cannot be made safe", at.0)]
    Unparsed { at: FileOffset, why: String },
    #[error("it holds several dumps, and only a file with one can be redacted")]
    SeveralDumps,
    #[error("it defines the class {0} twice, with different fields, so its instances cannot be made safe")]
    Contradiction(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, Error>;

fn unparsed(at: FileOffset, why: impl ToString) -> Error {
    Error::Unparsed { at, why: why.to_string() }
}

/// A dump that has been checked, and what its copy keeps.
pub struct Redaction<'f> {
    file: &'f Stored,
    survey: Survey,
    classes: Classes,
    exceptions: Exceptions,
}

impl<'f> Redaction<'f> {
    /// With `strict`, the names of threads, loaders and jars go too.
    pub fn plan(file: &'f Stored, strict: bool) -> Result<Self> {
        let survey = Survey::take(file)?;
        let classes = Classes::new(&survey)?;
        let exceptions = Exceptions::find(file, &survey, &classes, strict)?;
        Ok(Self { file, survey, classes, exceptions })
    }

    /// All the text from the heap that the copy keeps.
    pub fn kept_text(&self) -> &BTreeSet<String> {
        &self.exceptions.texts
    }

    /// Hands the copy to `write` in order, each piece with the offset that the input has reached.
    /// `pack` sees the pieces first, on any thread, and may compress them.
    pub fn copy<E: From<Error>>(
        &self,
        pack: impl Fn(Vec<u8>) -> io::Result<Vec<u8>> + Sync,
        mut write: impl FnMut(&[u8], FileOffset) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let make = |piece: &Piece| Ok((pack(self.rewrite(piece)?)?, piece.span.end));
        let mut ready: Vec<(Vec<u8>, FileOffset)> = Vec::new();
        for batch in self.survey.pieces.chunks(PIECES_PER_BATCH).chain([&[][..]]) {
            let mut next: Result<Vec<_>> = Ok(Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = batch.par_iter().map(make).collect());
                ready.iter().try_for_each(|(bytes, reached)| write(bytes, *reached))
            })?;
            ready = next?;
        }
        Ok(())
    }
}
