//! Turns a request into a response.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::ensure;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::{request::Parts, uri::PathAndQuery};
use hyper::{HeaderMap, Method, StatusCode};
use tokio::time::timeout;

use super::body::{self, Body};
use super::connection::{Answer, Connection};
use super::pages::Pages;
use super::security::{Channel, Refusal, Security};
use super::{Request, negotiate};

const HEALTHY_PATH: &str = "/-/healthy";
const READY_PATH: &str = "/-/ready";
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Response = hyper::Response<Body>;

#[derive(Clone, Copy)]
enum Route {
    Metrics,
    Status,
    Healthy,
    Ready,
}

pub struct Routes {
    pub telemetry_path: String,
    pub pages: Pages,
    pub security: Security,
    pub ready: Arc<AtomicBool>,
}

pub fn check_telemetry_path(path: &str) -> anyhow::Result<()> {
    ensure!(
        path.starts_with('/')
            && path.is_ascii()
            && path.parse::<PathAndQuery>().is_ok_and(|parsed| parsed.path() == path),
        "the telemetry path {path:?} is not the path of a URL, such as /metrics"
    );
    ensure!(
        ![HEALTHY_PATH, READY_PATH].contains(&path),
        "the telemetry path {path:?} is taken by a probe"
    );
    Ok(())
}

impl Routes {
    pub async fn respond(
        &self,
        request: Parts,
        channel: &Channel,
        connection: &Arc<Connection>,
    ) -> Response {
        let answer = connection.begin_answer();
        let policy = self.security.policy();
        let route = self.route(request.uri.path());
        let admission = match route {
            // The kubelet has no credentials, and these two reveal nothing.
            Some(Route::Healthy | Route::Ready) => Ok(()),
            _ => policy.admit(channel, &request.headers, connection).await,
        };
        let mut response = match (admission, route) {
            (Err(refusal), _) => refuse(refusal),
            (Ok(()), None) => text(StatusCode::NOT_FOUND, "Not found.\n"),
            (Ok(()), Some(route)) => self.dispatch(route, &request, answer).await,
        };
        set(&mut response, header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY);
        set(&mut response, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        set(&mut response, header::CACHE_CONTROL, "no-store");
        response.headers_mut().extend(policy.headers.clone());
        response
    }

    fn route(&self, path: &str) -> Option<Route> {
        match path {
            _ if path == self.telemetry_path => Some(Route::Metrics),
            "/" => Some(Route::Status),
            HEALTHY_PATH => Some(Route::Healthy),
            READY_PATH => Some(Route::Ready),
            _ => None,
        }
    }

    async fn dispatch(&self, route: Route, request: &Parts, answer: Answer) -> Response {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            let mut response = text(StatusCode::METHOD_NOT_ALLOWED, "Use GET or HEAD.\n");
            set(&mut response, header::ALLOW, "GET, HEAD");
            return response;
        }
        let response = match route {
            Route::Metrics => self.metrics(request, answer).await,
            Route::Status => self.status(&request.headers, answer).await,
            Route::Healthy => Some(text(StatusCode::OK, "Healthy.\n")),
            Route::Ready => self.is_ready().then(|| text(StatusCode::OK, "Ready.\n")),
        };
        response.unwrap_or_else(|| {
            let cause =
                if self.is_ready() { "Busy.\n" } else { "Still reading the logs' history.\n" };
            text(StatusCode::SERVICE_UNAVAILABLE, cause)
        })
    }

    fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Acquire)
    }

    async fn metrics(&self, request: &Parts, mut answer: Answer) -> Option<Response> {
        let format = negotiate::format(&request.headers);
        let scrape_timeout = negotiate::scrape_timeout(&request.headers);
        // HEAD shows nothing, so it must not use up a scraper's one look at a new series' zero.
        let scraper =
            (scrape_timeout.is_some() && request.method == Method::GET).then(|| answer.scraper());
        let patience = scrape_timeout.unwrap_or(negotiate::DEFAULT_TIMEOUT);
        let deadline = Instant::now() + patience / 2;
        let scrape = |reply| Request::Scrape { format, scraper, deadline, reply };
        let body = timeout(patience, self.pages.get(answer.standing(), scrape)).await.ok()??;
        page(body, negotiate::content_type(format), &request.headers, answer)
    }

    async fn status(&self, headers: &HeaderMap, answer: Answer) -> Option<Response> {
        let status = self.pages.get(answer.standing(), |reply| Request::Status { reply });
        let body = timeout(negotiate::DEFAULT_TIMEOUT, status).await.ok()??;
        page(body, "text/html; charset=utf-8", headers, answer)
    }
}

fn page(
    text: String,
    content_type: &'static str,
    request_headers: &HeaderMap,
    answer: Answer,
) -> Option<Response> {
    let compress = negotiate::wants_gzip(request_headers);
    let body = if compress { body::gzipped(&text, answer) } else { body::plain(text, answer) };
    let mut response = Response::new(body.ok()?);
    set(&mut response, header::CONTENT_TYPE, content_type);
    set(&mut response, header::VARY, "Accept, Accept-Encoding");
    if compress {
        set(&mut response, header::CONTENT_ENCODING, "gzip");
    }
    Some(response)
}

fn refuse(refusal: Refusal) -> Response {
    // A new connection is the client's way to mend the first two.
    let close = (header::CONNECTION, "close");
    let (status, cause, (name, value)) = match refusal {
        Refusal::NeedsTls => (StatusCode::BAD_REQUEST, "Use HTTPS.\n", close),
        Refusal::Certificate => {
            (StatusCode::FORBIDDEN, "An allowed client certificate is needed.\n", close)
        }
        Refusal::Password => {
            let challenge = (header::WWW_AUTHENTICATE, r#"Basic realm="kubelog-exporter""#);
            (StatusCode::UNAUTHORIZED, "A valid user and password are needed.\n", challenge)
        }
    };
    let mut response = text(status, cause);
    set(&mut response, name, value);
    response
}

fn text(status: StatusCode, body: &'static str) -> Response {
    let mut response = Response::new(body::fixed(body));
    *response.status_mut() = status;
    set(&mut response, header::CONTENT_TYPE, "text/plain; charset=utf-8");
    response
}

fn set(response: &mut Response, name: HeaderName, value: &'static str) {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
}
