//! The page's files. They are plain modules with JSDoc types, so that a server from any source has them unbuilt.

use axum::Router;
use axum::http::header;
use axum::response::Redirect;
use axum::routing::get;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css";
const SCRIPT: &str = "text/javascript";
/// No other page may frame it, and have its user click.
const POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";

const FILES: &[(&str, &str, &str)] = &[
    ("", HTML, include_str!("page/index.html")),
    ("style.css", CSS, include_str!("page/style.css")),
    ("camera.js", SCRIPT, include_str!("page/camera.js")),
    ("controls.js", SCRIPT, include_str!("page/controls.js")),
    ("details.js", SCRIPT, include_str!("page/details.js")),
    ("dom.js", SCRIPT, include_str!("page/dom.js")),
    ("graphs.js", SCRIPT, include_str!("page/graphs.js")),
    ("main.js", SCRIPT, include_str!("page/main.js")),
    ("server.js", SCRIPT, include_str!("page/server.js")),
    ("stage.js", SCRIPT, include_str!("page/stage.js")),
    ("timeline.js", SCRIPT, include_str!("page/timeline.js")),
];

/// These are the same on every server, and a browser cannot send a token for them.
pub(in crate::admin) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut routes = Router::new().route("/inspector", get(async || Redirect::temporary("inspector/")));
    for &(name, content_type, text) in FILES {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CACHE_CONTROL, "no-cache"),
            (header::CONTENT_SECURITY_POLICY, POLICY),
        ];
        routes = routes.route(&format!("/inspector/{name}"), get(move || async move { (headers, text) }));
    }
    routes
}
