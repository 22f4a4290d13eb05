//! Work on many bytes of host memory, which one thread cannot move as fast as the memory allows.

/// Long enough to pay for handing it out.
const PIECE_BYTES: usize = 256 << 10;

/// Calls `work` with each piece of `bytes` and its offset, on the CPU device's threads if that is worth it.
/// A piece is a multiple of `unit` bytes, unless it is the last.
pub(crate) fn in_pieces(bytes: &mut [u8], unit: usize, work: impl Fn(usize, &mut [u8]) + Sync) {
    let length = PIECE_BYTES.next_multiple_of(unit.max(1));
    #[cfg(feature = "cpu")]
    if bytes.len() > 2 * length {
        let pieces: Vec<_> = bytes.chunks_mut(length).map(std::sync::Mutex::new).collect();
        return crate::cpu::spread(pieces.len(), |index| {
            work(index * length, &mut crate::lock(&pieces[index]))
        });
    }
    bytes.chunks_mut(length).enumerate().for_each(|(index, piece)| work(index * length, piece));
}

/// The two must be as long.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    in_pieces(to, 1, |offset, piece| piece.copy_from_slice(&from[offset..][..piece.len()]));
}

/// `bytes` must be a whole number of elements.
pub(crate) fn fill(bytes: &mut [u8], element: &[u8]) {
    in_pieces(bytes, element.len(), |_, piece| {
        let mut done = element.len();
        piece[..done].copy_from_slice(element);
        while done < piece.len() {
            let more = done.min(piece.len() - done);
            piece.copy_within(..more, done);
            done += more;
        }
    });
}

#[test]
fn pieces_meet_at_whole_elements() {
    let element = [1, 2, 3, 4, 5, 6, 7];
    for count in [0, 1, 200_003] {
        let (mut filled, mut copied) = (vec![0; 7 * count], vec![0; 7 * count]);
        fill(&mut filled, &element);
        copy(&filled, &mut copied);
        assert!(copied == element.repeat(count));
    }
}
