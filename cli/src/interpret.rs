//! Host code without rustc: the IR's interpreter, over the real runtime.

use std::path::Path;

use slang_compiler::SourceMap;
use slang_compiler::ir::interpret::{self, Host, Printed};
use slang_compiler::ir::{FormatPiece, FuncId, HostPartition, Id, KernelId};
use slang_runtime::printf;
use slang_runtime::{Device, Error, ErrorKind, Program, RawBuffer, Texture, library};

/// Runs `main`, and gives its result.
pub fn run(host: &HostPartition, main: FuncId, program: &Program, sources: &SourceMap) -> Result<i32, Error> {
    let mut runtime = Runtime { program, first_error: None };
    let result = interpret::host(host, main, &mut runtime).map_err(|fault| {
        let known = runtime.first_error.filter(|error| error.message() == fault.message);
        let error = known.unwrap_or_else(|| Error::new(ErrorKind::Program, &fault.message));
        match sources.location(fault.span()) {
            Some(location) => error.at(&location.to_string()),
            None => error,
        }
    });
    let finished = library::finish();
    result.and_then(|status| finished.map(|()| status.map_or(0, |status| status.as_int() as i32)))
}

struct Runtime<'a> {
    program: &'a Program,
    /// The interpreter passes on only its message.
    first_error: Option<Error>,
}

impl Runtime<'_> {
    fn message<T>(&mut self, result: Result<T, Error>) -> Result<T, String> {
        result.map_err(|error| {
            let message = error.message().to_owned();
            self.first_error.get_or_insert(error);
            message
        })
    }
}

impl Host for Runtime<'_> {
    type Device = Device;
    type Buffer = RawBuffer;

    fn open_device(&mut self, name: &str) -> Result<Device, String> {
        self.message(self.program.open_device(name))
    }

    fn device_name(&mut self, device: &Device) -> String {
        device.name().into()
    }

    fn wait(&mut self, device: &Device) -> Result<(), String> {
        self.message(device.wait())
    }

    fn create_buffer(&mut self, device: &Device, count: u32, stride: u32) -> Result<RawBuffer, String> {
        self.message(RawBuffer::new(device, stride as usize, count as usize))
    }

    fn load_buffer(&mut self, device: &Device, path: &str, stride: u32) -> Result<RawBuffer, String> {
        self.message(RawBuffer::load(device, stride as usize, Path::new(path)))
    }

    fn save_buffer(&mut self, buffer: &RawBuffer, path: &str) -> Result<(), String> {
        self.message(buffer.save(Path::new(path)))
    }

    fn fill_buffer(&mut self, buffer: &RawBuffer, element: &[u8]) -> Result<(), String> {
        self.message(buffer.fill(element))
    }

    fn copy_buffer(&mut self, destination: &RawBuffer, source: &RawBuffer) -> Result<(), String> {
        self.message(destination.copy_from(source))
    }

    fn buffer_size(&mut self, buffer: &RawBuffer) -> usize {
        buffer.size()
    }

    fn read(&mut self, buffer: &RawBuffer, offset: usize, into: &mut [u8]) -> Result<(), String> {
        self.message(buffer.read(offset, into))
    }

    fn write(&mut self, buffer: &RawBuffer, offset: usize, bytes: &[u8]) -> Result<(), String> {
        self.message(buffer.write(offset, bytes))
    }

    fn create_texture(&mut self, device: &Device, description: [u32; 10]) -> Result<RawBuffer, String> {
        self.message(Texture::from_words(device, description).map(|texture| texture.raw().clone()))
    }

    fn load_png(&mut self, device: &Device, path: &str) -> Result<RawBuffer, String> {
        self.message(device.load_png(path).map(|texture| texture.raw().clone()))
    }

    fn save_png(&mut self, texture: &RawBuffer, path: &str) -> Result<(), String> {
        self.message(Texture::try_from(texture.clone()).and_then(|texture| texture.save_png(path)))
    }

    fn parse_int(&mut self, text: &str) -> Result<i32, String> {
        self.message(library::parse_int(text))
    }

    fn parse_float(&mut self, text: &str) -> Result<f32, String> {
        self.message(library::parse_float(text))
    }

    fn argument_count(&mut self) -> u32 {
        library::arguments().len() as u32
    }

    fn argument(&mut self, index: u32) -> Result<String, String> {
        self.message(library::argument(index).map(Into::into))
    }

    fn clock_seconds(&mut self) -> f64 {
        library::clock_seconds()
    }

    fn format(&mut self, format: &[FormatPiece], operands: &[Printed]) -> Vec<u8> {
        printf::interpreted(format, operands)
    }

    fn print(&mut self, text: &[u8]) -> Result<(), String> {
        self.message(printf::write_output(text))
    }

    fn launch(
        &mut self,
        kernel: KernelId,
        device: &Device,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&RawBuffer>],
    ) -> Result<(), String> {
        self.message(self.program.kernels()[kernel.index()].launch(device, grid, data, buffers))
    }
}
