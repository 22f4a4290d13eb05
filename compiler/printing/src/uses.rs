//! How the values of one function are used, which decides where printed code needs a variable.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::{Arena, Block, Function, Label, LocalId, Op, Root, ValueId, walk};
use slang_passes::rewrite::contains;

use crate::effects::Effects;

/// What a printer must know of a function's values before it starts.
pub struct Uses {
    /// How many times each value is an operand.
    pub counts: Arena<ValueId, u32>,
    /// The loads of variables that stay unchanged while the value is in use. Their uses name the
    /// variable, which saves copying an array or counting a reference.
    pub stable: FxHashSet<ValueId>,
}

/// Whether any instruction names each local.
pub fn named_locals(function: &Function) -> Arena<LocalId, bool> {
    let mut named: Arena<_, _> = function.locals.ids().map(|_| false).collect();
    walk(&function.body, &mut |inst| {
        inst.op.for_each_place(|place| {
            if let Root::Local(local) = place.root {
                named[local] = true;
            }
        });
    });
    named
}

/// Whether a `Continue` names the loop that has this body and label.
pub fn is_continued(body: &Block, label: Label) -> bool {
    contains(body, &mut |op| *op == Op::Continue(label))
}

/// Times count instructions in the order of the text.
struct Scan<'a> {
    effects: &'a Effects,
    now: usize,
    counts: Arena<ValueId, u32>,
    defined: Arena<ValueId, usize>,
    last_used: Arena<ValueId, usize>,
    /// Every use so far, for the loops that are still open to look back on.
    used: Vec<ValueId>,
    loads: Vec<(ValueId, Root)>,
    /// Values that are printed as a part of another.
    views: Vec<(ValueId, ValueId)>,
    /// When each root is written, in order. `None` stands for all globals.
    writes: FxHashMap<Option<Root>, Vec<usize>>,
}

impl Uses {
    /// Scans the function's body.
    pub fn new(function: &Function, effects: &Effects) -> Self {
        let times = || function.values.ids().map(|_| 0).collect();
        let (used, loads, views, writes) = Default::default();
        let counts = function.values.ids().map(|_| 0).collect();
        let mut scan = Scan {
            effects,
            now: 0,
            counts,
            defined: times(),
            last_used: times(),
            used,
            loads,
            views,
            writes,
        };
        scan.block(&function.body);
        for &(view, whole) in scan.views.iter().rev() {
            scan.last_used[whole] = scan.last_used[whole].max(scan.last_used[view]);
        }
        let stable = scan.loads.iter().filter(|&&(value, root)| {
            let is_written = |root| scan.is_written(root, scan.defined[value], scan.last_used[value]);
            match root {
                Root::Buffer(_) | Root::Address(..) | Root::Item { .. } => false,
                // A pointer may write it.
                _ if effects.takes_addresses => false,
                Root::Global(global) if effects.per_thread.contains(&global) && is_written(None) => false,
                _ => !is_written(Some(root)),
            }
        });
        Self { stable: stable.map(|&(value, _)| value).collect(), counts: scan.counts }
    }
}

impl Scan<'_> {
    fn block(&mut self, block: &Block) {
        for inst in block {
            self.now += 1;
            inst.op.for_each_operand(|&value| {
                self.counts[value] += 1;
                self.last_used[value] = self.now;
                self.used.push(value);
            });
            // A store happens after its operand is read. A call holds its references throughout.
            self.now += usize::from(matches!(inst.op, Op::Store(..)));
            self.effects
                .for_each_written(&inst.op, |root| self.writes.entry(Some(root)).or_default().push(self.now));
            if matches!(inst.op, Op::Call { callee, .. } if self.effects.functions[callee].uses_globals) {
                self.writes.entry(None).or_default().push(self.now);
            }
            if let Some(result) = inst.result {
                self.defined[result] = self.now;
                match inst.op {
                    Op::Load(ref place) => self.loads.push((result, place.root)),
                    Op::Texture(_, ref operands) => {
                        self.views.extend(operands.first().map(|&handle| (result, handle)))
                    }
                    Op::Extract(whole, _) | Op::View(whole) => self.views.push((result, whole)),
                    _ => {}
                }
            }

            let (start, first_use) = (self.now, self.used.len());
            inst.op.for_each_block(|nested| self.block(nested));
            if matches!(inst.op, Op::Loop { .. }) {
                // What the loop uses from outside is used again in the next round.
                for &value in self.used[first_use..].iter().filter(|&&value| self.defined[value] < start) {
                    self.last_used[value] = self.now;
                }
            }
        }
    }

    /// Whether `root` is written after `start`, up to and including `end`.
    fn is_written(&self, root: Option<Root>, start: usize, end: usize) -> bool {
        let times = self.writes.get(&root).map_or(&[][..], Vec::as_slice);
        times.get(times.partition_point(|&time| time <= start)).is_some_and(|&time| time <= end)
    }
}
