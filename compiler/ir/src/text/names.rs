//! The keyword of each enumerated thing, shared by the printer and the parser.

use crate::layout::{MatrixOrder, Rules};
use crate::{
    ExportKind, FragmentOp, HostOp, KernelKind, Scalar, Space, SystemValue, TextureAccess, TextureShape,
    WaveOp,
};

pub(super) trait Keyword: Copy + PartialEq + 'static {
    const TABLE: &[(Self, &str)];

    fn keyword(self) -> &'static str {
        Self::TABLE.iter().find(|row| row.0 == self).expect("every variant has a keyword").1
    }

    fn from_keyword(word: &str) -> Option<Self> {
        Self::TABLE.iter().find(|row| row.1 == word).map(|row| row.0)
    }
}

macro_rules! keywords {
    ($($ty:ident { $($variant:ident $(($payload:expr))? $word:literal)* })*) => {
        $(impl Keyword for $ty {
            const TABLE: &[(Self, &str)] = &[$(($ty::$variant $(($payload))?, $word)),*];
        })*
    };
}

keywords! {
    Rules { C "c" Std430 "std430" Std140 "std140" Direct3d "direct3d" Metal "metal" Cuda "cuda" }
    MatrixOrder { RowMajor "row_major" ColumnMajor "column_major" }
    Space {
        Constant "constant" Private "private" Workgroup "workgroup" Parameter(None) "parameter"
        Specialization(0) "specialization" Input(0) "input" Output(0) "output"
    }
    KernelKind { Compute "compute" Launch "launch" Cuda "cuda" Vertex "vertex" Fragment "fragment" Export "export" }
    FragmentOp {
        Discard "discard" Dx "dx" Dy "dy" DxCoarse "dx_coarse" DyCoarse "dy_coarse" DxFine "dx_fine" DyFine "dy_fine"
    }
    ExportKind { Main "main" Host "host" Anywhere "anywhere" Dispatch "dispatch" }
    WaveOp { Ballot "ballot" ReadFirst "read_first" ReadLane "read_lane" IsFirst "is_first" }
    TextureShape { D1 "d1" D2 "d2" D3 "d3" Cube "cube" Buffer "buffer" }
    TextureAccess { Read "read" ReadWrite "read_write" Write "write" }
    SystemValue {
        DispatchThreadId "dispatch_thread_id" GroupId "group_id" GroupThreadId "group_thread_id"
        GroupIndex "group_index" GroupSize "group_size" GroupCount "group_count"
        WaveLaneIndex "wave_lane_index" WaveLaneCount "wave_lane_count"
    }
    HostOp {
        DeviceOpen "device_open" DeviceName "device_name" DeviceWait "device_wait"
        BufferCreate "buffer_create" BufferLoad "buffer_load" BufferSave "buffer_save"
        BufferFill "buffer_fill" BufferCopy "buffer_copy"
        TextureCreate "texture_create" TextureLoadPng "texture_load_png" TextureSavePng "texture_save_png"
        CheckIndex "check_index"
        StringConcat "string_concat" StringEqual "string_equal" StringLength "string_length"
        StringToInt "string_to_int" StringToFloat "string_to_float"
        ListCreate "list_create" ListResize "list_resize" ListLength "list_length" ListSame "list_same"
        ArgsCount "args_count" ArgsGet "args_get" ClockSeconds "clock_seconds"
    }
}

/// What may follow the texel, shape and access of a texture.
pub(super) const TEXTURE_FLAGS: [&str; 4] = ["arrayed", "multisampled", "depth", "combined"];

/// Splits `f32`, `f32x3` or `f32x3x4`.
pub(super) fn numeric_type(word: &str) -> Option<(Scalar, Vec<u32>)> {
    let mut parts = word.split('x');
    let scalar = Scalar::from_name(parts.next()?)?;
    let sizes = parts.map(|part| part.parse().ok().filter(|size| (1..=4).contains(size)));
    Some((scalar, sizes.collect::<Option<_>>()?))
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
