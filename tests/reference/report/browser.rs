//! Headless Chromium, driven through its DevTools protocol with real clicks and keys.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::Sandbox;

const PATIENCE: Duration = Duration::from_secs(30);

/// Chromium reads the protocol from descriptor 3, and answers on 4.
const LAUNCH: &str = r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

const FLAGS: [&str; 8] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
];

/// One tab, which shows the sandbox's `report.html`.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    last_id: u64,
    tab: Option<Value>,
    report: String,
}

impl Browser {
    pub fn open(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("sh");
        command.args(["-c", LAUNCH, "sh"]).args(FLAGS);
        command.arg(format!(
            "--user-data-dir={}",
            sandbox.outside("browser").display()
        ));
        // Chromium does not start as root with its sandbox on.
        if sandbox.path("").metadata().unwrap().uid() == 0 {
            command.arg("--no-sandbox");
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn().unwrap();

        let answers = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            for message in answers.split(0).map_while(Result::ok) {
                if sender
                    .send(serde_json::from_slice(&message).unwrap())
                    .is_err()
                {
                    return;
                }
            }
        });

        let mut browser = Self {
            process,
            messages,
            last_id: 0,
            tab: None,
            report: format!("file://{}", sandbox.outside("report.html").display()),
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attachment = json!({"targetId": target["targetId"], "flatten": true});
        browser.tab = Some(browser.call("Target.attachToTarget", attachment)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.resize(1400);
        browser.visit("");
        browser
    }

    /// Fails if the page's script has thrown since the last call.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(tab) = &self.tab {
            request["sessionId"] = tab.clone();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{request}\0").as_bytes()).unwrap();

        loop {
            let mut message = self
                .messages
                .recv_timeout(PATIENCE)
                .expect("Chromium answers");
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].take()
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let start = Instant::now();
        while self.evaluate(condition) != true {
            assert!(start.elapsed() < PATIENCE, "never true: {condition}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// `address` is what follows the file's name in the URL.
    pub fn visit(&mut self, address: &str) {
        self.call(
            "Page.navigate",
            json!({"url": format!("{}{address}", self.report)}),
        );
        self.wait_until("document.querySelector('h1') !== null");
        self.settle();
    }

    pub fn resize(&mut self, width: u32) {
        let window =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", window);
    }

    /// Clicks the first thing in sight that fits the selector and has the text.
    pub fn click(&mut self, selector: &str, text: &str) {
        let (selector, text) = (json!(selector), json!(text));
        let place = self.evaluate(&format!(
            "{{ const found = [...document.querySelectorAll({selector})]
                 .find((one) => one.checkVisibility() && one.textContent.includes({text}));
               found.scrollIntoView({{ block: 'nearest' }});
               const {{ x, y, width, height }} = found.getClientRects()[0];
               [x + width / 2, y + height / 2] }}"
        ));
        for action in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": action, "x": place[0], "y": place[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    /// Clicks the search box, and types one key at a time.
    pub fn search(&mut self, text: &str) {
        self.click("#search", "");
        self.evaluate("document.activeElement.select()");
        for letter in text.chars() {
            self.stroke(json!({"key": letter, "text": letter}));
        }
        self.settle();
    }

    pub fn press(&mut self, key: Key) {
        self.stroke(match key {
            Key::Tab => json!({"key": "Tab", "windowsVirtualKeyCode": 9}),
            Key::Enter => json!({"key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"}),
            Key::PageDown => json!({"key": "PageDown", "windowsVirtualKeyCode": 34}),
        });
        self.settle();
    }

    pub fn go_back(&mut self) {
        self.evaluate(
            "new Promise((done) => {
               addEventListener('popstate', () => done(), { once: true });
               history.back();
             })",
        );
        self.settle();
    }

    /// The text of each thing in sight that fits the selector, with single spaces.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.evaluate(&format!(
            r"[...document.querySelectorAll({})]
                .filter((one) => one.checkVisibility())
                .map((one) => one.innerText.replace(/\s+/g, ' ').trim())",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    /// All the text of the page, without the sidebar.
    pub fn text(&mut self) -> String {
        self.texts("main").concat()
    }

    #[track_caller]
    pub fn assert_shows(&mut self, facts: &[&str]) {
        let page = self.text();
        for fact in facts {
            assert!(page.contains(fact), "no `{fact}` in: {page}");
        }
    }

    fn stroke(&mut self, mut key: Value) {
        for action in ["keyDown", "keyUp"] {
            key["type"] = action.into();
            self.call("Input.dispatchKeyEvent", key.clone());
        }
    }

    /// Waits for the page to have handled its events, and drawn the result.
    fn settle(&mut self) {
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    }
}

pub enum Key {
    Tab,
    Enter,
    PageDown,
}

impl Drop for Browser {
    /// Chromium ends once its pipe is closed, and is then done with the sandbox's folder.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let start = Instant::now();
        while matches!(self.process.try_wait(), Ok(None)) && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(20));
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
