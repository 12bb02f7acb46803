//! The simulated commands of Android and methods of u2.jar, with their real syntax and output.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};

use super::Phone;

const ADB_KEYBOARD: &str = "com.android.adbkeyboard/.AdbIME";
const NO_KEY: &str = "java.lang.NullPointerException: Attempt to get length of null array\n";

impl Phone {
    /// The exit code and the output, unless the command goes on for ever.
    pub(super) fn obey(&mut self, words: &[&str]) -> Option<(u8, Vec<u8>)> {
        let (line, package) = (words.join(" "), self.app().package.clone());
        self.history.push(line.clone());
        if self.hangs_on.take_if(|start| line.starts_with(*start)).is_some() {
            return None;
        }
        let text = |text: &str| Some((0, text.as_bytes().to_vec()));
        match *words {
            ["getprop", "ro.product.model"] => return text("Simulated\n"),
            ["getprop", "ro.build.version.release"] => return text("14\n"),
            ["getprop", "ro.build.version.sdk"] => return text("34\n"),
            ["getprop", "ro.kernel.qemu"] if !self.is_physical => return text("1\n"),
            ["getprop", _] | ["ime", "enable", _] | ["input", "swipe", ..] => {}
            ["wm", "size"] => return text("Physical size: 1440x2560\n"),
            ["app_process", "/", "com.wetest.uia2.Main", "-p", "9008"] => {
                self.is_serving = true;
                return None;
            }
            ["pm", "path", name] if self.is_installed && name == package => {
                return text("package:/data/app/base.apk\n");
            }
            ["pm", "path", _] => return Some((1, Vec::new())),
            ["pm", "list", "packages", _] | ["cmd", "package", "query-activities", ..] => {}
            ["pm", "install", "-r", "-t", "-g", file] => {
                self.is_installed = std::fs::read(file).unwrap().starts_with(b"PK");
                return text("Success\n");
            }
            ["pm", "clear", name] if name == package => {
                self.stop();
                self.home = None;
                return text("Success\n");
            }
            ["cmd", "package", "resolve-activity", "--brief", _] => {
                return text(&format!(
                    "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false\n{package}/.Start\n"
                ));
            }
            ["am", "force-stop", name] if name == package => self.stop(),
            ["am", "start", .., "-n", activity] if activity == format!("{package}/.Start") => self.launch(),
            ["monkey", "-p", name, "-c", "android.intent.category.LAUNCHER", "1"] if name == package => self.launch(),
            ["am", "start", "-a", "android.intent.action.VIEW", "-d", link, _] => match link.strip_prefix("notes://") {
                Some(state) => self.go(state.to_owned()),
                None => return text("Error: Activity not started, unable to resolve Intent\n"),
            },
            ["am", "broadcast", "-a", "ADB_INPUT_B64", "--es", "msg", encoded]
                if self.settings["default_input_method"] == ADB_KEYBOARD =>
            {
                self.edit(|value| *value += str::from_utf8(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap());
            }
            ["ime", "list", "-a", "-s"] => return text(if self.has_adb_keyboard { ADB_KEYBOARD } else { "" }),
            ["ime", "set", keyboard] => {
                drop(self.settings.insert("default_input_method".to_owned(), keyboard.to_owned()))
            }
            ["settings", "get", _, key] => return text(&format!("{}\n", self.settings[key])),
            ["settings", "put", "system", key, value] => {
                let was = self.settings.insert(key.to_owned(), value.to_owned());
                if key == "user_rotation" && was.as_deref() != Some(value) && self.front().1.forgets {
                    self.values.clear();
                }
            }
            ["input", "tap", x, y] => self.tap(x.parse().unwrap(), y.parse().unwrap()),
            ["input", "keyevent", ref keys @ ..] => keys.iter().for_each(|key| self.press(key)),
            ["input", "text", typed] if typed.is_ascii() => self.edit(|value| *value += &typed.replace("%s", " ")),
            ["input", "text", _] => return Some((255, NO_KEY.into())),
            ["uiautomator", "dump", _] if self.is_serving => return Some((137, "Killed\n".into())),
            ["uiautomator", "dump", _] if self.never_rests => return text("ERROR: could not get idle state.\n"),
            ["uiautomator", "dump", _] if self.is_hung => {
                return text("ERROR: null root node returned by UiTestAutomationBridge.\n");
            }
            ["uiautomator", "dump", file] => {
                std::fs::write(file, self.dump()).unwrap();
                return text(&format!("UI hierchary dumped to: {file}\n"));
            }
            ["dumpsys", "input_method"] => return text(&format!("  mInputShown={}\n", self.shows_keyboard)),
            ["dumpsys", "window", "displays"] => {}
            ["dumpsys", "window", "windows"] => return text(&self.windows()),
            ["logcat", "-d", "-v", "threadtime", "-s", ..] => return text(&self.log),
            ["screencap", "-p"] => return Some((0, self.picture())),
            _ => return Some((255, format!("Error: the simulated device does not know `{line}`\n").into())),
        }
        text("")
    }

    pub(super) fn call(&mut self, request: &Value) -> Value {
        let (method, params) = (request["method"].as_str().unwrap(), &request["params"]);
        self.trips.push(method.to_owned());
        match method {
            "dumpWindowHierarchy" => return json!({"result": self.dump()}),
            "click" => self.tap(params[0].as_i64().unwrap(), params[1].as_i64().unwrap()),
            "setText" => {
                let views = self.front().1.views;
                let mut alike = (0..views.len()).filter(|index| params[0]["className"] == views[*index].class);
                self.focus = alike.nth(params[0]["instance"].as_u64().unwrap() as usize);
                self.edit(|value| *value = params[1].as_str().unwrap().to_owned());
            }
            "setConfigurator" => {}
            _ => return json!({"error": {"code": -32601, "message": "method not found"}}),
        }
        json!({"result": true})
    }

    fn windows(&self) -> String {
        let (package, state) = self.front();
        let titles =
            self.shows_toast.then(|| "Toast".to_owned()).into_iter().chain([format!("{package}/{}", state.activity)]);
        titles
            .enumerate()
            .map(|(index, title)| format!("  Window #{index} Window{{1a2b u0 {title}}}:\n    isVisible=true\n"))
            .collect()
    }

    /// At an eighth of the screen's size, with a blue box for each view that has an effect.
    fn picture(&self) -> Vec<u8> {
        let boxes: Vec<_> = self.front().1.views.into_iter().filter(|view| view.effect.is_some()).collect();
        let is_boxed = |x: u32, y: u32| boxes.iter().any(|view| view.holds(8 * i64::from(x), 8 * i64::from(y)));
        let mut png = std::io::Cursor::new(b"[Warning] Multiple displays were found\n".to_vec());
        png.set_position(png.get_ref().len() as u64);
        RgbImage::from_fn(180, 320, |x, y| Rgb(if is_boxed(x, y) { [40, 90, 220] } else { [255; 3] }))
            .write_to(&mut png, ImageFormat::Png)
            .unwrap();
        png.into_inner()
    }
}
