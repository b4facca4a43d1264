use std::{path::Path, process::Stdio, sync::Arc};

use axum::{Json, Router, http::HeaderMap, routing::post};
use engines::{Models, PiperVoice, Priority, Workers, load_voice};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpListener,
    process::{Child, Command},
    sync::{Mutex, OnceCell},
};

pub struct Station {
    pub address: String,
    child: Child,
    client: Client,
}

pub fn models() -> Models {
    Models::new(std::env::var_os("MODELS_DIR").map_or_else(Models::default_dir, Into::into))
}

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_station"));
    for name in ["LLM_URL", "LLM_API_KEY", "QUIET_HOURS"] {
        command.env_remove(name);
    }
    // No window closes and no watchdog bites, however slow the machine.
    for name in ["CONV_LISTEN_MS", "CONV_FOLLOWUP_MS", "CONV_THINK_TIMEOUT_MS"] {
        command.env(name, "600000");
    }
    command.env("LLM_MODEL", "none").kill_on_drop(true);
    command
}

/// The text in a voice that is not the bot's.
pub async fn spoken(text: &str) -> Vec<f32> {
    static JOHN: OnceCell<Arc<dyn engines::Voice>> = OnceCell::const_new();
    let load = async || load_voice(&models(), &Workers::new(), PiperVoice::John).await.unwrap();
    JOHN.get_or_init(load).await.speak(text.into(), Priority::Speech).await.unwrap()
}

impl Station {
    pub async fn start(data: &Path) -> Self {
        Self::start_with(data, &[]).await
    }

    pub async fn start_with(data: &Path, arguments: &[&str]) -> Self {
        Self::start_as(command().args(arguments), data).await
    }

    pub async fn start_as(command: &mut Command, data: &Path) -> Self {
        command.args(["--port", "0", "--data-dir"]).arg(data).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let ready = lines.next_line().await.unwrap().expect("the station starts");
        assert!(lines.next_line().await.unwrap().unwrap().contains("curl"));
        let address = ready.split_once("http://").unwrap().1.split_once(',').unwrap().0.into();
        #[allow(deprecated, reason = "the client needs a provider, though it never uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self { address, child, client: Client::builder().no_proxy().build().unwrap() }
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Ctrl-C.
    pub async fn stop(mut self) {
        let id = self.id();
        Command::new("sh").arg("-c").arg(format!("kill -INT {id}")).status().await.unwrap();
        assert!(self.child.wait().await.unwrap().success());
    }

    /// `kill -9`.
    pub async fn kill(mut self) {
        self.child.kill().await.unwrap();
    }

    /// Fails the station's writes beyond `bytes` in any file, as a full disk does.
    #[cfg(target_os = "linux")]
    pub async fn limit_file_size(&self, bytes: &str) {
        let arguments = [format!("--pid={}", self.id()), format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(arguments).status().await.unwrap().success());
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.address))
    }

    /// Every route in the OpenAPI document, with its path filled in.
    pub async fn routes(&self) -> Vec<(Method, String)> {
        let (api, mut routes) = (self.get("/api/openapi.json").await, Vec::new());
        for (path, item) in api["paths"].as_object().unwrap() {
            let path = path.replace("{bot}", "orbit").replace(['{', '}'], "");
            let methods = item.as_object().unwrap().keys();
            routes.extend(
                methods.map(|method| (method.to_uppercase().parse().unwrap(), path.clone())),
            );
        }
        routes
    }

    pub async fn get(&self, path: &str) -> Value {
        expect(200, self.request(Method::GET, path)).await
    }

    /// With no content type, as `curl -d` nearly does.
    pub async fn post(&self, path: &str, body: Value) -> Value {
        expect(200, self.request(Method::POST, path).body(body.to_string())).await
    }

    pub async fn configure(&self, query: &str, body: Value) -> Value {
        expect(200, self.request(Method::PATCH, &format!("/api/config{query}")).json(&body)).await
    }
}

pub async fn expect(status: u16, request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (url, given) = (response.url().clone(), response.status());
    let body: Value = response.json().await.unwrap();
    assert_eq!(given, status, "{url}: {body}");
    body
}

type KeyAndBody = (Option<String>, Value);

/// A chat server that always gives one reply, and keeps each request's key and body.
pub struct MockModel {
    pub url: String,
    requests: Arc<Mutex<Vec<KeyAndBody>>>,
}

impl MockModel {
    pub async fn start(reply: &'static str) -> Self {
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let log = requests.clone();
        let answer = async move |headers: HeaderMap, Json(body): Json<Value>| {
            let key = headers.get("authorization").map(|key| key.to_str().unwrap().to_string());
            log.lock().await.push((key, body));
            let chunk =
                json!({"choices": [{"delta": {"content": reply}, "finish_reason": "stop"}]});
            ([("content-type", "text/event-stream")], format!("data: {chunk}\n\ndata: [DONE]\n\n"))
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let routes = Router::new().route("/v1/chat/completions", post(answer));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, requests }
    }

    pub async fn last(&self) -> (Option<String>, String) {
        let (key, body) = self.requests.lock().await.last().unwrap().clone();
        (key, body["messages"].to_string())
    }
}
