//! The proxy variables, with a real proxy on loopback, and curl as the reference.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use magma_build_tests::s3::S3Server;
use magma_build_tests::{Cmd, Platform, Sandbox};

struct Proxy(std::process::Child);

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_request_goes_through_the_proxy_where_curls_does() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let settings = format!("Listen 127.0.0.1\nPort {}\nBasicAuth me secret\nLogFile \"log\"\n", address.port());
    sandbox.write("proxy.conf", settings);
    let mut proxy = Proxy(sandbox.command("tinyproxy").words("-d -c proxy.conf").spawn());
    while TcpStream::connect(address).is_err() {
        assert!(proxy.0.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    }
    let is_proxied = |mut command: Cmd, variables: &str| {
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.0.env_remove(name).env_remove(name.to_uppercase());
        }
        for (name, value) in variables.split(' ').map(|pair| pair.split_once('=').unwrap()) {
            command = command.env(name, value.replace("PROXY", &format!("me:secret@{address}")));
        }
        let requests = || sandbox.read("log").matches("Request (").count();
        let before = requests();
        command.ok();
        requests() > before
    };

    let mut answers = Vec::new();
    for s3 in [S3Server::start(), S3Server::start_with_tls()] {
        s3.put("magma.tar.bz2", std::fs::read(&package).unwrap());
        s3.put("magma.tar.bz2.sha256", sandbox.sha256(&package));
        s3.make_public();
        let url = format!("{}/magma/magma.tar.bz2", s3.endpoint);
        for variables in [
            "http_proxy=http://PROXY",
            "HTTP_PROXY=http://PROXY",
            "HTTPS_PROXY=PROXY",
            "ALL_PROXY=http://PROXY/",
            "all_proxy=http://PROXY no_proxy=a.test,127.0.0.1",
            "all_proxy=http://PROXY NO_PROXY=127.0.0.0/8",
        ] {
            let expected = is_proxied(sandbox.command("curl").words("-fsSk -o /dev/null").arg(&url), variables);
            for url in [url.as_str(), "s3://magma/magma.tar.bz2"] {
                let install = s3.environment(sandbox.magma_build("install --prefix magma").arg(url));
                assert_eq!(is_proxied(install, variables), expected, "{url} with {variables}");
            }
            answers.push(expected);
        }
    }
    assert_eq!(answers.iter().filter(|is_proxied| **is_proxied).count(), 4, "{answers:?}");
}
