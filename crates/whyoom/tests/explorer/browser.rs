//! Headless Chromium, through chromedriver's WebDriver protocol.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::server::{Running, agent};

const PATIENCE: Duration = Duration::from_secs(120);
/// The key under which WebDriver gives an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn start() -> Self {
        let spawned = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Running(spawned.expect("chromedriver is on PATH"));
        let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok());
        std::thread::spawn(move || lines.count());
        let mut browser = Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), _driver: driver };
        // Chromium's sandbox does not start as root, which is who runs most CI containers.
        let flags = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--window-size=1280,1000",
        ];
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn post(&self, command: &str, body: &Value) -> Result<Value, String> {
        let mut response = agent().post(format!("{}{command}", self.session)).send(body.to_string()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        if response.status() == 200 {
            Ok(serde_json::from_str::<Value>(&text).unwrap()["value"].take())
        } else {
            Err(text)
        }
    }

    /// Tries until the page has what `attempt` needs, since a page that shows progress replaces itself.
    fn eventually<T>(&self, attempt: impl Fn() -> Result<T, String>) -> T {
        let start = Instant::now();
        loop {
            match attempt() {
                Ok(value) => return value,
                Err(error) => assert!(start.elapsed() < PATIENCE, "{error}"),
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    pub fn go(&self, url: &str) {
        self.post("/url", &json!({"url": url})).unwrap();
    }

    pub fn back(&self) {
        self.post("/back", &json!({})).unwrap();
    }

    pub fn click(&self, xpath: &str) {
        self.eventually(|| {
            let element = self.post("/element", &json!({"using": "xpath", "value": xpath}))?;
            self.post(&format!("/element/{}/click", element[ELEMENT].as_str().unwrap()), &json!({}))
        });
    }

    pub fn sees(&self, words: &str) {
        self.eventually(|| {
            let text = self.post("/execute/sync", &json!({"script": "return document.body.innerText", "args": []}))?;
            text.as_str().filter(|text| text.contains(words)).map(drop).ok_or_else(|| format!("no {words:?} in {text}"))
        });
    }

    pub fn console(&self) -> Value {
        self.post("/se/log", &json!({"type": "browser"})).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = agent().delete(&self.session).call();
    }
}
