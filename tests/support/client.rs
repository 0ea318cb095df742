//! A blocking HTTP/1.1 client that is exactly one connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::{PATIENCE, Page};

/// The header by which the daemon knows a scraper from a person.
pub const SCRAPER: (&str, &str) = ("X-Prometheus-Scrape-Timeout-Seconds", "30");

pub struct Client<S = TcpStream> {
    stream: BufReader<S>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self::over(stream)
    }
}

impl<S: Read + Write> Client<S> {
    pub fn over(stream: S) -> Self {
        Self { stream: BufReader::new(stream) }
    }

    pub fn into_stream(self) -> S {
        self.stream.into_inner()
    }

    #[track_caller]
    pub fn get(&mut self, path: &str, headers: &[(&str, &str)]) -> Response {
        self.request("GET", path, headers).unwrap()
    }

    /// The metrics as a Prometheus on this connection would get them.
    #[track_caller]
    pub fn scrape(&mut self) -> Page {
        self.get("/metrics", &[SCRAPER]).page()
    }

    pub fn request(
        &mut self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
    ) -> io::Result<Response> {
        self.send(method, path, headers)?;
        let mut response = self.read_head()?;
        if method != "HEAD" {
            self.read_body(&mut response)?;
        }
        Ok(response)
    }

    /// Sends a request and leaves the answer unread.
    pub fn send(&mut self, method: &str, path: &str, headers: &[(&str, &str)]) -> io::Result<()> {
        let mut head = format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\n");
        head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        self.stream.get_mut().write_all((head + "\r\n").as_bytes())
    }

    pub fn read_head(&mut self) -> io::Result<Response> {
        let status = self.line()?.split(' ').nth(1).unwrap().parse().unwrap();
        let mut headers = Vec::new();
        while let Some((name, value)) = self.line()?.split_once(':') {
            headers.push((name.to_owned(), value.trim().to_owned()));
        }
        Ok(Response { status, headers, body: Vec::new() })
    }

    fn read_body(&mut self, response: &mut Response) -> io::Result<()> {
        if let Some(length) = response.header("content-length") {
            return self.append(length.parse().unwrap(), &mut response.body);
        }
        assert_eq!(response.header("transfer-encoding"), Some("chunked"));
        loop {
            let length = usize::from_str_radix(&self.line()?, 16).unwrap();
            self.append(length, &mut response.body)?;
            self.line()?;
            if length == 0 {
                return Ok(());
            }
        }
    }

    fn append(&mut self, length: usize, body: &mut Vec<u8>) -> io::Result<()> {
        let start = body.len();
        body.resize(start + length, 0);
        self.stream.read_exact(&mut body[start..])
    }

    fn line(&mut self) -> io::Result<String> {
        let line = self.stream.by_ref().lines().next();
        line.unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The body, inflated if it came compressed.
    pub fn text(&self) -> String {
        match self.header("content-encoding") {
            Some("gzip") => io::read_to_string(flate2::read::GzDecoder::new(&*self.body)).unwrap(),
            _ => String::from_utf8(self.body.clone()).unwrap(),
        }
    }

    #[track_caller]
    pub fn page(&self) -> Page {
        assert_eq!(self.status, 200, "{}", self.text());
        Page::parse(&self.text())
    }
}
