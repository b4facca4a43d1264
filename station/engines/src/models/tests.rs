use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::{Router, body::Body, http::StatusCode, routing::get};
use futures::{StreamExt, stream};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::{pins::Repository, *};

const ABC: Pin = Pin {
    name: "letters.bin",
    repository: Repository { name: "maker/letters", revision: "r1" },
    path: "data/abc",
    bytes: 3,
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
};

struct Hub {
    models: Models,
    requests: Arc<AtomicUsize>,
    dir: TempDir,
}

impl Hub {
    async fn serving(status: u16, body: fn() -> Body) -> Self {
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        let file = get(async move || {
            counter.fetch_add(1, SeqCst);
            (StatusCode::from_u16(status).unwrap(), body())
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let routes = Router::new().route("/maker/letters/resolve/r1/data/abc", file);
        tokio::spawn(axum::serve(listener, routes).into_future());
        let dir = TempDir::new().unwrap();
        Self { models: Models::new(dir.path().into()).with_endpoint(&endpoint), requests, dir }
    }

    fn has_no_copy(&self) -> bool {
        ["letters.bin", ".partial/letters.bin"].iter().all(|at| !self.dir.path().join(at).exists())
    }
}

fn stalling() -> Body {
    Body::from_stream(stream::iter([Ok::<_, AnyError>("a")]).chain(stream::pending()))
}

async fn until_under_way(models: &Models) {
    while models.progress().as_deref() != Some("downloading letters.bin (33%)") {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn rivals_download_once_over_what_a_killed_process_left() {
    let hub = Hub::serving(200, || "abc".into()).await;
    fs::create_dir(hub.dir.path().join(".partial")).unwrap();
    fs::write(hub.dir.path().join(".partial/letters.bin"), "left over").unwrap();
    let (first, second) = tokio::try_join!(hub.models.fetch(ABC), hub.models.fetch(ABC)).unwrap();
    assert_eq!(first, second);
    assert_eq!(fs::read(first).unwrap(), b"abc");
    assert_eq!(hub.requests.load(SeqCst), 1);
    assert!(!hub.models.failed_before(ABC));
}

#[tokio::test]
async fn a_deleted_file_is_not_a_failed_download() {
    let hub = Hub::serving(200, || "abc".into()).await;
    fs::remove_file(hub.models.fetch(ABC).await.unwrap()).unwrap();
    assert!(!hub.models.failed_before(ABC));

    assert!(hub.models.fetch(Pin { bytes: 4, ..ABC }).await.is_err());
    assert!(hub.models.failed_before(ABC));
    fs::remove_file(hub.models.fetch(ABC).await.unwrap()).unwrap();
    assert!(!hub.models.failed_before(ABC));
}

#[tokio::test]
async fn a_file_that_is_there_is_used_as_it_is() {
    let hub = Hub::serving(200, || "abc".into()).await;
    fs::write(hub.dir.path().join("letters.bin"), "my own").unwrap();
    assert_eq!(fs::read(hub.models.fetch(ABC).await.unwrap()).unwrap(), b"my own");
    assert_eq!(hub.requests.load(SeqCst), 0);
}

#[tokio::test]
async fn a_bad_download_is_explained_and_leaves_nothing() {
    let endless = || Body::from_stream(stream::repeat_with(|| Ok::<_, AnyError>("abc")));
    for (status, body, cause) in [
        (403, Body::empty as fn() -> Body, "403 Forbidden"),
        (200, || "abd".into(), "SHA-256"),
        (200, || "ab".into(), "not 3 bytes"),
        (200, endless, "not 3 bytes"),
    ] {
        let hub = Hub::serving(status, body).await;
        let message = hub.models.fetch(ABC).await.unwrap_err().to_string();
        for part in [cause, "letters.bin", "/maker/letters/resolve/r1/data/abc", "HF_ENDPOINT"] {
            assert!(message.contains(part), "{message}");
        }
        assert!(hub.has_no_copy() && hub.models.failed_before(ABC), "{cause}");
    }
}

#[tokio::test]
async fn an_interrupted_download_leaves_nothing() {
    let hub = Hub::serving(200, stalling).await;
    tokio::select! {
        result = hub.models.fetch(ABC) => panic!("it ended with {result:?}"),
        () = until_under_way(&hub.models) => {}
    }
    assert!(hub.has_no_copy());
    assert_eq!(hub.models.progress(), None);
}

#[tokio::test]
async fn a_stalled_download_times_out() {
    let hub = Hub::serving(200, stalling).await;
    let (result, ()) = tokio::join!(hub.models.fetch(ABC), async {
        until_under_way(&hub.models).await;
        tokio::time::pause();
    });
    assert!(result.unwrap_err().to_string().contains("timed out"));
}
