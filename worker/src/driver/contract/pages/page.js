// The first page, which notes what happens to it.
const part = (id) => document.getElementById(id);
const note = (text) => part("notes").append(`${text}; `.replace(/ +/g, " "));
const on = (id, types, listener) => types.split(" ").forEach((type) => part(id).addEventListener(type, listener));

function failNow() {
  throw new TypeError("thrown");
}

async function failLater() {
  throw new RangeError("rejected");
}

note(`stored ${document.cookie} ${localStorage.getItem("b")} ${sessionStorage.getItem("c")}`);
on("name", "focus blur change input keydown", ({ type }) => note(`name ${type}`));
on("pad", "mouseenter click dblclick contextmenu", ({ type }) => note(type));
on("bin", "dragover", (event) => event.preventDefault());
on("bin", "drop", () => note("drop"));
addEventListener("scroll", () => scrollY > 2000 && note("end"));
document.forms[0].addEventListener("submit", (event) => {
  const [{ name, type, size }] = part("file").files;
  event.preventDefault();
  note(`sent ${part("size").value} ${part("gift").checked} ${name} ${type} ${size}`);
});

const CLICKS = {
  popup: () => open("/second"),
  later: () => setTimeout(note, 20, "later"),
  ask: () => note(`answer ${confirm("Sure?")}`),
  fetch: () => fetch("/slow").then(() => note("fetched")),
  save: () => fetch("/fail", { method: "POST", body: "a=1" }),
  fail() {
    console.error("%d left", 3, { id: 7 }, new Error("logged"));
    failLater();
    failNow();
  },
  store() {
    document.cookie = "a=1; max-age=600";
    localStorage.setItem("b", "2");
    sessionStorage.setItem("c", "3");
  },
  hang() {
    for (;;);
  },
};
for (const [id, listener] of Object.entries(CLICKS)) on(id, "click", listener);
on("describe", "pointerup", ({ pointerType }) => {
  const place = [navigator.language, (1.5).toLocaleString(), Intl.DateTimeFormat().resolvedOptions().timeZone];
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  note([...place, isDark, innerWidth, /Mobile/.test(navigator.userAgent) ? "Mobile" : "Desktop", pointerType].join(" "));
});

if (location.search === "?failing") {
  fetch("/fail");
  failNow();
}
