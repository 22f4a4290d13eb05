#[repr(C)]
pub struct Kernel { version: u32, variants: [Variant; 3] }
#[repr(C)]
pub struct Variant { entry: Option<unsafe extern "C" fn(*const Launch, *mut u8, u64, u64)>, tile: [u32; 3], scratch_size: u64 }
#[repr(C)]
pub struct Launch { grid: [u32; 3], data: *const u8, buffers: *const Buffer }
#[repr(C)]
pub struct Buffer { data: *mut u8, length: u32 }
pub const ABSENT: Variant = Variant { entry: None, tile: [1; 3], scratch_size: 0 };

#[repr(C, align(64))]
struct Aligned<const N: usize>([u8; N]);

/// Walks a range of tiles, with x changing fastest.
struct Tiles { position: [u32; 3], columns: u32, rows: u32, left: u64 }

impl Tiles {
    #[inline]
    fn new(grid: [u32; 3], tile: [u32; 3], first: u64, end: u64) -> Self {
        let (columns, rows) = (grid[0].div_ceil(tile[0]).max(1), grid[1].div_ceil(tile[1]).max(1));
        let row = first / columns as u64;
        let position = [(first % columns as u64) as u32, (row % rows as u64) as u32, (row / rows as u64) as u32];
        Self { position, columns, rows, left: end.saturating_sub(first) }
    }

    /// The columns of the next row's tiles, and its y and z. What they alone decide is then computed once.
    #[inline(always)]
    fn next_row(&mut self) -> Option<(core::ops::Range<u32>, u32, u32)> {
        if self.left == 0 {
            return None;
        }
        let [x, y, z] = self.position;
        let count = self.left.min((self.columns - x) as u64);
        self.left -= count;
        self.position = if y + 1 < self.rows { [0, y + 1, z] } else { [0, 0, z + 1] };
        Some((x..x + count as u32, y, z))
    }
}
