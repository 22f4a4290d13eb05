use std::cell::RefCell;

use super::{Fault, Host, Launch, Printed};
use crate::{FormatPiece, FuncId, HostPartition, Id, KernelId, Module, Partition, Target};

fn module(text: &str) -> Module {
    let module = crate::text::parse(text).unwrap();
    crate::verify(&module).unwrap();
    module
}

fn fold(text: &str) -> Option<String> {
    super::constant(&module(text), FuncId::from_index(0)).map(|constant| constant.to_string())
}

/// Runs `@k(%out: rw_buffer<u32>)` with one word for each thread, in waves of four.
fn run(declarations: &str, body: &str, group: u32, threads: u32) -> Result<Vec<u32>, Fault> {
    let text = format!(
        "{declarations} fn @k(%out: rw_buffer<u32>) {{ %id = system dispatch_thread_id %x = extract %id, 0 {body} }}
         kernel k = @k compute group({group}, 1, 1)"
    );
    let id = KernelId::from_index(0);
    let partition = Partition::new(&module(&text), &[id], Target::Cpu).unwrap();
    let mut memory = [vec![0; threads as usize * 4]];
    super::kernel(
        &partition,
        id,
        &Launch { grid: [threads, 1, 1], data: &[], buffers: &[0], wave_width: 4 },
        &mut memory,
    )?;
    Ok(memory[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

#[test]
fn folds_through_calls_loops_and_tables() {
    let text = "constant @table: [u32; 3] = {1, 20, 300}
        fn @f() -> u32x2 {
            var $i: u32  var $sum: u32x2
            loop 'l {
                %i = load $i  %done = eq %i, 3  if %done { break 'l }
                switch 's %i { case 1 { continue 'l } }
                %term = load @table[%i]  call @add($sum[1], %term)
            } step { call @add($i, 1) }
            %sum = load $sum  return %sum
        }
        fn @add(&to: u32, %by: u32) { %old = load &to  %new = add %old, %by  store &to, %new }";
    assert_eq!(fold(text).as_deref(), Some("{0, 301}"));
}

#[test]
fn what_is_not_known_does_not_fold() {
    for text in [
        "private @p: u32 fn @f() -> u32 { %v = load @p return %v }",
        "fn @f() -> u32 { if_target(cpu) { return 1 } return 2 }",
        "fn @f() -> u32 { loop 'l { } }",
        "fn @f() -> u32 { %v = call @f() return %v }",
        "fn @f() -> u32 { var $a: [u32; 2] %v = load $a[2] return %v }",
        "fn @f() -> u32 { var $a: [u32; 500000000] %v = load $a[2] return %v }",
    ] {
        assert_eq!(fold(text), None, "{text}");
    }
}

#[test]
fn a_barrier_orders_groupshared_memory() {
    let body = "%i = system group_index  store @tile[%i], %x  barrier(groupshared, sync)
                %j = sub 2, %i  %v = load @tile[%j]  store %out[%x], %v";
    assert_eq!(run("workgroup @tile: [u32; 3]", body, 3, 6).unwrap(), [2, 1, 0, 5, 4, 3]);
    assert!(run("workgroup @tile: [u32; 3]", body, 3, 5).unwrap_err().message.contains("part of a group"));
}

#[test]
fn waves_diverge_and_reconverge() {
    // Thread x loops x % 4 times, counting who is still there; then all meet again.
    let body = "var $i: u32
        %n = and %x, 3
        loop 'l {
            %i = load $i  %done = eq %i, %n  if %done { break 'l }
            %active = wave reduce add 1  %old = atomic add %out[%x], %active
            %next = add %i, 1  store $i, %next
        }
        %before = wave prefix add 100  %old = atomic add %out[%x], %before";
    assert_eq!(run("", body, 8, 6).unwrap(), [0, 103, 205, 306, 0, 101]);
}

#[test]
fn out_of_range_reads_zero_and_writes_nothing() {
    let body = "var $a: [u32; 1]  store $a[%x], 7  %v = load $a[%x]  %w = load %out[9]  store %out[2], 1
                %sum = add %v, %w  store %out[%x], %sum";
    assert_eq!(run("", body, 2, 2).unwrap(), [7, 0]);
}

/// Records what host code asks for.
#[derive(Default)]
struct Recorder(Vec<String>);

type Bytes = RefCell<Vec<u8>>;

impl Host for Recorder {
    type Device = String;
    type Buffer = Bytes;

    fn open_device(&mut self, name: &str) -> Result<String, String> {
        Ok(name.into())
    }
    fn device_name(&mut self, device: &String) -> String {
        device.clone()
    }
    fn wait(&mut self, _: &String) -> Result<(), String> {
        Ok(())
    }
    fn create_buffer(&mut self, _: &String, count: u32, stride: u32) -> Result<Bytes, String> {
        Ok(vec![0; (count * stride) as usize].into())
    }
    fn load_buffer(&mut self, _: &String, path: &str, _: u32) -> Result<Bytes, String> {
        Err(format!("no {path}"))
    }
    fn save_buffer(&mut self, _: &Bytes, path: &str) -> Result<(), String> {
        Err(format!("no {path}"))
    }
    fn fill_buffer(&mut self, buffer: &Bytes, element: &[u8]) -> Result<(), String> {
        buffer.borrow_mut().chunks_mut(element.len()).for_each(|chunk| chunk.copy_from_slice(element));
        Ok(())
    }
    fn copy_buffer(&mut self, destination: &Bytes, source: &Bytes) -> Result<(), String> {
        destination.replace(source.clone().into_inner());
        Ok(())
    }
    fn buffer_size(&mut self, buffer: &Bytes) -> usize {
        buffer.borrow().len()
    }
    fn read(&mut self, buffer: &Bytes, offset: usize, into: &mut [u8]) -> Result<(), String> {
        into.copy_from_slice(&buffer.borrow()[offset..][..into.len()]);
        Ok(())
    }
    fn write(&mut self, buffer: &Bytes, offset: usize, bytes: &[u8]) -> Result<(), String> {
        buffer.borrow_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
    fn create_texture(&mut self, _: &String, _: [u32; 10]) -> Result<Bytes, String> {
        Err("no textures".into())
    }
    fn load_png(&mut self, device: &String, path: &str) -> Result<Bytes, String> {
        self.load_buffer(device, path, 4)
    }
    fn save_png(&mut self, texture: &Bytes, path: &str) -> Result<(), String> {
        self.save_buffer(texture, path)
    }
    fn parse_int(&mut self, text: &str) -> Result<i32, String> {
        text.parse().map_err(|_| text.into())
    }
    fn parse_float(&mut self, text: &str) -> Result<f32, String> {
        text.parse().map_err(|_| text.into())
    }
    fn argument_count(&mut self) -> u32 {
        0
    }
    fn argument(&mut self, index: u32) -> Result<String, String> {
        Err(format!("no argument {index}"))
    }
    fn clock_seconds(&mut self) -> f64 {
        0.0
    }
    fn format(&mut self, _: &[FormatPiece], operands: &[Printed]) -> Vec<u8> {
        format!("{operands:?}").into()
    }
    fn print(&mut self, text: &[u8]) -> Result<(), String> {
        self.0.push(String::from_utf8_lossy(text).into());
        Ok(())
    }
    fn launch(
        &mut self,
        _: KernelId,
        on: &String,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&Bytes>],
    ) -> Result<(), String> {
        self.0.push(format!("{on} {grid:?} {:?} {:?}", &data[..4], buffers[0].map(|buffer| buffer.borrow())));
        Ok(())
    }
}

#[test]
fn host_code_launches_and_cleans_up_after_a_fault() {
    let text = r#"
        fn @k(%scale: u32, %b: rw_buffer<u16>) { }
        fn @main() {
            %name = text "gpu"  %device = host device_open(%name)
            %b: rw_buffer<u16> = host buffer_create(%device, 2)
            host buffer_fill(%b, 3u16)  store %b[1], 258u16
            %grid: u32x3 = construct(2, 1, 1)  launch k(%device, %grid, 9, %b)
            try { store %b[2], 0u16  print("not reached") } on_fault { print(spec("", _, _, "s") %name) }
        }
        kernel k = @k launch  export main = @main main"#;
    let partition = HostPartition::new(&module(text)).unwrap();
    let mut recorder = Recorder::default();
    let fault = super::host(&partition, partition.module().exports[0].function, &mut recorder).unwrap_err();
    assert_eq!(fault.message, "index 2 is out of range for a length of 2");
    assert_eq!(recorder.0, ["gpu [2, 1, 1] [9, 0, 0, 0] Some([3, 0, 2, 1])", r#"[Text("gpu")]"#]);
}
