// A third party's script, at which everything goes wrong.
const pixel = new URL("/pixel", document.currentScript.src);
addEventListener("click", () => {
  fetch(pixel, { mode: "no-cors" });
  console.error("the tracker has no account");
  throw new Error("the tracker is broken");
});
