//! Decodes a log: see [`slang_abi::log`].

use std::io::Write;

use slang_abi::log::{CALLS, FAILURE, HEADER_WORDS, Log, Piece, RECORD_HEAD_WORDS, Stored};

use super::Unread;
use crate::printf::{self, Spec, Value};
use crate::{Error, ErrorKind};

type Header = [u32; HEADER_WORDS as usize];

/// Text goes out in pieces of about this size, since wide fields can make far more of it than the log holds.
const PIECE_BYTES: usize = 64 << 10;

impl Unread {
    /// Writes the output, gives the failure if there is one, and leaves the header zero.
    pub(super) fn read(&self) -> Result<Option<Error>, Error> {
        let mut header = Header::default();
        self.buffer.read(0, bytemuck::cast_slice_mut(&mut header))?;
        if header == Header::default() {
            return Ok(None);
        }
        let calls = u64::from(header[CALLS as usize]) | u64::from(header[CALLS as usize + 1]) << 32;
        if let Some((title, log)) = self.logs().next().filter(|_| calls > 0) {
            self.write_output(title, log, calls)?;
        }
        self.buffer.write(0, bytemuck::cast_slice(&Header::default()))?;

        let [number, x, y, z] = [0, 1, 2, 3].map(|word| header[FAILURE as usize + word]);
        let mut failures = self.logs().flat_map(|(_, log)| &log.failures);
        Ok(failures.find(|failure| failure.number == number).map(|failure| {
            let kind = if failure.is_assertion { ErrorKind::Assertion } else { ErrorKind::Range };
            let message =
                format!("{}\nnote: in thread ({x}, {y}, {z}) on `{}`", failure.message, self.device.name());
            Error::new(kind, message).at(&failure.location)
        }))
    }

    fn write_output(&self, title: &str, log: &Log, calls: u64) -> Result<(), Error> {
        let (size, kept) = (log.record_words() as usize, calls.min(log.capacity().into()));
        let mut words = vec![0u32; size * kept as usize];
        self.buffer.read(size_of::<Header>(), bytemuck::cast_slice_mut(&mut words))?;
        // By thread, so that every device prints the same. The calls of one thread are in order already.
        let mut records: Vec<_> = words.chunks(size).collect();
        records.sort_by_key(|record| [record[3], record[2], record[1]]);
        let mut text = Vec::new();
        for record in records {
            let format = log.formats.get(record[0] as usize).map_or(&[][..], Vec::as_slice);
            format_record(format, &record[RECORD_HEAD_WORDS as usize..], &mut text);
            if text.len() >= PIECE_BYTES {
                printf::write_now(&std::mem::take(&mut text))?;
            }
        }
        printf::write_now(&text)?;
        if calls > kept {
            let lost = calls - kept;
            let warning = format!(
                "warning: {lost} of the {calls} calls of `printf` in `{title}` are lost: one launch has room for {kept}"
            );
            // There is nowhere else to say it.
            let _ = writeln!(std::io::stderr(), "{warning}");
        }
        Ok(())
    }
}

fn format_record(format: &[Piece], words: &[u32], text: &mut Vec<u8>) {
    let mut words = words.iter();
    let mut next = || words.next().copied().unwrap_or(0);
    for piece in format {
        match *piece {
            Piece::Text(ref plain) => text.extend(plain.bytes()),
            Piece::Value { ref flags, width, precision, conversion, stored } => {
                let word = next();
                let (integer, float) = match stored {
                    Stored::I32 => (i64::from(word as i32), f64::from(word as i32)),
                    Stored::U32 => (word.into(), word.into()),
                    Stored::F32 => (0, f32::from_bits(word).into()),
                    Stored::Wide => {
                        let bits = u64::from(word) | u64::from(next()) << 32;
                        (bits as i64, f64::from_bits(bits))
                    }
                };
                let value = match conversion {
                    'd' => Value::Signed(integer),
                    'u' | 'o' | 'x' | 'X' | 'c' => Value::Unsigned(integer as u64),
                    _ => Value::Float(float),
                };
                Spec { flags, width, precision, conversion }.format(value, text);
            }
        }
    }
}
