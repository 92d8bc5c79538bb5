//! The proxy variables, as curl reads them. ureq's own reading takes any scheme's variable for every URL, and matches
//! `no_proxy` in another way.

use std::net::IpAddr;

use ureq::http::Uri;

use crate::{Error, Result};

pub(crate) fn for_url(url: &str) -> Result<Option<ureq::Proxy>> {
    let Some((name, address)) = choose(url, |name| std::env::var(name).ok()) else { return Ok(None) };
    // The address is left out of the message, since it may hold a password.
    let unusable =
        |_| Error::usage(format!("{name} is not the address of a proxy")).with_hint("write it like http://HOST:PORT");
    ureq::Proxy::new(&address).map(Some).map_err(unusable)
}

/// The variable that applies, and its value.
fn choose(url: &str, variable: impl Fn(&str) -> Option<String>) -> Option<(&'static str, String)> {
    let first = |names: &[&'static str]| {
        names.iter().find_map(|name| Some((*name, variable(name).filter(|value| !value.is_empty())?)))
    };
    let url: Uri = url.parse().ok()?;
    let exempt = first(&["no_proxy", "NO_PROXY"]).unwrap_or_default().1;
    if exempt.trim() == "*" || exempt.split([',', ' ']).any(|entry| covers(entry, url.host().unwrap_or_default())) {
        return None;
    }
    // Not HTTP_PROXY, which a request's header can set in a CGI program.
    let own: &[_] = if url.scheme_str()? == "https" { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    first(own).or_else(|| first(&["all_proxy", "ALL_PROXY"]))
}

fn covers(entry: &str, host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => {
            entry.parse() == Ok(address) || entry.parse::<ipnet::IpNet>().is_ok_and(|net| net.contains(&address))
        }
        Err(_) => {
            let [entry, host] = [entry, host].map(|name| format!(".{}", name.trim_matches('.').to_lowercase()));
            entry != "." && host.ends_with(&entry)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_url_gets_the_variable_that_curl_would_take() {
        for (url, variables, chosen) in [
            ("https://a.test/x", "http_proxy=p", None),
            ("http://a.test/x", "HTTP_PROXY=p;https_proxy=p", None),
            ("https://a.test/x", "HTTPS_PROXY=p;https_proxy=p;all_proxy=p", Some("https_proxy")),
            ("http://a.test/x", "http_proxy=;ALL_PROXY=p", Some("ALL_PROXY")),
            ("http://b.A.test:81/x", "http_proxy=p;NO_PROXY=x, a.test", None),
            ("http://a.test/x", "http_proxy=p;no_proxy=.a.test", None),
            ("http://ba.test/x", "http_proxy=p;no_proxy=a.test,;NO_PROXY=*", Some("http_proxy")),
            ("http://a.test/x", "http_proxy=p;no_proxy=*", None),
            ("http://10.1.2.3/x", "http_proxy=p;no_proxy=10.0.0.0/8", None),
            ("http://10.1.2.3/x", "http_proxy=p;no_proxy=2.3,11.0.0.0/8", Some("http_proxy")),
            ("http://[::1]:80/x", "http_proxy=p;no_proxy=::1", None),
        ] {
            let variable = |name: &str| {
                variables.split(';').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            assert_eq!(super::choose(url, variable).map(|(name, _)| name), chosen, "{url} with {variables}");
        }
    }
}
