use std::{
    any::Any,
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
};

use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::oneshot;

use crate::EngineError;

/// The threads that run models.
///
/// A model spreads over all cores by itself, so equally urgent jobs take turns. A more urgent job
/// starts at once on a spare thread, and the others pause at their next [`Job::checkpoint`].
/// The threads end once the last clone is dropped and the queue is empty.
#[derive(Clone)]
pub struct Workers(Arc<Owner>);

/// How urgent a job is, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// Spotting "stop" for a bot whose body is moving.
    StopKeyword,
    /// Recognising a short utterance for a bot whose body is moving, such as "wait" or "freeze".
    StopPhrase,
    /// Recognising speech that interrupts the bot.
    Barge,
    Transcript,
    /// The piece of speech that ends the silence before a reply.
    FirstPiece,
    Speech,
    Background,
}

const PRIORITIES: usize = Priority::Background as usize + 1;

/// The models are too small to keep more cores than this busy, so larger machines run several.
const CORES_PER_JOB: usize = 4;

impl Workers {
    pub fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self::with_lanes((cores / CORES_PER_JOB).max(1))
    }

    fn with_lanes(lanes: usize) -> Self {
        let pool = Arc::new(Pool { lanes, state: Mutex::default(), changed: Condvar::new() });
        for index in 0..lanes * PRIORITIES {
            let pool = pool.clone();
            thread::Builder::new()
                .name(format!("model-{index}"))
                .spawn(move || pool.serve())
                .expect("the system can start a few threads");
        }
        Self(Arc::new(Owner(pool)))
    }

    /// Queues `work` now. Dropping the future skips it, or fails its next checkpoint.
    pub fn run<T, F>(
        &self,
        priority: Priority,
        work: F,
    ) -> impl Future<Output = Result<T, EngineError>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Job) -> Result<T, EngineError> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let task = move |pool: &Pool| {
            let job = Job { pool, priority, abandoned: &|| sender.is_closed() };
            let result = catch_unwind(AssertUnwindSafe(|| {
                job.checkpoint()?;
                work(&job)
            }));
            let _ = sender.send(result.unwrap_or_else(|panic| Err(panicked(&*panic))));
        };
        self.0.0.change(|state| {
            state.submitted += 1;
            state.queue.insert((priority, state.submitted), Box::new(task));
        });
        async { receiver.await.unwrap_or(Err(EngineError::Cancelled)) }
    }
}

impl Default for Workers {
    fn default() -> Self {
        Self::new()
    }
}

/// What running work knows of its own place in the pool.
pub struct Job<'a> {
    pool: &'a Pool,
    priority: Priority,
    abandoned: &'a dyn Fn() -> bool,
}

impl Job<'_> {
    /// Waits while more urgent jobs need the cores, and fails if nobody wants the result any more.
    /// Call it between steps, holding no lock that another job may need.
    pub fn checkpoint(&self) -> Result<(), EngineError> {
        let mut state = self.pool.state.lock();
        while !(self.abandoned)() {
            if state.running.iter().filter(|&&other| other < self.priority).count()
                < self.pool.lanes
            {
                return Ok(());
            }
            self.pool.changed.wait(&mut state);
        }
        Err(EngineError::Cancelled)
    }
}

struct Owner(Arc<Pool>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.change(|state| state.closed = true);
    }
}

struct Pool {
    /// How many jobs may compute at once.
    lanes: usize,
    state: Mutex<State>,
    changed: Condvar,
}

type Task = Box<dyn FnOnce(&Pool) + Send>;

#[derive(Default)]
struct State {
    queue: BTreeMap<(Priority, u64), Task>,
    submitted: u64,
    running: Vec<Priority>,
    closed: bool,
}

impl Pool {
    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        while !(state.closed && state.queue.is_empty()) {
            let Some((priority, task)) = state.admit(self.lanes) else {
                self.changed.wait(&mut state);
                continue;
            };
            MutexGuard::unlocked(&mut state, || task(self));
            state.release(priority);
            self.changed.notify_all();
        }
    }
}

impl State {
    fn admit(&mut self, lanes: usize) -> Option<(Priority, Task)> {
        let next = self.queue.first_entry()?;
        let (priority, _) = *next.key();
        let ahead = self.running.iter().filter(|&&other| other <= priority).count();
        (ahead < lanes).then(|| {
            self.running.push(priority);
            (priority, next.remove())
        })
    }

    fn release(&mut self, priority: Priority) {
        let index = self.running.iter().position(|&other| other == priority);
        self.running.swap_remove(index.expect("an admitted job is listed as running"));
    }
}

fn panicked(panic: &(dyn Any + Send)) -> EngineError {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    EngineError::Panicked(message.unwrap_or("no message").into())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures::future::try_join_all;

    use super::{Priority::*, *};

    /// Starts a job that waits for the sender to be dropped, then does `rest`.
    fn occupy(
        workers: &Workers,
        priority: Priority,
        rest: impl FnOnce(&Job) + Send + 'static,
    ) -> (mpsc::Sender<()>, impl Future<Output = Result<(), EngineError>>) {
        let (started, has_started) = mpsc::channel();
        let (release, released) = mpsc::channel();
        let job = workers.run(priority, move |job| {
            started.send(()).unwrap();
            released.recv().unwrap_err();
            rest(job);
            Ok(())
        });
        has_started.recv().unwrap();
        (release, job)
    }

    #[tokio::test]
    async fn waiting_jobs_run_by_priority_then_arrival_and_dropped_ones_never() {
        let workers = Workers::with_lanes(1);
        let (release, _blocker) = occupy(&workers, Barge, |_| ());
        let (log, logged) = mpsc::channel();
        let jobs = [Background, Speech, Transcript, Speech, FirstPiece, Barge];
        let mut jobs = Vec::from_iter(jobs.into_iter().enumerate().map(|(index, priority)| {
            let log = log.clone();
            workers.run(priority, move |_| log.send(index).map_err(EngineError::inference))
        }));
        drop(jobs.remove(4));
        drop(release);
        try_join_all(jobs).await.unwrap();
        assert_eq!(Vec::from_iter(logged.try_iter()), [5, 2, 1, 3, 0]);
    }

    #[tokio::test]
    async fn an_urgent_job_overtakes_a_running_one_which_pauses() {
        let workers = Workers::with_lanes(1);
        let (log, logged) = mpsc::channel();
        let slow_log = log.clone();
        let (resume, slow) = occupy(&workers, Background, move |job| {
            job.checkpoint().unwrap();
            slow_log.send("slow").unwrap();
        });
        let (finish, urgent) = occupy(&workers, Barge, move |_| log.send("urgent").unwrap());
        drop((resume, finish));
        tokio::try_join!(slow, urgent).unwrap();
        assert_eq!(Vec::from_iter(logged), ["urgent", "slow"]);
    }

    #[test]
    fn a_dropped_job_is_told_to_stop() {
        let workers = Workers::with_lanes(1);
        let (log, logged) = mpsc::channel();
        let (release, job) =
            occupy(&workers, Speech, move |job| log.send(job.checkpoint()).unwrap());
        drop((job, release));
        assert!(matches!(logged.recv(), Ok(Err(EngineError::Cancelled))));
    }

    #[tokio::test]
    async fn panics_are_errors_and_cost_no_threads() {
        let workers = Workers::with_lanes(1);
        for _ in 0..=PRIORITIES {
            let error = workers.run::<(), _>(Speech, |_| panic!("bad shape")).await.unwrap_err();
            assert_eq!(error.to_string(), "the model panicked: bad shape");
        }
        assert_eq!(workers.run(Speech, |_| Ok(7)).await.unwrap(), 7);
    }
}
