//! Text in columns.

/// Pads each column to its widest cell. A column whose cells all start with a digit is aligned to the right;
/// the first row may be a heading.
pub fn columns<const N: usize>(indent: usize, rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let is_number = |cell: &String| cell.starts_with(|first: char| first.is_ascii_digit());
    let is_numeric = |column: usize| rows.len() > 1 && rows[1..].iter().all(|row| is_number(&row[column]));
    let formats: [_; N] = std::array::from_fn(|column| (width(column), is_numeric(column)));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(formats).map(|(cell, (width, is_numeric))| match is_numeric {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        });
        format!("{:indent$}{}\n", "", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
