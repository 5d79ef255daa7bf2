//! Tables as Parquet files, written a row group at a time.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use rustc_hash::FxHashSet;

use crate::session::Session;
use crate::tables::{self, Request};
use crate::value::Cell;
use crate::{Database, Interrupt, TableHelp, Type, Value};

/// The version of the files' columns, which each file has under the key `whyoom.schema`.
const SCHEMA: u32 = 1;
const ROWS_PER_GROUP: usize = 1 << 18;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Other(String),
    #[error("it was interrupted")]
    Interrupted,
}

impl From<ParquetError> for ExportError {
    fn from(error: ParquetError) -> Self {
        Self::Other(if let ParquetError::External(cause) = error { cause.to_string() } else { error.to_string() })
    }
}

impl From<rusqlite::Error> for ExportError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl Database {
    /// Writes one of [`TABLES`](crate::TABLES) to `folder`, and gives the number of rows.
    pub fn export(
        &self,
        table: &'static TableHelp,
        folder: &Path,
        dump_id: &str,
        interrupt: &Interrupt,
    ) -> Result<u64, ExportError> {
        let relation = tables::open(table, &Arc::new(Session::new(self.catalog.clone())));
        let mut rows = relation.rows(Request::Sorted(&[]))?;
        let mut file = ParquetTable::create(table, folder, dump_id)?;
        while rows.advance() {
            if interrupt.is_raised() {
                return Err(ExportError::Interrupted);
            }
            for (at, column) in file.columns.iter_mut().enumerate() {
                column.push(&rows.cell(at)?);
            }
            file.end_row()?;
        }
        file.finish()
    }
}

/// A Parquet file of text and whole numbers, whose first column is `dump_id`. Addresses are numbers.
pub struct ParquetTable {
    writer: SerializedFileWriter<File>,
    dump_id: ByteArray,
    columns: Vec<Column>,
    rows: u64,
}

#[derive(Default)]
struct Column {
    is_text: bool,
    numbers: Vec<i64>,
    texts: Vec<ByteArray>,
    /// The distinct texts, which the rows share.
    known: FxHashSet<bytes::Bytes>,
    /// For each row, 0 if it is null and 1 if not.
    levels: Vec<i16>,
}

impl ParquetTable {
    pub fn create(table: &TableHelp, folder: &Path, dump_id: &str) -> Result<Self, ExportError> {
        let declare = |(name, value_type): &(&str, Type)| match value_type {
            Type::Text => format!("optional binary {name} (UTF8);"),
            _ => format!("optional int64 {name};"),
        };
        let fields: String = table.columns.iter().map(declare).collect();
        let schema =
            parse_message_type(&format!("message {} {{ required binary dump_id (UTF8); {fields} }}", table.name))?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(Some(vec![KeyValue::new("whyoom.schema".to_owned(), SCHEMA.to_string())]));
        for (name, _) in table.columns.iter().filter(|(_, value_type)| *value_type == Type::Address) {
            properties = properties.set_column_dictionary_enabled((*name).into(), false);
        }
        let file = File::create_new(folder.join(format!("{}.parquet", table.name)))?;
        let column =
            |(_, value_type): &(&str, Type)| Column { is_text: *value_type == Type::Text, ..Column::default() };
        Ok(Self {
            writer: SerializedFileWriter::new(file, schema.into(), properties.build().into())?,
            dump_id: dump_id.into(),
            columns: table.columns.iter().map(column).collect(),
            rows: 0,
        })
    }

    /// Adds a row. Columns beyond its end are null.
    pub fn push(&mut self, row: &[Value]) -> Result<(), ExportError> {
        for (column, value) in self.columns.iter_mut().zip(row.iter().chain(std::iter::repeat(&Value::Null))) {
            column.push(&match value {
                Value::Integer(number) => Cell::Integer(*number),
                Value::Text(text) => text.as_str().into(),
                Value::Null | Value::Real(_) => Cell::Null,
            });
        }
        self.end_row()
    }

    /// Gives the number of rows.
    pub fn finish(mut self) -> Result<u64, ExportError> {
        self.write_group()?;
        self.writer.close()?;
        Ok(self.rows)
    }

    fn end_row(&mut self) -> Result<(), ExportError> {
        self.rows += 1;
        if self.rows.is_multiple_of(ROWS_PER_GROUP as u64) { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<(), ExportError> {
        let Some(rows) = self.columns.first().map(|column| column.levels.len()).filter(|rows| *rows > 0) else {
            return Ok(());
        };
        let mut group = self.writer.next_row_group()?;
        let mut columns = self.columns.iter_mut();
        let mut ids = Some(vec![self.dump_id.clone(); rows.min(1024)]);
        while let Some(mut writer) = group.next_column()? {
            if let Some(ids) = ids.take() {
                for done in (0..rows).step_by(ids.len()) {
                    writer.typed::<ByteArrayType>().write_batch(&ids[..ids.len().min(rows - done)], None, None)?;
                }
            } else if let Some(column) = columns.next() {
                column.drain_into(&mut writer)?;
            }
            writer.close()?;
        }
        group.close()?;
        Ok(())
    }
}

impl Column {
    fn push(&mut self, cell: &Cell<'_>) {
        match (cell, self.is_text) {
            (Cell::Integer(number), false) => self.numbers.push(*number),
            (Cell::Address(address), false) => self.numbers.push(address.0.cast_signed()),
            (Cell::Text(text), true) => {
                let shared = self.known.get(text.as_bytes()).cloned().unwrap_or_else(|| {
                    let new = bytes::Bytes::copy_from_slice(text.as_bytes());
                    self.known.insert(new.clone());
                    new
                });
                self.texts.push(shared.into());
            }
            _ => return self.levels.push(0),
        }
        self.levels.push(1);
    }

    fn drain_into(&mut self, writer: &mut SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        if self.is_text {
            writer.typed::<ByteArrayType>().write_batch(&self.texts, Some(&self.levels), None)?;
        } else {
            writer.typed::<Int64Type>().write_batch(&self.numbers, Some(&self.levels), None)?;
        }
        self.texts.clear();
        self.numbers.clear();
        self.levels.clear();
        Ok(())
    }
}
