//! The items of a `List`, or the one item that is an object of a class.

use std::cell::RefCell;
use std::rc::Rc;

use super::Outcome;
use super::datum::Datum;

#[derive(Default)]
pub(super) struct List(pub RefCell<Vec<Datum>>);

impl List {
    pub fn of(handle: &Datum) -> Outcome<&Self> {
        handle.handle("object or list")
    }

    pub fn resize(&self, count: u32, item: &Datum) -> Outcome {
        let (mut items, count) = (self.0.borrow_mut(), count as usize);
        let more = count.saturating_sub(items.len());
        items.try_reserve(more).map_err(|_| format!("there is no memory for a list of {count} items"))?;
        items.resize(count, item.clone());
        Ok(())
    }
}

/// Takes a chain of objects apart in a loop, since recursion would overflow the stack on a long one.
impl Drop for List {
    fn drop(&mut self) {
        let mut pending = std::mem::take(self.0.get_mut());
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Aggregate(mut members) => {
                    let own = Rc::get_mut(&mut members).into_iter().flatten();
                    pending.extend(own.map(|member| std::mem::replace(member, Datum::Nothing)));
                }
                Datum::Handle(handle) => {
                    let last = handle.downcast::<List>().ok().and_then(Rc::into_inner);
                    pending.extend(last.into_iter().flat_map(|list| list.0.take()));
                }
                _ => {}
            }
        }
    }
}
