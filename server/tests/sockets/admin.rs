//! Calls to a server's admin port.

use std::net::SocketAddr;

use serde_json::Value;
use ureq::http::{Request, Response, Uri};

use crate::harness::PATIENCE;

#[derive(Clone, Copy)]
pub struct Admin(pub SocketAddr);

impl Admin {
    /// `route` is a method and a path. Redirects are not followed.
    pub fn call(self, route: &str, body: Value) -> Response<String> {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.0));
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE));
        let agent = config.http_status_as_error(false).max_redirects(0).build().new_agent();
        let answer = match method {
            "POST" => agent.run(request.body(body.to_string()).unwrap()),
            _ => agent.run(request.body(()).unwrap()),
        };
        answer.unwrap().map(|mut body| body.read_to_string().unwrap())
    }

    /// The status of a call, at the node that it is sent on to if any.
    pub fn status(self, route: &str, body: Value) -> u16 {
        let answer = self.call(route, body.clone());
        let owner = answer.headers().get("location").map(|url| {
            let url: Uri = url.to_str().unwrap().parse().unwrap();
            Self(url.authority().unwrap().as_str().parse().unwrap())
        });
        owner.map_or(answer, |owner| owner.call(route, body)).status().as_u16()
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    pub fn ask(self, route: &str, body: Value) -> Value {
        let answer = self.call(route, body);
        assert!(answer.status().is_success(), "{route}: {answer:?}");
        serde_json::from_str(answer.body()).unwrap_or_default()
    }

    pub fn rooms(self) -> Vec<Value> {
        serde_json::from_value(self.ask("GET /rooms", Value::Null)).unwrap()
    }

    /// The rooms' codes, sorted.
    pub fn codes(self) -> Vec<String> {
        let mut codes: Vec<_> =
            self.rooms().iter().map(|room| room["room"].as_str().unwrap().into()).collect();
        codes.sort();
        codes
    }

    /// Why the server is not healthy.
    pub fn ailment(self) -> Option<String> {
        let answer = self.call("GET /healthz", Value::Null);
        (answer.status() != 200).then(|| format!("{} {}", answer.status().as_u16(), answer.body()))
    }

    /// The value of a metric, named with its labels.
    pub fn metric(self, name: &str) -> f64 {
        let page = self.call("GET /metrics", Value::Null).into_body();
        let value = page.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("there is no {name} in {page}")).parse().unwrap()
    }
}
