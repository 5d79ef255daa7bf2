use std::fmt;

use super::{BOLD, paint, safe, width};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// Aligned columns under a header. Cells are made safe here. Put the column of long names last.
pub struct Table {
    aligns: Vec<Align>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Self {
        let (header, aligns) = columns.iter().map(|(title, align)| (safe(title), *align)).unzip();
        Self { aligns, rows: vec![header] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| safe(cell.as_ref())).collect());
    }

    fn column_width(&self, column: usize) -> usize {
        self.rows.iter().filter_map(|row| row.get(column)).map(|cell| width(cell)).max().unwrap_or(0)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<usize> = (0..self.aligns.len()).map(|column| self.column_width(column)).collect();
        for (number, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for ((cell, columns), align) in row.iter().zip(&widths).zip(&self.aligns) {
                let gap = " ".repeat(columns - width(cell));
                line += &if *align == Align::Left { format!("{cell}{gap}  ") } else { format!("{gap}{cell}  ") };
            }
            let line = line.trim_end();
            if number == 0 { writeln!(f, "{}", paint(BOLD, line))? } else { writeln!(f, "{line}")? }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_escaped_cells_line_up() {
        let mut table = Table::new(&[("name", Align::Left), ("size", Align::Right)]);
        table.row(["日本語", "1"]);
        table.row(["a\n", "12345"]);
        let shown = anstream::adapter::strip_str(&table.to_string()).to_string();
        assert_eq!(shown, "name     size\n日本語      1\na\\n     12345\n");
    }
}
