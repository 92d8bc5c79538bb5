//! An HTTP server on loopback whose answers a test dictates, faults included.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

pub enum Answer {
    File(Vec<u8>),
    NotFound,
    /// Announces the whole file, sends half and hangs up.
    CutShort(Vec<u8>),
    /// Announces the whole file, sends half and falls silent.
    Stalled(Vec<u8>),
}

/// Serves until the tests end, and gives the server's URL. `answer` is given each request's path.
pub fn serve(answer: impl Fn(&str) -> Answer + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let answer = answer(request.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default());
            let (status, body, sent) = match &answer {
                Answer::File(body) => ("200 OK", body.as_slice(), body.len()),
                Answer::NotFound => ("404 Not Found", [].as_slice(), 0),
                Answer::CutShort(body) | Answer::Stalled(body) => ("200 OK", body.as_slice(), body.len() / 2),
            };
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
            if matches!(answer, Answer::Stalled(_)) {
                let _ = stream.read_to_end(&mut Vec::new());
            }
        }
    });
    url
}
