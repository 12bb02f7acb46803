//! A simulated app: screens, and what a tap inside a view does. It is a recording of DroidBot's, or made by a test.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone)]
pub struct App {
    pub package: String,
    pub first: String,
    pub states: BTreeMap<String, State>,
}

#[derive(Clone, Default)]
pub struct State {
    pub activity: String,
    /// The first is the root.
    pub views: Vec<View>,
    /// Whether a rotation empties its fields.
    pub forgets: bool,
}

#[derive(Clone, Default)]
pub struct View {
    pub class: String,
    pub id: String,
    pub text: String,
    pub description: String,
    /// Left, top, right and bottom.
    pub bounds: [i64; 4],
    /// The attributes that are true.
    pub flags: Vec<&'static str>,
    pub children: Vec<usize>,
    pub effect: Option<Effect>,
}

#[derive(Clone, PartialEq)]
pub enum Effect {
    Go(String),
    /// Dies, and logs this.
    Crash(String),
    /// Stops responding.
    Hang,
    Toast,
    /// Opens another app.
    Leave,
    /// Asks for a permission, and goes there if it gets it.
    Ask(String),
    /// Goes there if the fields hold these.
    Accept(Vec<&'static str>, String),
}

const FLAGS: [(&str, &str); 9] = [
    ("checkable", "checkable"),
    ("checked", "checked"),
    ("clickable", "clickable"),
    ("enabled", "enabled"),
    ("focused", "focused"),
    ("scrollable", "scrollable"),
    ("long-clickable", "long_clickable"),
    ("password", "is_password"),
    ("selected", "selected"),
];

impl App {
    pub fn recorded(name: &str) -> Self {
        let read = |path: std::path::PathBuf| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let list = |value: &Value| value.as_array().unwrap().clone();
        let (folder, mut states) = (super::data("utg").join(name), BTreeMap::new());
        let graph = read(folder.join("utg.json"));
        let files = std::fs::read_dir(folder.join("states")).unwrap().map(|entry| entry.unwrap().path());
        for state in files.filter(|path| path.extension().is_some_and(|ending| ending == "json")).map(read) {
            let edges: Vec<Value> =
                list(&graph["edges"]).into_iter().filter(|edge| edge["from"] == state["state_str"]).collect();
            let view = |view: &Value| View {
                class: text(&view["class"]),
                id: text(&view["resource_id"]),
                text: text(&view["text"]),
                description: text(&view["content_description"]),
                bounds: std::array::from_fn(|side| {
                    if view["visible"] == true { view["bounds"][side / 2][side % 2].as_i64().unwrap() } else { 0 }
                }),
                flags: FLAGS.iter().filter(|(_, key)| view[key] == true).map(|(flag, _)| *flag).collect(),
                children: list(&view["children"]).iter().map(|child| child.as_u64().unwrap() as usize).collect(),
                effect: (edges
                    .iter()
                    .find(|edge| text(&edge["events"][0]["event_str"]).contains(&text(&view["view_str"]))))
                .map(|edge| Effect::Go(text(&edge["to"]))),
            };
            let activity = text(&state["foreground_activity"]).split_once('/').unwrap().1.to_owned();
            states.insert(
                text(&state["state_str"]),
                State { activity, views: list(&state["views"]).iter().map(view).collect(), forgets: false },
            );
        }
        let first = list(&graph["nodes"]).into_iter().find(|node| text(&node["label"]).contains("<FIRST>")).unwrap();
        Self { package: text(&graph["app_package"]), first: text(&first["id"]), states }
    }

    /// `com.example.notes`, with an activity for each screen. The first is where it starts.
    pub fn of<const N: usize>(screens: [(&str, Vec<View>); N]) -> Self {
        let first = screens[0].0.to_owned();
        let states = screens.map(|(name, views)| (name.to_owned(), State::of(name, views)));
        Self { package: "com.example.notes".to_owned(), first, states: states.into() }
    }
}

impl State {
    /// The views are laid out one under the other.
    pub fn of(name: &str, views: Vec<View>) -> Self {
        let root = View {
            bounds: [0, 0, 1440, 2560],
            children: (1..=views.len()).collect(),
            ..View::new("FrameLayout", "", "")
        };
        let placed = views.into_iter().zip(1..).map(|(view, row)| match view.bounds {
            [0, 0, 0, 0] => View { bounds: [100, 240 * row, 1340, 240 * row + 160], ..view },
            _ => view,
        });
        Self { activity: format!(".{name}"), views: std::iter::once(root).chain(placed).collect(), forgets: false }
    }

    pub fn xml(&self, package: &str, index: usize, text_of: &impl Fn(usize) -> String) -> String {
        let view = &self.views[index];
        let escaped = |text: &str| -> String {
            text.chars()
                .map(|letter| {
                    if "<>&\"\n\t".contains(letter) || !letter.is_ascii() {
                        format!("&#{};", letter as u32)
                    } else {
                        letter.into()
                    }
                })
                .collect()
        };
        let flags: String =
            FLAGS.iter().map(|(flag, _)| format!(" {flag}=\"{}\"", view.flags.contains(flag))).collect();
        let inside: String = view.children.iter().map(|child| self.xml(package, *child, text_of)).collect();
        let ([left, top, right, bottom], text, description) =
            (view.bounds, escaped(&text_of(index)), escaped(&view.description));
        format!(
            r#"<node text="{text}" resource-id="{}" class="{}" package="{package}" content-desc="{description}"{flags} bounds="[{left},{top}][{right},{bottom}]">{inside}</node>"#,
            view.id, view.class
        )
    }
}

impl View {
    pub fn new(class: &str, id: &str, text: &str) -> Self {
        let id = if id.is_empty() || id.contains(':') { id.to_owned() } else { format!("com.example.notes:id/{id}") };
        let flags = if matches!(class, "Button" | "EditText") { vec!["enabled", "clickable"] } else { vec!["enabled"] };
        Self { class: format!("android.widget.{class}"), id, text: text.to_owned(), flags, ..Self::default() }
    }

    pub fn button(label: &str, effect: Effect) -> Self {
        Self { effect: Some(effect), ..Self::new("Button", "", label) }
    }

    pub fn link(label: &str, state: &str) -> Self {
        Self::button(label, Effect::Go(state.to_owned()))
    }

    pub fn field(id: &str) -> Self {
        let mut field = Self::new("EditText", id, "");
        field.flags.extend((id == "password").then_some("password"));
        field
    }

    pub fn is_field(&self) -> bool {
        self.class.ends_with("EditText")
    }

    pub fn holds(&self, x: i64, y: i64) -> bool {
        (self.bounds[0]..self.bounds[2]).contains(&x) && (self.bounds[1]..self.bounds[3]).contains(&y)
    }
}
