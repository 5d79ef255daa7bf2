use rustc_hash::FxHashMap;

/// How many calls may wait for their caller. Beyond it they are taken to have none.
const MOST_WAITING: usize = 1 << 18;

/// Finds the callers of calls. A call is written when it ends, so it precedes its caller on the same thread.
#[derive(Default)]
pub struct Nesting {
    /// By thread: the start and the function of the calls that no caller has claimed.
    waiting: FxHashMap<i64, Vec<(f64, usize)>>,
    count: usize,
}

impl Nesting {
    /// Records a call, and gives the function of each call that it made directly.
    pub fn ended(&mut self, thread: i64, start: f64, function: usize, mut callee: impl FnMut(usize)) {
        if self.count >= MOST_WAITING {
            *self = Self::default();
        }
        let waiting = self.waiting.entry(thread).or_default();
        while let Some((_, inner)) = waiting.pop_if(|(inner_start, _)| *inner_start >= start) {
            callee(inner);
            self.count -= 1;
        }
        waiting.push((start, function));
        self.count += 1;
    }
}
