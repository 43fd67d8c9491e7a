//! Spreads work over a few threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Maps `items` on up to `threads` threads, and keeps their order.
pub(super) fn map<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    results[index].get_or_init(|| work(item));
                }
            });
        }
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    #[test]
    fn items_are_in_progress_together_and_keep_their_order() {
        let three_at_once = Barrier::new(3);
        let doubled = super::map(&[1, 2, 3, 4, 5, 6], 3, |item| {
            three_at_once.wait();
            item * 2
        });
        assert_eq!(doubled, [2, 4, 6, 8, 10, 12]);
    }
}
