//! A UI dump as a flat tree, from the XML of uiautomator, u2.jar or Appium.

use std::ops::Range;

use throng_shared::pattern;

use crate::vision::Bounds;

const MAX_NODES: u32 = 200_000;
const MAX_DEPTH: usize = 256;
const SYSTEM_UI: &str = "com.android.systemui";

#[derive(Clone, Debug, Default, Hash)]
pub struct Node {
    pub class: String,
    /// With its package, as in `com.example:id/save`.
    pub resource: String,
    pub text: String,
    pub description: String,
    pub hint: String,
    pub bounds: Bounds,
    pub clickable: bool,
    pub long_clickable: bool,
    pub checkable: bool,
    pub checked: bool,
    pub selected: bool,
    pub scrollable: bool,
    pub password: bool,
    pub enabled: bool,
    pub focused: bool,
    pub parent: Option<usize>,
    /// The positions of everything inside it.
    pub inside: Range<usize>,
}

/// One window, with its nodes in reading order.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub package: String,
    /// Quarter turns.
    pub rotation: u8,
    pub nodes: Vec<Node>,
}

impl Node {
    /// The class without its package.
    pub fn kind(&self) -> &str {
        self.class.rsplit('.').next().unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        self.resource.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_field(&self) -> bool {
        let kind = self.kind();
        kind.ends_with("EditText") || kind.contains("AutoComplete") || self.password
    }

    /// Its text or, if it has none, its description.
    pub fn words(&self) -> &str {
        if self.text.trim().is_empty() { self.description.trim() } else { self.text.trim() }
    }
}

impl Tree {
    /// Of several windows, `wanted` gets its smallest, which lies on top. Any text around the XML is passed over.
    pub fn parse(output: &str, wanted: Option<&str>) -> Result<Self, String> {
        let start = output.find("<hierarchy").ok_or("it holds no <hierarchy>")?;
        let end =
            output.rfind("</hierarchy>").filter(|end| *end > start).ok_or("its <hierarchy> is empty or cut short")?;
        let xml = legal(&output[start..end + "</hierarchy>".len()]);
        if depth(&xml) > MAX_DEPTH {
            return Err(format!("it is more than {MAX_DEPTH} levels deep"));
        }
        let options = roxmltree::ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&xml, options).map_err(|error| error.to_string())?;
        let hierarchy = document.root_element();
        let windows = || hierarchy.children().filter(roxmltree::Node::is_element);
        let package = |window: &roxmltree::Node<'_, '_>| window.attribute("package").unwrap_or_default().to_owned();
        let largest = windows().max_by_key(|window| (package(window) != SYSTEM_UI, bounds(window).area()));
        let own =
            |name: &str| windows().filter(|window| package(window) == name).min_by_key(|window| bounds(window).area());
        let window = wanted.and_then(own).or_else(|| own(&package(&largest?))).ok_or("its <hierarchy> is empty")?;
        let rotation = hierarchy.attribute("rotation").and_then(|turns| turns.parse().ok()).unwrap_or(0);
        let mut tree = Self { package: package(&window), rotation, nodes: Vec::new() };
        tree.add(window, None);
        Ok(tree)
    }

    fn add(&mut self, element: roxmltree::Node<'_, '_>, parent: Option<usize>) {
        let text = |name| element.attribute(name).unwrap_or_default().to_owned();
        let (is, is_not) =
            (|name| element.attribute(name) == Some("true"), |name| element.attribute(name) == Some("false"));
        let (position, is_hidden) = (self.nodes.len(), is_not("visible-to-user") || is_not("displayed"));
        self.nodes.push(Node {
            class: element.attribute("class").unwrap_or(element.tag_name().name()).to_owned(),
            resource: text("resource-id"),
            text: text("text"),
            description: text("content-desc"),
            hint: text("hint"),
            bounds: if is_hidden { Bounds::default() } else { bounds(&element) },
            clickable: is("clickable"),
            long_clickable: is("long-clickable"),
            checkable: is("checkable"),
            checked: is("checked"),
            selected: is("selected"),
            scrollable: is("scrollable"),
            password: is("password"),
            enabled: !is_not("enabled"),
            focused: is("focused"),
            parent,
            inside: 0..0,
        });
        element.children().filter(roxmltree::Node::is_element).for_each(|child| self.add(child, Some(position)));
        self.nodes[position].inside = position + 1..self.nodes.len();
    }

    pub fn bounds(&self) -> Bounds {
        self.nodes.first().map(|root| root.bounds).unwrap_or_default()
    }

    /// A node's position, and then those of the nodes around it, from the inside out.
    pub fn upwards(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |position| self.nodes[*position].parent)
    }

    pub fn children(&self, position: usize) -> impl Iterator<Item = &Node> {
        let Range { start, end } = self.nodes[position].inside;
        let within = move |child: usize| (child < end).then_some(child);
        std::iter::successors(within(start), move |child| within(self.nodes[*child].inside.end))
            .map(|child| &self.nodes[child])
    }

    /// The nodes that take up room on the screen.
    pub fn shown(&self) -> impl Iterator<Item = (usize, &Node)> + Clone {
        self.nodes.iter().enumerate().filter(|(_, node)| node.bounds.area() > 0)
    }

    pub fn find(&self, id: &str) -> Option<&Node> {
        self.shown().map(|(_, node)| node).find(|node| node.id() == id)
    }
}

fn bounds(element: &roxmltree::Node<'_, '_>) -> Bounds {
    let numbers = element.attribute("bounds").unwrap_or_default().split(['[', ']', ',']);
    let mut numbers =
        numbers.filter_map(|number| number.trim().parse::<i64>().ok()).map(|number| number.clamp(0, 20_000) as i32);
    let [left, top, right, bottom] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    Bounds { top, left, bottom, right }
}

/// The parser recurses, so depth is bounded before it starts.
fn depth(xml: &str) -> usize {
    let change = |tag: &str| if tag.starts_with('/') { -1 } else { isize::from(!tag.trim_end().ends_with("/>")) };
    let depths = xml.split('<').skip(1).scan(0, |depth, tag| {
        *depth += change(tag);
        Some(*depth)
    });
    depths.max().unwrap_or(0).unsigned_abs()
}

/// Android writes control characters, and each half of an emoji, in ways that XML forbids.
fn legal(xml: &str) -> String {
    let repair = |run: &regex::Captures<'_>| {
        let codes = run[0].split(['&', '#', ';']).filter_map(|code| match code.strip_prefix('x') {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => code.parse().ok(),
        });
        let units = codes.flat_map(|code| match char::from_u32(code) {
            Some(whole) => whole.encode_utf16(&mut [0; 2]).to_vec(),
            None => vec![code as u16],
        });
        let letters = char::decode_utf16(units).flatten().filter(|letter| is_legal(*letter));
        letters.map(|letter| format!("&#{};", u32::from(letter))).collect::<String>()
    };
    pattern!("(?:&#(?:[0-9]+|x[0-9a-fA-F]+);)+").replace_all(xml, repair).replace(|letter| !is_legal(letter), "")
}

fn is_legal(letter: char) -> bool {
    !matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

#[test]
fn noise_split_emoji_and_control_characters_do_not_spoil_a_dump() {
    let dump = "WARNING: linker\n<hierarchy rotation=\"1\"><node text=\"a&#55357;&#56832;&#0;\x07&#10;b\"/></hierarchy>UI hierchary dumped to: /dev/tty";
    let tree = Tree::parse(dump, None).unwrap();
    assert_eq!((tree.rotation, tree.nodes[0].text.as_str()), (1, "a😀\nb"));
    assert!(Tree::parse(&format!("<hierarchy>{}</hierarchy>", "<node>".repeat(100_000)), None).is_err());
}
