//! What only the launch can say about a buffer. It is the same in every tile, so rustc works it out once.

use slang_ir::{Prim, Scalar};

use crate::CpuKernel;
use crate::lanes::{Callee, Emitter, Input, Operand, Ty};

const BOOL: Ty = Ty::Scalar(Scalar::Bool);

/// How many of `unit` fit in the buffer.
pub(super) fn length_in(emit: &mut Emitter, kernel: &CpuKernel, buffer: u32, unit: Scalar) -> Operand {
    let length = emit.input(Input::Length(buffer));
    emit.word(Prim::Mul, length, Operand::u32(kernel.info.buffers[buffer as usize].stride / unit.size()))
}

/// Whether no other buffer that the kernel uses shares memory with this one.
pub(super) fn has_one_name(emit: &mut Emitter, kernel: &CpuKernel, buffer: u32) -> Operand {
    let extent = |emit: &mut Emitter, buffer| {
        [emit.input(Input::Buffer(buffer)), length_in(emit, kernel, buffer, Scalar::U8)]
    };
    let others = kernel.info.buffers.iter().zip(0..);
    let others = others.filter(|&(used, other)| other != buffer && (used.read || used.written));
    others.fold(Operand::bool(true), |all, (_, other)| {
        let args = [extent(emit, buffer), extent(emit, other)].concat();
        let are_apart = emit.pure(Callee::scalar("are_apart", Scalar::U8), &args, BOOL);
        emit.prim(Prim::And, Scalar::Bool, all, are_apart)
    })
}

/// Whether a word from each thread is more than the caches hold, and goes where the kernel does not read.
pub(super) fn outgrows_caches(emit: &mut Emitter, kernel: &CpuKernel, buffer: u32) -> Operand {
    let [x, y, z] = [0, 1, 2].map(|axis| emit.input(Input::Grid(axis)));
    let args = [length_in(emit, kernel, buffer, Scalar::U32), x, y, z];
    let is_large = emit.pure(Callee::scalar("outgrows_caches", Scalar::U32), &args, BOOL);
    let is_unread = has_one_name(emit, kernel, buffer);
    emit.prim(Prim::And, Scalar::Bool, is_large, is_unread)
}
