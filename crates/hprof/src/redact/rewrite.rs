//! The second pass: one piece of the input becomes one of the copy.

use super::survey::{Content, Piece, RECORD_HEAD, each_entry};
use super::{Redaction, Result, policy, unparsed};
use crate::value::u32_at;
use crate::{ClassDump, FileOffset, Item, NameId, Span, ValueType, tag};

impl Redaction<'_> {
    pub(super) fn rewrite(&self, piece: &Piece) -> Result<Vec<u8>> {
        match piece.content {
            Content::Structure => self.read(piece.span),
            Content::Data => Ok(vec![0; length(piece.span)]),
            Content::Records => Ok(self.needed_records(&self.read(piece.span)?)),
            Content::Objects(_) => self.blanked_objects(piece.span),
        }
    }

    fn read(&self, span: Span) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length(span)];
        if self.file.read_at(span.start.0, &mut bytes)? < bytes.len() {
            return Err(unparsed(span.start, "the file changed while it was read"));
        }
        Ok(bytes)
    }

    /// Drops the names that nothing uses, and the old hprof agent's profiles.
    fn needed_records(&self, mut records: &[u8]) -> Vec<u8> {
        let mut kept = Vec::new();
        while let Some((record, rest)) = records.split_at_checked(RECORD_HEAD + u32_at(records, 5) as usize) {
            let is_needed = match record[0] {
                tag::UTF8 => self.survey.used_names.contains(&NameId(self.survey.id_size.read(record, RECORD_HEAD))),
                other => matches!(other, tag::LOAD_CLASS | tag::FRAME | tag::TRACE | tag::HEAP_END),
            };
            kept.extend_from_slice(if is_needed { record } else { &[] });
            records = rest;
        }
        kept
    }

    fn blanked_objects(&self, span: Span) -> Result<Vec<u8>> {
        let mut copy = Vec::with_capacity(length(span));
        each_entry(self.file, span, self.survey.id_size, |at, entry, bytes| {
            let (start, head) = (copy.len(), (entry.body.0 - at.0) as usize);
            copy.extend_from_slice(bytes);
            match &entry.item {
                Item::Instance { class, .. } => {
                    let mask = self.classes.mask(*class).filter(|mask| mask.len() == bytes.len() - head);
                    let mask = mask.ok_or_else(|| unparsed(at, "an instance does not match any class"))?;
                    copy[start + head..].iter_mut().zip(mask).for_each(|(byte, mask)| *byte &= mask);
                }
                Item::PrimitiveArray { .. } => copy[start + head..].fill(0),
                Item::Class(class) => {
                    self.blank_class(class, &mut copy[start..]).ok_or_else(|| unparsed(at, "a class is damaged"))?
                }
                Item::ObjectArray { .. } | Item::Root(_) | Item::Marker => {}
            }
            Ok(())
        })?;
        for (FileOffset(at), bytes) in self.exceptions.patches.range(span.start..span.end) {
            copy[(at - span.start.0) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(copy)
    }

    /// Blanks the primitives in the constant pool, then those among the statics.
    fn blank_class(&self, class: &ClassDump, record: &mut [u8]) -> Option<()> {
        let (id_size, id) = (self.survey.id_size, self.survey.id_size.bytes());
        let is_kept = |name| {
            let name = self.survey.names.get(name).unwrap_or_default();
            policy::keeps_static(self.classes.name(class.address), &name)
        };
        // The tag, seven identifiers, a serial number and a size.
        let mut at = 1 + 7 * id + 8;
        for (key_width, are_statics) in [(2, false), (id, true)] {
            let count = u16::from_be_bytes(*record.get(at..)?.first_chunk()?);
            at += 2;
            for _ in 0..count {
                let value_type = ValueType::from_tag(*record.get(at + key_width)?)?;
                let value = at + key_width + 1..at + key_width + 1 + value_type.width(id_size);
                if value_type != ValueType::Object && !(are_statics && is_kept(NameId(id_size.read(record, at)))) {
                    record.get_mut(value.clone())?.fill(0);
                }
                at = value.end;
            }
        }
        Some(())
    }
}

fn length(span: Span) -> usize {
    (span.end.0 - span.start.0) as usize
}
