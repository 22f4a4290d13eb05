//! Lists, objects and pointers, as generated host code holds them.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use super::{Fault, Pod, Result, ffi, index};

/// A `RefCell<Vec<T>>`.
trait Items: Any {
    fn length(&self) -> u32;
}

impl<T: 'static> Items for RefCell<Vec<T>> {
    fn length(&self) -> u32 {
        self.borrow().len() as u32
    }
}

/// Slang's `List`, or an object of a class, which is a list of one item. Copies name the same items.
#[derive(Clone)]
pub struct List(Option<Rc<dyn Items>>);

impl List {
    pub const UNSET: Self = Self(None);

    pub fn new<T: Clone + 'static>(count: u32, item: T) -> Result<Self> {
        let list = Self(Some(Rc::new(RefCell::new(Vec::<T>::with_capacity(count.min(1) as usize)))));
        list.resize(count, item).map(|()| list)
    }

    #[inline]
    pub fn resize<T: Clone + 'static>(&self, count: u32, item: T) -> Result<()> {
        let mut items = self.items::<T>()?.borrow_mut();
        let more = (count as usize).saturating_sub(items.len());
        if items.try_reserve(more).is_err() {
            return Err(Fault::new(
                ffi::ERROR_ALLOCATION,
                &format!("there is no memory for a list of {count} items"),
            ));
        }
        items.resize(count as usize, item);
        Ok(())
    }

    #[inline]
    pub fn length(&self) -> Result<u32> {
        self.0.as_deref().map(Items::length).ok_or_else(unset)
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(|items| Rc::as_ptr(items).addr())
            == other.0.as_ref().map(|items| Rc::as_ptr(items).addr())
    }

    /// Reads or changes one item.
    #[inline(always)]
    pub fn with<T: 'static, R>(&self, at: u32, visit: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut items = self.items::<T>()?.borrow_mut();
        let at = index(at, items.len() as u32)?;
        Ok(visit(&mut items[at]))
    }

    #[inline(always)]
    fn items<T: 'static>(&self) -> Result<&RefCell<Vec<T>>> {
        self.0.as_deref().and_then(|items| (items as &dyn Any).downcast_ref()).ok_or_else(unset)
    }
}

#[cold]
fn unset() -> Fault {
    Fault::new(ffi::ERROR_RANGE, "the object or list is not set")
}

impl std::fmt::Debug for List {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("List").field(&self.0.as_deref().map(Items::length)).finish()
    }
}

impl Drop for List {
    #[inline]
    fn drop(&mut self) {
        if let Some(last) = self.0.take().filter(|items| Rc::strong_count(items) == 1) {
            release(last);
        }
    }
}

/// Frees a chain of objects in a loop, since recursion would overflow the stack on a long one.
fn release(items: Rc<dyn Items>) {
    use std::cell::Cell;
    type Queue = RefCell<Vec<Rc<dyn Items>>>;
    // It has no destructor, so it works while the thread's other locals are being dropped.
    thread_local!(static PENDING: Cell<*const Queue> = const { Cell::new(std::ptr::null()) });

    // SAFETY: It is null, or names the queue of an outer call, which resets it before it returns.
    if let Some(outer) = unsafe { PENDING.get().as_ref() } {
        return outer.borrow_mut().push(items);
    }
    let pending = Queue::default();
    PENDING.set(&pending);
    let mut next = Some(items);
    while next.take().is_some() {
        next = pending.borrow_mut().pop();
    }
    PENDING.set(std::ptr::null());
}

/// A Slang pointer to a variable. rustc must assume from here on that any pointer may name it.
#[inline(always)]
pub fn address<T>(variable: *const T) -> u64 {
    std::hint::black_box(variable).expose_provenance() as u64
}

/// A Slang pointer, which is used as a buffer of one element. The functions that reach one are `unsafe`
/// to call from Rust, and their callers vouch for it.
#[derive(Clone, Copy)]
pub struct Pointer(pub u64);

impl Pointer {
    pub fn address(self, _: u32, offset: usize) -> Result<u64> {
        Ok(self.0.wrapping_add(offset as u64))
    }

    #[inline(always)]
    pub fn load<U: Pod>(self, _: u32, offset: usize) -> Result<U> {
        // SAFETY: The promise of whoever called the Slang code.
        self.part(offset).map(|part: *mut U| unsafe { part.read_unaligned() })
    }

    #[inline(always)]
    pub fn store<U: Pod>(self, _: u32, offset: usize, value: U) -> Result<()> {
        // SAFETY: The promise of whoever called the Slang code.
        self.part(offset).map(|part: *mut U| unsafe { part.write_unaligned(value) })
    }

    #[inline(always)]
    fn part<U>(self, offset: usize) -> Result<*mut U> {
        match self.0 {
            0 => Err(Fault::new(ffi::ERROR_RANGE, "the pointer is null")),
            start => Ok(std::ptr::with_exposed_provenance_mut((start as usize).wrapping_add(offset))),
        }
    }
}
