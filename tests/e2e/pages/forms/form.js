// Sends a form once each of its fields has passed the page's own check, and shows what is wrong until then.
/** @param {Record<string, (value: string, all: Record<string, string>) => string | false>} checks */
export function guard(checks) {
  const form = document.forms[0];
  form.onsubmit = async (event) => {
    event.preventDefault();
    form.querySelectorAll(".error").forEach((error) => error.remove());
    const values = Object.fromEntries(new FormData(form));
    for (const [name, check] of Object.entries(checks)) {
      const textContent = check(values[name] ?? "", values);
      if (!textContent) continue;
      form.elements[name].closest("div").append(Object.assign(document.createElement("p"), { className: "error", textContent }));
    }
    if (form.querySelector(".error")) return;
    await fetch(`/did/accepted?${new URLSearchParams(values)}`, { method: "POST" });
    form.outerHTML = `<p role="status">Thank you.</p><a href="">Start again</a>`;
  };
}
