//! Timeouts and queueing, on in-memory streams with a paused clock. The test plays the engine.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::*;

const PERSON: &str = "GET /metrics HTTP/1.1\r\n\r\n";
const SCRAPER: &str = "GET /metrics HTTP/1.1\r\nX-Prometheus-Scrape-Timeout-Seconds: 8\r\n\r\n";
const BIG_PAGE: usize = 3_000_000;

struct Rig {
    table: Arc<Table>,
    routes: Arc<Routes>,
    requests: mpsc::Receiver<Request>,
}

struct Client {
    stream: DuplexStream,
    served: JoinHandle<()>,
}

impl Rig {
    fn new() -> Self {
        let table = Arc::new(Table::default());
        let (sender, requests) = mpsc::channel();
        let routes = Arc::new(Routes {
            telemetry_path: "/metrics".into(),
            pages: Pages::new(sender, Arc::clone(&table)),
            security: Security::default(),
            ready: Arc::default(),
        });
        Self { table, routes, requests }
    }

    async fn send(&self, text: &str) -> Client {
        let (stream, server_end) = tokio::io::duplex(4096);
        let connection = self.table.admit([192, 0, 2, 1].into());
        let routes = Arc::clone(&self.routes);
        let served = tokio::spawn(async move {
            tokio::select! {
                () = connection.overdue() => {}
                _ = transport::speak_http(server_end, security::Channel::Plain, &connection, &routes) => {}
            }
        });
        let mut client = Client { stream, served };
        client.send(text).await;
        client
    }

    async fn next_request(&self) -> Request {
        for _ in 0..20_000 {
            if let Ok(request) = self.requests.try_recv() {
                return request;
            }
            settle().await;
        }
        panic!("the engine was asked for nothing");
    }

    /// Answers the next scrape with a page of `bytes`, and says who asked.
    async fn answer(&self, bytes: usize) -> Option<Scraper> {
        let Request::Scrape { scraper, reply, .. } = self.next_request().await else {
            panic!("expected a scrape");
        };
        reply.send("#".repeat(bytes)).unwrap();
        settle().await;
        scraper
    }
}

impl Client {
    async fn send(&mut self, text: &str) {
        self.stream.write_all(text.as_bytes()).await.unwrap();
        settle().await;
    }

    /// Reads a small response.
    async fn status(&mut self) -> u16 {
        let mut response = Vec::with_capacity(4096);
        self.stream.read_buf(&mut response).await.unwrap();
        String::from_utf8(response).unwrap().split(' ').nth(1).unwrap().parse().unwrap()
    }

    async fn seconds_until_closed(self) -> u64 {
        let started = Instant::now();
        self.served.await.unwrap();
        started.elapsed().as_secs_f64().round() as u64
    }
}

/// The paused clock moves only once every task is waiting.
async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

#[tokio::test(start_paused = true)]
async fn slow_and_idle_clients_are_closed() {
    let rig = Rig::new();
    assert_eq!(rig.send("").await.seconds_until_closed().await, 10);

    let mut trickler = rig.send("GET /-/healthy HTTP/1.1\r\n").await;
    sleep(Duration::from_secs(7)).await;
    trickler.send("More: headers\r\n").await;
    assert_eq!(trickler.seconds_until_closed().await, 3);

    let idler = rig.send("GET /-/healthy HTTP/1.1\r\n\r\n").await;
    assert_eq!(idler.seconds_until_closed().await, 60);

    let never_reads = rig.send(SCRAPER).await;
    rig.answer(BIG_PAGE).await;
    assert_eq!(never_reads.seconds_until_closed().await, 60);
}

#[tokio::test(start_paused = true)]
async fn a_scraper_keeps_its_identity_while_idle_and_no_longer_than_its_connection() {
    let rig = Rig::new();
    let mut prometheus = rig.send(SCRAPER).await;
    let first = rig.answer(10).await.unwrap().connection;
    assert_eq!(prometheus.status().await, 200);

    sleep(Duration::from_secs(30 * 60)).await;
    prometheus.send(SCRAPER).await;
    assert!(rig.answer(10).await.unwrap().connection.ptr_eq(&first));
    assert_eq!(prometheus.status().await, 200);

    let _same_address = rig.send(SCRAPER).await;
    assert!(!rig.answer(10).await.unwrap().connection.ptr_eq(&first));

    prometheus.send("GET /met").await;
    assert_eq!(first.strong_count(), 1);
    assert_eq!(prometheus.seconds_until_closed().await, 10);
    assert_eq!(first.strong_count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_scraper_that_leaves_mid_scrape_is_gone_at_once() {
    let rig = Rig::new();
    let prometheus = rig.send(SCRAPER).await;
    let Request::Scrape { scraper, reply: _unanswered, .. } = rig.next_request().await else {
        panic!("expected a scrape");
    };
    drop(prometheus);
    settle().await;
    assert_eq!(scraper.unwrap().connection.strong_count(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_is_half_the_timeout_and_a_dropped_reply_is_503() {
    let rig = Rig::new();
    let head = SCRAPER.replace("GET", "HEAD");
    for (request, seconds, is_scraper) in
        [(SCRAPER, 4, true), (&head, 4, false), (PERSON, 5, false)]
    {
        let before = std::time::Instant::now();
        let mut client = rig.send(request).await;
        let Request::Scrape { deadline, scraper, reply, .. } = rig.next_request().await else {
            panic!("expected a scrape");
        };
        let asked = deadline - Duration::from_secs(seconds);
        assert!((before..=std::time::Instant::now()).contains(&asked), "{request}");
        assert_eq!(scraper.is_some(), is_scraper, "{request}");
        drop(reply);
        assert_eq!(client.status().await, 503);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stuck_engine_gives_503_and_no_backlog() {
    let rig = Rig::new();
    for request in [SCRAPER, PERSON, "GET / HTTP/1.1\r\n\r\n"] {
        assert_eq!(rig.send(request).await.status().await, 503);
    }
    assert_eq!(rig.send("GET /-/healthy HTTP/1.1\r\n\r\n").await.status().await, 200);
    assert_eq!(rig.requests.try_iter().count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_known_scraper_passes_the_queue() {
    let rig = Rig::new();
    let mut prometheus = rig.send(SCRAPER).await;
    let identity = rig.answer(10).await.unwrap().connection;
    let mut crowd = Vec::new();
    for request in [PERSON, SCRAPER].repeat(20) {
        crowd.push(rig.send(request).await);
    }
    prometheus.send(SCRAPER).await;
    rig.answer(10).await;
    assert!(rig.answer(10).await.unwrap().connection.ptr_eq(&identity));
}

#[tokio::test(start_paused = true)]
async fn a_full_table_of_stalled_readers_holds_little_and_is_worked_off_in_time() {
    for page_bytes in [body::LARGEST_PLAIN_PAGE, body::LARGEST_PLAIN_PAGE + 1] {
        let rig = Rig::new();
        let started = Instant::now();
        let mut stalled = Vec::new();
        for _ in 0..64 {
            stalled.push(rig.send(SCRAPER).await);
        }
        for _ in 0..64 {
            rig.answer(page_bytes).await;
            let held: usize = rig.table.open().iter().map(|open| open.state().held_bytes).sum();
            assert!((1..=pages::HELD_BYTES + body::LARGEST_PLAIN_PAGE).contains(&held), "{held}");
            let served = stalled.iter().filter(|client| !client.served.is_finished());
            assert_eq!(served.count(), rig.table.open().len());
        }
        assert!(started.elapsed() < Duration::from_secs(5), "{:?}", started.elapsed());
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gets_all_of_a_large_page_while_others_are_served() {
    let rig = Rig::new();
    let mut slow = rig.send("GET /metrics HTTP/1.0\r\n\r\n").await;
    let Request::Scrape { reply, .. } = rig.next_request().await else {
        panic!("expected a scrape");
    };
    let page: String = (0..50_000).map(|n| format!("some_metric_total{{n=\"{n}\"}} 1\n")).collect();
    assert!(page.len() > body::LARGEST_PLAIN_PAGE);
    reply.send(page.clone()).unwrap();
    sleep(Duration::from_secs(30)).await;
    let _prometheus = rig.send(SCRAPER).await;
    rig.answer(BIG_PAGE).await;

    let mut response = String::new();
    slow.stream.read_to_string(&mut response).await.unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    assert!(head.contains(&format!("content-length: {}", page.len())), "{head}");
    assert!(body == page);
}
