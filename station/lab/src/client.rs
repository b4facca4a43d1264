use anyhow::{Context, Result, bail};
use engines::Route;
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

/// Calls a running station. An error answer becomes an error with the station's own words.
#[derive(Clone)]
pub struct Client {
    pub url: Url,
    pub token: Option<String>,
    http: reqwest::Client,
}

impl Client {
    pub fn new(url: Url, token: Option<String>) -> Result<Self> {
        Ok(Self { http: Route::to(&url).client().build()?, url, token })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(self.send(self.request(Method::GET, path)).await?.json().await?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        Ok(self.send(self.request(Method::POST, path).json(body)).await?.json().await?)
    }

    /// `path` starts with a slash, and may have a query.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.url.as_str().trim_end_matches('/'));
        let request = self.http.request(method, url);
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let silent = || format!("no station answers at {}: start one, or give --url", self.url);
        let response = request.send().await.with_context(silent)?;
        let status = response.status();
        if !status.is_success() {
            let problem: Value = response.json().await.unwrap_or_default();
            bail!("{} ({status})", problem["error"].as_str().unwrap_or("the request failed"));
        }
        Ok(response)
    }
}
