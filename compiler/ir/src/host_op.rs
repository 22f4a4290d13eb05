//! What host code asks of the runtime.

/// The host library. Any of these may fault.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum HostOp {
    /// `(name: String) -> Device`. The name `auto` asks for the default.
    DeviceOpen,
    /// `(Device) -> String`
    DeviceName,
    /// `(Device)`
    DeviceWait,
    /// `(Device, count: u32) -> buffer` of zeros
    BufferCreate,
    /// `(Device, path: String) -> buffer` with the file's bytes
    BufferLoad,
    /// `(buffer, path: String)`
    BufferSave,
    /// `(buffer, element)`
    BufferFill,
    /// `(destination: buffer, source: buffer)`. The lengths must be equal.
    BufferCopy,
    /// `(Device, [u32; 10]) -> texture` of zeros. The words are those of the C ABI's `SlangTextureInfo`.
    TextureCreate,
    /// `(Device, path: String) -> texture`
    TextureLoadPng,
    /// `(texture, path: String)`
    TextureSavePng,
    /// `(index: u32, length: u32)`: the fault of an index that is out of range.
    CheckIndex,
    /// `(String, String) -> String`
    StringConcat,
    /// `(String, String) -> bool`
    StringEqual,
    /// `(String) -> u32`, in bytes
    StringLength,
    /// `(String) -> i32`
    StringToInt,
    /// `(String) -> f32`
    StringToFloat,
    /// `(count: u32, item) -> List` with that many copies of the item
    ListCreate,
    /// `(List, count: u32, item)`: drops items, or adds copies of this one
    ListResize,
    /// `(List) -> u32`
    ListLength,
    /// `(List, List) -> bool`: whether both name one list, or both none
    ListSame,
    /// `() -> u32`: the program's arguments, without its own name
    ArgsCount,
    /// `(u32) -> String`
    ArgsGet,
    /// `() -> f64`, on a clock that never goes back
    ClockSeconds,
}
