//! Handing out the jobs of one call.
//!
//! Each thread has a seat, and each seat its share of the jobs: the first seat the first ones, and so on.
//! Layers list their parts from the top row down, so a thread gets the rows that it wrote in the layer
//! before, which are still in its cache. Only then does it take what others have not begun.

/// The jobs that have a seat. Any more go to whoever comes first.
const SEATED_JOBS: usize = 16;

pub(super) struct Queue<I: Iterator> {
    seats: usize,
    count: usize,
    seated: [Option<I::Item>; SEATED_JOBS],
    rest: I,
}

impl<I: Iterator> Queue<I> {
    pub fn new(mut jobs: I, seats: usize) -> Self {
        let (mut seated, mut count) = ([const { None }; SEATED_JOBS], 0);
        for (place, job) in seated.iter_mut().zip(&mut jobs) {
            (*place, count) = (Some(job), count + 1);
        }
        Self { seats, count, seated, rest: jobs }
    }

    pub fn next(&mut self, seat: usize) -> Option<I::Item> {
        let [start, end] = [seat, seat + 1].map(|seat| (seat * self.count).div_ceil(self.seats));
        let own = self.seated[start..end].iter_mut().find_map(Option::take);
        // The owner of a share comes to its end last.
        own.or_else(|| if self.count == SEATED_JOBS { self.rest.next() } else { None })
            .or_else(|| self.seated[..self.count].iter_mut().rev().find_map(Option::take))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seat_takes_its_own_jobs_and_then_the_last_of_the_others() {
        let mut queue = Queue::new(0..8, 4);
        let jobs = [2, 0, 2, 2, 1, 3, 3, 3, 0].map(|seat| queue.next(seat));
        assert_eq!(jobs[..8], [4, 0, 5, 7, 2, 6, 3, 1].map(Some));
        assert_eq!(jobs[8], None);
    }

    #[test]
    fn any_seat_alone_gets_each_job_once() {
        for (count, seats) in [(0, 2), (1, 3), (16, 4), (17, 4), (100, 40)] {
            for seat in 0..seats {
                let mut queue = Queue::new(0..count, seats);
                let mut jobs = Vec::from_iter(core::iter::from_fn(|| queue.next(seat)));
                jobs.sort_unstable();
                assert!(jobs.into_iter().eq(0..count), "seat {seat} of {seats}");
            }
        }
    }
}
